// Scalar cleanups within a nest.
#include "ir/core/captures.h"
#include "passes/codegen/address.h"
#include "passes/codegen/scalar_replacement.h"
#include "passes/codegen/vectorize.h"
#include "passes/irregular/nest.h"
#include "passes/manager/manager.h"
#include "passes/rewrite/greedy.h"

// Replaces the integers whose range has one value, which decides most redundant checks.
static void fold_by_ranges(Op *root) {
  SCOPED OpVec ops = {};
  SCOPED_RANGES ranges = {};
  collect_preorder(root, nullptr, &ops);
  FOR_EACH (op, ops) {
    if (op->results.count != 1 || !op_has(op, TRAIT_PURE) || op_has(op, TRAIT_CONSTANT) ||
        !type_is_int_or_index(op_get_result(op)->type))
      continue;
    ValueRange range = get_value_range(&ranges, op_get_result(op));
    Builder b = builder_before(op);
    if (range.min == range.max)
      op_replace(op,
                 VALUES(build_constant(&b, attr_get_scalar(op_get_result(op)->type, range.min))));
  }
}

static void hoist_invariants(Op *root) {
  SCOPED OpVec loops = {};
  collect_postorder(root, nullptr, &loops);
  FOR_EACH (loop, loops) {
    if (!op_has(loop, TRAIT_LOOP)) continue;
    FOR_EACH (region, loop->regions)
      FOR_OPS (op, region->first)
        if (!op->regions.count && (op_is_speculatable(op) || is_safe_division(op)) &&
            op_is_loop_invariant(op, loop))
          op_move_before(op, loop);
  }
}

void simplify_values(Nest *nest) {
  rewrite_greedily(nest->root, nullptr, true);
  fold_by_ranges(nest->root);
  rewrite_greedily(nest->root, nullptr, true);
  hoist_invariants(nest->root);
  pass_run_nested(nest->pass, nest->root, "cse");
}

void simplify_all(Nest *nest) {
  simplify_values(nest);
  forward_accesses(nest->root);
}

static bool is_cheap_conditional(Op *branch) {
  if (!branch->results.count || op_count_tree(branch) > MAX_IF_CONVERTED_OPS + 3) return false;
  FOR_EACH (result, branch->results)
    if (!type_is_scalar(result->type)) return false;
  WALK (op, branch)
    if (op != branch && !op_has(op, TRAIT_TERMINATOR) &&
        !(op_has(op, TRAIT_PURE) && is_cheap_op(op)))
      return false;
  return true;
}

void convert_to_selects(Op *branch) {
  Builder b = builder_before(branch);
  SCOPED ValueVec results = {};
  FOR_EACH (region, branch->regions) block_inline(region->first, branch, NO_VALUES);
  for (int i = 0; i < branch->results.count; i++)
    vec_push(&results, build_select(&b, op_get_operand(branch, 0),
                                    op_get_operand(op_get_block(branch, 0)->last, i),
                                    op_get_operand(op_get_block(branch, 1)->last, i)));
  op_replace(branch, results.span);
}

void convert_conditionals(Op *root) {
  SCOPED OpVec branches = {};
  collect_postorder(root, &scf_if, &branches);
  FOR_EACH (branch, branches)
    if (is_cheap_conditional(branch)) convert_to_selects(branch);
}

void merge_nested_selects(Op *root) {
  SCOPED OpVec selects = {};
  collect_preorder(root, &arith_select, &selects);
  FOR_EACH (outer, selects) {
    Value *condition = op_get_operand(outer, 0);
    Op *inner = op_get_operand(outer, 1)->op;
    if (!op_is(inner, &arith_select) || !value_has_one_use(op_get_result(inner)) ||
        op_get_operand(inner, 2) != op_get_operand(outer, 2) ||
        op_get_operand(inner, 0)->type != condition->type)
      continue;
    // The inner condition may be poison where the outer one is false.
    Builder b = builder_before(outer);
    Value *never = build_constant(&b, attr_get_splat(condition->type, 0));
    op_set_operand(outer, 0, build_select(&b, condition, op_get_operand(inner, 0), never));
    op_set_operand(outer, 1, op_get_operand(inner, 1));
  }
}

// How many ops it has once its short loops are unrolled; DYNAMIC if it has other loops.
static int64_t count_unrolled_ops(Op *op) {
  int64_t count = 0;
  FOR_EACH (region, op->regions)
    FOR_BLOCKS (block, region)
      FOR_OPS (inner, block)
        if (inner->next) count = size_add(count, count_unrolled_ops(inner));
  if (!op_has(op, TRAIT_LOOP)) return size_add(count, 1);
  int64_t trips = op_is(op, &affine_for) ? affine_for_get_trip_count(op) : DYNAMIC;
  return trips > MAX_SHORT_LOOP_TRIPS ? DYNAMIC : size_mul(count, trips);
}

bool is_short_loop(Op *loop) {
  int64_t count = count_unrolled_ops(loop);
  return affine_for_get_trip_count(loop) == 1 || (count != DYNAMIC && count <= MAX_SHORT_LOOP_OPS);
}

void unroll_short_inner_loops(Op *op) {
  SCOPED OpVec loops = {};
  collect_inner_loops(op, &loops);
  FOR_EACH (loop, loops) {
    unroll_short_inner_loops(loop);
    if (is_short_loop(loop)) loop_unroll_fully(loop);
  }
}

// The size of the elements that a gather in the body of `loop` reads from the next column in each
// iteration; 0 if there is no such gather, or an op that gathers cannot be moved across.
static int64_t find_walking_gather(Op *loop) {
  int64_t element_bytes = 0;
  FOR_OPS (op, op_get_body(loop)) {
    if (op->regions.count || (op_get_effect_kinds(op) & ~EFFECT_READ)) return 0;
    Op *load = op_is(op, &vector_from_elements) ? op_get_operand(op, 0)->op : nullptr;
    if (!op_is(load, &affine_load)) continue;
    AppliedMap index = affine_get_address(load, 0).index;
    SCOPED IntVec steps = {};
    bool walks = compute_index_steps(index, loop_get_induction(loop), &steps) && steps.count &&
                 LAST(steps) == 1;
    FOR_EACH (operand, index.operands)
      walks &= operand == loop_get_induction(loop) || !value_is_inside(operand, loop);
    if (walks) element_bytes = type_get_storage_size(op_get_result(load)->type);
  }
  return element_bytes;
}

void unroll_for_coalescing(Op *wide) {
  SCOPED OpVec loops = {};
  rewrite_greedily(wide, nullptr, true);
  hoist_invariants(wide);
  collect_postorder(wide, &affine_for, &loops);
  FOR_EACH (loop, loops) {
    int64_t element_bytes =
        loop != wide && affine_for_get_step(loop) == 1 ? find_walking_gather(loop) : 0;
    if (element_bytes) unroll_loop(loop, element_bytes == 8 ? 2 : 4);
  }
}

void unroll_if_tiny(Op *loop) {
  FOR_OPS (op, op_get_body(loop))
    if (op->regions.count) return;
  if (affine_for_get_step(loop) == 1 && op_count_tree(loop) <= MAX_TINY_LOOP_OPS &&
      estimate_trip_count(loop) >= MIN_TINY_LOOP_TRIPS)
    unroll_loop(loop, INTERLEAVED_TABLES);
}
