// What the algorithms are written in: primitives, double-word arithmetic and polynomials. The
// macros use the machine `m`.
#pragma once
#include "ir/scalar/elementary/elementary.h"

#define APPLY(primitive, ...) m->apply_primitive(m, PRIMITIVE_##primitive, (Term[3]){__VA_ARGS__})
#define ADD(a, b) APPLY(ADD, a, b)
#define SUB(a, b) APPLY(SUBTRACT, a, b)
#define MUL(a, b) APPLY(MULTIPLY, a, b)
#define DIV(a, b) APPLY(DIVIDE, a, b)
#define FMA(a, b, c) APPLY(FMA, a, b, c)
#define NEG(a) APPLY(NEGATE, a)
#define ABS(a) APPLY(ABS, a)
#define LESS(a, b) APPLY(LESS, a, b)
#define SELECT(condition, a, b) APPLY(SELECT, condition, a, b)
#define SHIFT_LEFT(a, count) APPLY(SHIFT_LEFT, a, BITS(count))
#define BITS(bits) m->make_constant(m, bits)
#define CONSTANT(value) BITS(encode_constant(m, value))

#define BY_TYPE(for_f32, for_f64) (m->is_f64 ? (for_f64) : (for_f32))
#define FRACTION_BITS BY_TYPE(23, 52)
#define SIGN_POSITION BY_TYPE(31, 63)
#define EXPONENT_BIAS BY_TYPE(127, 1023)
// Adding this rounds a small number to an integer, which is then in the low bits of the sum.
#define ROUNDING_SHIFT BY_TYPE(0x1.8p23, 0x1.8p52)

#define ALGORITHM(name) Term approximate_##name(MathMachine *m, const Term *operands)

Scalar encode_constant(MathMachine *m, double value);
void set_domain(MathMachine *m, Term in_domain);
// Whether `low < x < high`.
Term test_between(MathMachine *m, Term x, double low, double high);
// Whether `x` is positive, finite and above the smallest normal number.
Term test_normal(MathMachine *m, Term x);
// These two return NaN for NaN.
Term clamp_above(MathMachine *m, Term x, double max);
Term clamp_below(MathMachine *m, Term x, double min);
// Negates `x` if the sign bit of `source` is set.
Term multiply_sign(MathMachine *m, Term x, Term source);

// A double-word number: the unevaluated sum of its parts. It is normalized if `low` is within about
// an ULP of `high`.
typedef struct {
  Term high, low;
} Pair;

// A real number as the sum of three doubles, each the rounded remainder of those before it.
typedef struct {
  double parts[3];
} Expansion;
static constexpr Expansion LN2 = {{0x1.62e42fefa39efp-1, 0x1.abc9e3b39803fp-56}};
static constexpr Expansion HALF_PI = {
    {0x1.921fb54442d18p0, 0x1.1a62633145c07p-54, -0x1.f1976b7ed8fbcp-110}};
// A part of the expansion of the same number in the machine's type.
double get_part(MathMachine *m, Expansion number, int index);
Pair make_constant_pair(MathMachine *m, Expansion number);

// The error-free transformations. fast_two_sum needs |a| >= |b|, or a = 0.
Pair two_sum(MathMachine *m, Term a, Term b);
Pair fast_two_sum(MathMachine *m, Term a, Term b);
Pair two_product(MathMachine *m, Term a, Term b);
// a * b + c, which must be within a factor of 2 of c.
Pair two_fma(MathMachine *m, Term a, Term b, Term c);

Pair extend_term(MathMachine *m, Term x);
Term round_pair(MathMachine *m, Pair x);
Pair normalize_pair(MathMachine *m, Pair x);
Pair negate_pair(MathMachine *m, Pair x);
Pair select_pair(MathMachine *m, Term condition, Pair a, Pair b);
Pair add_to_low(MathMachine *m, Pair x, Term addend);
Pair add_term(MathMachine *m, Pair x, Term addend);
Pair add_pairs(MathMachine *m, Pair a, Pair b);
// Both factors, the divisor and the radicand must be normalized.
Pair multiply_pairs(MathMachine *m, Pair a, Pair b);
Pair divide_pairs(MathMachine *m, Pair dividend, Pair divisor);
Pair compute_pair_sqrt(MathMachine *m, Pair x);

// Coefficients by rising power.
typedef struct {
  const double *coefficients;
  int count;
} Polynomial;
#define POLYNOMIAL_OF(coefficients) ((Polynomial){coefficients, COUNT_OF(coefficients)})
#define POLYNOMIAL(name) BY_TYPE(POLYNOMIAL_OF(name##_f32), POLYNOMIAL_OF(name##_f64))
Term evaluate_polynomial(MathMachine *m, Polynomial polynomial, Term x);

// exponential.c
// Plain e^x, for a result that is a normal number.
Term compute_exp(MathMachine *m, Term x);
// factor * e^x, for |x| below the limit of gradual underflow. `factor` may be null.
Term compute_pair_exp(MathMachine *m, Pair x, const Pair *factor);
