// Integer ops as simpler ones, on scalars and vectors alike.
//
//   %q = arith.floordivsi %a, %c8    ->    %q = arith.shrsi %a, %c3
//
// Each gives the bits of the op's evaluator wherever that is defined.
#include "passes/lower/lower.h"

static int get_width(Value *value) { return type_get_element_or_self(value->type)->width; }

static Value *build_one_if(Builder *b, Value *condition, Value *like) {
  return resize_integer(b, condition, type_get_element_or_self(like->type), false);
}

// 0 unless it is a constant.
static int64_t get_int_constant(Value *value) {
  Scalar constant;
  return value_get_splat(value, &constant) ? constant : 0;
}

static bool lower_rounded_division(Builder *b, Op *op) {
  Value *x = op_get_operand(op, 0), *y = op_get_operand(op, 1), *zero = build_int_like(b, x, 0);
  int64_t divisor = get_int_constant(y);
  if (op->def != &arith_ceildivui && divisor > 0 && !(divisor & (divisor - 1))) {
    Value *floor = OP(shrsi, x, build_int_like(b, x, __builtin_ctzll(divisor)));
    if (op->def == &arith_floordivsi) return replace_op_by(op, floor);
    Value *has_remainder = CMPI(NE, OP(andi, x, build_int_like(b, x, divisor - 1)), zero);
    return replace_op_by(op, OP(addi, floor, build_one_if(b, has_remainder, x)));
  }
  Value *quotient = op->def == &arith_ceildivui ? OP(divui, x, y) : OP(divsi, x, y);
  Value *rest = OP(subi, x, OP(muli, quotient, y)), *adjusts = CMPI(NE, rest, zero);
  bool rounds_down = op->def == &arith_floordivsi;
  if (op->def != &arith_ceildivui)
    adjusts = divisor > 0
                  ? build_cmpi(b, rounds_down ? CMPI_SLT : CMPI_SGT, rest, zero)
                  : OP(andi, adjusts,
                       build_cmpi(b, rounds_down ? CMPI_SLT : CMPI_SGE, OP(xori, x, y), zero));
  return replace_op_by(op, build_binary(b, rounds_down ? &arith_subi : &arith_addi, quotient,
                                        build_one_if(b, adjusts, x)));
}

static bool lower_extended_addition(Builder *b, Op *op) {
  Value *sum = OP(addi, op_get_operand(op, 0), op_get_operand(op, 1));
  op_replace(op, VALUES(sum, CMPI(ULT, sum, op_get_operand(op, 0))));
  return true;
}

// The upper half of the product of two i64, from their halves.
static Value *build_upper_product(Builder *b, Value *x, Value *y, bool is_signed) {
  Value *half = build_int_like(b, x, 32), *mask = build_int_like(b, x, UINT32_MAX);
  const OpDef *shift = is_signed ? &arith_shrsi : &arith_shrui;
  Value *x_low = OP(andi, x, mask), *x_high = build_binary(b, shift, x, half);
  Value *y_low = OP(andi, y, mask), *y_high = build_binary(b, shift, y, half);
  Value *carry = OP(shrui, OP(muli, x_low, y_low), half);
  Value *first = OP(addi, OP(muli, x_high, y_low), carry);
  Value *rest = OP(andi, first, mask), *second = OP(addi, OP(muli, x_low, y_high), rest);
  Value *upper = OP(muli, x_high, y_high);
  upper = OP(addi, upper, build_binary(b, shift, first, half));
  return OP(addi, upper, build_binary(b, shift, second, half));
}

static Value *build_regrouped(Builder *b, Value *vector, int64_t lanes, int width) {
  return build_value(b, &vector_bitcast, VALUES(vector),
                     type_get_vector(INTS(lanes), type_get_int(b->ctx, width)));
}

// The upper halves of 32-bit products, from the 64-bit products of the even and of the odd lanes.
static bool lower_vector_product(Builder *b, Op *op) {
  Type *type = op_get_result(op)->type;
  int64_t lanes = type_count_elements(type);
  if (type->kind != TYPE_VECTOR || type_get_rank(type) != 1 || type->element->width != 32 ||
      lanes % 2)
    return false;
  Value *x = build_regrouped(b, op_get_operand(op, 0), lanes / 2, 64);
  Value *y = build_regrouped(b, op_get_operand(op, 1), lanes / 2, 64);
  Value *mask = build_int_like(b, x, UINT32_MAX), *shift = build_int_like(b, x, 32);
  Value *even = OP(muli, OP(andi, x, mask), OP(andi, y, mask));
  Value *odd = OP(muli, OP(shrui, x, shift), OP(shrui, y, shift));
  SCOPED IntVec picks = {};
  for (int lane = 0; lane < lanes; lane++) vec_push(&picks, lane % 2 ? lanes + lane : lane);
  Value *high = build_shuffle(b, build_regrouped(b, OP(shrui, even, shift), lanes, 32),
                              build_regrouped(b, odd, lanes, 32), picks.span);
  op_replace(op, VALUES(OP(muli, op_get_operand(op, 0), op_get_operand(op, 1)), high));
  return true;
}

// The vectorizer combines masks by selects, which stop poison. Machine code has none.
static bool lower_mask_select(Builder *b, Op *op) {
  Scalar otherwise;
  Value *mask = op_get_operand(op, 0);
  return mask->type == op_get_result(op)->type &&
         value_get_splat(op_get_operand(op, 2), &otherwise) && !otherwise &&
         replace_op_by(op, OP(andi, mask, op_get_operand(op, 1)));
}

static bool lower_extended_product(Builder *b, Op *op) {
  bool is_signed = op->def == &arith_mulsi_extended;
  Type *element = type_get_element_or_self(op_get_result(op)->type),
       *wide = type_get_int(b->ctx, 64);
  int width = element->width;
  Value *x = resize_integer(b, op_get_operand(op, 0), wide, is_signed);
  Value *y = resize_integer(b, op_get_operand(op, 1), wide, is_signed);
  Value *low = OP(muli, x, y);
  Value *high = width == 64 ? build_upper_product(b, x, y, is_signed)
                            : OP(shrui, low, build_int_like(b, x, width));
  if (width > 32 && width < 64) {
    Value *upper = build_upper_product(b, x, y, is_signed);
    high = OP(ori, high, OP(shli, upper, build_int_like(b, x, 64 - width)));
  }
  low = resize_integer(b, low, element, false);
  op_replace(op, VALUES(low, resize_integer(b, high, element, false)));
  return true;
}

static Value *build_magnitude(Builder *b, Value *x) {
  return OP(maxsi, x, OP(subi, build_int_like(b, x, 0), x));
}

static bool lower_absi(Builder *b, Op *op) {
  return replace_op_by(op, build_magnitude(b, op_get_operand(op, 0)));
}

static bool lower_cttz(Builder *b, Op *op) {
  if (type_is_scalar(op_get_result(op)->type)) return false;
  Value *x = op_get_operand(op, 0), *ones = build_int_like(b, x, -1), *less = OP(addi, x, ones);
  return replace_op_by(op, build_unary(b, &math_ctpop, OP(andi, less, OP(xori, x, ones))));
}

// By repeated squaring. The exponent is unsigned.
static Value *raise_by_loop(Builder *b, const OpDef *multiply, Value *one, Value *base,
                            Value *exponent) {
  Type *index = type_get_index(b->ctx);
  Value *count = build_index(b, get_width(exponent));
  if (type_is_scalar(exponent->type))
    count = OP(subi, count, resize_integer(b, build_unary(b, &math_ctlz, exponent), index, false));
  Value *zero = build_int_like(b, exponent, 0), *bit = build_int_like(b, exponent, 1),
        *lower = build_index(b, 0);
  Op *loop = build_scf_for(b, lower, count, build_index(b, 1), VALUES(one, base, exponent));
  Value *const *carried = loop_get_iter_args(loop).items;
  b = (Builder[]){builder_at_end(op_get_body(loop))};
  Value *is_odd = CMPI(NE, OP(andi, carried[2], bit), zero);
  Value *power = SELECT(is_odd, build_binary(b, multiply, carried[0], carried[1]), carried[0]);
  Value *square = build_binary(b, multiply, carried[1], carried[1]);
  op_set_operands(op_get_body(loop)->last, VALUES(power, square, OP(shrui, carried[2], bit)));
  return op_get_result(loop);
}

static Value *raise_to_constant(Builder *b, const OpDef *multiply, Value *one, Value *base,
                                uint64_t exponent) {
  Value *power = nullptr;
  for (; exponent; exponent /= 2, base = build_binary(b, multiply, base, base))
    if (exponent % 2) power = power ? build_binary(b, multiply, power, base) : base;
  return power ? power : one;
}

static bool lower_power(Builder *b, Op *op) {
  bool is_float = op->def == &math_fpowi;
  Value *base = op_get_operand(op, 0), *exponent = op_get_operand(op, 1);
  if (is_float && get_width(base) < 32) return false; // it is widened first
  const OpDef *multiply = is_float ? &arith_mulf : &arith_muli;
  Value *one = is_float ? build_float_like(b, base, 1) : build_int_like(b, base, 1);
  int64_t constant = get_int_constant(exponent);
  if (constant > 0) return replace_op_by(op, raise_to_constant(b, multiply, one, base, constant));
  Value *power = raise_by_loop(b, multiply, one, base, build_magnitude(b, exponent));
  Value *is_negative = CMPI(SLT, exponent, build_int_like(b, exponent, 0));
  if (is_float) return replace_op_by(op, SELECT(is_negative, OP(divf, one, power), power));
  // Only 1 and -1 have an inverse that is not 0.
  Value *vanishes = OP(andi, is_negative, CMPI(NE, build_magnitude(b, base), one));
  return replace_op_by(op, SELECT(vanishes, build_int_like(b, base, 0), power));
}

// The emitter does not distinguish signedness.
static bool lower_signedness_cast(Builder *b, Op *op) {
  return op_is_signedness_cast(op) &&
         replace_op_by(op, build_value(b, &arith_bitcast, op->operands, op_get_result(op)->type));
}

const PatternRow integer_patterns[] = {{&builtin_unrealized_conversion_cast, lower_signedness_cast},
                                       {&arith_floordivsi, lower_rounded_division},
                                       {&arith_ceildivsi, lower_rounded_division},
                                       {&arith_ceildivui, lower_rounded_division},
                                       {&arith_addui_extended, lower_extended_addition},
                                       {&arith_mulsi_extended, lower_extended_product},
                                       {&arith_mului_extended, lower_vector_product},
                                       {&arith_mului_extended, lower_extended_product},
                                       {&arith_select, lower_mask_select},
                                       {&math_absi, lower_absi},
                                       {&math_cttz, lower_cttz},
                                       {&math_ipowi, lower_power},
                                       {&math_fpowi, lower_power},
                                       {}};
