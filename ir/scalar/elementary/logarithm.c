// Logarithms, powers, the cube root and the inverse hyperbolic functions. All write x as
// 2^exponent * (1 + f), with 1 + f between the square roots of 1/2 and 2, and use
// ln(1 + f) = 2 atanh(s), where s = f / (2 + f).
#include "ir/scalar/elementary/arithmetic.h"
#include "ir/scalar/elementary/coefficients.h"
#include <math.h>

static constexpr Expansion LOG2_E = {{0x1.71547652b82fep0, 0x1.777d0ffda0d24p-56}};
static constexpr Expansion LOG10_E = {{0x1.bcb7b1526e50ep-2, 0x1.95355baaafad3p-57}};
static constexpr Expansion TWO_THIRDS = {{0x1.5555555555555p-1, 0x1.5555555555555p-55}};

typedef struct {
  Term exponent, f;
} Decomposition;

// For a positive normal number.
static Decomposition decompose_float(MathMachine *m, Term x) {
  Term moved = APPLY(BITS_ADD, x, BITS(encode_constant(m, 1) - encode_constant(m, M_SQRT1_2)));
  Term biased = APPLY(SHIFT_RIGHT, moved, BITS(FRACTION_BITS));
  Term exponent = SUB(APPLY(BITS_OR, biased, CONSTANT(ROUNDING_SHIFT)),
                      CONSTANT(ROUNDING_SHIFT + EXPONENT_BIAS));
  Term fraction = APPLY(BITS_AND, moved, BITS((INT64_C(1) << FRACTION_BITS) - 1));
  return (Decomposition){exponent,
                         SUB(APPLY(BITS_ADD, fraction, CONSTANT(M_SQRT1_2)), CONSTANT(1))};
}

// exponent * ln 2 + x, for |x| <= ln 2. The trailing zeros of `high` make its product exact.
static Pair add_exponent(MathMachine *m, Term exponent, Pair x) {
  double high = BY_TYPE(0x1.62e4p-1, 0x1.62e42fefa38p-1), low = LN2.parts[0] - high + LN2.parts[1];
  Pair sum = fast_two_sum(m, MUL(exponent, CONSTANT(high)), x.high);
  return add_to_low(m, sum, FMA(exponent, CONSTANT(low), x.low));
}

// ln(1 + f) = f - f^2/2 + s (f^2/2 + s^2 P(s^2)). The result is not normalized.
static Pair compute_log(MathMachine *m, Decomposition x) {
  Term f = x.f, s = DIV(f, ADD(f, CONSTANT(2))), square = MUL(s, s);
  Pair sum = two_fma(m, MUL(f, CONSTANT(-0.5)), f, f);
  Term series =
      FMA(square, evaluate_polynomial(m, POLYNOMIAL(log), square), MUL(MUL(f, CONSTANT(0.5)), f));
  return add_exponent(m, x.exponent, (Pair){sum.high, FMA(s, series, sum.low)});
}

static Pair compute_checked_log(MathMachine *m, Term x) {
  set_domain(m, test_normal(m, x));
  return compute_log(m, decompose_float(m, x));
}

static Term compute_scaled_log(MathMachine *m, Term x, Expansion factor) {
  Pair logarithm = normalize_pair(m, compute_checked_log(m, x));
  return round_pair(m, multiply_pairs(m, logarithm, make_constant_pair(m, factor)));
}

ALGORITHM(log) { return round_pair(m, compute_checked_log(m, operands[0])); }
ALGORITHM(log2) { return compute_scaled_log(m, operands[0], LOG2_E); }
ALGORITHM(log10) { return compute_scaled_log(m, operands[0], LOG10_E); }

// ln(1 + x) + extra_exponent * ln 2, for a normalized x.
static Term compute_log1p(MathMachine *m, Pair x, Term extra_exponent) {
  Pair sum = two_sum(m, x.high, CONSTANT(1));
  Decomposition parts = decompose_float(m, sum.high);
  Term is_small = APPLY(EQUAL, parts.exponent, CONSTANT(0));
  parts = (Decomposition){ADD(parts.exponent, extra_exponent), SELECT(is_small, x.high, parts.f)};
  Term error = ADD(SELECT(is_small, CONSTANT(0), sum.low), x.low);
  return round_pair(m, add_to_low(m, compute_log(m, parts), DIV(error, sum.high)));
}

ALGORITHM(log1p) {
  Term x = operands[0];
  set_domain(m, test_between(m, x, -1, INFINITY));
  return multiply_sign(m, ABS(compute_log1p(m, extend_term(m, x), CONSTANT(-0.0))), x);
}

// ln(x + sqrt(x^2 + addend)), for x >= 0. That is ln 2x where the square could overflow.
static Term compute_area_function(MathMachine *m, Term x, double addend) {
  Pair radicand = normalize_pair(m, add_term(m, two_product(m, x, x), CONSTANT(addend)));
  Pair root = compute_pair_sqrt(m, radicand), own = extend_term(m, x);
  Pair excess = addend > 0 ? add_term(m, add_term(m, root, CONSTANT(-1)), x)
                           : add_pairs(m, root, add_term(m, own, CONSTANT(-1)));
  Term is_large = LESS(CONSTANT(0x1p60), x);
  return compute_log1p(m, select_pair(m, is_large, own, normalize_pair(m, excess)),
                       SELECT(is_large, CONSTANT(1), CONSTANT(0)));
}

ALGORITHM(asinh) {
  Term x = operands[0], size = ABS(x);
  set_domain(m, LESS(size, CONSTANT(INFINITY)));
  return SELECT(LESS(size, CONSTANT(0x1p-30)), x,
                multiply_sign(m, compute_area_function(m, size, 1), x));
}

ALGORITHM(acosh) {
  set_domain(m, test_between(m, operands[0], 1, INFINITY));
  return compute_area_function(m, operands[0], -1);
}

// ln(1 + 2|x| / (1 - |x|)) / 2
ALGORITHM(atanh) {
  Term size = ABS(operands[0]), one = CONSTANT(1);
  set_domain(m, LESS(size, one));
  Pair ratio = divide_pairs(m, extend_term(m, ADD(size, size)), fast_two_sum(m, one, NEG(size)));
  Term logarithm = compute_log1p(m, normalize_pair(m, ratio), CONSTANT(-0.0));
  return multiply_sign(m, MUL(logarithm, CONSTANT(0.5)), operands[0]);
}

// With the dozen extra bits that a power needs: 2s + s^3 (2/3 + s^2 P(s^2)).
static Pair compute_precise_log(MathMachine *m, Decomposition x) {
  Pair s = divide_pairs(m, extend_term(m, x.f), fast_two_sum(m, CONSTANT(2), x.f));
  Pair square = multiply_pairs(m, s, s), leading = make_constant_pair(m, TWO_THIRDS);
  Term series = evaluate_polynomial(m, POLYNOMIAL(pow), square.high);
  Pair factor = two_fma(m, square.high, series, leading.high);
  factor = add_to_low(m, factor, FMA(square.low, series, leading.low));
  Pair tail = multiply_pairs(m, multiply_pairs(m, square, s), factor);
  Pair sum = fast_two_sum(m, ADD(s.high, s.high), tail.high);
  sum = add_to_low(m, sum, FMA(s.low, CONSTANT(2), tail.low));
  return normalize_pair(m, add_exponent(m, x.exponent, sum));
}

ALGORITHM(powf) {
  Term x = operands[0], y = operands[1], size = ABS(x), zero = CONSTANT(0);
  Pair logarithm = compute_precise_log(m, decompose_float(m, size));
  Pair exponent = two_product(m, logarithm.high, y);
  exponent.low = FMA(logarithm.low, y, exponent.low);
  Term shift = CONSTANT(ROUNDING_SHIFT), shifted = ADD(y, shift);
  Term is_integer =
      APPLY(BOTH, APPLY(EQUAL, SUB(shifted, shift), y), LESS(ABS(y), CONSTANT(ROUNDING_SHIFT / 4)));
  Term is_regular =
      APPLY(BOTH, test_normal(m, size), LESS(ABS(exponent.high), CONSTANT(BY_TYPE(105, 750))));
  is_regular = APPLY(BOTH, is_regular, APPLY(EITHER, LESS(zero, x), is_integer));
  // Of the zeros, only +0 has these bits.
  Term is_zero = APPLY(BOTH, APPLY(EQUAL, APPLY(BITS_OR, x, CONSTANT(1)), CONSTANT(1)),
                       APPLY(BOTH, APPLY(EQUAL, x, zero), LESS(zero, y)));
  set_domain(m, APPLY(EITHER, is_regular, is_zero));
  Term sign = APPLY(BITS_AND, x, SHIFT_LEFT(shifted, SIGN_POSITION));
  return SELECT(is_zero, zero, APPLY(BITS_OR, compute_pair_exp(m, exponent, nullptr), sign));
}

// Newton's iteration for the reciprocal root of x / 8^k, then one step with an exact residual.
ALGORITHM(cbrt) {
  Term size = ABS(operands[0]), third = CONSTANT(1.0 / 3), shift = CONSTANT(ROUNDING_SHIFT);
  set_domain(m, test_between(m, size, 0, INFINITY));
  Term is_tiny = LESS(size, CONSTANT(0x1p-100));
  size = MUL(size, SELECT(is_tiny, CONSTANT(0x1p60), CONSTANT(1)));
  Term k = SHIFT_LEFT(FMA(decompose_float(m, size).exponent, third, shift), FRACTION_BITS);
  Term x = APPLY(BITS_SUBTRACT, size, APPLY(BITS_ADD, APPLY(BITS_ADD, k, k), k));
  Term inverse = evaluate_polynomial(m, POLYNOMIAL(cbrt), x);
  for (int step = 0; step < BY_TYPE(1, 2); step++) {
    Term residual = FMA(MUL(NEG(x), inverse), MUL(inverse, inverse), CONSTANT(1));
    inverse = FMA(MUL(inverse, third), residual, inverse);
  }
  Term inverse_square = MUL(inverse, inverse), root = MUL(x, inverse_square), negated = NEG(root);
  Pair square = two_product(m, root, root);
  Term residual = FMA(negated, square.low, FMA(negated, square.high, x));
  root = FMA(residual, MUL(inverse_square, third), root);
  root = MUL(APPLY(BITS_ADD, root, k), SELECT(is_tiny, CONSTANT(0x1p-20), CONSTANT(1)));
  return multiply_sign(m, root, operands[0]);
}
