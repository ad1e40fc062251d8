// The evaluators of floating-point ops.
#include "ir/core/type.h"
#include "ir/scalar/elementary/elementary.h"
#include "ir/scalar/evaluate.h"
#include <math.h>

#define D(i) scalar_to_double(op->operand, in[i])
#define F(i) ((float)D(i))
#define SIGN scalar_get_sign_bit(op->operand)

#define BITS(name, value) \
  EVALUATOR(name) { \
    *out = (value); \
    return EVALUATED; \
  }
#define TEST(name, holds) BITS(name, (holds) ? -1 : 0)
// Computes in f64 for that type, and in f32 for the others.
#define ROUNDED(in_f64, in_f32) \
  scalar_from_double(op->result, op->result->kind == TYPE_F64 ? (in_f64) : (in_f32))
#define REAL(name, in_f64, in_f32) BITS(name, ROUNDED(in_f64, in_f32))
#define OPERATOR(name, sign) REAL(name, D(0) sign D(1), F(0) sign F(1))
#define LIBM_UNARY(name) REAL(name, name(D(0)), name##f(F(0)))
// Outside an algorithm's domain, libm's f64 function is within 1 ULP for f32 too.
#define ELEMENTARY(name, operand_count, in_f64, in_f32) \
  EVALUATOR(name) { \
    if (!uses_algorithm(approximate_##name, op)) \
      *out = ROUNDED(in_f64, in_f32); \
    else if (!run_algorithm(approximate_##name, op, in, operand_count, out)) \
      *out = ROUNDED(in_f64, (float)(in_f64)); \
    return EVALUATED; \
  }
#define ELEMENTARY_UNARY(name) ELEMENTARY(name, 1, name(D(0)), name##f(F(0)))

OPERATOR(addf, +)
OPERATOR(subf, -)
OPERATOR(mulf, *)
OPERATOR(divf, /)
LIBM_UNARY(sqrt)
LIBM_UNARY(ceil)
LIBM_UNARY(floor)
LIBM_UNARY(round)
LIBM_UNARY(roundeven)
LIBM_UNARY(trunc)
ELEMENTARY_UNARY_OPS(ELEMENTARY_UNARY)
ELEMENTARY(powf, 2, pow(D(0), D(1)), powf(F(0), F(1)))
ELEMENTARY(atan2, 2, atan2(D(0), D(1)), atan2f(F(0), F(1)))
REAL(remf, fmod(D(0), D(1)), fmodf(F(0), F(1)))
REAL(rsqrt, 1 / sqrt(D(0)), 1 / sqrtf(F(0)))
REAL(fma, fma(D(0), D(1), D(2)), fmaf(F(0), F(1), F(2)))

// Rounds once. The bits that f64 cannot hold matter to a narrower type only as one sticky bit.
static Scalar convert_integer(Type *type, uint64_t magnitude, bool is_negative) {
  if (type->kind != TYPE_F64 && magnitude >> 53)
    magnitude = (magnitude | ((magnitude & 0x7FF) + 0x7FF)) & ~UINT64_C(0x7FF);
  return scalar_from_double(type, is_negative ? -(double)magnitude : (double)magnitude);
}

BITS(sitofp, convert_integer(op->result, in[0] < 0 ? -(uint64_t)in[0] : (uint64_t)in[0], in[0] < 0))
BITS(uitofp, convert_integer(op->result, scalar_to_unsigned(op->operand, in[0]), false))
BITS(extf, scalar_from_double(op->result, D(0)))
BITS(truncf, op->predicate ? scalar_round(op->result, D(0), op->predicate)
                           : scalar_from_double(op->result, D(0)))
BITS(negf, in[0] ^ SIGN)
BITS(absf, in[0] & ~SIGN)
BITS(copysign, (in[0] & ~SIGN) | (in[1] & SIGN))
TEST(isnan, isnan(D(0)))
TEST(isinf, isinf(D(0)))
TEST(isfinite, isfinite(D(0)))

// -0 is below +0 for all four ops, which makes them commutative.
static Scalar evaluate_extremum(const ScalarOp *op, const Scalar *in, bool is_maximum,
                                bool prefers_nan) {
  double a = D(0), b = D(1);
  if (isunordered(a, b)) return in[(isnan(a) != 0) != prefers_nan];
  if (a == b) return is_maximum ? in[0] & in[1] : in[0] | in[1];
  return in[(a < b) == is_maximum];
}

BITS(maximumf, evaluate_extremum(op, in, true, true))
BITS(minimumf, evaluate_extremum(op, in, false, true))
BITS(maxnumf, evaluate_extremum(op, in, true, false))
BITS(minnumf, evaluate_extremum(op, in, false, false))

static bool compare_floats(CmpfPredicate predicate, double a, double b) {
  if (isunordered(a, b)) return predicate >= CMPF_UEQ;
  switch (predicate) {
  case CMPF_OEQ:
  case CMPF_UEQ: return a == b;
  case CMPF_OGT:
  case CMPF_UGT: return a > b;
  case CMPF_OGE:
  case CMPF_UGE: return a >= b;
  case CMPF_OLT:
  case CMPF_ULT: return a < b;
  case CMPF_OLE:
  case CMPF_ULE: return a <= b;
  case CMPF_ONE:
  case CMPF_UNE: return a != b;
  default: return predicate == CMPF_ORD || predicate == CMPF_TRUE;
  }
}

TEST(cmpf, compare_floats(op->predicate, D(0), D(1)))

// A value outside [low, high) is poison, and is converted as x86 does: by way of a wider integer,
// whose most negative value stands for all that do not fit it.
static Evaluation convert_to_integer(const ScalarOp *op, double value, bool is_signed,
                                     Scalar *out) {
  int width = op->result->width;
  double truncated = trunc(value), high = ldexp(1, width - is_signed), low = is_signed ? -high : 0;
  double limit = width + !is_signed <= 32 ? 0x1p31 : 0x1p63;
  bool fits = truncated >= low && truncated < high;
  if (!fits && !(fabs(truncated) < limit)) truncated = -limit;
  *out =
      scalar_wrap(op->result, truncated < 0 ? (uint64_t)(int64_t)truncated : (uint64_t)truncated);
  return fits ? EVALUATED : EVALUATED_POISON;
}

EVALUATOR(fptosi) { return convert_to_integer(op, D(0), true, out); }
EVALUATOR(fptoui) { return convert_to_integer(op, D(0), false, out); }

// By repeated squaring, as the compilers' `powi` does. f64 is wide enough that rounding each of its
// products to f32 gives the f32 product.
EVALUATOR(fpowi) {
  bool is_wide = op->result->kind == TYPE_F64;
  double power = 1, base = D(0);
  for (uint64_t n = in[1] < 0 ? -(uint64_t)in[1] : (uint64_t)in[1]; n; n >>= 1) {
    if (n & 1) power = is_wide ? power * base : (float)(power * base);
    base = is_wide ? base * base : (float)(base * base);
  }
  if (in[1] < 0) power = is_wide ? 1 / power : 1 / (float)power;
  *out = scalar_from_double(op->result, power);
  return EVALUATED;
}
