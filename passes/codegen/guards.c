// A statement of a fused loop that runs in all of its iterations or none, or in just one, does not
// need a condition in each:
//
//   for j = 0 to n {           if (k < i) {
//     if (k < i) A(j)     =>     for j = 0 to k { A(j) };  A(k); B;  for j = k + 1 to n { A(j) }
//     if (j == k) B            } else { B }
//   }
#include "passes/codegen/guards.h"
#include "passes/codegen/address.h"

// Each guard multiplies the code of the loop.
enum { MAX_GUARDS = 2, MAX_LOOP_OPS = 64, MIN_TRIPS = 32 };

// The affine.if at `position` among those directly in the loop; null if there is none.
static Op *find_guard(Op *loop, int position) {
  FOR_OPS (op, op_get_body(loop))
    if (op_is(op, &affine_if) && !position--) return op;
  return nullptr;
}

static Op *copy_loop(Builder b, Op *loop, int position, bool holds) {
  Op *copy = build_clone(&b, loop, nullptr);
  affine_if_decide(find_guard(copy, position), holds);
  return copy;
}

// Finds the only iteration in which the guard may hold.
static bool find_point(Op *guard, Value *counter, AppliedMap *point) {
  Module *module = guard->module;
  Context *ctx = op_get_context(guard);
  FOR_EACH (is_equality, op_get_attr(guard, "condition")->set->is_equality) {
    SCOPED IntVec steps = {};
    AppliedMap constraint = applied_map_slice(affine_op_get_map(guard), is_equality_index, 1);
    if (!is_equality || !compute_index_steps(constraint, counter, &steps) ||
        (LAST(steps) != 1 && LAST(steps) != -1))
      continue;
    AppliedMap rest =
        applied_map_substitute(module, constraint, counter, applied_map_from_constant(ctx, 0));
    *point = applied_map_chain(
        module, rest, EXPRS(expr_apply_constant(EXPR_MUL, expr_get_dim(ctx, 0), -LAST(steps))));
    return true;
  }
  return false;
}

// The bounds, and `point + offset` as one more.
static AppliedMap add_bound(Op *loop, AppliedMap bounds, AppliedMap point, int64_t offset) {
  Module *module = loop->module;
  return applied_map_compose(module,
                             applied_map_join(module, bounds, shift_index(point, INTS(offset), 1)));
}

// Treats the guards from `position` down to the first.
static void split_loop(Op *loop, int position) {
  if (position < 0) return;
  Op *guard = find_guard(loop, position);
  affine_op_compose(guard);
  Builder b = builder_before(loop);
  AppliedMap point, lower = affine_for_get_lower(loop), upper = affine_for_get_upper(loop);
  FOR_EACH (operand, guard->operands)
    if (operand != loop_get_induction(loop) && value_is_inside(operand, loop))
      return split_loop(loop, position - 1);
  if (!CONTAINS(guard->operands, loop_get_induction(loop))) {
    Op *choice =
        build_affine_if(&b, op_get_attr(guard, "condition")->set, guard->operands, NO_TYPES, true);
    for (int branch = 0; branch < 2; branch++)
      split_loop(copy_loop(builder_at_end(op_get_block(choice, branch)), loop, position, !branch),
                 position - 1);
    op_erase(loop);
  } else if (find_point(guard, loop_get_induction(loop), &point)) {
    Op *before = copy_loop(b, loop, position, false),
       *after = copy_loop(builder_after(loop), loop, position, false);
    affine_for_set_bounds(before, lower, add_bound(loop, upper, point, 0), 1);
    affine_for_set_bounds(after, add_bound(loop, lower, point, 1), upper, 1);
    affine_for_set_bounds(loop, add_bound(loop, lower, point, 0), add_bound(loop, upper, point, 1),
                          1);
    split_loop(before, position - 1);
    split_loop(after, position - 1);
  } else {
    split_loop(loop, position - 1);
  }
}

// Returns 0 for a loop that is short, large or not innermost, or that may be the inside of a tile.
static int count_guards(Op *loop) {
  int64_t trips = affine_for_get_trip_count(loop);
  if (affine_for_get_step(loop) != 1 || loop->results.count ||
      (trips != DYNAMIC && trips < MIN_TRIPS) ||
      affine_for_get_lower(loop).map->results.count > 1 ||
      affine_for_get_upper(loop).map->results.count > 1)
    return 0;
  int guard_count = 0, op_count = 0;
  WALK (op, loop) {
    bool is_guard = op_is(op, &affine_if);
    if ((op != loop && op_has(op, TRAIT_LOOP)) || ++op_count > MAX_LOOP_OPS ||
        (is_guard && (op->results.count || op_get_parent(op) != loop)))
      return 0;
    guard_count += is_guard;
  }
  return guard_count <= MAX_GUARDS ? guard_count : 0;
}

void split_guarded_loops(Op *root) {
  SCOPED OpVec loops = {};
  WALK (op, root)
    if (op != root && op_is(op, &affine_for) && count_guards(op)) vec_push(&loops, op);
  FOR_EACH (loop, loops) split_loop(loop, count_guards(loop) - 1);
}
