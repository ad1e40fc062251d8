// Arithmetic on f16 and bf16 as arithmetic on f32, and the conversions as integer ops.
//
//   %s = arith.addf %a, %b : f16    ->    %x = arith.extf %a : f16 to f32
//                                         %y = arith.extf %b : f16 to f32
//                                         %z = arith.addf %x, %y : f32
//                                         %s = arith.truncf %z : f32 to f16
//
// The evaluators compute in just this way.
#include "passes/lower/lower.h"
#include <math.h>

typedef struct {
  int width, fraction, bias;
} Format;

static Format get_format(Type *type) {
  switch (type_get_element_or_self(type)->kind) {
  case TYPE_F16: return (Format){16, 10, 15};
  case TYPE_BF16: return (Format){16, 7, 127};
  case TYPE_F32: return (Format){32, 23, 127};
  default: return (Format){64, 52, 1023};
  }
}

static bool is_narrow(Type *type) {
  return type_is_float(type_get_element_or_self(type)) && get_format(type).width == 16;
}

// The bits of 2 to this power.
static int64_t get_power_bits(Format format, int exponent) {
  return (int64_t)(exponent + format.bias) << format.fraction;
}

static int64_t get_infinity_bits(Format format) { return get_power_bits(format, format.bias + 1); }

static bool lower_extension(Builder *b, Op *op) {
  Value *narrow = op_get_operand(op, 0);
  if (!is_narrow(narrow->type)) return false;
  Type *f32 = type_get_float(b->ctx, TYPE_F32);
  Format from = get_format(narrow->type), to = get_format(f32);
  Value *bits = resize_integer(b, build_float_bits(b, narrow), type_get_int(b->ctx, 32), false);
  Value *moved = OP(shli, bits, build_int_like(b, bits, 16));
  if (from.bias != to.bias) {
    // Scaling by a power of two corrects the exponent, and normalizes a subnormal.
    Value *size = OP(andi, bits, build_int_like(b, bits, INT16_MAX));
    Value *placed = OP(shli, size, build_int_like(b, bits, to.fraction - from.fraction));
    Value *small = build_cast(b, &arith_bitcast, placed, f32);
    Value *finite = build_float_bits(
        b, OP(mulf, small, build_float_like(b, small, ldexp(1, to.bias - from.bias))));
    Value *special = OP(ori, placed, build_int_like(b, bits, get_infinity_bits(to)));
    Value *sign = OP(andi, moved, build_int_like(b, bits, INT32_MIN));
    moved = OP(
        ori, sign,
        SELECT(CMPI(SLT, size, build_int_like(b, bits, get_infinity_bits(from))), finite, special));
  }
  Value *single = build_cast(b, &arith_bitcast, moved, f32);
  return replace_op_by(
      op, build_cast(b, &arith_extf, single, type_get_element_or_self(op_get_result(op)->type)));
}

// The narrow bits, rounded to nearest even, of the wide bits of a positive number.
static Value *round_magnitude(Builder *b, Value *size, Type *wide, Format to) {
  Format from = get_format(wide);
  int dropped = from.fraction - to.fraction;
  // Adding a power of two whose last place is the least subnormal lets the hardware round.
  Value *anchor = build_int_like(b, size, get_power_bits(from, 1 - to.bias + dropped));
  Value *real = build_cast(b, &arith_bitcast, size, wide);
  Value *sum = OP(addf, real, build_cast(b, &arith_bitcast, anchor, wide));
  Value *subnormal = OP(subi, build_float_bits(b, sum), anchor);
  Value *shift = build_int_like(b, size, dropped), *one = build_int_like(b, size, 1);
  Value *is_odd = OP(andi, OP(shrui, size, shift), one);
  int64_t adjustment = (INT64_C(1) << (dropped - 1)) - 1 - get_power_bits(from, -to.bias);
  Value *normal =
      OP(shrui, OP(addi, OP(addi, size, build_int_like(b, size, adjustment)), is_odd), shift);
  normal = OP(minui, normal, build_int_like(b, size, get_infinity_bits(to)));
  Value *is_subnormal = CMPI(SLT, size, build_int_like(b, size, get_power_bits(from, 1 - to.bias)));
  Value *number = SELECT(is_subnormal, subnormal, normal);
  Value *is_nan = CMPI(SGT, size, build_int_like(b, size, get_infinity_bits(from)));
  return SELECT(is_nan, build_int_like(b, size, get_infinity_bits(to) | 1 << (to.fraction - 1)),
                number);
}

static bool lower_truncation(Builder *b, Op *op) {
  Value *wide = op_get_operand(op, 0), *result = op_get_result(op);
  if (!is_narrow(result->type) || op_get_int(op, "roundingmode")) return false;
  int width = get_format(wide->type).width;
  Value *bits = build_float_bits(b, wide);
  Value *sign = OP(andi, bits, build_int_like(b, bits, (int64_t)(1ULL << (width - 1))));
  Value *rounded = round_magnitude(b, OP(xori, bits, sign), type_get_element_or_self(wide->type),
                                   get_format(result->type));
  bits = OP(ori, rounded, OP(shrui, sign, build_int_like(b, bits, width - 16)));
  bits = resize_integer(b, bits, type_get_int(b->ctx, 16), false);
  return replace_op_by(op,
                       build_cast(b, &arith_bitcast, bits, type_get_element_or_self(result->type)));
}

// Through f32, an integer of more than 24 bits would be rounded twice. f64 holds 53 bits; the lower
// ones of a larger integer matter only as one sticky bit.
static bool lower_integer_to_bf16(Builder *b, Op *op) {
  Value *integer = op_get_operand(op, 0);
  Type *result = type_get_element_or_self(op_get_result(op)->type);
  int width = type_get_element_or_self(integer->type)->width;
  if (result->kind != TYPE_BF16 || width <= 24) return false;
  if (width > 53) {
    Value *low_mask = build_int_like(b, integer, 0x7FF),
          *limit = build_int_like(b, integer, INT64_C(1) << 52);
    Value *sticky = OP(ori, integer, OP(addi, OP(andi, integer, low_mask), low_mask));
    sticky = OP(andi, sticky, build_int_like(b, integer, ~0x7FF));
    Value *magnitude = op->def == &arith_sitofp ? build_unary(b, &math_absi, integer) : integer;
    integer = SELECT(CMPI(UGE, magnitude, limit), sticky, integer);
  }
  Value *wide = build_cast(b, op->def, integer, type_get_float(b->ctx, TYPE_F64));
  return replace_op_by(op, build_cast(b, &arith_truncf, wide, result));
}

static bool only_moves_bits(const OpDef *def) {
  return def == &arith_select || def == &arith_bitcast || def == &arith_extf ||
         def == &arith_truncf || def == &arith_negf || def == &math_absf || def == &math_copysign;
}

static bool widen_to_f32(Builder *b, Op *op) {
  if (!(op->def->evaluate || op->def == &vector_fma) || only_moves_bits(op->def)) return false;
  Type *result = op_get_result(op)->type, *f32 = type_get_float(b->ctx, TYPE_F32);
  if (!is_narrow(result) && !is_narrow(op_get_operand(op, 0)->type)) return false;
  SCOPED ValueVec operands = {};
  FOR_EACH (operand, op->operands)
    vec_push(&operands,
             is_narrow(operand->type) ? build_cast(b, &arith_extf, operand, f32) : operand);
  Type *wide = is_narrow(result) ? type_with_element(result, f32) : result;
  Value *value = op_get_result(build_like(b, op, operands.span, TYPES(wide)));
  return replace_op_by(op, build_cast(b, &arith_truncf, value, type_get_element_or_self(result)));
}

const PatternRow narrow_float_patterns[] = {{&arith_extf, lower_extension},
                                            {&arith_truncf, lower_truncation},
                                            {&arith_sitofp, lower_integer_to_bf16},
                                            {&arith_uitofp, lower_integer_to_bf16},
                                            {nullptr, widen_to_f32},
                                            {}};
