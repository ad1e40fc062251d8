// The algebra of ops with two operands. A constant operand of a commutative op is on the right.
#include "ir/dialects/arith/simplify.h"
#include <math.h>

static Scalar get_scalar(Type *type, double number) {
  type = type_get_element_or_self(type);
  return type_is_float(type) ? scalar_from_double(type, number)
                             : scalar_wrap(type, (int64_t)number);
}

bool value_is_number(Value *value, double number) {
  Scalar constant;
  return value_get_splat(value, &constant) && constant == get_scalar(value->type, number);
}

static Attr *fold_to_splat(Type *type, Scalar scalar) {
  return type_count_elements(type) > 0 ? attr_get_splat(type, scalar) : nullptr;
}

Value *build_splat(Builder *b, Type *type, Scalar scalar) {
  Attr *splat = fold_to_splat(type, scalar);
  return splat ? build_constant(b, splat) : nullptr;
}

Value *find_inverse(Value *value) {
  return op_is(value->op, &arith_xori) && value_is_number(op_get_operand(value->op, 1), -1)
             ? op_get_operand(value->op, 0)
             : nullptr;
}

Value *build_not(Builder *b, Value *value) {
  Value *ones = build_splat(b, value->type, -1);
  return ones ? build_binary(b, &arith_xori, value, ones) : nullptr;
}

bool replace_with(Op *op, Value *value) {
  if (value == op_get_result(op) || !value) return false;
  op_replace(op, VALUES(value));
  return true;
}

// For an op that gives one of its operands' bits, the one whose identity absorbs everything in it.
static const OpDef *get_dual_op(const OpDef *def) {
  static const OpDef *const pairs[] = {&arith_andi,  &arith_ori,   &arith_maxsi,
                                       &arith_minsi, &arith_maxui, &arith_minui};
  for (int i = 0; i < COUNT_OF(pairs); i++)
    if (pairs[i] == def) return pairs[i ^ 1];
  return nullptr;
}

static bool is_idempotent(const OpDef *def) {
  return get_dual_op(def) || def == &arith_maximumf || def == &arith_minimumf ||
         def == &arith_maxnumf || def == &arith_minnumf;
}

static bool is_shift(const OpDef *def) {
  return def == &arith_shli || def == &arith_shrsi || def == &arith_shrui;
}
static bool is_remainder(const OpDef *def) { return def == &arith_remsi || def == &arith_remui; }

static bool is_right_identity(Op *op, Scalar constant) {
  const OpDef *def = op->def;
  Type *type = type_get_element_or_self(op_get_result(op)->type);
  if (def == &arith_maxnumf || def == &arith_minnumf)
    return isnan(scalar_to_double(type, constant));
  if (op_has(op, TRAIT_COMMUTATIVE)) return constant == get_combiner_identity(def, type);
  if (def == &arith_subi || def == &arith_subf || is_shift(def)) return constant == 0;
  return !is_remainder(def) && def != &arith_remf && constant == get_scalar(type, 1);
}

static Folded fold_constant_right(Op *op, Scalar constant) {
  Value *left = op_get_operand(op, 0), *right = op_get_operand(op, 1);
  int64_t lenient = FASTMATH_NNAN | FASTMATH_NSZ;
  if (is_right_identity(op, constant)) return (Folded){left};
  if (get_dual_op(op->def) && constant == get_combiner_identity(get_dual_op(op->def), left->type))
    return (Folded){right};
  if (op_is(op, &arith_muli) && !constant) return (Folded){right};
  if (op_is(op, &arith_mulf) && (op_get_int(op, "fastmath") & lenient) == lenient &&
      (!constant || value_is_number(right, -0.0)))
    return (Folded){right};
  if (is_remainder(op->def) && value_is_number(right, 1))
    return (Folded){.constant = fold_to_splat(left->type, 0)};
  return (Folded){};
}

// If `value` is a commutative `def` of `known` and another value, that one.
static Value *get_other_operand(Value *value, const OpDef *def, Value *known) {
  if (get_defining_operand(value, def, 1) == known) return op_get_operand(value->op, 0);
  return get_defining_operand(value, def, 0) == known ? op_get_operand(value->op, 1) : nullptr;
}

// What `op(a, b)` equals, if `a` was computed from `b` in a way that the op undoes or repeats.
static Value *cancel_operands(Op *op, Value *a, Value *b) {
  if (op_is(op, &arith_addi))
    return get_defining_operand(a, &arith_subi, 1) == b ? op_get_operand(a->op, 0) : nullptr;
  if (op_is(op, &arith_subi)) return get_other_operand(a, &arith_addi, b);
  if (op_is(op, &arith_xori)) return get_other_operand(a, &arith_xori, b);
  if (get_dual_op(op->def)) return get_other_operand(a, op->def, b) ? a : nullptr;
  int64_t needed = op_is(op, &arith_divsi) ? FLAG_NSW : op_is(op, &arith_divui) ? FLAG_NUW : 0;
  return a->op && op_get_int(a->op, "overflowFlags") & needed ? get_other_operand(a, &arith_muli, b)
                                                              : nullptr;
}

Folded arith_fold_binary(Op *op) {
  Value *left = op_get_operand(op, 0), *right = op_get_operand(op, 1);
  Scalar constant;
  Folded folded =
      value_get_splat(right, &constant) ? fold_constant_right(op, constant) : (Folded){};
  if (folded.value || folded.constant) return folded;
  if (left == right && is_idempotent(op->def)) return (Folded){left};
  if (is_shift(op->def) && value_is_number(left, 0)) return (Folded){left};
  if ((left == right && (op_is(op, &arith_subi) || op_is(op, &arith_xori))) ||
      (op_is(op, &arith_andi) && (find_inverse(left) == right || find_inverse(right) == left)))
    return (Folded){.constant = fold_to_splat(left->type, 0)};
  if (op_is(op, &arith_ori) && (find_inverse(left) == right || find_inverse(right) == left))
    return (Folded){.constant = fold_to_splat(left->type, -1)};
  if (op_is(op, &arith_subi) && get_defining_operand(right, &arith_subi, 0) == left)
    return (Folded){op_get_operand(right->op, 1)};
  Value *same = cancel_operands(op, left, right);
  return (Folded){same || !op_has(op, TRAIT_COMMUTATIVE) ? same : cancel_operands(op, right, left)};
}

Folded arith_fold_negf(Op *op) {
  return (Folded){get_defining_operand(op_get_operand(op, 0), &arith_negf, 0)};
}

// `constant + term`, or `constant - term`.
typedef struct {
  Value *term;
  bool is_negated;
  uint64_t constant;
} Offset;

static bool match_offset(Op *op, Offset *offset) {
  bool subtracts = op_is(op, &arith_subi);
  Scalar constant;
  if (!subtracts && !op_is(op, &arith_addi)) return false;
  for (int side = 0; side < 2; side++) {
    if (!value_get_splat(op_get_operand(op, side), &constant)) continue;
    *offset = (Offset){op_get_operand(op, !side), subtracts && !side,
                       subtracts && side ? -(uint64_t)constant : (uint64_t)constant};
    return true;
  }
  return false;
}

// The new ops of these rewrites have no overflow flags, since they may wrap where the old did not.
static Value *merge_offsets(Builder *b, Op *op) {
  Offset outer, inner;
  if (!match_offset(op, &outer) || !match_offset(outer.term->op, &inner)) return nullptr;
  uint64_t sum = outer.constant + (outer.is_negated ? -inner.constant : inner.constant);
  Value *constant = build_splat(b, inner.term->type,
                                scalar_wrap(type_get_element_or_self(inner.term->type), sum));
  if (!constant) return nullptr;
  return outer.is_negated == inner.is_negated ? build_binary(b, &arith_addi, inner.term, constant)
                                              : build_binary(b, &arith_subi, constant, inner.term);
}

static Value *simplify_sum(Builder *b, Op *op) {
  Value *left = op_get_operand(op, 0), *right = op_get_operand(op, 1);
  if (op_is(op, &arith_subi) && get_defining_operand(left, &arith_subi, 0) == right) {
    Value *zero = build_splat(b, left->type, 0);
    if (zero) return build_binary(b, &arith_subi, zero, op_get_operand(left->op, 1));
  }
  for (int side = 0; op_is(op, &arith_addi) && side < 2; side++) {
    Op *product = op_get_operand(op, side)->op;
    if (op_is(product, &arith_muli) && value_is_number(op_get_operand(product, 1), -1))
      return build_binary(b, &arith_subi, op_get_operand(op, !side), op_get_operand(product, 0));
  }
  return merge_offsets(b, op);
}

// For an associative and commutative op.
static Value *group_constants(Builder *b, Op *op) {
  Value *inner = get_defining_operand(op_get_operand(op, 0), op->def, 1),
        *outer = op_get_operand(op, 1);
  Scalar unused;
  if (!inner || !value_get_splat(inner, &unused) || !value_get_splat(outer, &unused))
    return nullptr;
  return build_binary(b, op->def, op_get_operand(op_get_operand(op, 0)->op, 0),
                      build_binary(b, op->def, inner, outer));
}

static Value *narrow_bitwise(Builder *b, Op *op) {
  Value *left = op_get_operand(op, 0), *right = op_get_operand(op, 1);
  if (!op_is(left->op, &arith_extsi) && !op_is(left->op, &arith_extui)) return nullptr;
  Value *x = op_get_operand(left->op, 0), *y = get_defining_operand(right, left->op->def, 0);
  if (!y || x->type != y->type || !value_has_one_use(left) || !value_has_one_use(right))
    return nullptr;
  return build_value(b, left->op->def, VALUES(build_binary(b, op->def, x, y)), left->type);
}

static Value *simplify_bitwise(Builder *b, Op *op) {
  Value *inverted = find_inverse(op_get_result(op));
  if (inverted && op_is(inverted->op, &arith_cmpi)) {
    Op *compare = inverted->op;
    return build_cmpi(b, cmpi_negate(op_get_int(compare, "predicate")), op_get_operand(compare, 0),
                      op_get_operand(compare, 1));
  }
  Value *grouped = group_constants(b, op);
  return grouped ? grouped : narrow_bitwise(b, op);
}

static bool drop_negations(Op *op) {
  Value *x = get_defining_operand(op_get_operand(op, 0), &arith_negf, 0),
        *y = get_defining_operand(op_get_operand(op, 1), &arith_negf, 0);
  if (x && y) op_set_operands(op, VALUES(x, y));
  return x && y;
}

bool arith_simplify_binary(Builder *b, Op *op) {
  const OpDef *def = op->def;
  if (def == &arith_addi || def == &arith_subi) return replace_with(op, simplify_sum(b, op));
  if (def == &arith_andi || def == &arith_ori || def == &arith_xori)
    return replace_with(op, simplify_bitwise(b, op));
  if (def == &arith_muli || get_dual_op(def)) return replace_with(op, group_constants(b, op));
  return (def == &arith_mulf || def == &arith_divf) && drop_negations(op);
}

bool arith_simplify_extended(Builder *b, Op *op) {
  Value *left = op_get_operand(op, 0), *right = op_get_operand(op, 1), *high = op->results.items[1],
        *new_high = nullptr;
  bool adds = op_is(op, &arith_addui_extended), by_one = !adds && value_is_number(right, 1);
  if (value_is_number(right, 0) || (by_one && op_is(op, &arith_mului_extended))) {
    new_high = build_splat(b, high->type, 0);
  } else if (by_one && type_get_element_or_self(left->type)->width > 1) {
    Value *shift = build_splat(b, left->type, type_get_element_or_self(left->type)->width - 1);
    new_high = shift ? build_binary(b, &arith_shrsi, left, shift) : nullptr;
  }
  if (!new_high && high->first_use) return false;
  op_replace(
      op, VALUES(build_binary(b, adds ? &arith_addi : &arith_muli, left, right), new_high ?: left));
  return true;
}
