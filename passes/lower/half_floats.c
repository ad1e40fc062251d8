//   %s = arith.addf %a, %b : f16    ->    %x = arith.extf %a : f16 to f32
//                                         %y = arith.extf %b : f16 to f32
//                                         %z = arith.addf %x, %y : f32
//                                         %s = arith.truncf %z : f32 to f16
//
// The evaluators compute in just this way.
#include "passes/lower/half_floats.h"
#include "passes/lower/lower.h"

// Marks the truncation of a result whose operands were extended from the same type.
#define PROMOTED "weft.promoted"

// A vector of this many f32 fills the smallest register.
enum { MIN_LANES = 4 };

static bool is_half(Type *type) {
  return type_is_float(type_get_element_or_self(type)) &&
         type_get_element_or_self(type)->width == 16;
}

static bool has_element(Value *value, TypeKind kind) {
  return type_get_element_or_self(value->type)->kind == kind;
}

static Value *build_f32(Builder *b, Value *half) {
  return build_cast(b, &arith_extf, half, type_get_float(b->ctx, TYPE_F32));
}

static bool is_basic_arithmetic(Op *op) {
  return op_is(op, &arith_addf) || op_is(op, &arith_subf) || op_is(op, &arith_mulf) ||
         op_is(op, &arith_divf);
}

static bool promote_half_op(Builder *b, Op *op) {
  if (!is_basic_arithmetic(op) || !is_half(op_get_result(op)->type)) return false;
  Value *left = build_f32(b, op_get_operand(op, 0)), *right = build_f32(b, op_get_operand(op, 1));
  Value *wide = op_get_result(build_like(b, op, VALUES(left, right), TYPES(left->type)));
  Value *half =
      build_cast(b, &arith_truncf, wide, type_get_element_or_self(op_get_result(op)->type));
  op_set_attr(half->op, PROMOTED, attr_get_unit(b->ctx));
  return replace_op_by(op, half);
}

// The optimizer must still recognize the sums that it may reorder.
void promote_half_arithmetic(Op *function, bool fast_math) {
  SCOPED OpVec ops = {};
  WALK (op, function)
    if (is_basic_arithmetic(op) &&
        !(op_is(op, &arith_addf) && (fast_math || op_get_int(op, "fastmath") & FASTMATH_REASSOC)))
      vec_push(&ops, op);
  FOR_EACH (op, ops) promote_half_op((Builder[]){builder_before(op)}, op);
}

// For `extf(truncf(%x))` from and to f32, returns %x; else null.
static Value *get_rounded_value(Op *extension) {
  Op *truncation = op_get_operand(extension, 0)->op;
  bool is_round_trip = op_is(truncation, &arith_truncf) &&
                       !op_get_int(truncation, "roundingmode") &&
                       has_element(op_get_result(extension), TYPE_F32) &&
                       has_element(op_get_operand(truncation, 0), TYPE_F32);
  return is_round_trip ? op_get_operand(truncation, 0) : nullptr;
}

// A product that may fuse with its sum is not rounded.
static bool contract_product(Builder *b, Op *extension) {
  Value *product = get_rounded_value(extension), *result = op_get_result(extension);
  if (!product || !op_get_attr(op_get_operand(extension, 0)->op, PROMOTED) ||
      !op_is(product->op, &arith_mulf) || !value_has_one_use(result))
    return false;
  Op *sum = result->first_use->user;
  return (op_is(sum, &arith_addf) || op_is(sum, &arith_subf)) && replace_op_by(extension, product);
}

static void widen_load(Op *load, Value *slot) {
  Builder *b = (Builder[]){builder_before(load)};
  Value *half = op_get_result(load), *wide = build_load(b, slot, NO_VALUES);
  FOR_USES (use, half)
    if (op_is(use->user, &arith_extf) && op_get_result(use->user)->type == wide->type)
      replace_op_by(use->user, wide);
  replace_op_by(load, build_cast(b, &arith_truncf, wide, type_get_element_or_self(half->type)));
}

// A stack slot for a bf16 accumulator holds f32, which saves packing it in each iteration.
static bool widen_slot(Builder *b, Op *alloca) {
  Value *slot = op_get_result(alloca);
  Type *element = slot->type->element;
  if (type_get_rank(slot->type) || type_get_element_or_self(element)->kind != TYPE_BF16)
    return false;
  bool is_accumulator = false;
  FOR_USES (use, slot) {
    bool is_store = op_is(use->user, &memref_store) && use->index == 1;
    if (!is_store && !op_is(use->user, &memref_load)) return false;
    Op *stored = is_store ? op_get_operand(use->user, 0)->op : nullptr;
    is_accumulator |= stored && op_get_attr(stored, PROMOTED);
  }
  if (!is_accumulator) return false;
  Type *wide = type_with_element(element, type_get_float(b->ctx, TYPE_F32));
  Value *wide_slot =
      build_alloc(b, &memref_alloca, type_get_memref(NO_INTS, wide, nullptr, nullptr), NO_VALUES);
  SCOPED OpVec users = {};
  FOR_USES (use, slot) vec_push(&users, use->user);
  FOR_EACH (user, users)
    if (user->results.count)
      widen_load(user, wide_slot);
    else
      op_set_operands(
          user,
          VALUES(build_f32((Builder[]){builder_before(user)}, op_get_operand(user, 0)), wide_slot));
  op_erase(alloca);
  return true;
}

// Rounds to bf16 within the f32's own bits: to nearest, ties to even. Arithmetic on bf16 operands
// gives no NaN with bits in the low half, which the increment would carry into the exponent.
static bool round_to_bf16(Builder *b, Op *extension) {
  Value *wide = get_rounded_value(extension);
  if (!wide || !has_element(op_get_operand(extension, 0), TYPE_BF16) ||
      !op_get_attr(op_get_operand(extension, 0)->op, PROMOTED))
    return false;
  Value *bits = build_float_bits(b, wide);
  Value *is_odd =
      OP(andi, OP(shrui, bits, build_int_like(b, bits, 16)), build_int_like(b, bits, 1));
  bits = OP(addi, OP(addi, bits, build_int_like(b, bits, INT16_MAX)), is_odd);
  bits = OP(andi, bits, build_int_like(b, bits, ~UINT16_MAX));
  return replace_op_by(extension,
                       build_cast(b, &arith_bitcast, bits, type_get_element_or_self(wide->type)));
}

void lower_half_arithmetic(Op *function, bool fast_math) {
  bool has_halves = false;
  WALK (op, function)
    FOR_EACH (operand, op->operands) has_halves |= is_half(operand->type);
  if (!has_halves) return;
  rewrite_greedily(function, PATTERNS({nullptr, promote_half_op}, {&memref_alloca, widen_slot}),
                   false);
  if (fast_math) rewrite_greedily(function, PATTERNS({&arith_extf, contract_product}), false);
  rewrite_greedily(function, PATTERNS({&arith_extf, round_to_bf16}), false);
}

// The instructions work on vector registers only.
static Value *build_f16_conversion(Builder *b, Value *source, TypeKind kind) {
  bool is_scalar = type_is_scalar(source->type);
  if (is_scalar)
    source = build_broadcast(b, source, type_get_vector(INTS(MIN_LANES), source->type));
  Value *converted = build_cast(b, &weft_convert_f16, source, type_get_float(b->ctx, kind));
  return is_scalar ? build_extract(b, converted, INTS(0)) : converted;
}

static bool extend_f16(Builder *b, Op *op) {
  if (!has_element(op_get_operand(op, 0), TYPE_F16)) return false;
  Value *single = build_f16_conversion(b, op_get_operand(op, 0), TYPE_F32);
  return replace_op_by(
      op, build_cast(b, &arith_extf, single, type_get_element_or_self(op_get_result(op)->type)));
}

static bool truncate_to_f16(Builder *b, Op *op) {
  return has_element(op_get_operand(op, 0), TYPE_F32) && has_element(op_get_result(op), TYPE_F16) &&
         !op_get_int(op, "roundingmode") &&
         replace_op_by(op, build_f16_conversion(b, op_get_operand(op, 0), TYPE_F16));
}

const PatternRow f16_instruction_patterns[] = {
    {&arith_extf, extend_f16}, {&arith_truncf, truncate_to_f16}, {}};
