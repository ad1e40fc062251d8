// Simplifying scf.for and scf.while: loops that run once or never, and unused or invariant
// loop-carried values.
#include "ir/dialects/affine/affine.h"
#include "ir/dialects/arith/simplify.h"
#include "ir/dialects/scf/simplify.h"

// Gives each carried value the index of the first that always equals it, or -1 if it always equals
// its initial value. Starts optimistically, and refines the classes to a fixed point.
static void find_equal_carried(Op *loop, IntVec *leaders) {
  Values inits = loop_get_inits(loop), yielded = op_get_body(loop)->last->operands;
  SCOPED ValueVec current = {};
  vec_append(&current, inits);
  while (leaders->count < inits.count) vec_push(leaders, -1);
  for (bool changed = true; changed;) {
    SCOPED_ARENA arena = {};
    SCOPED_MAP classes = {};
    changed = false;
    FOR_EACH (value, yielded) {
      bool is_carried = value->block == op_get_body(loop) && value->index > 0;
      Value *next = is_carried ? current.items[value->index - 1] : value;
      Value *key[] = {inits.items[value_index], current.items[value_index], next};
      if (key[0] == key[1] && key[0] == next) continue;
      MapEntry *entry = map_entry_bytes(&classes, arena_copy(&arena, key, sizeof key), sizeof key);
      if (!entry->value) entry->value = loop_get_iter_args(loop).items[value_index];
      int leader = ((Value *)entry->value)->index - 1;
      changed |= leaders->items[value_index] != leader;
      leaders->items[value_index] = leader;
    }
    FOR_EACH (leader, *leaders)
      if (leader >= 0) current.items[leader_index] = loop_get_iter_args(loop).items[leader];
  }
}

static bool forward_carried(Op *loop, bool runs_at_least_once) {
  SCOPED IntVec leaders = {};
  Values inits = loop_get_inits(loop), args = loop_get_iter_args(loop);
  bool changed = false;
  find_equal_carried(loop, &leaders);
  FOR_EACH (leader, leaders) {
    Value *result = loop->results.items[leader_index],
          *yielded = op_get_operand(op_get_body(loop)->last, leader_index);
    if (runs_at_least_once && !value_is_inside(yielded, loop))
      changed |= redirect_uses(result, yielded);
    changed |= redirect_uses(args.items[leader_index],
                             leader < 0 ? inits.items[leader_index] : args.items[leader]);
    changed |=
        redirect_uses(result, leader < 0 ? inits.items[leader_index] : loop->results.items[leader]);
  }
  return changed;
}

static bool drop_unused_carried(Builder *b, Op *loop) {
  SCOPED IntVec kept = {};
  FOR_EACH (arg, loop_get_iter_args(loop))
    vec_push(&kept, arg->first_use || loop->results.items[arg_index]->first_use);
  if (!CONTAINS(kept, 0)) return false;
  filter_operands(loop, kept.span);
  filter_operands(op_get_body(loop)->last, kept.span);
  filter_args(op_get_body(loop), kept.span);
  filter_results(b, loop, kept.span);
  return true;
}

bool scf_simplify_for(Builder *b, Op *op) {
  int64_t trips = scf_get_trip_count(op, 0);
  if (trips == 0) {
    op_replace(op, loop_get_inits(op));
    return true;
  }
  if (trips != 1)
    return op->results.count &&
           (forward_carried(op, trips != DYNAMIC) || drop_unused_carried(b, op));
  SCOPED ValueVec args = {};
  vec_push(&args, op_get_operand(op, 0));
  vec_append(&args, loop_get_inits(op));
  return replace_by_block(op, op_get_body(op), args.span);
}

static bool forward_while_values(Op *loop) {
  Block *before = op_get_block(loop, 0), *after = op_get_block(loop, 1);
  SCOPED_MAP first_passed = {};
  bool changed = false;
  FOR_EACH (value, after->last->operands) {
    Value *origin = value->block == after ? op_get_operand(before->last, 1 + value->index) : value;
    Value *arg = before->args.items[value_index], *init = op_get_operand(loop, value_index);
    if (origin == arg || origin == init) changed |= redirect_uses(arg, init);
  }
  FOR_EACH (value, DROP(before->last->operands, 1)) {
    Value *result = loop->results.items[value_index], *duplicate = map_get(&first_passed, value);
    bool is_outside = !value_is_inside(value, loop);
    if (!duplicate) map_set(&first_passed, value, duplicate = result);
    changed |= redirect_uses(result, is_outside ? value : duplicate);
    changed |= redirect_uses(after->args.items[value_index],
                             is_outside ? value : after->args.items[duplicate->index]);
  }
  return changed;
}

// The body runs only if the condition held. So there, a passed condition is true, and comparing
// passed values as the condition does has a known result.
static bool use_known_condition(Builder *b, Op *loop) {
  Op *exit = op_get_body(loop)->last, *test = op_get_operand(exit, 0)->op;
  bool changed = false;
  FOR_EACH (value, DROP(exit->operands, 1)) {
    Value *arg = op_get_block(loop, 1)->args.items[value_index];
    if (value == op_get_operand(exit, 0) && arg->first_use)
      changed |= redirect_uses(arg, build_constant(b, attr_get_bool(b->ctx, true)));
    int side = op_is(test, &arith_cmpi) ? INDEX_OF(test->operands, value) : -1;
    if (side < 0 || value_is_inside(op_get_operand(test, !side), loop)) continue;
    FOR_USES (use, arg) {
      Op *user = use->user;
      if (!op_is(user, &arith_cmpi) || use->index != side ||
          op_get_operand(user, !side) != op_get_operand(test, !side) || op_is_unused(user))
        continue;
      CmpiPredicate known = op_get_int(test, "predicate"), compared = op_get_int(user, "predicate");
      if (compared == known || compared == cmpi_negate(known))
        changed |= redirect_uses(op_get_result(user),
                                 build_constant(b, attr_get_bool(b->ctx, compared == known)));
    }
  }
  return changed;
}

bool scf_simplify_while(Builder *b, Op *op) {
  Block *before = op_get_block(op, 0), *after = op_get_block(op, 1);
  SCOPED IntVec inputs = {}, outputs = {};
  if (forward_while_values(op) || use_known_condition(b, op)) return true;
  FOR_EACH (arg, before->args) vec_push(&inputs, arg->first_use != nullptr);
  FOR_EACH (arg, after->args)
    vec_push(&outputs, arg->first_use || op->results.items[arg_index]->first_use);
  if (!CONTAINS(inputs, 0) && !CONTAINS(outputs, 0)) return false;
  filter_operands(op, inputs.span);
  filter_operands(after->last, inputs.span);
  filter_args(before, inputs.span);
  filter_operands(before->last, outputs.span);
  filter_args(after, outputs.span);
  filter_results(b, op, outputs.span);
  return true;
}
