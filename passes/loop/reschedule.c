#include "passes/loop/reschedule.h"
#include "passes/codegen/generate.h"
#include "passes/schedule/verify.h"

const char too_complex[] = "its dependences are too complex to analyse";

// Returns the root of the complete tree.
static Op *build_tree(SchedulingProblem problem, TreeBuilder builder) {
  Cursor cursor = create_schedule_tree(problem);
  builder.append(&cursor, &problem, builder.data);
  while (problem.domains.count > 1)
    distribute_statements(&cursor, &problem, get_domain_problem(problem, 0));
  return cursor.tree->root;
}

const char *check_tree(Scop *scop, const DependenceVec *dependences, TreeBuilder builder) {
  if (scop_has_failed(scop)) return too_complex;
  SchedulingProblem problem = problem_from_dependences(scop, dependences);
  if (verify_schedule(build_tree(problem, builder), problem)) return nullptr;
  return scop->error.message && scop->error_source
             ? describe_dependence(scop->error_source, scop->error_sink)
             : too_complex;
}

static AppliedMap hoist_semi_affine_results(Op *outer, AppliedMap bound, OpVec *applies) {
  AppliedMap all = applied_map_from_values(outer->module, NO_VALUES);
  for (int i = 0; i < bound.map->results.count; i++) {
    AppliedMap result = applied_map_slice(bound, i, 1);
    AppliedMap composed = applied_map_compose(outer->module, result);
    bool is_hoisted = !expr_is_pure_affine(composed.map->results.items[0]);
    FOR_EACH (operand, composed.operands) is_hoisted &= !value_is_inside(operand, outer);
    if (is_hoisted) {
      Builder b = builder_before(outer);
      vec_push(applies, build_affine(&b, &affine_apply, composed)->op);
      result = (AppliedMap){affine_map_get_identity(b.ctx, 1), LAST(*applies)->results};
    }
    all = applied_map_join(outer->module, all, result);
  }
  return all;
}

void hoist_semi_affine_bounds(Ops band, OpVec *applies) {
  FOR_EACH (loop, band) {
    int old_count = applies->count;
    AppliedMap lower =
                   hoist_semi_affine_results(band.items[0], affine_for_get_lower(loop), applies),
               upper =
                   hoist_semi_affine_results(band.items[0], affine_for_get_upper(loop), applies);
    if (applies->count > old_count)
      affine_for_set_bounds(loop, lower, upper, affine_for_get_step(loop));
  }
}

void restore_semi_affine_bounds(Ops band, Ops applies) {
  FOR_EACH (loop, band)
    if (applies.count && !loop->erased) affine_op_compose(loop);
  FOR_EACH (apply, applies)
    if (op_is_unused(apply)) op_erase(apply);
}

bool regenerate_band(Aliases *aliases, Ops band, OpLists statements, TreeBuilder builder,
                     OpVec *nests) {
  SCOPED OpVec applies = {};
  hoist_semi_affine_bounds(band, &applies);
  SCOPED_SCOP *scop = scop_new(aliases, band.items[0], band.items[0]);
  scop->keeps_loop_form = true;
  // Modelled without accesses, the ops are cloned as they are.
  FOR_EACH (ops, statements) scop_add(scop, OPS(op_get_body(LAST(band))->last))->ops = ops;
  if (scop->is_approximate) scop_set_error(scop);
  SchedulingProblem problem = problem_from_dependences(scop, &(DependenceVec){});
  bool is_replaced = generate_loops(build_tree(problem, builder), problem, nests);
  restore_semi_affine_bounds(band, applies.span);
  return is_replaced;
}

void compose_and_prune_nest(Op *nest) {
  SCOPED OpVec ops = {};
  collect_preorder(nest, nullptr, &ops);
  while (ops.count) {
    Op *op = vec_pop(&ops);
    if (affine_count_addresses(op)) affine_op_compose(op);
    if (op->results.count && op_is_dead(op) && op_is_speculatable(op)) op_erase(op);
  }
}
