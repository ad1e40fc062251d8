#include "passes/rewrite/fold.h"
#include "ir/dialects/arith/arith.h"
#include "ir/dialects/ub/ub.h"

// Each step of a chain of folds stays in the context, so large tensors are left to run time.
enum { MAX_FOLDED_ELEMENTS = 4096 };

static bool is_evaluable(Op *op) {
  return op->def->evaluate && op->operands.count && op->operands.count <= MAX_EVALUATED_VALUES &&
         op->results.count && op->results.count <= MAX_EVALUATED_VALUES;
}

static bool has_constants(Type *type) {
  return type_is_scalar(type_get_element_or_self(type)) && type->kind != TYPE_MEMREF &&
         type_count_elements(type) > 0;
}

// How many elements must be computed: one if all operands are splats, and 0 if it cannot be done.
static int64_t count_distinct(Op *op, Attr *const *operands) {
  Type *type = op_get_result(op)->type;
  int64_t count = 1;
  for (int i = 0; i < op->operands.count; i++) {
    if (!operands[i]) return 0;
    if (attr_is_splat(operands[i])) continue;
    if (operands[i]->kind != ATTR_DENSE || !ints_equal(operands[i]->type->shape, type->shape))
      return 0;
    count = type_count_elements(type);
  }
  return has_constants(type) && count <= MAX_FOLDED_ELEMENTS ? count : 0;
}

bool fold_constants(Op *op, Attr *const *operands, Attr **results) {
  int count = is_evaluable(op) ? (int)count_distinct(op, operands) : 0;
  if (!count) return false;
  ScalarOp scalar_op = scalar_op_from_op(op);
  SCOPED IntVec elements = {};
  vec_reserve(&elements, count * op->results.count);
  for (int at = 0; at < count; at++) {
    Scalar in[MAX_EVALUATED_VALUES], out[MAX_EVALUATED_VALUES];
    for (int i = 0; i < op->operands.count; i++) in[i] = attr_read_element(operands[i], at);
    if (op->def->evaluate(&scalar_op, in, out) == EVALUATED_UNDEFINED) return false;
    for (int i = 0; i < op->results.count; i++) elements.items[i * count + at] = out[i];
  }
  FOR_EACH (result, op->results) {
    Ints own = {&elements.items[(ptrdiff_t)result_index * count], count};
    results[result_index] =
        count == 1 ? attr_get_splat(result->type, own.items[0]) : attr_get_dense(result->type, own);
  }
  return true;
}

// Any value may stand for poison; zero is what running the program gives.
static Attr *get_constant_or_poison(Value *value) {
  return op_is(value->op, &ub_poison) && has_constants(value->type) ? attr_get_splat(value->type, 0)
                                                                    : value_get_constant(value);
}

static bool replace_by_constants(Builder *b, Op *op) {
  Attr *operands[MAX_EVALUATED_VALUES] = {}, *results[MAX_EVALUATED_VALUES] = {};
  if (!is_evaluable(op)) return false;
  FOR_EACH (operand, op->operands)
    if (!(operands[operand_index] = get_constant_or_poison(operand))) return false;
  if (!fold_constants(op, operands, results)) return false;
  FOR_EACH (result, op->results)
    value_replace_uses(result, build_constant(b, results[result_index]));
  op_erase(op);
  return true;
}

static void move_constant_right(Op *op) {
  Value *left = op_get_operand(op, 0), *right = op_get_operand(op, 1);
  if (!op_has(left->op, TRAIT_CONSTANT) || op_has(right->op, TRAIT_CONSTANT)) return;
  op_set_operand(op, 0, right);
  op_set_operand(op, 1, left);
}

bool fold_op(Builder *b, Op *op) {
  if (replace_by_constants(b, op)) return true;
  if (op_has(op, TRAIT_COMMUTATIVE) && op->operands.count == 2) move_constant_right(op);
  if (!op->def->fold || op->results.count != 1) return false;
  Folded folded = op->def->fold(op);
  Value *result = op_get_result(op);
  if (folded.constant && folded.constant->type == result->type)
    folded.value = build_constant(b, folded.constant);
  if (!folded.value || folded.value == result || folded.value->type != result->type) return false;
  op_replace(op, VALUES(folded.value));
  return true;
}
