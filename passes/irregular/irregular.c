// The driver. Each candidate nest is copied and brought into relaxed affine form. If optimizing the
// copy achieves something, it replaces the nest; otherwise the loops inside it are tried.
#include "passes/irregular/irregular.h"
#include "passes/codegen/gather.h"
#include "passes/codegen/strided.h"
#include "passes/codegen/unroll.h"
#include "passes/codegen/vectorize.h"
#include "passes/irregular/nest.h"
#include "passes/manager/loop_selection.h"
#include "passes/manager/manager.h"
#include "passes/rewrite/greedy.h"
#include <string.h>

void record_action(Nest *nest, const char *format, ...) {
  SCOPED_TEXT action = {};
  TEXT_ADD_ARGUMENTS(&action, format);
  if (!strstr(text_get_string(&nest->actions), text_get_string(&action)))
    text_printf(&nest->actions, "%s%s", nest->actions.size ? ", " : "", text_get_string(&action));
}

// Whether running an iteration twice changes nothing, and no access is conditional or checked.
static bool is_idempotent(Op *loop) {
  WALK (op, loop)
    if (op_is(op, &weft_assert) ||
        (op_is(op, &affine_load) && is_written_in(loop, op_get_operand(op, 0))) ||
        (op_is(op, &affine_store) && op_get_parent(op) != loop))
      return false;
  return !loop->results.count;
}

static void widen_groups(Nest *nest, Op *loop, Widening how, double iteration_cycles) {
  int granule = how.lanes * how.unroll_factor;
  loop =
      parallelize_loop(nest, loop, iteration_cycles * estimate_trip_count(loop), granule) ?: loop;
  SCOPED PackedBlockVec blocks = {};
  pack_blocks(nest, loop, granule, &blocks);
  unroll_short_inner_loops(loop);
  rewrite_greedily(loop, nullptr, true);
  narrow_integers(loop);
  Value *induction = loop_get_induction(loop);
  Op *wide = loop_widen(loop, how);
  prefetch_next_blocks(nest, wide, induction, &blocks);
  unroll_for_transposing(wide, how.lanes);
  unroll_for_coalescing(wide);
}

static void vectorize_planned_loop(Nest *nest, Op *loop, LoopPlan plan) {
  SCOPED OpVec inner_loops = {};
  collect_inner_loops(loop, &inner_loops);
  record_action(nest, "%s loop at line %d vectorized with %d lanes",
                inner_loops.count ? "outer" : "inner", loop->loc.line,
                plan.lanes * plan.unroll_factor);
  Widening how = {plan.lanes, plan.unroll_factor,
                  .owns_masked_elements = nest->owns_masked_elements,
                  .has_permutes = has_permutes(nest)};
  double iteration_cycles = plan.cycles / MAX(estimate_trip_count(loop), 1);
  bool may_get_threads =
      !runs_in_threads(loop) && plan.cycles >= 2 * CYCLES(nest, min_chunk_cycles);
  if (!inner_loops.count && !may_get_threads && affine_for_get_step(loop) == 1 &&
      is_idempotent(loop) && vectorize_overlapping(loop, how))
    return;
  // The remainder of each stage goes to a narrower one.
  for (bool is_last = false; loop && !is_last;) {
    int width = how.lanes * how.unroll_factor;
    is_last = how.unroll_factor == 1 && (how.lanes < 16 || how.lanes < plan.lanes);
    if (affine_for_get_trip_count(loop) == DYNAMIC || affine_for_get_trip_count(loop) >= width) {
      PeeledLoop parts = peel_remainder(loop, width);
      widen_groups(nest, parts.groups, how, iteration_cycles);
      loop = parts.rest;
    }
    if (how.unroll_factor == 1) how.lanes = how.lanes >= 32 ? 8 : 4;
    how.unroll_factor = 1;
  }
}

static void transform_inner_loops(Nest *nest, Op *op);

static void transform_loop(Nest *nest, Op *loop) {
  if (op_get_attr(loop, SCALAR)) return;
  LoopPlan plan = plan_loop(nest, loop);
  if (plan.lanes > 1) return vectorize_planned_loop(nest, loop, plan);
  loop = parallelize_loop(nest, loop, plan.cycles, 1) ?: loop;
  Op *sections[2];
  if (distribute_into_sections(nest, loop, plan.cycles, sections)) {
    transform_loop(nest, sections[0]);
    return transform_loop(nest, sections[1]);
  }
  prefetch_indirect_rows(nest, loop);
  Op *tiles = split_vectorizable_part(nest, loop);
  if (tiles) return transform_inner_loops(nest, tiles);
  transform_inner_loops(nest, loop);
  unroll_if_tiny(loop);
}

static void transform_inner_loops(Nest *nest, Op *op) {
  SCOPED OpVec loops = {};
  collect_inner_loops(op, &loops);
  FOR_EACH (loop, loops) transform_loop(nest, loop);
}

// The dependence check knows affine conditions and bounds, and may thus have given the element of
// an inactive lane to another thread.
static bool owns_masked_elements(Op *root) {
  WALK (op, root) {
    if (op_get_attr(op, EXPLICIT) || op_is(op, &affine_if)) return false;
    if (!op_is(op, &affine_for)) continue;
    FOR_EACH (operand, SLICE(op->operands, 0, op->operands.count - op->results.count))
      if (!operand->op && value_is_inside(operand, root)) return false;
  }
  return !runs_in_threads(root);
}

static void prepare_nest(Nest *nest) {
  Op *root = nest->root;
  relax_nest(root);
  simplify_values(nest);
  mark_independent_loops(nest, root);
  nest->owns_masked_elements = owns_masked_elements(root);
  // From here on, subscripts are linear, and conditions and divisions are arithmetic.
  lower_affine_ops(nest);
  materialize_checks(nest);
  simplify_all(nest);
  relax_nest(root);
  convert_conditionals(root);
  simplify_all(nest);
  split_borders(nest);
  simplify_all(nest);
  relax_subscripts(root);
  simplify_all(nest);
  // Each may enable the other, for one level of indirection in each round.
  bool is_promoted = false;
  for (int round = 0; round < 3; round++) {
    uint64_t version = root->module->version;
    hoist_assertions(nest, root);
    is_promoted |= promote_to_registers(nest);
    if (root->module->version == version) break;
    simplify_all(nest);
  }
  if (is_promoted) mark_independent_loops(nest, root);
  FOR_OPS (op, op_get_body(root))
    if (has_running_extremum(op)) invert_running_extrema(op);
  if (narrow_integers(root)) record_action(nest, "integers narrowed");
  simplify_all(nest);
}

static void finish_nest(Nest *nest) {
  unroll_short_inner_loops(nest->root);
  simplify_all(nest);
  expand_strided_accesses(nest->root);
  merge_nested_selects(nest->root);
  if (has_permutes(nest)) merge_popcounts(nest->root);
  simplify_all(nest);
  coalesce_gathers(nest->root);
  if (promote_to_registers(nest)) simplify_all(nest);
  prefetch_streams(nest);
  add_nontemporal_stores(nest);
  lower_affine_ops(nest);
  WALK (op, nest->root)
    FOR_EACH (name,
              SPAN_LITERAL(Names, const char *, INDEPENDENT, EXPLICIT, SCALAR, CHUNK, PREFETCHING))
      if (op_get_attr(op, name)) op_set_attr(op, name, nullptr);
}

static Op *build_wrapped_copy(Op *op) {
  Builder b = builder_before(op);
  Op *root = BUILD(&b, &scf_execute_region, .results = values_get_types(op->results));
  b = builder_at_end(region_add_block(root->regions.items[0], NO_TYPES));
  b.loc = op->loc;
  BUILD(&b, &scf_yield, .operands = build_clone(&b, op, nullptr)->results);
  return root;
}

// Returns why the copy in `nest->root` is of no use; null after optimizing it.
static const char *optimize_copy(Nest *nest, Op *original) {
  prepare_nest(nest);
  SCOPED OpVec loops = {};
  collect_inner_loops(nest->root, &loops);
  bool is_parallel = !op_is(original, &scf_while);
  FOR_EACH (loop, loops) is_parallel &= is_reorderable(nest, loop);
  if (!is_parallel && has_dense_inner_nest(original))
    return "it is serial, and its affine nests are scheduled on their own";
  transform_inner_loops(nest, nest->root);
  finish_nest(nest);
  return nullptr;
}

// Returns whether it replaced `op`.
static bool optimize_nest(Nest nest, Op *op, const char *feature) {
  const char *obstacle = find_obstacle(nest.aliases, op), *reason = obstacle;
  if (has_contraction(op) && !obstacle)
    reason = "it contains a contraction, which is tiled instead";
  if (!reason) {
    nest.root = build_wrapped_copy(op);
    reason = optimize_copy(&nest, op);
  }
  if (reason && nest.root) op_erase(nest.root);
  if (reason) pass_remark(nest.pass, op, "nest with %s not optimized: %s", feature, reason);
  if (obstacle && op_is(op, &affine_parallel) && !has_dense_inner_nest(op)) {
    // The polyhedral optimizer would make it serial before it finds the same obstacle.
    nest.root = build_wrapped_copy(op);
    lower_affine_ops(&nest);
    reason = nullptr;
  } else if (!reason) {
    pass_remark(nest.pass, op, "nest with %s: %s", feature,
                nest.actions.size ? text_get_string(&nest.actions)
                                  : "left serial and scalar, by its dependences or its cost");
    pass_count(nest.pass, "irregular nests optimized");
  }
  if (!reason) {
    op_set_attr(nest.root, "weft.scheduled", attr_get_unit(op_get_context(op)));
    op_replace(op, nest.root->results);
  }
  text_free(&nest.actions);
  return !reason;
}

static void optimize_regions(Nest nest, Op *parent);

// A schedule file refers to labelled loops, which the polyhedral optimizer must then get.
static bool is_reserved_for_schedule(Pass *pass, Op *loop) {
  const ScheduleFiles *files = pass->settings->schedule_files;
  if (files && files->input)
    WALK (op, loop)
      if (op_get_attr(op, LABEL_ATTR)) return true;
  return false;
}

static void visit_loop(Nest nest, Op *loop) {
  if (is_reserved_for_schedule(nest.pass, loop)) return;
  const char *feature = find_irregularity(loop) ?: find_other_reason(nest.aliases, loop);
  if (feature && !optimize_nest(nest, loop, feature)) optimize_regions(nest, loop);
  if (feature || has_contraction(loop) || !narrow_integers(loop)) return;
  if (may_be_fused(loop) || !optimize_nest(nest, loop, "narrow integers"))
    pass_remark(nest.pass, loop, "integers narrowed by their value ranges");
}

static void optimize_regions(Nest nest, Op *parent) {
  FOR_EACH (region, parent->regions)
    FOR_BLOCKS (block, region)
      FOR_OPS (op, block)
        if (!op_get_attr(op, "weft.scheduled") && !op_has(op, TRAIT_ISOLATED))
          (op_has(op, TRAIT_LOOP) ? visit_loop : optimize_regions)(nest, op);
}

void optimize_irregular_nests(Pass *pass, Op *function, const Target *target) {
  TuningParameters parameters;
  if (!op_get_body(function) ||
      !read_tuning_parameters(pass->ctx, pass_text(pass, "parameters"), &parameters))
    return;
  SCOPED_ALIASES *aliases = aliases_new(pass, function);
  optimize_regions((Nest){pass, target, &parameters, aliases}, function);
}
