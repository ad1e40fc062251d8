#include "ir/scalar/elementary/arithmetic.h"
#include <float.h>
#include <math.h>

Scalar encode_constant(MathMachine *m, double value) {
  return BY_TYPE(float_to_bits((float)value), double_to_bits(value));
}

void set_domain(MathMachine *m, Term in_domain) {
  m->has_domain = true;
  m->in_domain = in_domain;
}

Term test_between(MathMachine *m, Term x, double low, double high) {
  return APPLY(BOTH, LESS(CONSTANT(low), x), LESS(x, CONSTANT(high)));
}

Term test_normal(MathMachine *m, Term x) {
  return test_between(m, x, BY_TYPE(FLT_MIN, DBL_MIN), INFINITY);
}

Term clamp_above(MathMachine *m, Term x, double max) {
  Term limit = CONSTANT(max);
  return SELECT(LESS(limit, x), limit, x);
}

Term clamp_below(MathMachine *m, Term x, double min) {
  Term limit = CONSTANT(min);
  return SELECT(LESS(x, limit), limit, x);
}

Term multiply_sign(MathMachine *m, Term x, Term source) {
  return APPLY(BITS_XOR, x, APPLY(BITS_AND, source, CONSTANT(-0.0)));
}

double get_part(MathMachine *m, Expansion number, int index) {
  if (m->is_f64) return number.parts[index];
  double remainder = number.parts[0];
  for (int i = 0; i < index; i++) remainder -= (float)remainder;
  return (float)(remainder + number.parts[1]);
}

Pair make_constant_pair(MathMachine *m, Expansion number) {
  return (Pair){CONSTANT(get_part(m, number, 0)), CONSTANT(get_part(m, number, 1))};
}

Pair two_sum(MathMachine *m, Term a, Term b) {
  Term sum = ADD(a, b), rounded_b = SUB(sum, a);
  return (Pair){sum, ADD(SUB(a, SUB(sum, rounded_b)), SUB(b, rounded_b))};
}

Pair fast_two_sum(MathMachine *m, Term a, Term b) {
  Term sum = ADD(a, b);
  return (Pair){sum, ADD(SUB(a, sum), b)};
}

Pair two_product(MathMachine *m, Term a, Term b) {
  Term product = MUL(a, b);
  return (Pair){product, FMA(a, b, NEG(product))};
}

Pair two_fma(MathMachine *m, Term a, Term b, Term c) {
  Term sum = FMA(a, b, c);
  return (Pair){sum, FMA(a, b, SUB(c, sum))};
}

// The folder removes an addition of -0.
Pair extend_term(MathMachine *m, Term x) { return (Pair){x, CONSTANT(-0.0)}; }
Term round_pair(MathMachine *m, Pair x) { return ADD(x.high, x.low); }
Pair normalize_pair(MathMachine *m, Pair x) { return fast_two_sum(m, x.high, x.low); }
Pair negate_pair(MathMachine *m, Pair x) { return (Pair){NEG(x.high), NEG(x.low)}; }

Pair select_pair(MathMachine *m, Term condition, Pair a, Pair b) {
  return (Pair){SELECT(condition, a.high, b.high), SELECT(condition, a.low, b.low)};
}

Pair add_to_low(MathMachine *m, Pair x, Term addend) { return (Pair){x.high, ADD(x.low, addend)}; }

Pair add_term(MathMachine *m, Pair x, Term addend) {
  return add_to_low(m, two_sum(m, x.high, addend), x.low);
}

Pair add_pairs(MathMachine *m, Pair a, Pair b) {
  return add_to_low(m, two_sum(m, a.high, b.high), ADD(a.low, b.low));
}

Pair multiply_pairs(MathMachine *m, Pair a, Pair b) {
  Pair product = two_product(m, a.high, b.high);
  return (Pair){product.high, FMA(a.low, b.high, FMA(a.high, b.low, product.low))};
}

Pair divide_pairs(MathMachine *m, Pair dividend, Pair divisor) {
  Term reciprocal = DIV(CONSTANT(1), divisor.high);
  Term quotient = MUL(dividend.high, reciprocal), negated = NEG(quotient);
  Term remainder =
      ADD(FMA(negated, divisor.high, dividend.high), FMA(negated, divisor.low, dividend.low));
  return (Pair){quotient, MUL(remainder, reciprocal)};
}

Pair compute_pair_sqrt(MathMachine *m, Pair x) {
  Term root = APPLY(SQRT, x.high), remainder = ADD(FMA(NEG(root), root, x.high), x.low);
  return (Pair){root, DIV(remainder, FMA(root, CONSTANT(2), CONSTANT(FLT_MIN)))};
}

// Estrin's scheme shortens the dependence chain. The terms that decide the rounding error are added
// by Horner's rule.
Term evaluate_polynomial(MathMachine *m, Polynomial polynomial, Term x) {
  enum { MAX_COUNT = 32, HORNER_COUNT = 2 };
  Term terms[MAX_COUNT] = {}, *tail = terms + HORNER_COUNT, power = x;
  for (int i = 0; i < polynomial.count; i++) terms[i] = CONSTANT(polynomial.coefficients[i]);
  for (int count = polynomial.count - HORNER_COUNT; count > 1; count = (count + 1) / 2) {
    for (int i = 0; i < count; i += 2)
      tail[i / 2] = i + 1 < count ? FMA(tail[i + 1], power, tail[i]) : tail[i];
    if (count > 2) power = MUL(power, power);
  }
  for (int i = HORNER_COUNT; i > 0; i--)
    if (i < polynomial.count) terms[i - 1] = FMA(terms[i], x, terms[i - 1]);
  return terms[0];
}
