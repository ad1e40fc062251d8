#include "passes/codegen/scalar_replacement.h"
#include "ir/core/captures.h"

static bool follows_store(Op *load) {
  SCOPED EffectVec effects = {};
  for (Op *op = load->prev; op; op = op->prev) op_collect_effects(op, &effects);
  FOR_EACH (effect, effects)
    if (effect.kinds != EFFECT_READ && effect.memref == op_get_operand(load, 0)) return true;
  return false;
}

static bool is_hoistable(Op *op, Op *loop) {
  return !op->regions.count && op_is_loop_invariant(op, loop) &&
         (op_has(op, TRAIT_PURE) || (op_is(op, &affine_load) && !follows_store(op)));
}

Value *guard_against_zero_trips(Op *loop) {
  Builder b = builder_before(loop);
  Value *lower = build_affine_folded(&b, &affine_max, affine_for_get_lower(loop));
  Value *upper = build_affine_folded(&b, &affine_min, affine_for_get_upper(loop));
  AffineMap *span =
      affine_map_get(b.ctx, 2, 0,
                     EXPRS(expr_apply_constant(
                         EXPR_ADD, expr_sub(expr_get_dim(b.ctx, 1), expr_get_dim(b.ctx, 0)), -1)));
  Op *guard =
      build_affine_if(&b, integer_set_get(span, INTS(0)), VALUES(lower, upper), NO_TYPES, false);
  op_move_before(loop, op_get_body(guard)->last);
  return lower;
}

void hoist_from_parallel_loop(Op *loop) {
  bool has_load = false;
  FOR_OPS (op, op_get_body(loop)) has_load |= op_is(op, &affine_load) && is_hoistable(op, loop);
  if (!has_load) return;
  // Without an iteration, the loads may be out of bounds.
  guard_against_zero_trips(loop);
  FOR_OPS (op, op_get_body(loop))
    if (is_hoistable(op, loop)) op_move_before(op, loop);
}

Value *build_scalar_slot(Builder *b, Type *element) {
  return build_alloc(b, &memref_alloca, type_get_memref(NO_INTS, element, nullptr, nullptr),
                     NO_VALUES);
}

Value *build_scalar_slot_load(Builder *b, Value *slot) {
  return build_affine_load(b, slot->type->element, slot,
                           (AppliedMap){affine_map_get_identity(b->ctx, 0)});
}

void build_scalar_slot_store(Builder *b, Value *value, Value *slot) {
  build_affine_store(b, value, slot, (AppliedMap){affine_map_get_identity(b->ctx, 0)});
}
