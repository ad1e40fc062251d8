// --hoist-checks: loop versioning for the marks and assertions that --mark-checks has left.
//
//   affine.for %i = 0 to %n {              ->    scf.if %n_exceeds_size {
//     affine.load %a[%i] {weft.checked}            affine.for ... {weft.checked}
//   }                                            } else {
//                                                  affine.for ... { affine.load %a[%i] }
//                                                }
//
// A check goes if isl proves it, or if a test in front of its run of nests does. The test may err
// only towards the checked version. It also rejects loop bounds and conditions whose inputs are so
// large that the optimizer's exact arithmetic could differ from the machine's.
//
// An access under a condition on data may be out of range in a call that does not fault. Such a
// call runs a third version, which checks only those accesses and is otherwise optimized.
#include "passes/lower/bounds.h"
#include <isl/options.h>

enum {
  ISL_QUOTA = 200000, // for one test, and for the checks of a run together
  CHECK_QUOTA = 2000, // what each check adds to the latter
  MAX_DEPTH = 100,    // of a search through definitions
};

// The checks that one test stands for.
typedef struct {
  OpVec ops;
  isl_set *violations; // at least where one of those fails
} CoveredChecks;

// Consecutive ops of a block, with all that a test needs defined before them.
typedef struct {
  Pass *pass;
  bool is_outermost; // else only assertions are hoisted, since only they hinder the optimizer
  BoundsModel model;
  Op *first;
  bool has_loop;
  OpVec proven;
  CoveredChecks exact;       // their test fails only for a call that faults
  CoveredChecks conditional; // under a condition on data, which may keep them from running
  Map inputs;                // the outer values that must not be large
  Map visited, verdicts;
  bool has_large_constant;
  int check_count;
  bool is_over_quota; // the remaining checks stay
} Run;

static bool is_outer(const Run *run, Value *value) { return is_outer_value(&run->model, value); }

typedef enum { PROVEN, COVERED, UNTESTABLE } Coverage;

static bool is_static_control(Run *run, Value *value, int depth);

static bool depends_on_data(Run *run, Op *op) {
  for (; op->block != run->model.block; op = op_get_parent(op)) {
    Op *parent = op_get_parent(op);
    if (op_is(parent, &scf_while) ||
        (op_is(parent, &scf_if) && !is_static_control(run, op_get_operand(parent, 0), 0)))
      return true;
  }
  return false;
}

// A check is untestable if the test would fail whenever the op is reached.
static Coverage cover_check(Run *run, Op *op, const BoundVec *bounds, bool may_version) {
  BoundsModel *model = &run->model;
  if (!run->check_count++) isl_ctx_reset_operations(model->isl);
  if (run->is_over_quota) return UNTESTABLE;
  isl_ctx_reset_error(model->isl);
  isl_ctx_set_max_operations(model->isl, ISL_QUOTA + (unsigned long)run->check_count * CHECK_QUOTA);
  isl_set *violations = compute_violation_set(model, op, bounds);
  Coverage coverage = isl_set_is_empty(violations) == isl_bool_true ? PROVEN : UNTESTABLE;
  if (coverage != PROVEN && may_version) {
    violations = project_to_outer_values(model, violations);
    isl_set *reached = project_to_outer_values(model, isl_set_copy(model->domain));
    if (isl_set_is_subset(reached, violations) == isl_bool_false) coverage = COVERED;
    isl_set_free(reached);
  }
  run->is_over_quota = isl_ctx_last_error(model->isl) == isl_error_quota;
  if (coverage == PROVEN) vec_push(&run->proven, op);
  if (coverage != COVERED) {
    isl_set_free(violations);
    return coverage;
  }
  isl_ctx_set_max_operations(model->isl, 0);
  CoveredChecks *checks = depends_on_data(run, op) ? &run->conditional : &run->exact;
  checks->violations =
      checks->ops.count ? isl_set_union(checks->violations, violations) : violations;
  vec_push(&checks->ops, op);
  return COVERED;
}

static void remove_check(Op *op) {
  if (op->def == &weft_assert)
    op_erase(op);
  else
    op_set_attr(op, CHECKED, nullptr);
}

static int count_carried_values(Op *op) {
  return op_has(op, TRAIT_LOOP) && op->def != &affine_parallel ? op->results.count : 0;
}

static bool is_counted_loop(Op *op) { return op_has(op, TRAIT_LOOP) && op->def != &scf_while; }

static bool is_counter(Value *value) {
  Op *loop = value->op ? nullptr : block_get_parent(value->block);
  return is_counted_loop(loop) && (!value->index || loop->def == &affine_parallel ||
                                   loop->def == &scf_parallel || loop->def == &scf_forall);
}

// Whether it is computed from counters and outer values alone. The optimizer models nothing else.
static bool is_static_control(Run *run, Value *value, int depth) {
  enum { IS_STATIC = 1, IS_DYNAMIC = 2 };
  if (is_outer(run, value) || is_counter(value)) return true;
  if (map_get(&run->verdicts, value))
    return POINTER_TO_INT(map_get(&run->verdicts, value)) == IS_STATIC;
  Op *op = value->op;
  bool is_static = depth < MAX_DEPTH && op_has(op, TRAIT_PURE | TRAIT_MAY_TRAP);
  FOR_EACH (operand, is_static ? op->operands : NO_VALUES)
    is_static = is_static && is_static_control(run, operand, depth + 1);
  map_set(&run->verdicts, value, INT_TO_POINTER(is_static ? IS_STATIC : IS_DYNAMIC));
  return is_static;
}

static bool has_large_constant(AffineExpr *expr) {
  if (expr->left) return has_large_constant(expr->left) || has_large_constant(expr->right);
  return expr->value > MAX_ELEMENT_COUNT || expr->value < -MAX_ELEMENT_COUNT;
}

// Whether raising reads the op as an affine expression or condition, whatever its operands' ranges.
static bool is_affine_arithmetic(Op *op) {
  static const OpDef *const defs[] = {&arith_addi,
                                      &arith_subi,
                                      &arith_muli,
                                      &arith_shli,
                                      &arith_minsi,
                                      &arith_maxsi,
                                      &arith_index_cast,
                                      &arith_extsi,
                                      &arith_trunci,
                                      &arith_cmpi,
                                      &affine_apply,
                                      &affine_min,
                                      &affine_max,
                                      &affine_linearize_index,
                                      &affine_delinearize_index};
  if (op->def == &arith_andi || op->def == &arith_ori) return type_is_bool(op_get_result(op)->type);
  return CONTAINS(((OpDefs){defs, COUNT_OF(defs)}), op->def);
}

// Adds the inputs of the affine forms of `operands`. Those of other arithmetic, such as the seed of
// a hash, may be large.
static void collect_inputs(Run *run, Op *op, Values operands, int depth) {
  FOR_EACH (attr, op->attrs) {
    AffineMap *map = attr.value->kind == ATTR_MAP   ? attr.value->map
                     : attr.value->kind == ATTR_SET ? attr.value->set->constraints
                                                    : nullptr;
    FOR_EACH (expr, map ? map->results : (AffineExprs){})
      run->has_large_constant |= has_large_constant(expr);
  }
  FOR_EACH (operand, operands) {
    if (!type_is_int_or_index(operand->type) || !map_add(&run->visited, operand)) continue;
    if (is_outer(run, operand) && type_is_bool(operand->type)) continue;
    if (is_outer(run, operand)) map_add(&run->inputs, operand);
    if (depth < MAX_DEPTH && operand->op && is_affine_arithmetic(operand->op))
      collect_inputs(run, operand->op, operand->op->operands, depth + 1);
  }
}

static void examine_control(Run *run, Op *op) {
  const OpDef *def = op->def;
  if (!is_counted_loop(op) && def != &scf_if && def != &affine_if) return;
  Values control = SLICE(op->operands, 0, op->operands.count - count_carried_values(op));
  FOR_EACH (operand, control)
    if (!is_static_control(run, operand, 0)) return;
  collect_inputs(run, op, control, 0);
  if (def == &affine_for) run->has_large_constant |= affine_for_get_step(op) > MAX_ELEMENT_COUNT;
}

static bool has_integer_result(Op *op) {
  FOR_EACH (result, op->results)
    if (type_is_int_or_index(result->type)) return true;
  return false;
}

// Sizes stay at the top of the function, where affine ops need their symbols.
static bool move_before_run(Run *run, Op *op) {
  if (op->regions.count || op_has(op, TRAIT_VIEW | TRAIT_TERMINATOR) || !op_is_speculatable(op))
    return false;
  FOR_EACH (operand, op->operands)
    if (!is_outer(run, operand)) return false;
  if (run->first) op_move_before(op, run->first);
  return true;
}

static void examine_check(Run *run, Op *op, bool is_nested) {
  SCOPED BoundVec bounds = {};
  if (op->def == &weft_assert) {
    // One between two nests would keep them from being fused.
    cover_check(run, op, &bounds, run->has_loop);
    return;
  }
  if (!run->is_outermost || op->regions.count) return;
  bool has_bounds = collect_unproven_bounds(run->model.ranges, op, &bounds);
  Coverage coverage = !has_bounds    ? UNTESTABLE
                      : bounds.count ? cover_check(run, op, &bounds, is_nested && run->has_loop)
                                     : PROVEN;
  if (coverage != PROVEN) mark_access(op);
  if (coverage == PROVEN && op_get_attr(op, CHECKED)) remove_check(op);
  if (coverage == UNTESTABLE && is_nested && run->has_loop)
    pass_remark(run->pass, op, "is checked each time it runs");
}

static void examine_nest(Run *run, Op *top) {
  SCOPED OpVec ops = {};
  collect_preorder(top, nullptr, &ops);
  FOR_EACH (op, ops) {
    run->has_loop |= op_has(op, TRAIT_LOOP);
    if (op != top && has_integer_result(op) && !op_is_masked(op)) move_before_run(run, op);
  }
  FOR_EACH (op, ops) {
    examine_check(run, op, op != top);
    if (run->is_outermost) examine_control(run, op);
  }
}

static bool is_used_after(const Map *members, Value *value) {
  FOR_USES (use, value)
    if (!map_get(members, op_find_ancestor_in(use->user, value->op->block))) return true;
  return false;
}

static Value *build_violation_test(Run *run, Builder *b, CoveredChecks checks) {
  isl_ctx_reset_operations(run->model.isl);
  isl_ctx_set_max_operations(run->model.isl, ISL_QUOTA);
  return checks.ops.count ? build_membership(b, checks.violations, &run->inputs) : nullptr;
}

// Null if the run needs no checked version. Without a loop, it has no covered check.
static Value *build_test(Run *run, Builder *b) {
  Value *fails = build_violation_test(run, b, run->exact);
  if (!run->has_loop) return nullptr;
  if (run->has_large_constant) return build_constant(b, attr_get_bool(b->ctx, true));
  FOR_EACH (input, run->inputs) {
    Value *is_large = build_is_large(b, run->model.ranges, (Value *)input.key);
    if (is_large) fails = build_either(b, fails, is_large);
  }
  return fails;
}

// The optimizer skips the marked ops.
static void mark_scheduled(Op *root) {
  WALK (op, root)
    if (op->regions.count) op_set_attr(op, "weft.scheduled", attr_get_unit(op_get_context(op)));
}

// Moves `ops` into the second branch of a new scf.if, and puts copies into the first.
static void version_ops(Builder b, Value *fails, Ops ops, bool optimizes_copies) {
  SCOPED_MAP members = {};
  FOR_EACH (op, ops) map_add(&members, op);
  SCOPED ValueVec results = {}, copies = {};
  FOR_EACH (op, ops)
    FOR_EACH (result, op->results)
      if (is_used_after(&members, result)) vec_push(&results, result);
  Op *choice = build_scf_if(&b, fails, values_get_types(results.span), true);
  Op *checked_end = op_get_block(choice, 0)->last, *plain_end = op_get_block(choice, 1)->last;
  SCOPED_MAP mapping = {};
  b = builder_before(checked_end);
  FOR_EACH (op, ops) {
    Op *copy = build_clone(&b, op, &mapping);
    if (!optimizes_copies) mark_scheduled(copy);
    op_move_before(op, plain_end);
  }
  FOR_EACH (result, results) {
    FOR_USES (use, result)
      if (!op_contains(choice, use->user))
        op_set_operand(use->user, use->index, choice->results.items[result_index]);
    vec_push(&copies, remap_value(&mapping, result));
  }
  op_set_operands(plain_end, results.span);
  op_set_operands(checked_end, copies.span);
}

static void hoist_in_block(Run run, Block *block);

static bool has_assertion_in_loop(Block *block) {
  FOR_OPS (top, block)
    for (Op *op = top; op; op = (op_has(op, TRAIT_LOOP) ? walk_skip : walk_next)(op, top))
      if (op_has(op, TRAIT_LOOP))
        WALK (inner, op)
          if (inner->def == &weft_assert) return true;
  return false;
}

// Whether a version that keeps these checks has a loop left for the optimizer.
static bool has_loop_without(const Run *run, Ops checks) {
  SCOPED_MAP checked = {};
  FOR_EACH (op, checks)
    while (op && map_add(&checked, op)) op = op_get_parent(op);
  FOR_EACH (member, run->model.members)
    WALK (op, (Op *)member.key)
      if (is_counted_loop(op) && !map_get(&checked, op)) return true;
  return false;
}

// With most checks left, as in code that is tiled already, a second version would gain nothing.
static void leave_unoptimized(Run *run) {
  isl_set_free(run->exact.violations);
  isl_set_free(run->conditional.violations);
  run->exact.ops.count = run->conditional.ops.count = 0;
  FOR_EACH (member, run->model.members) mark_scheduled((Op *)member.key);
  run->has_loop = false;
  pass_remark(run->pass, run->first,
              "not optimized: proving its accesses in bounds takes too long");
}

static void end_run(Run *run) {
  if (!run->first) return;
  int removed_count = run->proven.count + run->exact.ops.count + run->conditional.ops.count;
  if (run->is_over_quota && run->is_outermost && 2 * removed_count < run->check_count)
    leave_unoptimized(run);
  SCOPED OpVec ops = {};
  Builder b = builder_before(run->first);
  Value *may_fail = build_violation_test(run, &b, run->conditional), *fails = build_test(run, &b);
  bool has_three_versions = may_fail && has_loop_without(run, run->conditional.ops.span);
  if (may_fail && !has_three_versions) fails = build_either(&b, fails, may_fail);
  Op *previous = run->first->prev;
  FOR_EACH (op, run->proven) remove_check(op);
  FOR_EACH (member, run->model.members)
    if (!((Op *)member.key)->erased) vec_push(&ops, (Op *)member.key);
  if (fails) version_ops(builder_after(previous), fails, ops.span, false);
  FOR_EACH (op, run->exact.ops) remove_check(op);
  if (has_three_versions) {
    SCOPED OpVec remaining = {};
    FOR_EACH (op, ops)
      if (!op->erased) vec_push(&remaining, op);
    version_ops(builder_before(remaining.items[0]), may_fail, remaining.span, true);
  }
  FOR_EACH (op, run->conditional.ops) remove_check(op);
  bounds_model_free(&run->model);
  vec_free(&run->proven);
  vec_free(&run->exact.ops);
  vec_free(&run->conditional.ops);
  map_free(&run->inputs);
  map_free(&run->visited);
  map_free(&run->verdicts);
  *run = (Run){run->pass, run->is_outermost, {run->model.isl, run->model.ranges, run->model.block}};
  // What is left may be invariant in an inner loop.
  FOR_EACH (op, ops)
    FOR_EACH (region, op->regions)
      FOR_BLOCKS (block, region)
        if (has_assertion_in_loop(block))
          hoist_in_block((Run){run->pass, false, run->model}, block);
}

static void hoist_in_block(Run run, Block *block) {
  run.model.block = block;
  FOR_OPS (op, block) {
    if (op == block->last || move_before_run(&run, op)) continue;
    if (has_integer_result(op) && !op->regions.count) end_run(&run);
    if (!run.first) run.first = op;
    map_add(&run.model.members, op);
    examine_nest(&run, op);
    if (has_integer_result(op) || run.is_over_quota) end_run(&run);
  }
  end_run(&run);
}

// An op on tensors and the view that it becomes have the same assertion.
static void erase_repeated_assertions(Op *function) {
  SCOPED OpVec assertions = {};
  SCOPED_MAP first_assertions = {};
  collect_preorder(function, &weft_assert, &assertions);
  FOR_EACH (op, assertions) {
    Op *earlier = map_get(&first_assertions, op_get_operand(op, 0));
    if (earlier && op_find_ancestor_in(op, earlier->block))
      op_erase(op);
    else
      map_set(&first_assertions, op_get_operand(op, 0), op);
  }
}

void hoist_checks(Pass *pass, Op *function) {
  SCOPED_RANGES ranges = {};
  isl_ctx *isl = isl_ctx_alloc();
  isl_options_set_on_error(isl, ISL_ON_ERROR_CONTINUE);
  erase_repeated_assertions(function);
  FOR_BLOCKS (block, function->regions.items[0])
    hoist_in_block((Run){pass, true, {isl, &ranges}}, block);
  isl_ctx_free(isl);
}

static bool run_hoist_checks(Pass *pass, Op *function) {
  hoist_checks(pass, function);
  return true;
}

const PassDef hoist_checks_pass = {
    "hoist-checks", "Proves checks with isl, or replaces them by one test in front of their nests.",
    .per_function = true, .run = run_hoist_checks};
