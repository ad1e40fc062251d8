// The exponential and hyperbolic functions. All write x as k ln 2 + r, so that e^x = 2^k e^r.
#include "ir/scalar/elementary/arithmetic.h"
#include "ir/scalar/elementary/coefficients.h"
#include <math.h>

typedef struct {
  Term biased_k; // has k plus a bias in its low bits
  Term k;
  Term r; // exactly x - k * (the first part of ln 2)
} Reduction;

static Reduction reduce_argument(MathMachine *m, Term x, int bias) {
  Term shift = CONSTANT(ROUNDING_SHIFT + bias), biased_k = FMA(x, CONSTANT(M_LOG2E), shift);
  Term k = SUB(biased_k, shift);
  return (Reduction){biased_k, k, FMA(k, CONSTANT(-get_part(m, LN2, 0)), x)};
}

static Term add_reduction_error(MathMachine *m, Reduction reduction, Term addend) {
  return FMA(reduction.k, CONSTANT(-get_part(m, LN2, 1)), addend);
}

// x * 2^k in two steps, so that it overflows and underflows as it should. The bias of `biased_k` is
// twice that of an exponent.
static Term scale_gradually(MathMachine *m, Term x, Term biased_k) {
  Term half = APPLY(SHIFT_RIGHT, biased_k, BITS(1)), rest = APPLY(BITS_SUBTRACT, biased_k, half);
  return MUL(MUL(x, SHIFT_LEFT(half, FRACTION_BITS)), SHIFT_LEFT(rest, FRACTION_BITS));
}

static Term compute_reduced_exp(MathMachine *m, Reduction reduction) {
  Term r = add_reduction_error(m, reduction, reduction.r), one = CONSTANT(1);
  return FMA(FMA(evaluate_polynomial(m, POLYNOMIAL(exp), r), r, one), r, one);
}

// e^r - 1, where r also has the part `low`. The result is not normalized.
static Pair compute_reduced_expm1(MathMachine *m, Reduction reduction, Term low) {
  Term r = reduction.r, error = add_reduction_error(m, reduction, low);
  Pair sum = two_fma(m, MUL(r, CONSTANT(0.5)), r, r);
  sum.low = FMA(MUL(MUL(r, r), r), evaluate_polynomial(m, POLYNOMIAL(expm1), r), sum.low);
  return (Pair){sum.high, FMA(error, round_pair(m, sum), ADD(sum.low, error))};
}

Term compute_exp(MathMachine *m, Term x) {
  Reduction reduction = reduce_argument(m, x, EXPONENT_BIAS);
  return MUL(compute_reduced_exp(m, reduction), SHIFT_LEFT(reduction.biased_k, FRACTION_BITS));
}

Term compute_pair_exp(MathMachine *m, Pair x, const Pair *factor) {
  Reduction reduction = reduce_argument(m, x.high, 2 * EXPONENT_BIAS);
  Pair excess = compute_reduced_expm1(m, reduction, x.low);
  Pair power = add_to_low(m, fast_two_sum(m, CONSTANT(1), excess.high), excess.low);
  if (factor) power = multiply_pairs(m, normalize_pair(m, power), *factor);
  return scale_gradually(m, round_pair(m, power), reduction.biased_k);
}

// 2^scale * (e^x - 1), not normalized. Unless `is_precise`, a very large result may lack the 1.
static Pair compute_expm1(MathMachine *m, Term x, int scale, bool is_precise) {
  Reduction reduction = reduce_argument(m, x, EXPONENT_BIAS + scale);
  Pair excess = compute_reduced_expm1(m, reduction, CONSTANT(-0.0));
  Term power = SHIFT_LEFT(reduction.biased_k, FRACTION_BITS);
  Pair base = fast_two_sum(m, power, CONSTANT(-ldexp(1, scale)));
  Pair sum = fast_two_sum(m, base.high, MUL(power, excess.high));
  sum.low = FMA(power, excess.low, sum.low);
  return is_precise ? add_to_low(m, sum, base.low) : sum;
}

ALGORITHM(exp) {
  double limit = BY_TYPE(105, 750);
  Term x = clamp_above(m, clamp_below(m, operands[0], -limit), limit);
  Reduction reduction = reduce_argument(m, x, 2 * EXPONENT_BIAS);
  return scale_gradually(m, compute_reduced_exp(m, reduction), reduction.biased_k);
}

ALGORITHM(exp2) {
  double limit = BY_TYPE(152, 1080);
  Term x = clamp_above(m, clamp_below(m, operands[0], -limit), limit);
  Term shift = CONSTANT(ROUNDING_SHIFT + 2 * EXPONENT_BIAS), biased_k = ADD(x, shift);
  Term r = SUB(x, SUB(biased_k, shift));
  return scale_gradually(m, FMA(evaluate_polynomial(m, POLYNOMIAL(exp2), r), r, CONSTANT(1)),
                         biased_k);
}

ALGORITHM(expm1) {
  Term x = operands[0];
  set_domain(m, LESS(x, CONSTANT(BY_TYPE(88, 709))));
  Term result = round_pair(m, compute_expm1(m, clamp_below(m, x, -50), 0, true));
  return multiply_sign(m, ABS(result), x);
}

// t / (t + 2), where t = e^2|x| - 1.
ALGORITHM(tanh) {
  Term size = clamp_above(m, ABS(operands[0]), 20);
  Pair t = normalize_pair(m, compute_expm1(m, ADD(size, size), 0, false));
  Pair quotient = divide_pairs(m, t, add_term(m, t, CONSTANT(2)));
  return multiply_sign(m, round_pair(m, quotient), operands[0]);
}

// (e^size - 1) / 4, which is finite wherever sinh and cosh are.
static Pair compute_quarter_expm1(MathMachine *m, Term size) {
  return normalize_pair(m, compute_expm1(m, clamp_above(m, size, BY_TYPE(89.6, 710.6)), -2, true));
}

// (t + t / (t + 1)) / 2, where t = e^|x| - 1.
ALGORITHM(sinh) {
  Term x = operands[0], size = ABS(x), quarter = CONSTANT(0.25);
  Pair t = compute_quarter_expm1(m, size), ratio = divide_pairs(m, t, add_term(m, t, quarter));
  Term half =
      round_pair(m, add_pairs(m, t, (Pair){MUL(ratio.high, quarter), MUL(ratio.low, quarter)}));
  return SELECT(LESS(size, CONSTANT(0x1p-30)), x, multiply_sign(m, ADD(half, half), x));
}

ALGORITHM(cosh) {
  Pair power = add_term(m, compute_quarter_expm1(m, ABS(operands[0])), CONSTANT(0.25));
  Pair inverse = divide_pairs(m, extend_term(m, CONSTANT(0.0625)), power);
  Term half = round_pair(m, add_pairs(m, power, inverse));
  return ADD(half, half);
}
