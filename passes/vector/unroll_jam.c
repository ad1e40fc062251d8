// affine-loop-unroll-jam: unrolls an outer loop and fuses the copies of its inner loops.
//
//   affine.for %i = 0 to 8 {            affine.for %i = 0 to 8 step 2 {
//     affine.for %j = 0 to %n {    =>     affine.for %j = 0 to %n {
//       f(%i, %j)                           f(%i, %j)  f(%i + 1, %j)
//
// Legal if no dependence between iterations of one group runs backwards in the inner loops, and the
// loop's iter_args are needed only after those.
#include "passes/analysis/dependence.h"
#include "passes/codegen/scalar_replacement.h"
#include "passes/codegen/widen.h"
#include "passes/loop/band.h"
#include "passes/vector/loops.h"

static bool is_jammed(Op *op) { return op_is(op, &affine_for) || op_is(op, &affine_if); }

// The first of the ops that follow the last inner loop or condition of a block.
static Op *find_last_run(Block *block) {
  Op *first = block->last;
  while (first->prev && !is_jammed(first->prev)) first = first->prev;
  return first;
}

// Whether, in one iteration of all their common loops, each copy of `from` runs before the later
// copies of `to`.
static bool copies_keep_order(Op *from, Op *to) {
  while (!op_contains(op_get_parent(from), to)) from = op_get_parent(from);
  to = op_find_ancestor_in(to, from->block);
  // Both copies take the same branch of a condition that is jammed.
  if (!to) return true;
  if (op_is_before(from, to)) return true;
  while (to != from && !is_jammed(to)) to = to->next;
  return !is_jammed(to);
}

static bool is_reversed_by_jamming(Scop *scop, const Dependence *d, int64_t group_span) {
  isl_map *pairs = KEEP(scop, isl_map_order_lt(COPY(d->pairs), isl_dim_in, 0, isl_dim_out, 0));
  if (isl_map_is_empty(pairs) == isl_bool_true) return false;
  if (compute_pairs_distance(pairs, statement_get_iterator(scop, d->from, 0),
                             statement_get_iterator(scop, d->to, 0))
          .min >= group_span)
    return false;
  for (int depth = 1; depth < get_common_depth(d->from, d->to); depth++) {
    isl_map *backwards =
        KEEP(scop, isl_map_order_gt(COPY(pairs), isl_dim_in, depth, isl_dim_out, depth));
    if (isl_map_is_empty(backwards) != isl_bool_true) return true;
    pairs = KEEP(scop, isl_map_equate(COPY(pairs), isl_dim_in, depth, isl_dim_out, depth));
  }
  return isl_map_is_empty(pairs) != isl_bool_true &&
         !copies_keep_order(statement_get_op(d->from), statement_get_op(d->to));
}

static bool can_jam(Pass *pass, Aliases *aliases, Op *loop, int64_t factor) {
  Op *run = find_last_run(op_get_body(loop));
  FOR_EACH (arg, loop_get_iter_args(loop))
    FOR_USES (use, arg)
      if (op_is_before(op_find_ancestor_in(use->user, op_get_body(loop)), run))
        return pass_decline(pass, loop, "line %d needs a value of the previous iteration",
                            use->user->loc.line);
  if (!nest_is_within_model_limits(loop))
    return pass_decline(pass, loop, "it is too large to analyse");
  SCOPED_SCOP *scop = scop_new(aliases, loop, loop);
  SCOPED DependenceVec dependences = {};
  scop_add_effects(scop);
  if (!scop_compute_dependences(scop, &dependences))
    return pass_decline(pass, loop, "its dependences are too complex to analyse");
  FOR_EACH (dependence, dependences)
    if (is_reversed_by_jamming(scop, &dependence, factor * affine_for_get_step(loop)))
      return pass_decline(pass, loop, "%s", dependence_to_text(&dependence));
  return true;
}

// Moves the body into a like loop with other iter_args, and leaves its yield without operands.
static Op *rebuild_with_inits(Op *loop, Values inits) {
  Builder b = builder_before(loop);
  Op *copy = build_affine_for(&b, affine_for_get_lower(loop), affine_for_get_upper(loop),
                              affine_for_get_step(loop), inits);
  copy_discardable_attrs(loop, copy);
  value_replace_uses(loop_get_induction(loop), loop_get_induction(copy));
  while (op_get_body(loop)->first != op_get_body(loop)->last)
    op_move_before(op_get_body(loop)->first, op_get_body(copy)->last);
  return copy;
}

// The vectorizer would reorder iter_args as reductions, so they are demoted to scalar slots
// meanwhile.
static Op *demote_to_slots(Op *loop, ValueVec *slots) {
  Op *yield = op_get_body(loop)->last;
  Builder before = builder_before(loop), start = builder_before(find_last_run(op_get_body(loop)));
  FOR_EACH (arg, loop_get_iter_args(loop)) {
    vec_push(slots, build_scalar_slot(&before, arg->type));
    value_replace_uses(arg, build_scalar_slot_load(&start, LAST(*slots)));
  }
  Builder end = builder_before(yield);
  FOR_EACH (yielded, yield->operands)
    build_scalar_slot_store(&end, yielded, slots->items[yielded_index]);
  return rebuild_with_inits(loop, NO_VALUES);
}

static Op *promote_to_iter_args(Op *loop, Values slots, Values inits) {
  Op *copy = rebuild_with_inits(loop, inits);
  op_erase(loop);
  SCOPED ValueVec current = {};
  vec_append(&current, loop_get_iter_args(copy));
  FOR_OPS (op, op_get_body(copy)) {
    AffineAccess access;
    int slot = affine_get_access(op, &access) ? INDEX_OF(slots, access.memref) : -1;
    if (slot < 0) continue;
    if (access.is_store) current.items[slot] = access.value;
    op_replace(op, (Values){&current.items[slot], !access.is_store});
  }
  op_set_operands(op_get_body(copy)->last, current.span);
  FOR_EACH (slot, slots) op_erase(slot->op);
  return copy;
}

static void unroll_and_jam_loop(Op *loop, int factor) {
  PeeledLoop parts = loop_peel_remainder(loop, factor);
  SCOPED ValueVec slots = {};
  Op *wide = loop_widen(demote_to_slots(parts.groups, &slots), (Widening){1, factor});
  wide = promote_to_iter_args(wide, slots.span, loop_get_inits(parts.groups));
  op_replace(parts.groups, wide->results);
  compose_and_prune_nest(wide);
  promote_single_iteration(wide);
  promote_single_iteration(parts.rest);
}

static bool run_unroll_jam(Pass *pass, Op *function) {
  int64_t factor = pass_int(pass, "unroll-jam-factor");
  if (factor < 1)
    return report_error_at(pass->ctx, function->loc, "unroll-jam-factor must be positive");
  SCOPED_ALIASES *aliases = aliases_new(pass, function);
  SCOPED OpVec loops = {};
  collect_postorder(function, &affine_for, &loops);
  FOR_EACH (loop, loops) {
    bool is_chosen = pass_has_loop_selection(pass) ? pass_selects_loop(pass, loop)
                                                   : !op_find_enclosing(loop, &affine_for);
    if (!is_chosen || factor == 1) continue;
    int64_t trips = affine_for_get_trip_count(loop);
    if (trips != DYNAMIC && trips < factor) {
      pass_decline(pass, loop, "it has fewer iterations than the factor");
    } else if (can_repeat_body(pass, loop, factor) && can_jam(pass, aliases, loop, factor)) {
      pass_remark(pass, loop, "unrolled and jammed this loop");
      pass_count(pass, "loops jammed");
      unroll_and_jam_loop(loop, (int)factor);
    }
  }
  return true;
}

const PassDef unroll_jam_pass = {
    "affine-loop-unroll-jam", "Unrolls outermost loops and fuses the copies of their inner loops.",
    OPTIONS({"unroll-jam-factor", OPTION_INT, "4", "Copies of the body"}, LOOP_SELECTION_OPTION),
    .per_function = true, .run = run_unroll_jam};
