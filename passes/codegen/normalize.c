#include "passes/codegen/normalize.h"

bool loop_is_normalized(Op *loop) {
  int64_t start;
  for (int dim = 0; dim < affine_loop_get_rank(loop); dim++) {
    AffineRange range = affine_loop_get_range(loop, dim);
    if (range.step != 1 || !affine_map_is_constant(range.lower.map, &start) || start) return false;
  }
  return true;
}

bool can_normalize(Op *loop) {
  for (int dim = 0; dim < affine_loop_get_rank(loop); dim++)
    if (!affine_bound_is_dim(affine_loop_get_range(loop, dim).lower)) return false;
  return true;
}

// Returns the new upper bound.
static AppliedMap normalize_dim(Op *loop, int dim) {
  Module *module = loop->module;
  Builder before = builder_before(loop), inside = builder_at_start(op_get_body(loop));
  AffineRange range = affine_loop_get_range(loop, dim);
  if (range.lower.map->results.count > 1)
    range.lower = applied_map_from_values(
        module, VALUES(build_affine_folded(&before, &affine_max, range.lower)));
  AffineExpr *start = expr_get_dim(module->ctx, 0);
  Value *counter = op_get_body(loop)->args.items[dim];
  AffineExpr *old =
      expr_add(start, expr_apply_constant(EXPR_MUL, expr_get_dim(module->ctx, 1), range.step));
  AppliedMap inputs =
      applied_map_join(module, range.lower, applied_map_from_values(module, VALUES(counter)));
  AppliedMap recovered = applied_map_chain(module, inputs, EXPRS(old));
  if (counter->first_use && recovered.map->results.items[0]->left) {
    Value *value = build_affine(&inside, &affine_apply, recovered);
    value_replace_uses_except(counter, value, value->op);
  }
  SCOPED AffineExprVec counts = {};
  for (int i = 1; i <= range.upper.map->results.count; i++)
    vec_push(&counts, expr_apply_constant(
                          EXPR_CEILDIV, expr_sub(expr_get_dim(module->ctx, i), start), range.step));
  return applied_map_chain(module, applied_map_join(module, range.lower, range.upper), counts.span);
}

void normalize_loop(Op *loop) {
  if (loop_is_normalized(loop)) return;
  SCOPED VEC(AppliedMap) lower = {}, upper = {};
  SCOPED IntVec steps = {};
  for (int dim = 0; dim < affine_loop_get_rank(loop); dim++) {
    vec_push(&lower, applied_map_from_constant(op_get_context(loop), 0));
    vec_push(&upper, normalize_dim(loop, dim));
    vec_push(&steps, 1);
  }
  if (op_is(loop, &affine_for)) {
    affine_for_set_bounds(loop, LAST(lower), LAST(upper), 1);
  } else {
    affine_parallel_set_bounds(loop, lower.items, upper.items);
    op_set_attr(loop, "steps", attr_get_i64_array(op_get_context(loop), steps.span));
  }
}

bool can_scale_bounds(Op *op) {
  return op_is(op, &affine_for) && !op_get_attr(op, "weft.scheduled");
}

AppliedMap scale_bound(AppliedMap bound, int64_t factor) {
  SCOPED AffineExprVec results = {};
  FOR_EACH (expr, bound.map->results)
    vec_push(&results, expr_apply_constant(EXPR_MUL, expr, factor));
  bound.map = affine_map_with_results(bound.map, results.span);
  return bound;
}
