// Peeling the remainder: a loop becomes a main loop, whose trip count is a multiple of a factor,
// and a remainder loop.
//
//   for i = 0 to n         =>  for i = 0 to n floordiv 4 * 4;  for i = that to n
//
// Where no valid affine bound expresses the main loop's end, the loop is strip-mined and versioned:
//
//   for i = 0 to min(m, n)  =>  for g = 0 to min(m, n) step 4
//                                 if (g + 3 < m, g + 3 < n) for i = g to g + 4
//                                 else for i = g to min(m, n)
#include "passes/codegen/unroll.h"

static AppliedMap get_shifted_value(Value *value, int64_t offset) {
  Context *ctx = value->type->ctx;
  Module *module = value_get_block(value)->module;
  return applied_map_chain(module, applied_map_from_values(module, VALUES(value)),
                           EXPRS(expr_apply_constant(EXPR_ADD, expr_get_dim(ctx, 0), offset)));
}

static PeeledLoop split_in_sequence(Op *loop, int64_t factor) {
  Module *module = loop->module;
  Builder b = builder_after(loop);
  AppliedMap lower = affine_for_get_lower(loop), upper = affine_for_get_upper(loop);
  int64_t step = affine_for_get_step(loop), trips = affine_for_get_trip_count(loop);
  AffineExpr *first = expr_get_dim(b.ctx, 0);
  AffineExpr *count =
      trips == DYNAMIC
          ? expr_apply_constant(EXPR_CEILDIV, expr_sub(expr_get_dim(b.ctx, 1), first), step)
          : expr_get_constant(b.ctx, trips);
  AffineExpr *end = expr_add(
      first, expr_apply_constant(EXPR_MUL, expr_apply_constant(EXPR_FLOORDIV, count, factor),
                                 factor * step));
  AppliedMap bounds = applied_map_join(module, lower, upper);
  // With no iterations at all, the main loop's upper bound is below its lower bound.
  AppliedMap restart =
      applied_extremum_simplify(module, applied_map_chain(module, bounds, EXPRS(end, first)), true);
  Op *rest = build_clone(&b, loop, nullptr);
  affine_for_set_bounds(rest, restart, upper, step);
  affine_for_set_bounds(loop, lower, applied_map_chain(module, bounds, EXPRS(end)), step);
  FOR_EACH (result, loop->results) value_replace_uses(result, rest->results.items[result_index]);
  op_set_group(rest, "inits", loop->results);
  return (PeeledLoop){loop, rest};
}

// Whether `last` is below all of the upper bounds.
static Op *build_fit_test(Builder *b, AppliedMap last, AppliedMap upper, Types results) {
  Module *module = b->block->module;
  SCOPED AffineExprVec margins = {};
  SCOPED IntVec is_equality = {};
  for (int i = 1; i <= upper.map->results.count; i++) {
    vec_push(&margins,
             expr_apply_constant(EXPR_ADD,
                                 expr_sub(expr_get_dim(b->ctx, i), expr_get_dim(b->ctx, 0)), -1));
    vec_push(&is_equality, false);
  }
  AppliedMap test = applied_map_chain(module, applied_map_join(module, last, upper), margins.span);
  return build_affine_if(b, integer_set_get(test.map, is_equality.span), test.operands, results,
                         true);
}

static Op *copy_into(Block *block, Op *loop, AppliedMap lower, AppliedMap upper, Values inits) {
  Builder b = builder_at_end(block);
  Op *copy = build_clone(&b, loop, nullptr);
  affine_for_set_bounds(copy, lower, upper, affine_for_get_step(loop));
  op_set_group(copy, "inits", inits);
  op_set_operands(block->last, copy->results);
  return copy;
}

StripMinedLoop loop_strip_mine(Op *loop, int64_t size, bool separates) {
  Builder b = builder_before(loop);
  AppliedMap upper = affine_for_get_upper(loop);
  int64_t step = affine_for_get_step(loop), trips = affine_for_get_trip_count(loop);
  StripMinedLoop loops = {
      build_affine_for(&b, affine_for_get_lower(loop), upper, step * size, loop_get_inits(loop))};
  Value *start = loop_get_induction(loops.outer);
  Values inits = loop_get_iter_args(loops.outer);
  AppliedMap lower = get_shifted_value(start, 0), end = get_shifted_value(start, step * size);
  AppliedMap clamped_end =
      applied_map_compose(loop->module, applied_map_join(loop->module, end, upper));
  Block *body = op_get_body(loops.outer);
  if (trips != DYNAMIC && trips % size == 0) {
    loops.full = copy_into(body, loop, lower, end, inits);
  } else if (!separates) {
    loops.partial = copy_into(body, loop, lower, clamped_end, inits);
  } else {
    b = builder_at_end(body);
    Op *test = build_fit_test(&b, get_shifted_value(start, step * (size - 1)), upper,
                              values_get_types(loop->results));
    op_set_operands(body->last, test->results);
    loops.full = copy_into(op_get_block(test, 0), loop, lower, end, inits);
    loops.partial = copy_into(op_get_block(test, 1), loop, lower, clamped_end, inits);
  }
  op_replace(loop, loops.outer->results);
  return loops;
}

PeeledLoop loop_peel_remainder(Op *loop, int64_t factor) {
  int64_t trips = affine_for_get_trip_count(loop);
  if (factor == 1 || (trips != DYNAMIC && trips % factor == 0)) return (PeeledLoop){loop};
  bool has_one_end = trips != DYNAMIC || affine_for_get_upper(loop).map->results.count == 1;
  if (has_one_end && affine_for_get_lower(loop).map->results.count == 1)
    return split_in_sequence(loop, factor);
  StripMinedLoop loops = loop_strip_mine(loop, factor, true);
  return (PeeledLoop){loops.full, loops.partial};
}
