// Simplifying comparisons and selects.
#include "ir/dialects/arith/simplify.h"
#include "ir/dialects/ub/ub.h"
#include <math.h>

static const struct {
  CmpiPredicate negated, swapped;
} related[] = {
    [CMPI_EQ] = {CMPI_NE, CMPI_EQ},    [CMPI_NE] = {CMPI_EQ, CMPI_NE},
    [CMPI_SLT] = {CMPI_SGE, CMPI_SGT}, [CMPI_SLE] = {CMPI_SGT, CMPI_SGE},
    [CMPI_SGT] = {CMPI_SLE, CMPI_SLT}, [CMPI_SGE] = {CMPI_SLT, CMPI_SLE},
    [CMPI_ULT] = {CMPI_UGE, CMPI_UGT}, [CMPI_ULE] = {CMPI_UGT, CMPI_UGE},
    [CMPI_UGT] = {CMPI_ULE, CMPI_ULT}, [CMPI_UGE] = {CMPI_ULT, CMPI_ULE},
};

CmpiPredicate cmpi_negate(CmpiPredicate predicate) { return related[predicate].negated; }

static Scalar evaluate_pair(Op *op, Scalar left, Scalar right) {
  ScalarOp scalar_op = scalar_op_from_op(op);
  Scalar result;
  op->def->evaluate(&scalar_op, (Scalar[]){left, right}, &result);
  return result;
}

static bool is_extension(Op *op) { return op_is(op, &arith_extsi) || op_is(op, &arith_extui); }

// Tries both values of a left operand that is an i1 or is widened from one.
static Value *compare_bit(Builder *b, Op *op, Scalar right) {
  Value *left = op_get_operand(op, 0),
        *bit = is_extension(left->op) ? op_get_operand(left->op, 0) : left;
  if (bit->type != op_get_result(op)->type) return nullptr;
  Scalar if_false = evaluate_pair(op, 0, right),
         if_true = evaluate_pair(op, op_is(left->op, &arith_extui) ? 1 : -1, right);
  return if_false == if_true ? build_splat(b, bit->type, if_true)
         : if_true           ? bit
                             : build_not(b, bit);
}

bool arith_simplify_cmpi(Builder *b, Op *op) {
  Value *left = op_get_operand(op, 0), *right = op_get_operand(op, 1);
  CmpiPredicate predicate = op_get_int(op, "predicate");
  Scalar constant;
  if (left == right)
    return replace_with(op, build_splat(b, op_get_result(op)->type, evaluate_pair(op, 0, 0)));
  if (value_get_splat(right, &constant)) return replace_with(op, compare_bit(b, op, constant));
  if (value_get_constant(left) && !value_get_constant(right)) {
    op_set_operands(op, VALUES(right, left));
    op_set_attr(op, "predicate", attr_get_i64(b->ctx, related[predicate].swapped));
    return true;
  }
  if (predicate > CMPI_NE || !is_extension(left->op)) return false;
  Value *x = op_get_operand(left->op, 0), *y = get_defining_operand(right, left->op->def, 0);
  return y && x->type == y->type && replace_with(op, build_cmpi(b, predicate, x, y));
}

// The comparison's result for the integer of this rank among all of its type.
static Scalar compare_converted(Op *op, Op *conversion, Scalar lowest, uint64_t rank,
                                Scalar right) {
  ScalarOp scalar_op = scalar_op_from_op(conversion);
  Scalar integer = scalar_wrap(scalar_op.operand, lowest + rank), converted;
  conversion->def->evaluate(&scalar_op, &integer, &converted);
  return evaluate_pair(op, converted, right);
}

// Converting an integer to a float keeps the order, so an inequality with a constant changes its
// result at one integer at most, which bisection finds.
static Value *compare_as_integers(Builder *b, Op *op, Op *conversion, Scalar right) {
  Value *integer = op_get_operand(conversion, 0);
  Type *type = type_get_element_or_self(integer->type);
  bool is_signed = op_is(conversion, &arith_sitofp);
  Scalar lowest = is_signed ? scalar_get_sign_bit(type) : 0,
         first = compare_converted(op, conversion, lowest, 0, right);
  uint64_t low = 0, high = scalar_to_unsigned(type, -1);
  if (compare_converted(op, conversion, lowest, high, right) == first)
    return build_splat(b, op_get_result(op)->type, first);
  while (high - low > 1) {
    uint64_t middle = low + (high - low) / 2;
    *(compare_converted(op, conversion, lowest, middle, right) == first ? &low : &high) = middle;
  }
  CmpiPredicate below = is_signed ? CMPI_SLT : CMPI_ULT;
  Value *threshold = build_splat(b, integer->type, scalar_wrap(type, lowest + high));
  return threshold ? build_cmpi(b, first ? below : cmpi_negate(below), integer, threshold)
                   : nullptr;
}

bool arith_simplify_cmpf(Builder *b, Op *op) {
  Scalar constant;
  FOR_EACH (operand, op->operands)
    if (value_get_splat(operand, &constant) &&
        isnan(scalar_to_double(type_get_element_or_self(operand->type), constant)))
      return replace_with(
          op, build_splat(b, op_get_result(op)->type, evaluate_pair(op, constant, constant)));
  int64_t predicate = op_get_int(op, "predicate");
  bool is_inequality = (predicate >= CMPF_OGT && predicate <= CMPF_OLE) ||
                       (predicate >= CMPF_UGT && predicate <= CMPF_ULE);
  Op *conversion = op_get_operand(op, 0)->op;
  return is_inequality && (op_is(conversion, &arith_sitofp) || op_is(conversion, &arith_uitofp)) &&
         value_get_splat(op_get_operand(op, 1), &constant) &&
         replace_with(op, compare_as_integers(b, op, conversion, constant));
}

// A select between the two sides of an equality test gives the same value either way.
static Value *select_on_equality(Op *compare, Value *if_true_value, Value *no) {
  if (!op_is(compare, &arith_cmpi) || op_get_int(compare, "predicate") > CMPI_NE) return nullptr;
  if (!values_equal(compare->operands, VALUES(if_true_value, no)) &&
      !values_equal(compare->operands, VALUES(no, if_true_value)))
    return nullptr;
  return op_get_int(compare, "predicate") == CMPI_EQ ? no : if_true_value;
}

static Value *select_zero_or_one(Builder *b, Value *condition, Value *if_true_value, Value *no) {
  Type *type = if_true_value->type, *element = type_get_element_or_self(type);
  if (element->kind != TYPE_INT || type_is_shaped(type) != type_is_shaped(condition->type))
    return nullptr;
  if (value_is_number(if_true_value, 0) && value_is_number(no, 1))
    condition = build_not(b, condition);
  else if (!value_is_number(if_true_value, 1) || !value_is_number(no, 0))
    return nullptr;
  return !condition || type_is_bool(element)
             ? condition
             : build_value(b, &arith_extui, VALUES(condition), type);
}

bool arith_simplify_select(Builder *b, Op *op) {
  Value *condition = op_get_operand(op, 0), *if_true_value = op_get_operand(op, 1),
        *no = op_get_operand(op, 2);
  Scalar constant = -1;
  if (if_true_value == no || value_get_splat(condition, &constant))
    return replace_with(op, constant ? if_true_value : no);
  if (op_is(condition->op, &ub_poison) || op_is(if_true_value->op, &ub_poison))
    return replace_with(op, no);
  if (op_is(no->op, &ub_poison)) return replace_with(op, if_true_value);
  if (find_inverse(condition)) {
    op_set_operands(op, VALUES(find_inverse(condition), no, if_true_value));
    return true;
  }
  for (int arm = 1; arm <= 2; arm++) {
    if (get_defining_operand(op_get_operand(op, arm), &arith_select, 0) != condition) continue;
    op_set_operand(op, arm, op_get_operand(op_get_operand(op, arm)->op, arm));
    return true;
  }
  return replace_with(op, select_on_equality(condition->op, if_true_value, no)) ||
         replace_with(op, select_zero_or_one(b, condition, if_true_value, no));
}
