// --simplify-loop-bounds.
//
//   affine.for %t = 0 to 768 step 256                       affine.for %t = 0 to 768 step 256
//     affine.for %i = %t to min(%t + 256, 768) step 8  =>     affine.for %i = %t to %t + 256 step 8
//       affine.if (%i + 8 <= %t + 256) { A } else { B }         A
//
// Tiling leaves bounds, remainder loops and edge cases that its tile sizes may make redundant. Each
// induction variable is written as its lower bound plus a multiple of its step, and intervals of
// those multiples decide the comparisons. Legal unless the arithmetic wraps, so it skips the ops
// marked `weft.scheduled`, which is how --hoist-checks marks the code for large inputs.
#include "ir/dialects/dialects.h"
#include "passes/codegen/unroll.h"
#include "passes/loop/passes.h"

enum { MAX_EXPANDED_VALUES = 32, MAX_COMPARED_RESULTS = 8 };

// Expressions over independent dims, each of which has an interval.
typedef struct {
  Context *ctx;
  IntervalVec dims;
  Map expansions; // value -> expression
  int visited_count;
} Expander;

static void expander_free(Expander *expander) {
  vec_free(&expander->dims);
  map_free(&expander->expansions);
}
#define SCOPED_EXPANDER [[gnu::cleanup(expander_free)]] Expander

static AffineExpr *add_dim(Expander *expander, Interval range) {
  vec_push(&expander->dims, range);
  return expr_get_dim(expander->ctx, expander->dims.count - 1);
}

static Interval get_range(Expander *expander, AffineExpr *expr) {
  int dim_count = expander->dims.count;
  return expr_get_interval(expr_simplify_within(expr, dim_count, expander->dims.items), dim_count,
                           expander->dims.items);
}

static AffineExpr *expand_value(Expander *expander, Value *value);

static AffineExpr *expand_result(Expander *expander, AppliedMap applied, int result) {
  SCOPED AffineExprVec inputs = {};
  FOR_EACH (operand, applied.operands) vec_push(&inputs, expand_value(expander, operand));
  return expr_replace(applied.map->results.items[result],
                      SLICE(inputs.span, 0, applied.map->num_dims),
                      DROP(inputs.span, applied.map->num_dims));
}

// `lower` plus a multiple of `step` that is less than `extent`.
static AffineExpr *expand_counter(Expander *expander, AffineExpr *lower, int64_t extent,
                                  int64_t step) {
  int64_t last = extent == INT64_MAX ? INT64_MAX : (MAX(extent, 1) - 1) / step;
  return expr_add(lower,
                  expr_apply_constant(EXPR_MUL, add_dim(expander, (Interval){0, last, 1}), step));
}

// Returns null if the loop tells nothing.
static AffineExpr *expand_induction(Expander *expander, Op *loop, int dim) {
  if (loop->def == &scf_parallel) {
    LoopRanges ranges = scf_get_loop_ranges(loop);
    int64_t lower = mixed_fold(ranges.lower.items[dim]).constant;
    int64_t step = mixed_fold(ranges.step.items[dim]).constant;
    int64_t extent = size_add(mixed_fold(ranges.upper.items[dim]).constant, size_mul(lower, -1));
    if (lower == DYNAMIC || step <= 0) return nullptr;
    return expand_counter(expander, expr_get_constant(expander->ctx, lower),
                          extent == DYNAMIC ? INT64_MAX : extent, step);
  }
  if (loop->def != &affine_parallel && (loop->def != &affine_for || dim)) return nullptr;
  AffineRange range = affine_loop_get_range(loop, dim);
  if (range.lower.map->results.count != 1) return nullptr;
  AffineExpr *lower = expand_result(expander, range.lower, 0);
  int64_t extent = INT64_MAX;
  for (int i = 0; i < range.upper.map->results.count; i++) {
    Interval distance =
        get_range(expander, expr_sub(expand_result(expander, range.upper, i), lower));
    extent = MIN(extent, distance.high);
  }
  return expand_counter(expander, lower, extent, range.step);
}

static AffineExpr *expand_value(Expander *expander, Value *value) {
  AffineExpr *expansion = map_get(&expander->expansions, value);
  if (expansion) return expansion;
  int64_t constant;
  if (value_get_int(value, &constant)) return expr_get_constant(expander->ctx, constant);
  if (++expander->visited_count <= MAX_EXPANDED_VALUES) {
    if (op_is(value->op, &affine_apply))
      expansion = expand_result(expander, affine_op_get_map(value->op), 0);
    else if (value->block)
      expansion = expand_induction(expander, block_get_parent(value->block), value->index);
  }
  if (!expansion) expansion = add_dim(expander, value_get_interval(value));
  map_set(&expander->expansions, value, expansion);
  return expansion;
}

// Whether result `i` of `left` is never less than result `j` of `right`.
static bool is_at_least(Expander *expander, AppliedMap left, int i, AppliedMap right, int j) {
  AffineExpr *minuend = expand_result(expander, left, i);
  return get_range(expander, expr_sub(minuend, expand_result(expander, right, j))).low >= 0;
}

static AppliedMap simplify_extremum(Expander *expander, Module *module, AppliedMap applied,
                                    bool is_max) {
  applied = applied_extremum_simplify(module, applied, is_max);
  int count = applied.map->results.count;
  if (count == 1 || count > MAX_COMPARED_RESULTS) return applied;
  bool is_dropped[MAX_COMPARED_RESULTS] = {};
  SCOPED AffineExprVec kept = {};
  FOR_EACH (result, applied.map->results) {
    int i = result_index;
    for (int j = 0; j < count && !is_dropped[i]; j++)
      is_dropped[i] = j != i && !is_dropped[j] &&
                      is_at_least(expander, applied, is_max ? j : i, applied, is_max ? i : j);
    if (!is_dropped[i]) vec_push(&kept, result);
  }
  applied.map = affine_map_with_results(applied.map, kept.span);
  return applied_map_compose(module, applied);
}

static void simplify_loop(Expander *expander, Op *loop) {
  AppliedMap lower = simplify_extremum(expander, loop->module, affine_for_get_lower(loop), true);
  AppliedMap upper = simplify_extremum(expander, loop->module, affine_for_get_upper(loop), false);
  if (!applied_map_equal(lower, affine_for_get_lower(loop)) ||
      !applied_map_equal(upper, affine_for_get_upper(loop)))
    affine_for_set_bounds(loop, lower, upper, affine_for_get_step(loop));
  for (int i = 0; i < MIN(lower.map->results.count, MAX_COMPARED_RESULTS); i++)
    for (int j = 0; j < MIN(upper.map->results.count, MAX_COMPARED_RESULTS); j++)
      if (is_at_least(expander, lower, i, upper, j)) return op_replace(loop, loop_get_inits(loop));
}

static void simplify_condition(Expander *expander, Op *op) {
  bool always_holds = true;
  FOR_EACH (is_equality, op_get_attr(op, "condition")->set->is_equality) {
    Interval range =
        get_range(expander, expand_result(expander, affine_op_get_map(op), is_equality_index));
    if (range.high < 0 || (is_equality && range.low > 0)) return affine_if_decide(op, false);
    always_holds &= range.low >= 0 && (!is_equality || !range.high);
  }
  if (always_holds) affine_if_decide(op, true);
}

static void simplify_extremum_op(Expander *expander, Op *op) {
  AppliedMap applied =
      simplify_extremum(expander, op->module, affine_op_get_map(op), op->def == &affine_max);
  if (applied.map->results.count > 1 || !affine_apply_is_valid(applied)) return;
  Builder b = builder_before(op);
  op_replace(op, VALUES(build_affine(&b, &affine_apply, applied)));
}

// Outer loops come first, so that inner ones see their simplified bounds.
static bool simplify_loop_bounds(Pass *pass, Op *function) {
  SCOPED OpVec ops = {};
  WALK (op, function)
    if (!op_get_attr(op, "weft.scheduled")) vec_push(&ops, op);
  FOR_EACH (op, ops) {
    SCOPED_EXPANDER expander = {pass->ctx};
    if (op->erased) continue;
    if (op->def == &affine_for) simplify_loop(&expander, op);
    if (op->def == &affine_if) simplify_condition(&expander, op);
    if (op->def == &affine_min || op->def == &affine_max) simplify_extremum_op(&expander, op);
  }
  // Promotion replaces the body by a copy, so inner loops come first.
  while (ops.count) {
    Op *op = vec_pop(&ops);
    if (!op->erased && op->def == &affine_for) promote_single_iteration(op);
  }
  return true;
}

const PassDef simplify_bounds_pass = {
    "simplify-loop-bounds",
    "Removes the bounds, conditions and loops that the enclosing loops make redundant.",
    .per_function = true, .run = simplify_loop_bounds};
