// Specializing a function for the arguments of its calls.
#include "tests/support/api.h"

static const char source[] = "!view = memref<?xf64, strided<[?], offset: ?>>\n"
                             "func.func @f(%n: index, %factor: f64, %x: !view, %y: !view) {\n"
                             "  affine.for %i = 1 to %n {\n"
                             "    %v = affine.load %x[%i - 1] : !view\n"
                             "    %w = arith.mulf %v, %factor : f64\n"
                             "    affine.store %w, %y[%i] : !view\n  }\n  return\n}";

typedef struct {
  WeftData items[4];
} Arguments;

static Arguments make_arguments(int64_t n, double factor, double *x, double *y) {
  return (Arguments){
      {weft_integer(n), weft_real(factor), {WEFT_F64, 1, {4}, x}, {WEFT_F64, 1, {4}, y}}};
}

static const WeftFunction *call_variant(WeftVariants *variants, Arguments arguments) {
  const WeftFunction *variant = weft_variants_get(variants, 4, arguments.items);
  assert_true(weft_call(variant, 4, arguments.items, 0, nullptr, nullptr));
  return variant;
}

static void assert_refused(const WeftFunction *variant, Arguments arguments, const char *part) {
  WeftCallError error;
  assert_false(weft_call(variant, 4, arguments.items, 0, nullptr, &error));
  assert_contains(error.message, part);
}

static void test_variants_are_cached_and_guarded(void **state) {
  WeftVariants *variants = weft_variants_new(fixture_parse(*state, source), "f", nullptr);
  double x[8] = {1, 2, 3, 4, 5, 6, 7, 8}, y[4] = {};
  const WeftFunction *first = call_variant(variants, make_arguments(4, 2, x, y));
  assert_true(y[3] == 6);
  assert_ptr_equal(call_variant(variants, make_arguments(4, 3, x + 1, y)), first);
  assert_true(y[3] == 12);
  assert_refused(first, make_arguments(3, 2, x, y), "argument 0 differs");

  Arguments strided = make_arguments(4, 1, x, y);
  strided.items[2].has_strides = true;
  strided.items[2].byte_strides[0] = 2 * sizeof *x;
  assert_ptr_not_equal(call_variant(variants, strided), first);
  assert_true(y[3] == 5);
  assert_refused(first, strided, "stride");

  assert_true(weft_variants_set_constant(variants, 1, true));
  const WeftFunction *in_place = call_variant(variants, make_arguments(4, 2, x, x));
  assert_true(x[3] == 8);
  assert_refused(in_place, make_arguments(4, 2, x, y), "argument 3 differs");
  assert_refused(in_place, make_arguments(4, 3, x, x), "argument 1 differs");
  weft_variants_free(variants);
}

static void test_faulty_calls_get_the_usual_errors(void **state) {
  WeftVariants *variants = weft_variants_new(fixture_parse(*state, source), "f", nullptr);
  double x[4] = {}, y[4] = {};
  Arguments arguments = make_arguments(5, 2, x, y);
  assert_refused(weft_variants_get(variants, 4, arguments.items), arguments, "out-of-bounds");
  arguments.items[2].rank = 2;
  assert_refused(weft_variants_get(variants, 4, arguments.items), arguments, "rank 2");
  assert_false(weft_variants_set_constant(variants, 2, true));
  assert_diagnosed(*state, "parameter 2 of @f is not a scalar");
  weft_variants_free(variants);
}

static void test_mutable_globals_are_refused(void **state) {
  WeftModule *module =
      fixture_parse(*state, "memref.global @g : memref<f32> = dense<0.0>\n"
                            "func.func @f(%x: f32) {\n  %g = memref.get_global @g : memref<f32>\n"
                            "  memref.store %x, %g[] : memref<f32>\n  return\n}");
  assert_null(weft_variants_new(module, "f", nullptr));
  assert_diagnosed(*state, "mutable global @g");
}

int main() {
  const struct CMUnitTest tests[] = {API_TEST(test_variants_are_cached_and_guarded),
                                     API_TEST(test_faulty_calls_get_the_usual_errors),
                                     API_TEST(test_mutable_globals_are_refused)};
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
