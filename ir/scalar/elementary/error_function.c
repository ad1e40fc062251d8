// erf and erfc.
#include "ir/scalar/elementary/arithmetic.h"
#include "ir/scalar/elementary/coefficients.h"
#include "ir/scalar/elementary/erf_table.h"

// The Taylor series about the nearest multiple r of 1/64: erf(r + d) = erf(r) + erf'(r) d (1 + d
// P(d)). The coefficient of d^(n-1) in P is (-1)^n H_n(r) / (n + 1)!, with the Hermite polynomial
// H_n.
static Term compute_tabulated_erf(MathMachine *m, Term x) {
  Term size = ABS(x), limit = CONSTANT(6), shift = CONSTANT(ROUNDING_SHIFT / 64);
  // NaN selects the last row.
  Term shifted = ADD(SELECT(LESS(size, limit), size, limit), shift), r = SUB(shifted, shift);
  Term d = SUB(clamp_above(m, size, 6), r), square = MUL(r, r), row[TABLE_COLUMN_COUNT];
  m->look_up_row(m, (MathTable){erf_table, COUNT_OF(erf_table)}, shifted, row);
  Term high = row[0], low = row[1], slope = row[2], c6 = row[3];
  Term c2 = FMA(square, CONSTANT(2.0 / 3), CONSTANT(-1.0 / 3));
  Term c3 = FMA(square, CONSTANT(-1.0 / 3), CONSTANT(0.5));
  Term c4 = FMA(FMA(square, CONSTANT(2.0 / 15), CONSTANT(-0.4)), square, CONSTANT(0.1));
  Term c5 = FMA(FMA(square, CONSTANT(-2.0 / 45), CONSTANT(2.0 / 9)), square, CONSTANT(-1.0 / 6));
  // The odd coefficients lack their factor r.
  Term d2 = MUL(d, d), odd = FMA(FMA(c5, d2, c3), d2, CONSTANT(-1));
  Term series = FMA(FMA(FMA(c6, d2, c4), d2, c2), d, MUL(odd, r));
  Pair sum = two_fma(m, slope, d, high);
  return multiply_sign(m, round_pair(m, add_to_low(m, sum, FMA(MUL(slope, d2), series, low))), x);
}

// In f32, x + x P(x^2) below 7/8. From there on it is 1 - 7/32 e^Q(x - 7/8): the factor is close to
// erfc(7/8), so Q is small where its rounding error counts most.
ALGORITHM(erf) {
  if (m->is_f64) return compute_tabulated_erf(m, operands[0]);
  Term x = operands[0], size = clamp_above(m, ABS(x), 4), split = CONSTANT(0.875);
  Term near = FMA(size, evaluate_polynomial(m, POLYNOMIAL_OF(erf_near_f32), MUL(size, size)), size);
  Term exponent = evaluate_polynomial(m, POLYNOMIAL_OF(erf_far_f32), SUB(size, split));
  Term far = FMA(compute_exp(m, exponent), CONSTANT(-0.21875), CONSTANT(1));
  return multiply_sign(m, SELECT(LESS(size, split), near, far), x);
}

// erfc |x| = w e^(P(w - 1/2) - x^2), where w = 2 / (2 + |x|). The first two coefficients of P are
// pairs.
ALGORITHM(erfc) {
  Term x = operands[0], size = clamp_above(m, ABS(x), BY_TYPE(10.125, 27.25)), two = CONSTANT(2);
  Pair w = divide_pairs(m, extend_term(m, two), two_sum(m, size, two));
  Pair t = add_term(m, w, CONSTANT(-0.5));
  Pair sum = extend_term(m, evaluate_polynomial(m, POLYNOMIAL(erfc_tail), t.high));
  const double *head = POLYNOMIAL(erfc_head).coefficients;
  for (int i = 2; i >= 0; i -= 2)
    sum = add_pairs(m, multiply_pairs(m, sum, t), (Pair){CONSTANT(head[i]), CONSTANT(head[i + 1])});
  Term result = compute_pair_exp(m, add_pairs(m, sum, two_product(m, NEG(size), size)), &w);
  return SELECT(LESS(x, CONSTANT(0)), SUB(two, result), result);
}
