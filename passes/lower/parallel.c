// Parallel loops as one work-shared loop, or as sequential loops.
//
//   scf.parallel (%i, %j) = (0, 0) to (4, 8)    ->    scf.parallel (%n) = (0) to (32) {
//                                                       %i = %n / 8, %j = %n % 8
//
// A loop gets threads only if nothing shows the order of its iterations: it has no reduction, no
// atomic update, no output and no call.
#include "passes/lower/checks.h"

static bool is_order_unobservable(Op *loop) {
  if (loop->results.count) return false;
  WALK (op, loop) {
    if (op->def == &cf_assert || op->def == &weft_assert) continue;
    SCOPED EffectVec effects = {};
    op_collect_own_effects(op, &effects);
    FOR_EACH (effect, effects)
      if (effect.kinds & EFFECT_OUTSIDE) return false;
    if (op->def == &memref_atomic_rmw) return false;
  }
  return true;
}

static void lower_to_threads(Op *loop) {
  Builder *b = (Builder[]){builder_before(loop)};
  LoopRanges ranges = scf_get_loop_ranges(loop);
  SCOPED ValueVec counts = {}, indices = {};
  Value *zero = build_index(b, 0), *one = build_index(b, 1), *total = one;
  FOR_EACH (step, ranges.step) {
    Value *upper = build_mixed(b, ranges.upper.items[step_index]);
    Value *lower = build_mixed(b, ranges.lower.items[step_index]);
    // The difference is exact as an unsigned number. An empty loop may have any step.
    Value *length = OP(subi, OP(maxsi, upper, lower), lower);
    vec_push(&counts, OP(ceildivui, length, OP(maxsi, build_mixed(b, step), one)));
    total = OP(muli, total, LAST(counts));
  }
  Op *shared = build_grouped(b, (OpState){&scf_parallel},
                             GROUPS(VALUES(zero), VALUES(total), VALUES(one), NO_VALUES));
  op_set_attr(shared, "weft.dynamic", op_get_attr(loop, "weft.dynamic"));
  op_set_attr(shared, "weft.work_stealing", op_get_attr(loop, "weft.work_stealing"));
  *b = builder_at_end(region_add_block(shared->regions.items[0], TYPES(zero->type)));
  *b = builder_before(BUILD(b, &scf_reduce));
  vec_append(&indices, counts);
  Value *rest = loop_get_induction(shared);
  for (int dim = counts.count - 1; dim >= 0; dim--) {
    Value *digit = dim ? OP(remui, rest, counts.items[dim]) : rest;
    if (dim) rest = OP(divui, rest, counts.items[dim]);
    Value *distance = OP(muli, digit, build_mixed(b, ranges.step.items[dim]));
    indices.items[dim] = OP(addi, distance, build_mixed(b, ranges.lower.items[dim]));
  }
  block_inline(op_get_body(loop), b->before, indices.span);
  op_erase(loop);
}

static void lower_to_sequential(Op *loop) {
  Builder b = builder_before(loop);
  LoopRanges ranges = scf_get_loop_ranges(loop);
  SCOPED ValueVec indices = {}, reduced = {};
  Values carried = loop_get_inits(loop), results = carried;
  FOR_EACH (step, ranges.step) {
    Value *lower = build_mixed(&b, ranges.lower.items[step_index]);
    Value *upper = build_mixed(&b, ranges.upper.items[step_index]);
    Op *plain = build_scf_for(&b, lower, upper, build_mixed(&b, step), carried);
    op_set_attr(plain, MAY_WRAP, op_get_attr(loop, MAY_WRAP));
    if (step_index)
      op_set_operands(b.before, plain->results);
    else
      results = plain->results;
    vec_push(&indices, loop_get_induction(plain));
    carried = loop_get_iter_args(plain);
    b = builder_at_end(op_get_body(plain));
  }
  Op *reduce = op_get_body(loop)->last, *anchor = b.before;
  block_inline(op_get_body(loop), anchor, indices.span);
  FOR_EACH (value, reduce->operands) {
    Block *combiner = op_get_block(reduce, value_index);
    block_inline(combiner, anchor, VALUES(carried.items[value_index], value));
    vec_push(&reduced, op_get_operand(combiner->last, 0));
  }
  if (indices.count) op_set_operands(anchor, reduced.span);
  op_replace(loop, results);
}

void lower_parallel_loops(Op *function, bool uses_threads) {
  SCOPED OpVec loops = {};
  WALK (op, function)
    if (op->def == &scf_parallel || op->def == &scf_forall) vec_push(&loops, op);
  // Outer loops come first, so any that is left around this one has threads.
  FOR_EACH (loop, loops)
    if (uses_threads && !op_find_enclosing(loop, &scf_parallel) && is_order_unobservable(loop))
      lower_to_threads(loop);
    else
      lower_to_sequential(loop);
}
