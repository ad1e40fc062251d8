// Marking loops parallel.
//
//   affine.for %i = 0 to 8 { ... }   =>   affine.parallel (%i) = (0) to (8) { ... }
//
// Legal if the loop carries no dependence, and each of its iter_args is a reduction whose order
// does not matter: on floats, that takes fast-math.
#include "passes/loop/band.h"

// The op that combines the carried value with something else and does nothing more, or null.
static Op *find_combiner(Op *loop, int position) {
  Value *carried = loop_get_iter_args(loop).items[position];
  Value *next = op_get_operand(op_get_body(loop)->last, position);
  bool is_chain =
      value_has_one_use(carried) && value_has_one_use(next) && carried->first_use->user == next->op;
  return is_chain && type_is_scalar(next->type) && next->type->kind != TYPE_INDEX ? next->op
                                                                                  : nullptr;
}

// Returns an RmwKind, or -1.
static int get_reduction_kind(Pass *pass, Op *combiner) {
  static const RmwKind exact[] = {RMW_ADDI, RMW_MULI,     RMW_ANDI,
                                  RMW_ORI,  RMW_MAXIMUMF, RMW_MINIMUMF};
  for (int i = 0; i < COUNT_OF(exact); i++)
    if (op_is(combiner, get_rmw_op(exact[i]))) return (int)exact[i];
  if (!op_is(combiner, &arith_addf) && !op_is(combiner, &arith_mulf)) return -1;
  // A parallel sum starts from +0.0, which a sum of -0.0 would show.
  int64_t needed = FASTMATH_REASSOC | (op_is(combiner, &arith_addf) ? FASTMATH_NSZ : 0);
  if (!pass->settings->fast_math && (op_get_int(combiner, "fastmath") & needed) != needed)
    return -1;
  return op_is(combiner, &arith_addf) ? RMW_ADDF : RMW_MULF;
}

static const char *find_reductions(Pass *pass, Op *loop, IntVec *kinds) {
  if (loop->results.count && !pass_flag(pass, "parallel-reductions"))
    return "it has iter_args, and 'parallel-reductions' is off";
  for (int i = 0; i < loop->results.count; i++)
    vec_push(kinds, get_reduction_kind(pass, find_combiner(loop, i)));
  return CONTAINS(*kinds, -1) ? "it carries a value that depends on the order of its iterations"
                              : nullptr;
}

static void parallelize_reductions(Op *loop, Ints kinds) {
  Builder b = builder_before(loop);
  AppliedMap lower = affine_for_get_lower(loop), upper = affine_for_get_upper(loop);
  Op *parallel = build_affine_parallel(&b, &lower, &upper, INTS(affine_for_get_step(loop)), kinds,
                                       values_get_types(loop->results));
  copy_discardable_attrs(loop, parallel);
  SCOPED ValueVec totals = {};
  Op *yield = op_get_body(loop)->last;
  FOR_EACH (carried, loop_get_iter_args(loop)) {
    Op *combiner = find_combiner(loop, carried_index);
    vec_push(&totals, build_binary(&b, combiner->def, loop_get_inits(loop).items[carried_index],
                                   parallel->results.items[carried_index]));
    op_replace(combiner, VALUES(op_get_operand(combiner, op_get_operand(combiner, 0) == carried)));
  }
  value_replace_uses(loop_get_induction(loop), loop_get_induction(parallel));
  move_body(loop, op_get_body(parallel));
  op_set_operands(op_get_body(parallel)->last, yield->operands);
  op_replace(loop, totals.span);
}

static bool parallelize_loop(Pass *pass, Aliases *aliases, Op *loop) {
  int64_t depth = 0;
  for (Op *op = loop; (op = op_find_enclosing(op, &affine_parallel));) depth++;
  if (pass_has(pass, "max-nested") && depth >= pass_int(pass, "max-nested"))
    return pass_decline(pass, loop, "not parallel: 'max-nested' is reached");
  SCOPED IntVec kinds = {};
  const char *obstacle = find_reductions(pass, loop, &kinds);
  if (!obstacle) find_carried_dependences(aliases, OPS(loop), &obstacle);
  if (obstacle) return pass_decline(pass, loop, "not parallel: %s", obstacle);
  pass_remark(pass, loop, "parallel");
  if (kinds.count)
    parallelize_reductions(loop, kinds.span);
  else
    affine_for_to_parallel(loop);
  return true;
}

static bool run_pass(Pass *pass, Op *function) {
  SCOPED OpVec loops = {};
  collect_preorder(function, &affine_for, &loops);
  return transform_loops(pass, function, loops.span, parallelize_loop, "loops made parallel");
}

const PassDef parallelize_pass = {
    "affine-parallelize", "Turns affine.for into affine.parallel.",
    OPTIONS(
        {"max-nested", OPTION_INT, nullptr, "The most parallel loops within one another"},
        {"parallel-reductions", OPTION_FLAG, nullptr, "Also loops whose iter_args are reductions"},
        LOOP_SELECTION_OPTION),
    true, run_pass};
