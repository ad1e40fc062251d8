// Cancelling calls. Each kernel would run for years, so a test ends only if cancelling works.
#include <pthread.h>
#include <signal.h>
#include <unistd.h>

#include "tests/support/api.h"

#define KERNEL(body) \
  "func.func @f(%n: index, %m: memref<64xf64>) {\n" \
  "  %c0 = arith.constant 0 : index\n  %c1 = arith.constant 1 : index\n" \
  "  %x = memref.load %m[%c0] : memref<64xf64>\n" body "\n}\n"

static const char *const endless_kernels[] = {
    KERNEL("%r = scf.for %i = %c0 to %n step %c1 iter_args(%y = %x) -> f64 {\n"
           "  %z = math.cos %y : f64\n  scf.yield %z : f64\n}\n"
           "memref.store %r, %m[%c0] : memref<64xf64>\nreturn"),
    KERNEL("affine.for %t = 0 to %n { affine.for %i = 1 to 64 {\n"
           "  %y = affine.load %m[%i - 1] : memref<64xf64>\n  %z = math.cos %y : f64\n"
           "  affine.store %z, %m[(%i + %t) mod 64] : memref<64xf64>\n} }\nreturn"),
    KERNEL("scf.forall (%i) in (64) {\n"
           "  %r = scf.while (%y = %x) : (f64) -> f64 {\n"
           "    %again = arith.cmpf ord, %y, %y : f64\n    scf.condition(%again) %y : f64\n"
           "  } do {\n  ^body(%y: f64):\n    %z = math.cos %y : f64\n    scf.yield %z : f64\n  }\n"
           "  memref.store %r, %m[%i] : memref<64xf64>\n}\nreturn"),
    KERNEL("cf.br ^forever\n^forever:\n  cf.br ^forever"),
    KERNEL(
        "%depth = arith.constant 90 : index\nfunc.call @tree(%depth, %m) : (index, memref<64xf64>) "
        "-> ()\nreturn") "func.func private @tree(%depth: index, %m: memref<64xf64>) {\n"
                         "  %c1 = arith.constant 1 : index\n  %less = arith.subi %depth, %c1 : "
                         "index\n"
                         "  %descends = arith.cmpi sgt, %less, %c1 : index\n  scf.if %descends {\n"
                         "    func.call @tree(%less, %m) : (index, memref<64xf64>) -> ()\n"
                         "    func.call @tree(%less, %m) : (index, memref<64xf64>) -> ()\n  }\n"
                         "  %zero = arith.constant 0.0 : f64\n  memref.store %zero, %m[%c1] : "
                         "memref<64xf64>\n  return\n}",
};

enum { DELAY_US = 20000 };

static void *cancel_after_delay(void *cancellation) {
  usleep(DELAY_US);
  weft_cancel(cancellation);
  return nullptr;
}

static void *interrupt_after_delay(void *unused) {
  usleep(DELAY_US);
  kill(getpid(), SIGINT);
  return nullptr;
}

static void assert_cancelled(const WeftFunction *function, WeftCancellation *cancellation,
                             void *(*cancel)(void *)) {
  double memory[64] = {};
  WeftCallError error;
  pthread_t thread;
  pthread_create(&thread, nullptr, cancel, cancellation);
  assert_false(weft_call_with(function, &(WeftCallOptions){.cancellation = cancellation},
                              DATA(weft_integer(INT64_MAX), {WEFT_F64, 1, {64}, memory}), 0,
                              nullptr, &error));
  pthread_join(thread, nullptr);
  assert_string_equal(error.message, "the call was cancelled");
}

static void every_kind_of_loop_can_be_cancelled(void **state) {
  for (int i = 0; i < COUNT_OF(endless_kernels); i++)
    for (WeftLevel level = WEFT_O3; level <= WEFT_O0; level += WEFT_O0)
      assert_cancelled(fixture_compile(*state, endless_kernels[i], (WeftOptions){level}),
                       &(WeftCancellation){}, cancel_after_delay);
}

static volatile sig_atomic_t interrupt_count;
static void count_interrupt(int number) { interrupt_count += 1; }

static void an_interrupt_cancels_and_reaches_the_previous_handler(void **state) {
  static WeftCancellation cancellation;
  signal(SIGINT, count_interrupt);
  weft_cancel_on_interrupt(&cancellation);
  weft_cancel_on_interrupt(&cancellation);
  assert_cancelled(fixture_compile(*state, endless_kernels[0], (WeftOptions){}), &cancellation,
                   interrupt_after_delay);
  signal(SIGINT, SIG_DFL);
  assert_int_equal(interrupt_count, 1);
}

static void strips_cover_the_range_up_to_the_largest_index(void **state) {
  const WeftFunction *function = fixture_compile(
      *state,
      "func.func @f(%lower: index, %upper: index) -> index {\n"
      "  %c0 = arith.constant 0 : index\n  %c3 = arith.constant 3 : index\n"
      "  %r = scf.for %i = %lower to %upper step %c3 iter_args(%hash = %c0) -> index {\n"
      "    %tripled = arith.muli %hash, %c3 : index\n    %next = arith.xori %tripled, %i : index\n"
      "    scf.yield %next : index\n  }\n  return %r : index\n}",
      (WeftOptions){});
  const int64_t ranges[][2] = {
      {5, 5}, {9, 2}, {-7, 12281}, {0, 40000}, {INT64_MAX - 30000, INT64_MAX}};
  for (int i = 0; i < COUNT_OF(ranges); i++) {
    uint64_t expected = 0;
    for (__int128 index = ranges[i][0]; index < ranges[i][1]; index += 3)
      expected = expected * 3 ^ (uint64_t)index;
    WeftData result;
    assert_true(weft_call(function, DATA(weft_integer(ranges[i][0]), weft_integer(ranges[i][1])), 1,
                          &result, nullptr));
    assert_int_equal(result.integer, expected);
  }
}

int main() {
  const struct CMUnitTest tests[] = {
      API_TEST(every_kind_of_loop_can_be_cancelled),
      API_TEST(an_interrupt_cancels_and_reaches_the_previous_handler),
      API_TEST(strips_cover_the_range_up_to_the_largest_index),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
