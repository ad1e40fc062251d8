// Hosts in unusual states. Each scenario has a process of its own, and returns whether it passed.
#include <fenv.h>
#include <locale.h>
#include <malloc.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/support/api.h"

enum { SIZE = 1 << 21, TIMEOUT_SECONDS = 300 };

static const char scale_source[] =
    "func.func @f(%m: memref<2097152xf32>, %factor: f32) {\n"
    "  affine.parallel (%i) = (0) to (2097152) {\n"
    "    %x = affine.load %m[%i] : memref<2097152xf32>\n"
    "    %y = arith.mulf %x, %factor : f32\n"
    "    affine.store %y, %m[%i] : memref<2097152xf32>\n  }\n  return\n}";

// A scenario's process ends without freeing this.
static const WeftFunction *compile_source(const char *source, WeftOptions options) {
  WeftModule *module = weft_parse(weft_context_new(), "k.mlir", source, strlen(source));
  return weft_function(weft_compile(module, &options), "f");
}

// Whether all elements become `expected`.
static bool call_scale(const WeftFunction *function, float value, float factor, float expected) {
  static float elements[SIZE];
  for (int i = 0; i < SIZE; i++) elements[i] = value;
  WeftData array = {WEFT_F32, 1, {SIZE}, elements};
  bool ok = weft_call_with(function, &(WeftCallOptions){.num_threads = 2},
                           DATA(array, weft_real(factor)), 0, nullptr, nullptr);
  for (int i = 0; i < SIZE; i++) ok &= elements[i] == expected;
  return ok;
}

static bool run_in_child(bool (*scenario)(const void *), const void *data) {
  pid_t child = fork();
  if (!child) {
    alarm(TIMEOUT_SECONDS);
    _exit(!scenario(data));
  }
  int status = -1;
  waitpid(child, &status, 0);
  return status == 0;
}

static int count_threads() {
  char status[4096] = {};
  FILE *file = fopen("/proc/self/status", "r");
  size_t size = fread(status, 1, sizeof status - 1, file);
  fclose(file);
  return size ? (int)strtol(strstr(status, "Threads:") + strlen("Threads:"), nullptr, 10) : 0;
}

static bool scale_on_threads(const void *function) {
  return call_scale(function, 1.5F, 2, 3) && count_threads() > 1;
}

static bool fork_after_parallel_call(const void *data) {
  const WeftFunction *function = compile_source(scale_source, (WeftOptions){});
  return scale_on_threads(function) && run_in_child(scale_on_threads, function) &&
         scale_on_threads(function);
}

static bool change_rounding_mode(const void *data) {
  const WeftFunction *function = compile_source(scale_source, (WeftOptions){});
  constexpr float PRODUCT = 1.1F * 1.3F;
  void GOMP_parallel(void (*body)(void *), void *data, unsigned thread_count, unsigned flags);
  GOMP_parallel((void (*)(void *))(void (*)())fesetround, (void *)FE_DOWNWARD, 2, 0);
  bool ok = call_scale(function, 1.1F, 1.3F, PRODUCT) && fegetround() == FE_DOWNWARD;
  fesetround(FE_UPWARD);
  return ok && call_scale(function, 1.1F, 1.3F, PRODUCT);
}

static bool fold_under_rounding_mode(const void *data) {
  fesetround(FE_DOWNWARD);
  const WeftFunction *function = compile_source("func.func @f() -> f32 {\n"
                                                "  %a = arith.constant 1.0 : f32\n"
                                                "  %b = arith.constant 3.0 : f32\n"
                                                "  %q = arith.divf %a, %b : f32\n"
                                                "  return %q : f32\n}",
                                                (WeftOptions){.no_cache = true});
  WeftData result;
  return weft_call(function, 0, nullptr, 1, &result, nullptr) && result.real == 0x1.555556p-2;
}

// `data` is the directory of a locale whose decimal point is a comma.
static bool print_under_locale(const void *data) {
  setenv("LOCPATH", data, true);
  if (!setlocale(LC_NUMERIC, "comma") || *localeconv()->decimal_point != ',') return false;
  static const char source[] = "func.func @f() {\n  %x = arith.constant 1.5 : f32\n"
                               "  vector.print %x : f32\n  return\n}";
  char printed[16] = {};
  WeftCallOptions options = {.output = fmemopen(printed, sizeof printed, "w")};
  WeftModule *module = weft_parse(weft_context_new(), "k.mlir", source, strlen(source));
  const WeftFunction *function = weft_function(weft_compile(module, nullptr), "f");
  return weft_call_with(function, &options, 0, nullptr, 0, nullptr, nullptr) &&
         !strcmp(printed, "1.5\n") && strstr(weft_print(module, 0), "1.5");
}

static bool fail_to_create_threads(const void *data) {
  const WeftFunction *function = compile_source(scale_source, (WeftOptions){});
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, (size_t)1 << 60);
  pthread_setattr_default_np(&attributes);
  return call_scale(function, 1.5F, 2, 3) && count_threads() == 1;
}

static void *use_small_stack(void *has_passed) {
  SCOPED_TEXT nested = {};
  text_add(&nested, "func.func @f(%c: i1) {\n  %m = memref.alloca() : memref<65536xi8>\n");
  for (int i = 0; i < 200; i++) text_add(&nested, "scf.if %c {\n");
  text_add(&nested, "cf.assert %c, \"\"\n");
  for (int i = 0; i < 200; i++) text_add(&nested, "}\n");
  text_add(&nested, "%x = affine.load %m[0] : memref<65536xi8>\nvector.print %x : i8\nreturn\n}");
  WeftCallError error;
  const WeftFunction *large =
      compile_source(text_get_string(&nested), (WeftOptions){.level = WEFT_O0, .no_cache = true});
  *(bool *)has_passed =
      !weft_call(large, DATA(weft_integer(1)), 0, nullptr, &error) &&
      strstr(error.message, "stack overflow") &&
      call_scale(compile_source(scale_source, (WeftOptions){.no_cache = true}), 1.5F, 2, 3);
  return nullptr;
}

static bool run_on_small_stack(const void *data) {
  pthread_attr_t attributes;
  pthread_t thread;
  bool has_passed = false;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, 64 << 10);
  return !pthread_create(&thread, &attributes, use_small_stack, &has_passed) &&
         !pthread_join(thread, nullptr) && has_passed;
}

static bool close_standard_streams(const void *data) {
  for (int descriptor = 0; descriptor <= STDERR_FILENO; descriptor++) close(descriptor);
  return call_scale(compile_source(scale_source, (WeftOptions){.no_cache = true}), 1.5F, 2, 3);
}

// Each copy must have its own global.
static bool exceed_descriptor_limit(const void *data) {
  static const char source[] =
      "memref.global @count : memref<i32> = dense<0>\n"
      "func.func @f() -> i32 {\n"
      "  %m = memref.get_global @count : memref<i32>\n"
      "  %one = arith.constant 1 : i32\n"
      "  %old = memref.atomic_rmw addi %one, %m[] : (i32, memref<i32>) -> i32\n"
      "  return %old : i32\n}";
  bool ok = !setrlimit(RLIMIT_NOFILE, &(struct rlimit){32, 32});
  WeftData result;
  for (int i = 0; i < 64; i++)
    ok = ok &&
         weft_call(compile_source(source, (WeftOptions){}), 0, nullptr, 1, &result, nullptr) &&
         result.integer == 0;
  return ok;
}

static bool fault_with_live_buffers(const void *data) {
  const WeftFunction *function =
      compile_source("func.func private @make() -> memref<1000xi8> attributes {no_inline} {\n"
                     "  %m = memref.alloc() : memref<1000xi8>\n  return %m : memref<1000xi8>\n}\n"
                     "func.func @f(%holds: i1) -> memref<1000xi8> {\n"
                     "  %m = call @make() : () -> memref<1000xi8>\n"
                     "  cf.assert %holds, \"fault\"\n  return %m : memref<1000xi8>\n}",
                     (WeftOptions){});
  size_t used_before = mallinfo2().uordblks;
  bool ok = function;
  for (int i = 0; i < 1000; i++)
    ok &= !weft_call(function, DATA(weft_integer(0)), 1, &(WeftData){}, nullptr);
  return ok && mallinfo2().uordblks < used_before + 20000;
}

static void run_scenario(void **state) { assert_true(run_in_child(*state, nullptr)); }

static void printing_ignores_locale(void **state) {
  char directory[] = "/tmp/weft-locale-XXXXXX";
  assert_non_null(mkdtemp(directory));
  setenv("DIRECTORY", directory, true);
  // NOLINTBEGIN(bugprone-command-processor)
  bool has_locale =
      !system("printf 'LC_NUMERIC\\ndecimal_point \",\"\\nthousands_sep \"\"\\n"
              "grouping -1\\nEND LC_NUMERIC\\n' | localedef -c --quiet $DIRECTORY/comma;"
              "test -e $DIRECTORY/comma/LC_NUMERIC");
  bool has_passed = has_locale && run_in_child(print_under_locale, directory);
  assert_int_equal(system("rm -r $DIRECTORY"), 0);
  // NOLINTEND(bugprone-command-processor)
  if (!has_locale) skip();
  assert_true(has_passed);
}

#define SCENARIO(function) {#function, run_scenario, .initial_state = (void *)(function)}

int main() {
  const struct CMUnitTest tests[] = {
      SCENARIO(fork_after_parallel_call),
      SCENARIO(change_rounding_mode),
      SCENARIO(fold_under_rounding_mode),
      SCENARIO(fail_to_create_threads),
      SCENARIO(run_on_small_stack),
      SCENARIO(close_standard_streams),
      SCENARIO(exceed_descriptor_limit),
      SCENARIO(fault_with_live_buffers),
      cmocka_unit_test(printing_ignores_locale),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
