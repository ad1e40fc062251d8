// Floating-point ops as simpler ones, on scalars and vectors alike.
//
//   %r = math.rsqrt %x    ->    %s = math.sqrt %x
//                               %r = arith.divf %one, %s
//
// Each gives the bits of the op's evaluator, but for the payload of a NaN.
#include "passes/lower/lower.h"
#include <math.h>

static Type *get_element_type(Value *value) { return type_get_element_or_self(value->type); }

// `x` if it is strictly beyond `y`, else `y`: what one instruction does.
static Value *build_select_extremum(Builder *b, bool is_maximum, Value *x, Value *y) {
  return SELECT(build_cmpf(b, is_maximum ? CMPF_OGT : CMPF_OLT, x, y), x, y);
}

// NaN unless it is a constant.
static double get_float_constant(Value *value) {
  Scalar constant;
  return value_get_splat(value, &constant) ? scalar_to_double(get_element_type(value), constant)
                                           : NAN;
}

// -0 is below +0.
static bool lower_extremum(Builder *b, Op *op) {
  bool is_maximum = op->def == &arith_maximumf || op->def == &arith_maxnumf;
  bool prefers_nan = op->def == &arith_maximumf || op->def == &arith_minimumf;
  bool is_swapped = !isnan(get_float_constant(op_get_operand(op, 0)));
  Value *x = op_get_operand(op, is_swapped), *y = op_get_operand(op, !is_swapped);
  if (get_element_type(x)->width < 32) return false; // it is widened first
  int64_t flags = op_get_int(op, "fastmath");
  double constant = get_float_constant(y);
  bool has_tie = !(flags & FASTMATH_NSZ) && (isnan(constant) || constant == 0);
  // If x is NaN, this is x or y as the op prefers.
  Value *result = prefers_nan ? build_select_extremum(b, is_maximum, y, x)
                              : build_select_extremum(b, is_maximum, x, y);
  if (has_tie && is_maximum && constant == 0 && !signbit(constant))
    return replace_op_by(op, prefers_nan ? OP(addf, result, y) : result);
  if (has_tie) {
    Value *bits = build_float_bits(b, result);
    Value *other = prefers_nan ? build_select_extremum(b, is_maximum, x, y)
                               : build_select_extremum(b, is_maximum, y, x);
    bits = build_binary(b, is_maximum ? &arith_andi : &arith_ori, bits, build_float_bits(b, other));
    result = build_cast(b, &arith_bitcast, bits, get_element_type(x));
  }
  if (flags & FASTMATH_NNAN || (!has_tie && !isnan(constant))) return replace_op_by(op, result);
  Value *is_unordered = CMPF(UNO, x, y);
  Value *fallback = prefers_nan ? OP(addf, x, y) : SELECT(CMPF(UNO, x, x), y, x);
  return replace_op_by(op, SELECT(is_unordered, fallback, result));
}

static bool lower_rsqrt(Builder *b, Op *op) {
  Value *x = op_get_operand(op, 0);
  if (get_element_type(x)->width < 32) return false;
  Value *root = build_unary(b, &math_sqrt, x);
  return replace_op_by(op, OP(divf, build_float_like(b, x, 1), root));
}

// The emitter negates f32 and f64 itself.
static bool lower_sign_op(Builder *b, Op *op) {
  Type *element = get_element_type(op_get_result(op));
  if (op->def != &math_copysign && element->width >= 32) return false;
  Value *bits = build_float_bits(b, op_get_operand(op, 0));
  int64_t sign = (int64_t)(1ULL << (element->width - 1));
  bits = op->def == &arith_negf ? OP(xori, bits, build_int_like(b, bits, sign))
                                : OP(andi, bits, build_int_like(b, bits, ~sign));
  if (op->def == &math_copysign) {
    Value *other = build_float_bits(b, op_get_operand(op, 1));
    bits = OP(ori, bits, OP(andi, other, build_int_like(b, bits, sign)));
  }
  return replace_op_by(op, build_cast(b, &arith_bitcast, bits, element));
}

static bool lower_classification(Builder *b, Op *op) {
  Value *x = op_get_operand(op, 0);
  if (op->def == &math_isnan) return replace_op_by(op, CMPF(UNO, x, x));
  Value *size = build_unary(b, &math_absf, x);
  return replace_op_by(op, build_cmpf(b, op->def == &math_isinf ? CMPF_OEQ : CMPF_OLT, size,
                                      build_float_like(b, x, INFINITY)));
}

// Rounds to nearest even, then steps to the adjacent value if the mode requires it.
static bool lower_rounding_mode(Builder *b, Op *op) {
  Rounding mode = (Rounding)op_get_int(op, "roundingmode");
  if (mode == ROUND_TO_NEAREST_EVEN) return false;
  Value *x = op_get_operand(op, 0), *size = build_unary(b, &math_absf, x);
  Type *narrow = get_element_type(op_get_result(op)), *wide = get_element_type(x);
  Value *nearest = build_cast(b, &arith_truncf, x, narrow), *bits = build_float_bits(b, nearest);
  Value *reached = build_unary(b, &math_absf, build_cast(b, &arith_extf, nearest, wide));
  Value *one = build_int_like(b, bits, 1), *larger = OP(addi, bits, one);
  Value *shrunk = SELECT(CMPF(OGT, reached, size), OP(subi, bits, one), bits);
  Value *grown = SELECT(CMPF(OLT, reached, size), larger, bits);
  if (mode == ROUND_TO_NEAREST_AWAY) {
    Value *next = build_cast(b, &arith_extf, build_cast(b, &arith_bitcast, larger, narrow), wide);
    Value *gap = OP(subf, build_unary(b, &math_absf, next), size);
    bits = SELECT(CMPF(OEQ, gap, OP(subf, size, reached)), grown, bits);
  } else if (mode == ROUND_TOWARD_ZERO) {
    bits = shrunk;
  } else {
    Value *grows =
        build_cmpf(b, mode == ROUND_UPWARD ? CMPF_OGT : CMPF_OLT, x, build_float_like(b, x, 0));
    bits = SELECT(grows, grown, shrunk);
  }
  return replace_op_by(op, build_cast(b, &arith_bitcast, bits, narrow));
}

const PatternRow float_patterns[] = {{&arith_maximumf, lower_extremum},
                                     {&arith_minimumf, lower_extremum},
                                     {&arith_maxnumf, lower_extremum},
                                     {&arith_minnumf, lower_extremum},
                                     {&math_rsqrt, lower_rsqrt},
                                     {&math_copysign, lower_sign_op},
                                     {&arith_negf, lower_sign_op},
                                     {&math_absf, lower_sign_op},
                                     {&math_isnan, lower_classification},
                                     {&math_isinf, lower_classification},
                                     {&math_isfinite, lower_classification},
                                     {&arith_truncf, lower_rounding_mode},
                                     {}};

static bool may_contract(Op *op) { return op_get_int(op, "fastmath") & FASTMATH_CONTRACT; }

static bool contract_sum(Builder *b, Op *op) {
  if (!may_contract(op) || get_element_type(op_get_result(op))->width < 32) return false;
  FOR_EACH (term, op->operands) {
    if (!op_is(term->op, &arith_mulf) || !may_contract(term->op) || !value_has_one_use(term))
      continue;
    Values operands = VALUES(op_get_operand(term->op, 0), op_get_operand(term->op, 1),
                             op_get_operand(op, !term_index));
    return replace_op_by(op, build_value(b, &math_fma, operands, term->type));
  }
  return false;
}

const PatternRow contraction_patterns[] = {{&arith_addf, contract_sum}, {}};
