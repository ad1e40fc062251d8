// The machine that runs an algorithm on numbers.
#include "ir/core/type.h"
#include "ir/scalar/elementary/elementary.h"
#include <math.h>

static Term make_number(MathMachine *m, Scalar bits) { return (Term){bits}; }

static double decode_float(MathMachine *m, Term term) {
  return m->is_f64 ? bits_to_double(term.bits) : bits_to_float(term.bits);
}

// For the four operators and the square root, rounding to f64 and then to f32 equals rounding once.
static uint64_t encode_float(MathMachine *m, double value) {
  return m->is_f64 ? double_to_bits(value) : float_to_bits((float)value);
}

static uint64_t compute_primitive(MathMachine *m, Primitive primitive, const Term *in) {
  double x = decode_float(m, in[0]), y = decode_float(m, in[1]);
  uint64_t a = in[0].bits, b = in[1].bits, sign = 1ULL << (m->is_f64 ? 63 : 31);
  switch (primitive) {
  case PRIMITIVE_ADD: return encode_float(m, x + y);
  case PRIMITIVE_SUBTRACT: return encode_float(m, x - y);
  case PRIMITIVE_MULTIPLY: return encode_float(m, x * y);
  case PRIMITIVE_DIVIDE: return encode_float(m, x / y);
  case PRIMITIVE_FMA:
    return m->is_f64 ? double_to_bits(fma(x, y, bits_to_double(in[2].bits)))
                     : float_to_bits(fmaf((float)x, (float)y, bits_to_float(in[2].bits)));
  case PRIMITIVE_SQRT: return encode_float(m, sqrt(x));
  case PRIMITIVE_NEGATE: return a ^ sign;
  case PRIMITIVE_ABS: return a & ~sign;
  case PRIMITIVE_SELECT: return a ? b : (uint64_t)in[2].bits;
  case PRIMITIVE_BOTH:
  case PRIMITIVE_BITS_AND: return a & b;
  case PRIMITIVE_EITHER:
  case PRIMITIVE_BITS_OR: return a | b;
  case PRIMITIVE_BITS_XOR: return a ^ b;
  case PRIMITIVE_BITS_ADD: return a + b;
  case PRIMITIVE_BITS_SUBTRACT: return a - b;
  case PRIMITIVE_SHIFT_LEFT: return a << b;
  case PRIMITIVE_SHIFT_RIGHT: return a >> b;
  case PRIMITIVE_LESS: return x < y;
  case PRIMITIVE_EQUAL: return x == y;
  }
  return 0;
}

static Term apply_to_numbers(MathMachine *m, Primitive primitive, const Term *operands) {
  uint64_t bits = compute_primitive(m, primitive, operands);
  return (Term){(Scalar)(m->is_f64 ? bits : (uint32_t)bits)};
}

static void look_up_numbers(MathMachine *m, MathTable table, Term row, Term *columns) {
  const double *values = table.items + (size_t)(uint32_t)row.bits * TABLE_COLUMN_COUNT;
  for (int i = 0; i < TABLE_COLUMN_COUNT; i++) columns[i].bits = double_to_bits(values[i]);
}

bool uses_algorithm(MathAlgorithm *algorithm, const ScalarOp *op) {
  return !(op->flags & FLAG_LIBM) && (algorithm != approximate_exp || op->result->kind == TYPE_F64);
}

bool run_algorithm(MathAlgorithm *algorithm, const ScalarOp *op, const Scalar *in, int count,
                   Scalar *out) {
  MathMachine machine = {op->result->kind == TYPE_F64, make_number, apply_to_numbers,
                         look_up_numbers};
  Term operands[2] = {};
  for (int i = 0; i < count; i++)
    operands[i].bits = (Scalar)encode_float(&machine, scalar_to_double(op->operand, in[i]));
  *out = scalar_from_double(op->result, decode_float(&machine, algorithm(&machine, operands)));
  return !machine.has_domain || machine.in_domain.bits;
}
