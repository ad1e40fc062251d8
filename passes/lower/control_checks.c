// The preconditions of loops, of the divisions in affine maps, and of lane indices.
#include "passes/lower/checks.h"

// A dynamic position of -1 gives poison, not a fault.
static void check_lane_position(Check *check, Op *op, Value *vector) {
  Builder *b = &check->builder;
  SCOPED ValueVec indices = {}, sizes = {};
  FOR_EACH (index, op_get_mixed(op, "dynamic_position", "static_position")) {
    int64_t size = vector->type->shape.items[index_index];
    vec_push(&indices, build_mixed(b, index));
    vec_push(&sizes, build_index(b, size));
    check_require(check, CMPI(SGE, LAST(indices), build_index(b, -1)));
    check_require(check, CMPI(SLT, LAST(indices), LAST(sizes)));
  }
  check_add_list(check, "lane index ", indices.span);
  check_add_list(check, " is out of bounds for shape ", sizes.span);
}

static bool counter_may_wrap(ValueRange upper, ValueRange step) {
  return step.max > 1 && upper.max > INT64_MAX - step.max + 1;
}

// The step of a loop that does not run is irrelevant.
static void check_scf_loop(Check *check, Op *loop) {
  Builder *b = &check->builder;
  LoopRanges bounds = scf_get_loop_ranges(loop);
  bool is_unsigned = op_get_attr(loop, "unsignedCmp");
  SCOPED ValueVec steps = {};
  Value *is_empty = nullptr;
  FOR_EACH (mixed_step, bounds.step) {
    if (mixed_fold(mixed_step).constant == 1 && bounds.step.count == 1) return;
    Value *lower = build_mixed(b, bounds.lower.items[mixed_step_index]);
    Value *upper = build_mixed(b, bounds.upper.items[mixed_step_index]);
    Value *step = build_mixed(b, mixed_step);
    vec_push(&steps, resize_integer(b, step, type_get_index(b->ctx), !is_unsigned));
    check_require(check, CMPI(SGT, LAST(steps), build_index(b, 0)));
    is_empty =
        build_either(b, is_empty, is_unsigned ? CMPI(UGE, lower, upper) : CMPI(SGE, lower, upper));
    ValueRange limit = get_value_range(check->ranges, upper);
    if (is_unsigned && limit.min < 0) limit = get_full_range(64);
    if (step->type->width > 62 && counter_may_wrap(limit, get_value_range(check->ranges, step)))
      op_set_attr(loop, MAY_WRAP, attr_get_unit(b->ctx));
  }
  check_unless(check, is_empty);
  if (steps.count == 1)
    check_add_text(check, "the loop's step is {}, but must be positive", steps.span);
  else
    check_add_list(check, "the loop's steps must be positive, but are ", steps.span);
}

static void require_divisors(Check *check, AppliedMap applied, AffineExpr *expr) {
  Builder *b = &check->builder;
  if (!expr->left) return;
  require_divisors(check, applied, expr->left);
  require_divisors(check, applied, expr->right);
  if (expr->kind <= EXPR_MUL || get_expr_range(check->ranges, applied, expr->right).min > 0) return;
  applied.map = affine_map_with_results(applied.map, EXPRS(expr->right));
  check_require(check, CMPI(SGT, build_affine(b, &affine_apply, applied), build_index(b, 0)));
}

static void check_divisors(Check *check, AppliedMap applied) {
  FOR_EACH (expr, applied.map->results) require_divisors(check, applied, expr);
  text_add(&check->message, "division by zero or a negative number in an affine expression");
  check_finish(check);
}

static void check_affine_loop(Check *check, Op *loop) {
  for (int dim = 0; dim < affine_loop_get_rank(loop); dim++) {
    AffineRange bounds = affine_loop_get_range(loop, dim);
    check_divisors(check, bounds.lower);
    check_divisors(check, bounds.upper);
    bool may_wrap = true;
    FOR_EACH (expr, bounds.upper.map->results)
      may_wrap &= counter_may_wrap(get_expr_range(check->ranges, bounds.upper, expr),
                                   (ValueRange){bounds.step, bounds.step});
    if (may_wrap) op_set_attr(loop, MAY_WRAP, attr_get_unit(op_get_context(loop)));
  }
  // A loop such as `x to x - 2` runs if its bound wraps, so it must not be folded away.
  if (op_is(loop, &affine_for) && !affine_for_get_trip_count(loop))
    op_set_attr(loop, MAY_WRAP, attr_get_unit(op_get_context(loop)));
}

void insert_control_checks(RangeAnalysis *ranges, Op *op) {
  const OpDef *def = op->def;
  Check *check = (Check[]){check_begin(ranges, op)};
  if (def == &scf_for || def == &scf_parallel || def == &scf_forall) check_scf_loop(check, op);
  if (def == &affine_for || def == &affine_parallel) check_affine_loop(check, op);
  if (def == &affine_if) check_divisors(check, affine_op_get_map(op));
  for (int i = 0; def != &affine_prefetch && i < affine_count_addresses(op); i++)
    check_divisors(check, affine_get_address(op, i).index);
  if (def == &vector_extract && op->operands.count > 1)
    check_lane_position(check, op, op_get_operand(op, 0));
  if (def == &vector_insert && op->operands.count > 2)
    check_lane_position(check, op, op_get_operand(op, 1));
  check_finish(check);
}
