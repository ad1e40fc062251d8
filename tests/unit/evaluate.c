// The scalar evaluators, against definitions written in plain arithmetic.
#include "tests/support/unit.h"
#include <math.h>

static Evaluation evaluate_op(const OpDef *def, Type *type, int64_t flags, Ints in, Scalar *out) {
  return def->evaluate(&(ScalarOp){type, type, .flags = flags}, in.items, out);
}

static void expect_result(const OpDef *def, Type *type, Scalar a, Scalar b, double exact) {
  Scalar out[2];
  assert_int_equal(evaluate_op(def, type, 0, INTS(a, b), out), EVALUATED);
  assert_int_equal(out[0], scalar_wrap(type, (int64_t)exact));
}

static void expect_poison_if(const OpDef *def, Type *type, int64_t flag, Scalar a, Scalar b,
                             bool is_poison) {
  Scalar out[2];
  assert_int_equal(evaluate_op(def, type, flag, INTS(a, b), out),
                   is_poison ? EVALUATED_POISON : EVALUATED);
}

static void check_wrapping(const OpDef *def, Type *type, Scalar a, Scalar b, double exact,
                           double unsigned_exact) {
  double size = ldexp(1, type->width);
  expect_result(def, type, a, b, exact);
  expect_poison_if(def, type, FLAG_NSW, a, b, exact < -size / 2 || exact >= size / 2);
  expect_poison_if(def, type, FLAG_NUW, a, b, unsigned_exact < 0 || unsigned_exact >= size);
}

static void check_pair(Type *type, Scalar a, Scalar b) {
  double size = ldexp(1, type->width), x = (double)a, y = (double)b, u = a < 0 ? x + size : x,
         v = b < 0 ? y + size : y;
  Scalar out[2];
  check_wrapping(&arith_addi, type, a, b, x + y, u + v);
  check_wrapping(&arith_subi, type, a, b, x - y, u - v);
  check_wrapping(&arith_muli, type, a, b, x * y, u * v);
  expect_result(&arith_maxsi, type, a, b, fmax(x, y));
  expect_result(&arith_minui, type, a, b, fmin(u, v));
  evaluate_op(&arith_mulsi_extended, type, 0, INTS(a, b), out);
  assert_int_equal(out[1], scalar_wrap(type, (int64_t)floor(x * y / size)));
  evaluate_op(&arith_mului_extended, type, 0, INTS(a, b), out);
  assert_int_equal(out[1], scalar_wrap(type, (int64_t)floor(u * v / size)));
  evaluate_op(&arith_addui_extended, type, 0, INTS(a, b), out);
  assert_int_equal(out[1], -(u + v >= size));
  if (v < type->width) {
    check_wrapping(&arith_shli, type, a, b, x * exp2(v), u * exp2(v));
    expect_result(&arith_shrsi, type, a, b, floor(x / exp2(v)));
    expect_result(&arith_shrui, type, a, b, floor(u / exp2(v)));
  }
  expect_poison_if(&arith_shrui, type, FLAG_EXACT, a, b, v >= type->width || fmod(u, exp2(v)) != 0);
  if (b) {
    expect_result(&arith_divui, type, a, b, floor(u / v));
    expect_result(&arith_ceildivui, type, a, b, ceil(u / v));
    expect_result(&arith_remui, type, a, b, fmod(u, v));
    expect_result(&arith_remsi, type, a, b, fmod(x, y));
  }
  if (!b || x / y >= size / 2) {
    assert_int_equal(evaluate_op(&arith_divsi, type, 0, INTS(a, b), out), EVALUATED_UNDEFINED);
    return;
  }
  expect_result(&arith_divsi, type, a, b, trunc(x / y));
  expect_result(&arith_floordivsi, type, a, b, floor(x / y));
  expect_result(&arith_ceildivsi, type, a, b, ceil(x / y));
}

static void narrow_integers_are_exact(void **state) {
  for (int width = 1; width <= 6; width++) {
    Type *type = type_get_int(*state, width);
    for (int a = 0; a < 1 << width; a++)
      for (int b = 0; b < 1 << width; b++)
        check_pair(type, scalar_wrap(type, a), scalar_wrap(type, b));
  }
}

static void wide_integers_wrap(void **state) {
  Type *type = type_get_int(*state, 64);
  Scalar out[2];
  assert_int_equal(evaluate_op(&arith_addi, type, FLAG_NSW, INTS(INT64_MAX, 1), out),
                   EVALUATED_POISON);
  assert_int_equal(out[0], INT64_MIN);
  assert_int_equal(evaluate_op(&arith_floordivsi, type, 0, INTS(INT64_MIN, -1), out),
                   EVALUATED_UNDEFINED);
  expect_result(&arith_remsi, type, INT64_MIN, -1, 0);
  expect_result(&math_absi, type, INT64_MIN, 0, -0x1p63);
  expect_result(&math_ipowi, type, -2, 63, -0x1p63);
  expect_result(&math_ipowi, type, -1, -3, -1);
  expect_result(&math_ctlz, type_get_int(*state, 13), 5, 0, 10);
  evaluate_op(&arith_mului_extended, type, 0, INTS(-1, -1), out);
  assert_int_equal(out[1], -2);
}

static void check_rounding(Type *type, Scalar below) {
  Scalar above = below + 1, sign = scalar_get_sign_bit(type);
  double low = scalar_to_double(type, below), tie = (low + scalar_to_double(type, above)) / 2;
  assert_int_equal(scalar_from_double(type, low), below);
  assert_int_equal(scalar_from_double(type, tie), below & 1 ? above : below);
  assert_int_equal(scalar_from_double(type, nextafter(tie, INFINITY)), above);
  assert_int_equal(scalar_from_double(type, -nextafter(tie, 0)), below | sign);
  assert_int_equal(scalar_round(type, tie, ROUND_TO_NEAREST_AWAY), above);
  assert_int_equal(scalar_round(type, tie, ROUND_DOWNWARD), below);
  assert_int_equal(scalar_round(type, -tie, ROUND_DOWNWARD), above | sign);
  assert_int_equal(scalar_round(type, -tie, ROUND_TOWARD_ZERO), below | sign);
}

static void halves_round_once(void **state) {
  Type *f16 = type_get_float(*state, TYPE_F16), *bf16 = type_get_float(*state, TYPE_BF16);
  for (Scalar bits = 0; bits < 0x7BFF; bits++) check_rounding(f16, bits);
  for (Scalar bits = 0; bits < 0x7F7F; bits++) check_rounding(bf16, bits);
  assert_true(scalar_to_double(f16, 0x7BFF) == 65504 && scalar_to_double(f16, 1) == 0x1p-24);
  assert_int_equal(scalar_from_double(f16, 65519.9), 0x7BFF);
  assert_int_equal(scalar_from_double(f16, 65520), 0x7C00);
  assert_int_equal(scalar_round(f16, 1e300, ROUND_TOWARD_ZERO), 0x7BFF);
  assert_int_equal(scalar_from_double(bf16, NAN), 0x7FC0);
}

static void extrema_order_zeros_and_nan(void **state) {
  Type *type = type_get_float(*state, TYPE_F32);
  Scalar minus_zero = 0x80000000, nan = 0x7FC00000, one = 0x3F800000;
  for (int swap = 0; swap < 2; swap++) {
    expect_result(&arith_maxnumf, type, swap ? 0 : minus_zero, swap ? minus_zero : 0, 0);
    expect_result(&arith_minimumf, type, swap ? 0 : minus_zero, swap ? minus_zero : 0,
                  (double)minus_zero);
    expect_result(&arith_maximumf, type, swap ? one : nan, swap ? nan : one, (double)nan);
    expect_result(&arith_minnumf, type, swap ? one : nan, swap ? nan : one, (double)one);
  }
}

int main() {
  Context *ctx = test_context();
  const struct CMUnitTest tests[] = {cmocka_unit_test_prestate(narrow_integers_are_exact, ctx),
                                     cmocka_unit_test_prestate(wide_integers_wrap, ctx),
                                     cmocka_unit_test_prestate(halves_round_once, ctx),
                                     cmocka_unit_test_prestate(extrema_order_zeros_and_nan, ctx)};
  int failures = cmocka_run_group_tests(tests, nullptr, nullptr);
  context_free(ctx);
  return failures;
}
