// Delaying some ops of a loop's body by whole iterations.
//
//   for i = 0 to 8                       for i = 0 to 9
//     a[i] = ...                     =>    if i >= 1: b[i - 1] = a[i - 1]
//     b[i] = a[i] {weft.shift = 1}         if i <= 7: a[i] = ...
//
// Legal if ops that a value connects have one shift, and no dependence's source then runs after its
// sink. Within an iteration, the ops with greater shifts come first.
#include "passes/loop/statement_groups.h"

#define SHIFT_ATTR "weft.shift"
enum { MAX_SHIFT = 1 << 16 };

// DYNAMIC if none is stated.
static int64_t get_requested_shift(Pass *pass, Op *op, int position) {
  Attr *attr = op_get_attr(op, SHIFT_ATTR);
  Ints listed = pass_ints(pass, "shifts");
  if (position < listed.count) return listed.items[position];
  return attr && attr->kind == ATTR_INT ? attr->scalar : DYNAMIC;
}

static const char *find_shifts(Pass *pass, const StatementGroups *groups, IntVec *shifts) {
  if (pass_ints(pass, "shifts").count > groups->ops.count)
    return intern_printf(pass->ctx, "'shifts' lists more than its %d ops", groups->ops.count);
  while (shifts->count < groups->count) vec_push(shifts, DYNAMIC);
  FOR_EACH (op, groups->ops) {
    int64_t group = groups->group_of.items[op_index],
            shift = get_requested_shift(pass, op, op_index);
    if (group == SHARED || shift == DYNAMIC) continue;
    if (shift < 0 || shift > MAX_SHIFT)
      return intern_printf(pass->ctx, "a shift must be from 0 to %d", MAX_SHIFT);
    if (shifts->items[group] != DYNAMIC && shifts->items[group] != shift)
      return intern_printf(pass->ctx,
                           "the '%s' at line %d shares values with an op of another shift",
                           op->def->name, op->loc.line);
    shifts->items[group] = shift;
  }
  FOR_EACH (shift, *shifts) shifts->items[shift_index] = MAX(shift, 0);
  return nullptr;
}

// `data` has the shift of each statement.
static void append_shifted_loop(Cursor *cursor, SchedulingProblem *problem, const void *data) {
  const int64_t *shifts = data;
  int64_t *offsets = PER_DOMAIN(*problem, int64_t);
  FOR_EACH (domain, problem->domains)
    offsets[domain_index] =
        shifts[domain.statement->id] * affine_for_get_step(problem->scop->first);
  PartialSchedule axis = schedule_from_dim(*problem, 0);
  *problem = tile_band(cursor, *problem, skew_schedule(*problem, axis, 0, axis, offsets), 1);
  while (problem->domains.count > 1) {
    int first = 0;
    FOR_EACH (domain, problem->domains)
      if (shifts[domain.statement->id] > shifts[problem->domains.items[first].statement->id])
        first = domain_index;
    distribute_statements(cursor, problem, get_domain_problem(*problem, first));
  }
}

static const char *check_shifts(StatementGroups *groups, Ints shifts) {
  SCOPED IntVec by_statement = {};
  FOR_EACH (group, groups->group_of_statement) vec_push(&by_statement, shifts.items[group]);
  return check_tree(groups->scop, &groups->dependences,
                    (TreeBuilder){append_shifted_loop, by_statement.items});
}

// All groups with one shift become one statement.
static bool apply_shifts(Aliases *aliases, Op *loop, const StatementGroups *groups, Ints shifts) {
  SCOPED IntVec distinct = {};
  int *part_of = ARENA_NEW(&groups->scop->arena, int, shifts.count);
  FOR_EACH (shift, shifts) {
    if (!CONTAINS(distinct, shift)) vec_push(&distinct, shift);
    part_of[shift_index] = INDEX_OF(distinct, shift);
  }
  return regenerate_parts(aliases, loop, groups, part_of, distinct.count,
                          (TreeBuilder){append_shifted_loop, distinct.items});
}

static bool has_shift_request(Pass *pass, Op *loop) {
  if (pass_has_loop_selection(pass)) return true;
  FOR_OPS (op, op_get_body(loop))
    if (pass_has(pass, "shifts") || op_get_attr(op, SHIFT_ATTR)) return true;
  return false;
}

static bool shift_loop(Pass *pass, Aliases *aliases, Op *loop) {
  if (!has_shift_request(pass, loop)) return false;
  SCOPED_STATEMENT_GROUPS groups = {};
  SCOPED IntVec shifts = {};
  const char *obstacle = statement_groups_find(aliases, loop, &groups);
  if (!obstacle) obstacle = find_shifts(pass, &groups, &shifts);
  if (!obstacle) obstacle = check_shifts(&groups, shifts.span);
  if (obstacle) return pass_decline(pass, loop, "not shifted: %s", obstacle);
  FOR_EACH (op, groups.ops) op_set_attr(op, SHIFT_ATTR, nullptr);
  if (!apply_shifts(aliases, loop, &groups, shifts.span))
    return pass_decline(pass, loop, "not shifted: the new bounds would not be affine");
  pass_remark(pass, loop, "shifted");
  return true;
}

static bool run_pass(Pass *pass, Op *function) {
  SCOPED OpVec loops = {};
  collect_postorder(function, &affine_for, &loops);
  return transform_loops(pass, function, loops.span, shift_loop, "loops shifted");
}

const PassDef shift_pass = {"affine-loop-shift",
                            "Delays the ops that carry {" SHIFT_ATTR " = N} by N iterations.",
                            OPTIONS({"shifts", OPTION_INTS, nullptr,
                                     "The shifts of the body's first ops, in place of attributes"},
                                    LOOP_SELECTION_OPTION),
                            true, run_pass};
