// Scalars: their widths, their memory form, and conversions between float formats.
#include "ir/scalar/scalar.h"
#include "ir/ir.h"
#include "ir/scalar/elementary/elementary.h"
#include <math.h>
#include <string.h>

uint64_t scalar_to_unsigned(Type *type, Scalar value) {
  return type->width ? (uint64_t)value & (UINT64_MAX >> (64 - MIN(type->width, 64))) : 0;
}

Scalar scalar_wrap(Type *type, uint64_t bits) {
  if (type_is_float(type) || !type->width) return (Scalar)scalar_to_unsigned(type, (Scalar)bits);
  int unused_bits = 64 - MIN(type->width, 64);
  return (Scalar)(bits << unused_bits) >> unused_bits;
}

Scalar scalar_get_sign_bit(Type *type) {
  return scalar_wrap(type, 1ULL << ((type->width - 1) & 63));
}

static int get_fraction_bits(Type *type) {
  return type->kind == TYPE_F16 ? 10 : type->kind == TYPE_BF16 ? 7 : 23;
}

// The bits of +infinity in a format narrower than f64.
static Scalar get_infinity_bits(Type *type) {
  return scalar_get_sign_bit(type) - (1 << get_fraction_bits(type));
}

static double half_to_double(Scalar bits) {
  int exponent = (int)(bits >> 10 & 31), fraction = (int)(bits & 1023);
  double magnitude = exponent == 31  ? (fraction ? NAN : INFINITY)
                     : exponent == 0 ? ldexp(fraction, -24)
                                     : ldexp(fraction + 1024, exponent - 25);
  return bits & 0x8000 ? -magnitude : magnitude;
}

double scalar_to_double(Type *type, Scalar value) {
  switch (type->kind) {
  case TYPE_F16: return half_to_double(value);
  case TYPE_BF16: return bits_to_float(value << 16);
  case TYPE_F32: return bits_to_float(value);
  default: return bits_to_double(value);
  }
}

// Rounds a magnitude to a whole number.
static double round_magnitude(double magnitude, bool negative, Rounding rounding) {
  if (rounding == ROUND_TO_NEAREST_EVEN) return nearbyint(magnitude);
  if (rounding == ROUND_TO_NEAREST_AWAY) return round(magnitude);
  return rounding == (negative ? ROUND_DOWNWARD : ROUND_UPWARD) ? ceil(magnitude)
                                                                : floor(magnitude);
}

Scalar scalar_round(Type *type, double value, Rounding rounding) {
  if (type->kind == TYPE_F64) return double_to_bits(value);
  int fraction = get_fraction_bits(type), min_exponent = type->kind == TYPE_F16 ? -14 : -126;
  Scalar sign = signbit(value) ? scalar_get_sign_bit(type) : 0, infinity = get_infinity_bits(type);
  if (isnan(value)) return sign | infinity | 1 << (fraction - 1);
  if (isinf(value)) return sign | infinity;
  int exponent = MAX(ilogb(value), min_exponent);
  double units = round_magnitude(ldexp(fabs(value), fraction - exponent), sign, rounding);
  // The leading bit of `units` and any carry out of the fraction add to the exponent field.
  Scalar bits = ((Scalar)(exponent - min_exponent) << fraction) + (Scalar)units;
  bool overflows_to_infinity = round_magnitude(0.75, sign, rounding) > 0;
  return sign | MIN(bits, overflows_to_infinity ? infinity : infinity - 1);
}

Scalar scalar_from_double(Type *type, double value) {
  if (type->kind == TYPE_F32) return float_to_bits((float)value);
  return scalar_round(type, value, ROUND_TO_NEAREST_EVEN);
}

Scalar scalar_load(Type *type, const void *address) {
  uint64_t bits = 0;
  memcpy(&bits, address, type_get_storage_size(type));
  return scalar_wrap(type, bits);
}

void scalar_store(Type *type, void *address, Scalar value) {
  uint64_t bits = scalar_to_unsigned(type, value);
  memcpy(address, &bits, type_get_storage_size(type));
}

ScalarOp scalar_op_from_op(Op *op) {
  return (ScalarOp){
      .operand = type_get_element_or_self(op_get_operand(op, 0)->type),
      .result = type_get_element_or_self(op_get_result(op)->type),
      .predicate = op_get_int(op, "predicate") | op_get_int(op, "roundingmode"),
      .flags = op_get_int(op, "overflowFlags") | (op_get_attr(op, "isExact") ? FLAG_EXACT : 0) |
               (op_get_attr(op, LIBM_ATTRIBUTE) ? FLAG_LIBM : 0),
  };
}
