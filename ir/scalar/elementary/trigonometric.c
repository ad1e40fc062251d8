// The trigonometric functions and their inverses.
#include "ir/scalar/elementary/arithmetic.h"
#include "ir/scalar/elementary/coefficients.h"
#include <float.h>
#include <math.h>

// For |x| = k pi/2 + r. The pairs are not normalized.
typedef struct {
  Term shifted_k;    // has k in its low bits
  Pair sine, cosine; // of r
} Quadrant;

// Cody and Waite's reduction, with three parts of pi/2.
static Quadrant compute_quadrant(MathMachine *m, Term x, bool is_precise) {
  Term size = ABS(x), shift = CONSTANT(ROUNDING_SHIFT);
  set_domain(m, LESS(size, CONSTANT(BY_TYPE(0x1p17, 0x1p32))));
  Term shifted_k = FMA(size, CONSTANT(M_2_PI), shift), k = SUB(shifted_k, shift);
  Pair middle = two_product(m, k, CONSTANT(-get_part(m, HALF_PI, 1)));
  // Exact in either order of magnitude: the first term is a multiple of the second one's ULP.
  Pair r = fast_two_sum(m, FMA(k, CONSTANT(-get_part(m, HALF_PI, 0)), size), middle.high);
  r = add_to_low(m, r, FMA(k, CONSTANT(-get_part(m, HALF_PI, 2)), middle.low));
  Pair square = two_product(m, r.high, r.high);
  Pair cosine = two_fma(m, MUL(r.high, CONSTANT(-0.5)), r.high, CONSTANT(1));
  cosine.low =
      FMA(MUL(square.high, square.high), evaluate_polynomial(m, POLYNOMIAL(cos), square.high),
          FMA(NEG(r.high), r.low, cosine.low));
  Term series = evaluate_polynomial(m, POLYNOMIAL(sin), square.high);
  Term correction = MUL(r.low, cosine.high);
  Pair cube = two_product(m, square.high, r.high);
  if (!is_precise)
    return (Quadrant){shifted_k, {r.high, FMA(cube.high, series, correction)}, cosine};
  correction = FMA(FMA(square.low, r.high, cube.low), series, correction);
  return (Quadrant){shifted_k, add_to_low(m, two_fma(m, cube.high, series, r.high), correction),
                    cosine};
}

static Term test_odd(MathMachine *m, Term shifted_k) {
  return APPLY(EQUAL, APPLY(BITS_AND, shifted_k, BITS(encode_constant(m, ROUNDING_SHIFT) | 1)),
               CONSTANT(ROUNDING_SHIFT + 1));
}

// sin(|x| + quadrant_offset * pi/2)
static Term compute_sine(MathMachine *m, Term x, int quadrant_offset) {
  Quadrant quadrant = compute_quadrant(m, x, false);
  Term k = APPLY(BITS_ADD, quadrant.shifted_k, BITS(quadrant_offset));
  Term size = SELECT(test_odd(m, k), round_pair(m, quadrant.cosine), round_pair(m, quadrant.sine));
  return multiply_sign(m, size, SHIFT_LEFT(k, SIGN_POSITION - 1));
}

ALGORITHM(sin) { return multiply_sign(m, compute_sine(m, operands[0], 0), operands[0]); }
ALGORITHM(cos) { return compute_sine(m, operands[0], 1); }

ALGORITHM(tan) {
  Quadrant quadrant = compute_quadrant(m, operands[0], true);
  Term is_odd = test_odd(m, quadrant.shifted_k);
  Pair divisor = normalize_pair(m, select_pair(m, is_odd, quadrant.sine, quadrant.cosine));
  Pair ratio = divide_pairs(m, select_pair(m, is_odd, quadrant.cosine, quadrant.sine), divisor);
  return multiply_sign(m, round_pair(m, ratio),
                       APPLY(BITS_XOR, operands[0], SHIFT_LEFT(quadrant.shifted_k, SIGN_POSITION)));
}

// The angle of (x, y) in the first quadrant, or of (-x, y) if `*x_sign` is below zero. It is a
// multiple of pi/4 plus or minus atan(t), where |t| <= tan(pi/8).
static Term compute_angle(MathMachine *m, Pair y, Pair x, const Term *x_sign) {
  Term is_steep = LESS(x.high, y.high);
  Pair min = select_pair(m, is_steep, x, y), max = select_pair(m, is_steep, y, x);
  Term is_diagonal = LESS(MUL(max.high, CONSTANT(M_SQRT2 - 1)), min.high);
  Pair difference = add_to_low(m, fast_two_sum(m, NEG(max.high), min.high), SUB(min.low, max.low));
  Pair sum = add_to_low(m, fast_two_sum(m, max.high, min.high), ADD(min.low, max.low));
  Pair t = divide_pairs(m, select_pair(m, is_diagonal, difference, min),
                        select_pair(m, is_diagonal, sum, max));
  Term square = MUL(t.high, t.high), series = evaluate_polynomial(m, POLYNOMIAL(atan), square);
  t.low = FMA(MUL(square, t.high), series, FMA(NEG(square), t.low, t.low));
  // The angle is `turns` * pi/2 + `direction` * atan(t).
  Term turns = SELECT(is_diagonal, CONSTANT(0.5), SELECT(is_steep, CONSTANT(1), CONSTANT(0)));
  Term direction = SELECT(is_steep, CONSTANT(-1), CONSTANT(1));
  if (x_sign) {
    Term is_left = LESS(*x_sign, CONSTANT(0));
    turns = SELECT(is_left, SUB(CONSTANT(2), turns), turns);
    direction = SELECT(is_left, NEG(direction), direction);
  }
  Pair half_pi = make_constant_pair(m, HALF_PI), base = two_product(m, turns, half_pi.high);
  Pair angle = fast_two_sum(m, base.high, MUL(direction, t.high));
  angle = add_to_low(m, angle, FMA(turns, half_pi.low, base.low));
  return ADD(angle.high, FMA(direction, t.low, angle.low));
}

ALGORITHM(atan) {
  Pair size = extend_term(m, clamp_above(m, ABS(operands[0]), 0x1p60));
  return multiply_sign(m, compute_angle(m, size, extend_term(m, CONSTANT(1)), nullptr),
                       operands[0]);
}

// The operands are scaled so that the greater is in [2, 4), or as close to it as a subnormal gets.
ALGORITHM(atan2) {
  Term y = ABS(operands[0]), x = ABS(operands[1]), max = SELECT(LESS(x, y), y, x);
  set_domain(m, test_between(m, max, 0, INFINITY));
  Term exponent_mask = CONSTANT(INFINITY), normal = clamp_below(m, max, BY_TYPE(FLT_MIN, DBL_MIN));
  Term scale = APPLY(BITS_XOR, APPLY(BITS_AND, normal, exponent_mask), exponent_mask);
  Term scaled_y = MUL(y, scale), scaled_x = MUL(operands[1], scale);
  Term angle =
      compute_angle(m, extend_term(m, scaled_y), extend_term(m, ABS(scaled_x)), &operands[1]);
  Term is_tiny = LESS(scaled_y, MUL(scaled_x, CONSTANT(0x1p-40)));
  return multiply_sign(m, SELECT(is_tiny, DIV(y, x), angle), operands[0]);
}

// sqrt(1 - x^2), which is NaN outside [-1, 1].
static Pair compute_cathetus(MathMachine *m, Term x) {
  Pair radicand = add_term(m, two_product(m, NEG(x), x), CONSTANT(1));
  return compute_pair_sqrt(m, normalize_pair(m, radicand));
}

ALGORITHM(asin) {
  Term x = operands[0];
  return multiply_sign(m, compute_angle(m, extend_term(m, ABS(x)), compute_cathetus(m, x), nullptr),
                       x);
}

ALGORITHM(acos) {
  Term x = operands[0];
  return compute_angle(m, compute_cathetus(m, x), extend_term(m, ABS(x)), &x);
}
