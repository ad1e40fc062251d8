// Calling compiled code through weft.h.
#include <stdlib.h>

#include "tests/support/api.h"

// One test needs an allocation to fail, which AddressSanitizer would take for a finding.
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
WEFT_API const char *__asan_default_options() { return "allocator_may_return_null=1"; }

static const WeftOptions default_options = {WEFT_O0};

static void assert_refused(const WeftFunction *function, int count, const WeftData *arguments,
                           int argument, const char *reason) {
  WeftCallError error;
  assert_false(weft_call(function, count, arguments, 0, nullptr, &error));
  assert_int_equal(error.argument, argument);
  assert_contains(error.message, reason);
}

static void passes_and_returns_numbers(void **state) {
  const WeftFunction *f =
      fixture_compile(*state,
                      "func.func @f(%a: i8, %b: f16, %c: i1, %d: f64) -> (i8, f16, i1, f64) {\n"
                      "  return %a, %b, %c, %d : i8, f16, i1, f64\n}",
                      default_options);
  WeftData out[4];
  assert_true(weft_call(f,
                        DATA(weft_integer(255), weft_real(1.5), weft_integer(1), weft_integer(3)),
                        4, out, nullptr));
  assert_int_equal(out[0].integer, -1);
  assert_true(out[1].real == 1.5 && out[2].integer == 1 && out[3].real == 3);
}

static void refuses_arguments_that_do_not_fit(void **state) {
  const WeftFunction *f =
      fixture_compile(*state,
                      "func.func @f(%n: i8, %m: memref<?x3xi8>) {\n"
                      "  affine.store %n, %m[0, 0] : memref<?x3xi8>\n  return\n}",
                      default_options);
  int8_t m[12] = {};
  WeftData one = weft_integer(1), valid = {WEFT_I8, 2, {2, 3}, m};
  assert_refused(f, DATA(one), -1, "takes 2 arguments");
  assert_refused(f, DATA(weft_integer(256), valid), 0, "256 does not fit");
  assert_refused(f, DATA(weft_real(1), valid), 0, "got a real number");
  assert_refused(f, DATA(valid, valid), 0, "got an array");
  assert_refused(f, DATA(one, one), 1, "(%m) of @f is 'memref<?x3xi8>', but got an integer");
  assert_refused(f, DATA(one, {WEFT_F32, 2, {1, 3}, m}), 1, "elements of f32");
  assert_refused(f, DATA(one, {WEFT_I8, 1, {6}, m}), 1, "rank 1");
  assert_refused(f, DATA(one, {WEFT_I8, 2, {3, 2}, m}), 1, "size 2 in dimension 1");
  assert_refused(f, DATA(one, {WEFT_I8, 2, {-1, 3}, m}), 1, "size -1");
  assert_refused(f, DATA(one, {WEFT_I8, 2, {INT64_MAX, 3}, m}), 1, "overflow");
  assert_refused(f, DATA(one, {WEFT_I8, 2, {2, 3}, nullptr}), 1, "null");
  assert_refused(f, DATA(one, {WEFT_I8, 2, {2, 3}, m, .read_only = true}), 1, "read-only");
  assert_refused(f, DATA(one, {WEFT_I8, 2, {2, 3}, m, .has_strides = true, {6, 1}}), 1,
                 "stride of 6");
  assert_refused(nullptr, DATA(one), -1, "no such function");
  assert_int_equal(m[0], 0);
  assert_true(weft_call(f, DATA(one, {WEFT_I8, 2, {1, 3}, m, .has_strides = true, {99, 1}}), 0,
                        nullptr, nullptr));
  assert_int_equal(m[0], 1);
}

static void follows_strides_and_offsets(void **state) {
  const WeftFunction *f =
      fixture_compile(*state,
                      "!view = memref<?xi32, strided<[?], offset: 2>>\n"
                      "func.func @f(%m: !view) -> (i32, !view) {\n"
                      "  %x = affine.load %m[1] : !view\n  return %x, %m : i32, !view\n}",
                      default_options);
  int32_t m[] = {0, 1, 2, 3, 4};
  WeftData out[2];
  assert_true(weft_call(f, DATA({WEFT_I32, 1, {2}, m + 4, true, true, {-12}}), 2, out, nullptr));
  assert_int_equal(out[0].integer, 1);
  assert_ptr_equal(out[1].data, m + 4);
  assert_int_equal(out[1].byte_strides[0], -12);
  assert_null(out[1].allocation);
}

static void returns_tensors_that_the_caller_owns(void **state) {
  const WeftFunction *f =
      fixture_compile(*state,
                      "func.func @f(%t: tensor<?xf32>) -> tensor<?xf32> {\n"
                      "  %u = arith.addf %t, %t : tensor<?xf32>\n  return %u : tensor<?xf32>\n}",
                      (WeftOptions){});
  const float t[] = {1, 2, 3};
  WeftData out;
  assert_true(
      weft_call(f, DATA({WEFT_F32, 1, {3}, (void *)t, .read_only = true}), 1, &out, nullptr));
  assert_true(out.kind == WEFT_F32 && out.rank == 1 && out.sizes[0] == 3);
  assert_memory_equal(out.data, ((float[]){2, 4, 6}), sizeof t);
  assert_true(t[2] == 3);
  weft_release(&out);
}

static void passes_vectors_and_unranked_memrefs(void **state) {
  const WeftFunction *f = fixture_compile(
      *state,
      "func.func @f(%v: vector<2x3xi16>, %m: memref<*xi16>) -> (vector<2x3xi16>, memref<*xi16>) {\n"
      "  %w = arith.addi %v, %v : vector<2x3xi16>\n"
      "  return %w, %m : vector<2x3xi16>, memref<*xi16>\n}",
      default_options);
  int16_t v[] = {1, 2, 3, 4, 5, 6};
  WeftData array = {WEFT_I16, 2, {2, 3}, v}, out[2];
  assert_true(weft_call(f, DATA(array, array), 2, out, nullptr));
  assert_int_equal(
      *(int16_t *)((char *)out[0].data + out[0].byte_strides[0] + out[0].byte_strides[1]), 10);
  assert_true(out[1].rank == 2 && out[1].sizes[1] == 3 && out[1].data == v);
  weft_release(&out[0]);
  weft_release(&out[1]);
}

#define SHIFT(attributes) \
  "func.func @f(%from: memref<64xi32>, %to: memref<64xi32>) " attributes " {\n" \
  "  affine.for %i = 0 to 64 {\n    %x = affine.load %from[%i] : memref<64xi32>\n" \
  "    affine.store %x, %to[%i] : memref<64xi32>\n  }\n  return\n}"

static void overlap_keeps_the_result_or_is_refused(void **state) {
  int32_t m[65] = {7};
  WeftData from = {WEFT_I32, 1, {64}, m}, to = {WEFT_I32, 1, {64}, m + 1};
  assert_true(weft_call(fixture_compile(*state, SHIFT(""), (WeftOptions){}), DATA(from, to), 0,
                        nullptr, nullptr));
  assert_int_equal(m[64], 7);
  assert_refused(fixture_compile(*state, SHIFT("attributes {weft.disjoint}"), (WeftOptions){}),
                 DATA(from, to), -1, "overlap");
}

static int32_t twice(int32_t x) { return 2 * x; }

static void calls_the_host_through_a_raw_pointer(void **state) {
  Fixture *fixture = *state;
  weft_add_callee(fixture->context, "twice", (WeftRawFunction *)twice);
  const WeftFunction *f =
      fixture_compile(fixture,
                      "func.func private @twice(i32) -> i32\nfunc.func @f(%x: i32) -> i32 {\n"
                      "  %y = call @twice(%x) : (i32) -> i32\n  return %y : i32\n}",
                      (WeftOptions){.raw_pointers = true});
  weft_module_free(fixture->module);
  fixture->module = nullptr;
  assert_int_equal(((int32_t (*)(int32_t))weft_function_address(f))(21), 42);
  assert_null(weft_function(fixture->code, "twice"));
}

// Each takes an index, succeeds for 1, and faults on its second line for `bad`.
static const struct {
  const char *body;
  int64_t bad;
  const char *message;
} faults[] = {
    {"%x = memref.load %m[%n] : memref<4xindex>\n affine.store %x, %m[0] : memref<4xindex>", 9,
     "index [9] of shape [4]"},
    {"affine.for %i = 0 to %n { affine.store %i, %m[%i] : memref<4xindex> }", 5, "out-of-bounds"},
    {"affine.parallel (%i) = (0) to (symbol(%n)) { memref.store %i, %m[%i] : memref<4xindex> }",
     100000, "out-of-bounds"},
    {"%x = arith.divsi %one, %n : index\n affine.store %x, %m[0] : memref<4xindex>", 0, "by zero"},
    {"%x = arith.remui %one, %n : index\n affine.store %x, %m[0] : memref<4xindex>", 0, "by zero"},
    {"%ok = arith.cmpi eq, %n, %one : index cf.assert %ok, \"not one\"", 2, "not one"},
    {"%a = memref.alloc(%n) : memref<?xindex> func.call @use(%a) : (memref<?xindex>) -> ()\n "
     "memref.dealloc %a : memref<?xindex>",
     INT64_C(1) << 62, "cannot allocate"}, // its size overflows
    {"%a = memref.alloc(%n) : memref<?xindex> func.call @use(%a) : (memref<?xindex>) -> ()\n "
     "memref.dealloc %a : memref<?xindex>",
     INT64_C(1) << 50, "cannot allocate"}, // there is no such memory
    {"affine.parallel (%i) = (0) to (4) { %x = arith.divui %i, %n : index\n"
     "affine.store %x, %m[%i] : memref<4xindex> }",
     0, "by zero"},
    {"affine.parallel (%i) = (0) to (symbol(%n)) { %ok = arith.cmpi ne, %i, %one : index "
     "cf.assert %ok, \"is one\" }",
     100000, "is one"},
};

static void ignore_memref() {}

static void faults_are_returned_as_errors(void **state) {
  Fixture *fixture = *state;
  weft_add_callee(fixture->context, "use", ignore_memref);
  int64_t m[4] = {};
  WeftData array = {WEFT_I64, 1, {4}, m};
  for (int i = 0; i < 2 * COUNT_OF(faults); i++) {
    SCOPED_TEXT source = {};
    text_printf(
        &source,
        "func.func @f(%%n: index, %%m: memref<4xindex>) { %%one = arith.constant 1 : index\n"
        "%s\n return\n}\nfunc.func private @use(memref<?xindex>)",
        faults[i / 2].body);
    const WeftFunction *f = fixture_compile(fixture, text_get_string(&source),
                                            (WeftOptions){i % 2 ? WEFT_O3 : WEFT_O0});
    WeftCallError error;
    assert_false(weft_call(f, DATA(weft_integer(faults[i / 2].bad), array), 0, nullptr, &error));
    assert_contains(error.message, faults[i / 2].message);
    assert_string_equal(error.location.file, "k.mlir");
    assert_int_equal(error.location.line, 2);
    assert_true(weft_call(f, DATA(weft_integer(1), array), 0, nullptr, nullptr));
  }
}

static void a_missing_callee_is_an_error(void **state) {
  const WeftFunction *f = fixture_compile(
      *state,
      "func.func private @absent()\nfunc.func @f() {\n  call @absent() : () -> ()\n  return\n}",
      default_options);
  assert_refused(f, 0, nullptr, -1, "absent");
}

static void large_and_repeated_allocas_do_not_overflow_the_stack(void **state) {
  Fixture *fixture = *state;
  weft_add_callee(fixture->context, "use", ignore_memref);
  const WeftFunction *f = fixture_compile(
      fixture,
      "func.func private @use(memref<?xi8>)\nfunc.func @f(%times: index, %size: index) {\n"
      "  affine.for %i = 0 to %times {\n    %a = memref.alloca(%size) : memref<?xi8>\n"
      "    func.call @use(%a) : (memref<?xi8>) -> ()\n  }\n  return\n}",
      default_options);
  assert_true(weft_call(f, DATA(weft_integer(1), weft_integer(64 << 20)), 0, nullptr, nullptr));
  assert_true(weft_call(f, DATA(weft_integer(20000), weft_integer(1000)), 0, nullptr, nullptr));
}

static void record_fault(const char *file, int line, int column, const char *message) {
  check_expected(line);
}

static void a_raw_call_reports_to_the_handler(void **state) {
  Fixture *fixture = *state;
  const WeftFunction *f = fixture_compile(
      fixture,
      "func.func @f(%x: i32) -> i32 {\n  %y = arith.divui %x, %x : i32\n  return %y : i32\n}",
      (WeftOptions){WEFT_O0, .raw_pointers = true});
  weft_set_fault_handler(fixture->code, record_fault);
  expect_value(record_fault, line, 2);
  ((int32_t (*)(int32_t))weft_function_address(f))(0);
}

int main() {
  const struct CMUnitTest tests[] = {
      API_TEST(passes_and_returns_numbers),
      API_TEST(refuses_arguments_that_do_not_fit),
      API_TEST(follows_strides_and_offsets),
      API_TEST(returns_tensors_that_the_caller_owns),
      API_TEST(passes_vectors_and_unranked_memrefs),
      API_TEST(overlap_keeps_the_result_or_is_refused),
      API_TEST(calls_the_host_through_a_raw_pointer),
      API_TEST(faults_are_returned_as_errors),
      API_TEST(a_missing_callee_is_an_error),
      API_TEST(large_and_repeated_allocas_do_not_overflow_the_stack),
      API_TEST(a_raw_call_reports_to_the_handler),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
