// The thread count of generated code, with mock cgroup files.
#include "tests/support/unit.h"
#include <stdio.h>
#include <string.h>

static const char *unified_limit, *legacy_quota;

static FILE *open_mock_file(const char *path, const char *mode) {
  const char *text = strstr(path, "cpu.max") ? unified_limit
                     : strstr(path, "quota") ? legacy_quota
                                             : "100000\n";
  return text ? fmemopen((void *)text, strlen(text), "r") : nullptr;
}

#define fopen open_mock_file
#include "backend/runtime/embedded/threads.c" // NOLINT(bugprone-suspicious-include)

static void test_quota_is_rounded_up(void **state) {
  static const struct {
    const char *unified_limit, *legacy_quota;
    int expected;
  } cases[] = {{"200000 100000\n", nullptr, 2}, {"250000 100000\n", nullptr, 3},
               {"1000 100000\n", nullptr, 1},   {"max 100000\n", nullptr, INT_MAX},
               {nullptr, "150000\n", 2},        {nullptr, "-1\n", INT_MAX},
               {nullptr, nullptr, INT_MAX},     {"100000 0\n", nullptr, INT_MAX}};
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
    unified_limit = cases[i].unified_limit;
    legacy_quota = cases[i].legacy_quota;
    assert_int_equal(weft_read_cpu_quota(), cases[i].expected);
  }
}

void omp_set_num_threads(int count);

static void test_quota_limits_only_the_default(void **state) {
  unsetenv("OMP_NUM_THREADS");
  unified_limit = "50000 100000\n";
  omp_set_num_threads(omp_get_num_procs());
  assert_int_equal(weft_get_thread_count(), 1);
  omp_set_num_threads(omp_get_num_procs() + 1);
  assert_int_equal(weft_get_thread_count(), omp_get_num_procs() + 1);
}

int main() {
  const struct CMUnitTest tests[] = {cmocka_unit_test(test_quota_is_rounded_up),
                                     cmocka_unit_test(test_quota_limits_only_the_default)};
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
