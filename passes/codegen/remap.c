#include "passes/codegen/remap.h"
#include "ir/dialects/arith/arith.h"

void redirect_accesses(Op *first, Op *last, Value *from, Value *to, AppliedMap extra,
                       AffineExprs indices) {
  Module *module = first->module;
  for (Op *top = first; top != last->next; top = top->next)
    WALK (op, top)
      for (int i = 0; i < affine_count_addresses(op); i++) {
        AffineAddress address = affine_get_address(op, i);
        if (address.memref != from) continue;
        AppliedMap inputs = applied_map_join(module, address.index, extra);
        affine_address_set(op, i, to, applied_map_chain(module, inputs, indices));
      }
}

void redirect_to_window(Op *first, Op *last, Value *from, Value *to, AppliedMap origin) {
  Context *ctx = op_get_context(first);
  int rank = type_get_rank(from->type);
  SCOPED AffineExprVec indices = {};
  for (int i = 0; i < rank; i++)
    vec_push(&indices, expr_sub(expr_get_dim(ctx, i), expr_get_dim(ctx, rank + i)));
  redirect_accesses(first, last, from, to, origin, indices.span);
}

void localize_applies(Op *op) {
  affine_op_compose(op);
  Builder b = builder_before(op);
  for (int i = 0; i < op->operands.count; i++) {
    Op *source = op_get_operand(op, i)->op;
    if (op_is(source, &arith_constant))
      op_set_operand(op, i, build_constant(&b, value_get_constant(op_get_result(source))));
    else if (op_is(source, &affine_apply) && !value_is_affine_symbol(op_get_result(source)))
      op_set_operand(op, i, build_affine_folded(&b, &affine_apply, affine_op_get_map(source)));
  }
}

void legalize_applies(Op *root) {
  SCOPED OpVec applies = {};
  collect_preorder(root, &affine_apply, &applies);
  FOR_EACH (op, applies) affine_apply_legalize(op);
}
