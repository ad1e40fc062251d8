#include "passes/analysis/recurrence.h"

const OpDef *get_reduction_combiner(Op *update, int position, bool fast_math) {
  OpDefs exact = SPAN_LITERAL(OpDefs, const OpDef *, &arith_addi, &arith_muli, &arith_andi,
                              &arith_ori, &arith_xori, &arith_minsi, &arith_maxsi, &arith_minui,
                              &arith_maxui, &arith_minimumf, &arith_maximumf);
  OpDefs inexact =
      SPAN_LITERAL(OpDefs, const OpDef *, &arith_addf, &arith_mulf, &arith_minnumf, &arith_maxnumf);
  const OpDef *def = update->def;
  if (position == 0)
    def = def == &arith_subi ? &arith_addi : def == &arith_subf ? &arith_addf : def;
  bool may_reassociate = fast_math || (op_get_int(update, "fastmath") & FASTMATH_REASSOC);
  return CONTAINS(exact, def) || (may_reassociate && CONTAINS(inexact, def)) ? def : nullptr;
}

// The values that are the accumulator combined with something that does not depend on it.
typedef struct {
  Op *loop;
  int position; // among the iter_args
  bool fast_math;
  const OpDef *combiner;
  Map members;
  ValueVec worklist;
  ValueVec required, forbidden; // must, and must not, turn out to be members
} Chain;

static bool add_member(Chain *chain, Value *value) {
  if (map_add(&chain->members, value)) vec_push(&chain->worklist, value);
  return true;
}

static bool follow_inner_loop(Chain *chain, Op *loop, int position) {
  if (position < 0) return false;
  vec_push(&chain->required, loop_get_inits(loop).items[position]);
  vec_push(&chain->required, op_get_operand(op_get_body(loop)->last, position));
  add_member(chain, loop_get_iter_args(loop).items[position]);
  return add_member(chain, loop->results.items[position]);
}

static bool follow_yield(Chain *chain, Op *parent, int position) {
  if (parent == chain->loop) return position == chain->position;
  if (op_is(parent, &affine_for)) return follow_inner_loop(chain, parent, position);
  if (!op_is(parent, &scf_if)) return false;
  FOR_EACH (region, parent->regions)
    vec_push(&chain->required, op_get_operand(region->first->last, position));
  return add_member(chain, parent->results.items[position]);
}

// Returns false if the use observes the accumulator.
static bool follow_use(Chain *chain, const Use *use) {
  Op *user = use->user;
  if (op_has(user, TRAIT_TERMINATOR)) return follow_yield(chain, op_get_parent(user), use->index);
  if (op_is(user, &affine_for))
    return follow_inner_loop(chain, user,
                             use->index - (user->operands.count - user->results.count));
  if (op_is(user, &arith_select)) {
    vec_append(&chain->required, DROP(user->operands, 1));
    return use->index > 0 && add_member(chain, op_get_result(user));
  }
  const OpDef *combiner = get_reduction_combiner(user, use->index, chain->fast_math);
  if (!combiner || (chain->combiner && chain->combiner != combiner)) return false;
  chain->combiner = combiner;
  vec_push(&chain->forbidden, op_get_operand(user, !use->index));
  return add_member(chain, op_get_result(user));
}

static const OpDef *match_reduction(Op *loop, int position, bool fast_math) {
  Chain chain = {loop, position, fast_math};
  bool matches = add_member(&chain, loop_get_iter_args(loop).items[position]);
  vec_push(&chain.required, op_get_operand(op_get_body(loop)->last, position));
  while (matches && chain.worklist.count) {
    Value *member = vec_pop(&chain.worklist);
    FOR_USES (use, member) matches = matches && follow_use(&chain, use);
  }
  FOR_EACH (value, chain.required) matches &= map_get(&chain.members, value) != nullptr;
  FOR_EACH (value, chain.forbidden) matches &= !map_get(&chain.members, value);
  map_free(&chain.members);
  vec_free(&chain.worklist);
  vec_free(&chain.required);
  vec_free(&chain.forbidden);
  return matches ? chain.combiner : nullptr;
}

// The select that yields the iter_arg at `position` or else a candidate; null if there is none.
static Op *get_selection(Op *loop, int position) {
  Value *next = op_get_operand(op_get_body(loop)->last, position);
  bool matches = op_is(next->op, &arith_select) && value_has_one_use(next) &&
                 op_get_operand(next->op, 2) == loop_get_iter_args(loop).items[position] &&
                 op_get_operand(next->op, 1) != op_get_operand(next->op, 2);
  return matches ? next->op : nullptr;
}

static bool is_used_only_by_selections(Op *loop, Value *condition) {
  FOR_USES (use, condition) {
    Op *user = use->user;
    int position = user->results.count == 1
                       ? INDEX_OF(op_get_body(loop)->last->operands, op_get_result(user))
                       : -1;
    if (use->index || position < 0 || get_selection(loop, position) != user) return false;
  }
  return true;
}

// Matches `candidate < key`, or another order, alone or in a conjunction.
static bool match_key(Op *loop, Op *select, Op *comparison, Recurrence *recurrence) {
  Value *condition = op_get_operand(select, 0);
  bool is_integer = op_is(comparison, &arith_cmpi);
  if (!is_integer && !op_is(comparison, &arith_cmpf)) return false;
  Value *outcome = op_get_result(comparison);
  bool is_conjunct = op_is(condition->op, &arith_andi) && value_has_one_use(outcome) &&
                     CONTAINS(condition->op->operands, outcome);
  int64_t predicate = op_get_int(comparison, "predicate");
  // Each kind of order has two pairs of predicates, which swap with their operands.
  int64_t first = !is_integer ? CMPF_OGT : predicate < CMPI_ULT ? CMPI_SLT : CMPI_ULT;
  if ((outcome != condition && !is_conjunct) || predicate < first || predicate >= first + 4)
    return false;
  if (values_equal(comparison->operands,
                   VALUES(op_get_operand(select, 2), op_get_operand(select, 1))))
    predicate = first + ((predicate - first) ^ 2);
  else if (!values_equal(comparison->operands, DROP(select->operands, 1)))
    return false;
  *recurrence = (Recurrence){RECURRENCE_SELECTION, .condition = condition,
                             .comparison = comparison->def, .predicate = predicate};
  return is_used_only_by_selections(loop, condition);
}

static Recurrence classify_recurrence(Op *loop, int position, bool fast_math) {
  Value *carried = loop_get_iter_args(loop).items[position];
  if (!type_is_scalar(carried->type)) return (Recurrence){};
  const OpDef *combiner = match_reduction(loop, position, fast_math);
  if (combiner) return (Recurrence){RECURRENCE_REDUCTION, combiner};
  Op *select = get_selection(loop, position), *other = nullptr;
  if (!select) return (Recurrence){};
  FOR_USES (use, carried) {
    if (use->user == select && use->index == 2) continue;
    if (other) return (Recurrence){};
    other = use->user;
  }
  Recurrence recurrence = {RECURRENCE_SELECTION, .condition = op_get_operand(select, 0)};
  return !other || match_key(loop, select, other, &recurrence) ? recurrence : (Recurrence){};
}

bool classify_recurrences(Op *loop, bool fast_math, RecurrenceVec *recurrences) {
  SCOPED_MAP keyed_conditions = {};
  bool is_reorderable = true;
  for (int i = 0; i < loop->results.count; i++) {
    Recurrence recurrence = classify_recurrence(loop, i, fast_math);
    if (recurrence.comparison && !map_add(&keyed_conditions, recurrence.condition))
      recurrence = (Recurrence){};
    is_reorderable &= recurrence.kind != RECURRENCE_SERIAL;
    vec_push(recurrences, recurrence);
  }
  return is_reorderable;
}
