// Quicker and less accurate functions of f32, for the activations of neural networks.
#include "ir/scalar/elementary/arithmetic.h"
#include "ir/scalar/elementary/coefficients.h"

#define TABLE(name) POLYNOMIAL_OF(fast_##name##_f32)

// x P(x^2) / Q(x^2), for an odd function that rounds to 1 from `limit` on.
static Term compute_sigmoidal(MathMachine *m, Term x, double limit, Polynomial numerator,
                              Polynomial denominator) {
  Term size = ABS(x), square = MUL(size, size);
  Term ratio =
      DIV(evaluate_polynomial(m, numerator, square), evaluate_polynomial(m, denominator, square));
  Term one = CONSTANT(1), result = clamp_above(m, MUL(size, ratio), 1);
  return multiply_sign(m, SELECT(LESS(CONSTANT(limit), size), one, result), x);
}

ALGORITHM(fast_erf) {
  return compute_sigmoidal(m, operands[0], 4, TABLE(erf_numerator), TABLE(erf_denominator));
}
ALGORITHM(fast_tanh) {
  return compute_sigmoidal(m, operands[0], 9.1, TABLE(tanh_numerator), TABLE(tanh_denominator));
}
