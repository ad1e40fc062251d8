// --eliminate-empty-tensors.
//
//   %e = tensor.empty()                        %e = tensor.extract_slice %t[%i] [8] [1]
//   %f = linalg.fill outs(%e)             =>   %f = linalg.fill outs(%e)
//   tensor.insert_slice %f into %t[%i]         tensor.insert_slice %f into %t[%i]
//
// Legal wherever the destination and the slice are known by then, since an empty tensor may hold
// anything. The value is then computed where it is to end up, and needs no copy.
#include "ir/core/dominance.h"
#include "passes/bufferize/carried.h"
#include "passes/bufferize/passes.h"

// The destination operand of the result, or null.
static Use *get_destination(Value *result) {
  Op *op = result->op;
  if (op_is_structured(op) || op_is(op, &scf_for) || op_is(op, &affine_for) ||
      op_is(op, &scf_forall))
    return &op->uses[op->operands.count - op->results.count + result->index];
  bool inserts = op_is(op, &tensor_insert) || op_is(op, &tensor_insert_slice) ||
                 op_is(op, &vector_transfer_write) || op_is(op, &linalg_softmax);
  return inserts ? &op->uses[1] : nullptr;
}

// The use of a tensor.empty that the value is computed in, and that serves nothing else.
static Use *find_empty_use(Use *use) {
  while (use && !op_is(use_value(use)->op, &tensor_empty))
    use = value_has_one_use(use_value(use)) ? get_destination(use_value(use)) : nullptr;
  return use;
}

static Value *build_destination(Builder *b, Op *op, Type *type) {
  Value *dest = op_get_operand(op, 1);
  if (op->def != &bufferization_materialize_in_destination)
    return op_get_result(
        build_slice_op(b, &tensor_extract_slice, VALUES(dest), op_get_slice(op), TYPES(type)));
  if (!is_tensor(dest)) {
    // Only one op may say that it is the only way to a memref.
    op_set_attr(op, "restrict", nullptr);
    dest = op_get_result(BUILD(b, &bufferization_to_tensor, .operands = VALUES(dest),
                               .results = TYPES(type_get_tensor(dest->type->shape, type->element)),
                               .attrs = NAMED_ATTRS({"restrict", attr_get_unit(b->ctx)},
                                                    {"writable", attr_get_unit(b->ctx)})));
  }
  return build_tensor_cast(b, dest, type);
}

// A stencil reads other slices of its destination, each of which would have to be copied.
static bool reads_other_slice(Op *user, Op *insertion) {
  FOR_EACH (operand, user->operands)
    if (op_is(operand->op, &tensor_extract_slice) && op_is(insertion, &tensor_insert_slice) &&
        op_get_operand(operand->op, 0) == op_get_operand(insertion, 1) &&
        !slice_equal(op_get_slice(operand->op), op_get_slice(insertion)))
      return true;
  return false;
}

static void eliminate_empty(Pass *pass, Dominance *dominance, Op *op) {
  Use *use = find_empty_use(&op->uses[0]);
  if (!use || use->user == op || op_is_masked(use->user) || reads_other_slice(use->user, op))
    return;
  FOR_EACH (operand, DROP(op->operands, 1))
    if (!value_dominates(dominance, operand, use->user)) return;
  Value *empty = use_value(use);
  Builder b = builder_before(use->user);
  op_set_operand(use->user, use->index, build_destination(&b, op, empty->type));
  if (!empty->first_use) op_erase(empty->op);
  pass_count(pass, "empty tensors replaced by their destination");
}

void eliminate_empty_tensors(Pass *pass, Op *root, bool into_memrefs) {
  SCOPED_DOMINANCE dominance = {};
  SCOPED OpVec ops = {};
  WALK (op, root) {
    bool materializes = op->def == &bufferization_materialize_in_destination &&
                        !op_get_operand(op, 1)->type->unranked &&
                        (op->results.count || (into_memrefs && op_get_attr(op, "restrict")));
    if (materializes || op->def == &tensor_insert_slice || op->def == &tensor_parallel_insert_slice)
      vec_push(&ops, op);
  }
  FOR_EACH (op, ops) eliminate_empty(pass, &dominance, op);
}
