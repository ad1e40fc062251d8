#include "passes/codegen/unroll.h"

// Builds `count` iterations of the loop from `first` on. `carried` holds the iter_args before, and
// then after them.
static void build_iterations(Builder *b, Op *loop, AppliedMap first, int64_t count,
                             ValueVec *carried) {
  Block *body = op_get_body(loop);
  for (int64_t i = 0; i < count; i++) {
    SCOPED_MAP mapping = {};
    map_values(&mapping, loop_get_iter_args(loop), carried->span);
    AffineExpr *shifted =
        expr_apply_constant(EXPR_ADD, expr_get_dim(b->ctx, 0), i * affine_for_get_step(loop));
    Value *induction = build_affine_folded(b, &affine_apply,
                                           applied_map_chain(loop->module, first, EXPRS(shifted)));
    map_set(&mapping, loop_get_induction(loop), induction);
    for (Op *op = body->first; op != body->last; op = op->next)
      WALK (copy, build_clone(b, op, &mapping)) affine_op_compose(copy);
    FOR_EACH (yielded, body->last->operands)
      carried->items[yielded_index] = remap_value(&mapping, yielded);
    if (induction->op && !induction->first_use && !CONTAINS(*carried, induction))
      op_erase(induction->op);
  }
}

bool loop_unroll_fully(Op *loop) {
  int64_t trips = affine_for_get_trip_count(loop);
  if (trips == DYNAMIC || (trips && affine_for_get_lower(loop).map->results.count > 1))
    return false;
  Builder b = builder_before(loop);
  SCOPED ValueVec carried = {};
  vec_append(&carried, loop_get_inits(loop));
  build_iterations(&b, loop, affine_for_get_lower(loop), trips, &carried);
  op_replace(loop, carried.span);
  return true;
}

void promote_single_iteration(Op *loop) {
  if (loop && affine_for_get_trip_count(loop) == 1) loop_unroll_fully(loop);
}

Op *loop_unroll_by(Op *loop, int64_t factor) {
  Builder b = builder_before(loop);
  Op *wide = build_affine_for(&b, affine_for_get_lower(loop), affine_for_get_upper(loop),
                              affine_for_get_step(loop) * factor, loop_get_inits(loop));
  copy_discardable_attrs(loop, wide);
  SCOPED ValueVec carried = {};
  vec_append(&carried, loop_get_iter_args(wide));
  b = builder_at_end(op_get_body(wide));
  build_iterations(&b, loop,
                   applied_map_from_values(loop->module, VALUES(loop_get_induction(wide))), factor,
                   &carried);
  op_set_operands(op_get_body(wide)->last, carried.span);
  op_replace(loop, wide->results);
  return wide;
}
