#include "passes/analysis/uniformity.h"

void uniformity_free(Uniformity *uniformity) { map_free(&uniformity->strides); }

int64_t get_lane_stride(const Uniformity *uniformity, Value *value) {
  return POINTER_TO_INT(map_get(&uniformity->strides, value));
}

bool are_uniform(const Uniformity *uniformity, Values values) {
  FOR_EACH (value, values)
    if (get_lane_stride(uniformity, value)) return false;
  return true;
}

static int64_t get_expr_stride(const Uniformity *uniformity, AppliedMap map, AffineExpr *expr) {
  if (expr->kind == EXPR_CONSTANT) return 0;
  if (!expr->left) return get_lane_stride(uniformity, applied_map_get_operand(map, expr));
  int64_t left = get_expr_stride(uniformity, map, expr->left);
  int64_t right = get_expr_stride(uniformity, map, expr->right);
  if (expr->kind == EXPR_ADD) return size_add(left, right);
  if (expr->kind == EXPR_MUL && expr->right->kind == EXPR_CONSTANT)
    return size_mul(left, expr->right->value);
  return left || right ? VARYING : 0;
}

bool get_map_strides(const Uniformity *uniformity, AppliedMap map, IntVec *strides) {
  FOR_EACH (expr, map.map->results) vec_push(strides, get_expr_stride(uniformity, map, expr));
  return !CONTAINS(*strides, VARYING);
}

// The stride that all results of `map` have, or VARYING.
static int64_t get_common_stride(const Uniformity *uniformity, AppliedMap map) {
  SCOPED IntVec strides = {};
  get_map_strides(uniformity, map, &strides);
  FOR_EACH (stride, strides)
    if (stride != LAST(strides)) return VARYING;
  return strides.count ? LAST(strides) : 0;
}

// Bounds with equal strides, as a sliding window has, give all lanes the same trip count.
static bool has_uniform_trip_count(const Uniformity *uniformity, Op *loop) {
  int64_t stride = get_common_stride(uniformity, affine_for_get_lower(loop));
  return stride != VARYING && stride == get_common_stride(uniformity, affine_for_get_upper(loop));
}

ControlKind get_control_kind(const Uniformity *uniformity, Op *op) {
  if (!op->regions.count) return CONTROL_NONE;
  if (op_is(op, &affine_for))
    return has_uniform_trip_count(uniformity, op) ? CONTROL_UNIFORM : CONTROL_DIVERGENT;
  if (op_is(op, &affine_if))
    return are_uniform(uniformity, op->operands) ? CONTROL_UNIFORM : CONTROL_REPLICATED;
  if (!op_is(op, &scf_if) && !op_is(op, &scf_while)) return CONTROL_REPLICATED;
  Value *condition = op_get_operand(op_is(op, &scf_if) ? op : op_get_body(op)->last, 0);
  return get_lane_stride(uniformity, condition) ? CONTROL_DIVERGENT : CONTROL_UNIFORM;
}

// Of the results of an op without regions.
static int64_t compute_result_stride(const Uniformity *uniformity, Op *op) {
  if (op_is_allocation(op) || (op_get_effect_kinds(op) & ~EFFECT_READ)) return VARYING;
  if (are_uniform(uniformity, op->operands)) return 0;
  if (op_is(op, &affine_apply) || op_is(op, &affine_min) || op_is(op, &affine_max))
    return get_common_stride(uniformity, affine_op_get_map(op));
  Type *type = op_get_result(op)->type;
  if (!type_is_int_or_index(type) || type_is_bool(type)) return VARYING;
  int64_t left = get_lane_stride(uniformity, op_get_operand(op, 0)), factor;
  int64_t right = get_lane_stride(uniformity, LAST(op->operands));
  if (op_is(op, &arith_addi)) return size_add(left, right);
  if (op_is(op, &arith_subi)) return size_add(left, size_mul(right, -1));
  if (op_is(op, &arith_muli) && value_get_int(op_get_operand(op, 1), &factor))
    return size_mul(left, factor);
  bool is_cast =
      op_is(op, &arith_trunci) || op_is(op, &arith_index_cast) || op_is(op, &arith_index_castui);
  return is_cast && type->width <= op_get_operand(op, 0)->type->width ? left : VARYING;
}

// These return whether a stride changed.
static bool set_stride(Uniformity *uniformity, Value *value, int64_t stride) {
  int64_t previous = get_lane_stride(uniformity, value);
  if (previous == stride || previous == VARYING) return false;
  map_set(&uniformity->strides, value, INT_TO_POINTER(previous ? VARYING : stride));
  return true;
}

static bool set_varying(Uniformity *uniformity, Values values) {
  bool changed = false;
  FOR_EACH (value, values) changed |= set_stride(uniformity, value, VARYING);
  return changed;
}

// A block argument or a result of a region is uniform only if all its sources are.
static bool propagate_varying(Uniformity *uniformity, Values sources, Values targets) {
  bool changed = false;
  FOR_EACH (target, targets)
    if (get_lane_stride(uniformity, sources.items[target_index]))
      changed |= set_stride(uniformity, target, VARYING);
  return changed;
}

static bool visit_for(Uniformity *uniformity, Op *loop, bool is_divergent) {
  int64_t stride = get_common_stride(uniformity, affine_for_get_lower(loop));
  Values carried = loop_get_iter_args(loop);
  // Inactive lanes of a divergent loop count past their bounds, which a stride must not suggest.
  bool changed =
      set_stride(uniformity, loop_get_induction(loop), is_divergent && stride ? VARYING : stride);
  if (is_divergent) changed |= set_varying(uniformity, carried);
  changed |= propagate_varying(uniformity, loop_get_inits(loop), carried);
  changed |= propagate_varying(uniformity, op_get_body(loop)->last->operands, carried);
  return propagate_varying(uniformity, carried, loop->results) || changed;
}

static bool visit_while(Uniformity *uniformity, Op *loop) {
  Block *before = op_get_block(loop, 0), *after = op_get_block(loop, 1);
  Values forwarded = DROP(before->last->operands, 1);
  bool changed = propagate_varying(uniformity, loop->operands, before->args);
  changed |= propagate_varying(uniformity, after->last->operands, before->args);
  changed |= propagate_varying(uniformity, forwarded, after->args);
  return propagate_varying(uniformity, forwarded, loop->results) || changed;
}

static bool visit_op(Uniformity *uniformity, Op *op) {
  ControlKind kind = get_control_kind(uniformity, op);
  bool changed = false;
  if (kind == CONTROL_NONE) {
    FOR_EACH (result, op->results)
      changed |= set_stride(uniformity, result, compute_result_stride(uniformity, op));
    return changed;
  }
  if (kind != CONTROL_UNIFORM) changed = set_varying(uniformity, op->results);
  if (kind == CONTROL_REPLICATED) return changed;
  if (op_is(op, &affine_for))
    return visit_for(uniformity, op, kind == CONTROL_DIVERGENT) || changed;
  if (op_is(op, &scf_while)) return visit_while(uniformity, op) || changed;
  FOR_EACH (region, op->regions)
    if (region->first)
      changed |= propagate_varying(uniformity, region->first->last->operands, op->results);
  return changed;
}

Uniformity uniformity_compute(Op *loop, Values private_buffers) {
  Uniformity uniformity = {loop};
  set_stride(&uniformity, loop_get_induction(loop), affine_for_get_step(loop));
  set_varying(&uniformity, loop_get_iter_args(loop));
  set_varying(&uniformity, private_buffers);
  for (bool changed = true; changed;) {
    changed = false;
    WALK (op, loop) changed |= op != loop && visit_op(&uniformity, op);
  }
  return uniformity;
}
