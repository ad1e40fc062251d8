#include "passes/codegen/register_promotion.h"
#include "passes/codegen/address.h"
#include "passes/codegen/scalar_replacement.h"

// Bounds the search, which is quadratic, and the registers that it takes.
enum { MAX_BODY_OPS = 256, MAX_PROMOTED_ELEMENTS = 8 };

// Whether the index is the same in all iterations of `loop`, but not in those of `outer`.
static bool is_fixed_in_lane(AppliedMap index, Op *loop, Op *outer) {
  FOR_EACH (operand, index.operands)
    if (value_is_inside(operand, loop)) return false;
  return CONTAINS(index.operands, loop_get_induction(outer));
}

// Appends the accesses of the loop to just that element. Returns false if another one conflicts.
static bool collect_accesses(Op *loop, Address *address, OpVec *accesses, bool *is_written) {
  unsigned other_kinds = 0;
  FOR_OPS (op, op_get_body(loop)) {
    Address *other = op_get_attr(op, "weft.checked") ? nullptr : get_access_address(op);
    if (other == address) {
      vec_push(accesses, op);
      *is_written |= !op->results.count;
    } else if (!other || addresses_may_overlap(other, address)) {
      SCOPED EffectVec effects = {};
      op_collect_effects(op, &effects);
      FOR_EACH (effect, effects)
        if (!effect.memref || effect.memref == address->memref) other_kinds |= effect.kinds;
    }
  }
  return accesses->count && (!other_kinds || (other_kinds == EFFECT_READ && !*is_written));
}

static void promote_element(Op *loop, Address *address, AppliedMap index, Ops accesses,
                            bool is_written) {
  Builder before = builder_before(loop), after = builder_after(loop);
  before.loc = after.loc = accesses.items[0]->loc;
  Value *slot = build_scalar_slot(&before, address->type);
  build_scalar_slot_store(&before,
                          build_affine_load(&before, address->type, address->memref, index), slot);
  if (is_written)
    build_affine_store(&after, build_scalar_slot_load(&after, slot), address->memref, index);
  FOR_EACH (op, accesses) {
    Builder b = builder_before(op);
    if (op->results.count) {
      op_replace(op, VALUES(build_scalar_slot_load(&b, slot)));
    } else {
      build_scalar_slot_store(&b, op_get_operand(op, 0), slot);
      op_erase(op);
    }
  }
}

// Promotes one element, and returns whether there was one.
static bool promote_next_element(Op *loop, Op *outer, bool needs_guard) {
  int op_count = 0;
  FOR_OPS (op, op_get_body(loop)) {
    if (++op_count > MAX_BODY_OPS) break;
    Address *address = op_is(op, &affine_load) ? get_access_address(op) : nullptr;
    if (!address || value_is_inside(address->memref, outer)) continue;
    AppliedMap index = applied_map_compose(op->module, affine_get_address(op, 0).index);
    SCOPED OpVec accesses = {};
    bool is_written = false;
    if (!is_fixed_in_lane(index, loop, outer) ||
        !collect_accesses(loop, address, &accesses, &is_written))
      continue;
    // Without an iteration, the element may be out of bounds.
    if (needs_guard) guard_against_zero_trips(loop);
    promote_element(loop, address, index, accesses.span, is_written);
    return true;
  }
  return false;
}

void promote_invariant_accesses(Op *outer) {
  SCOPED OpVec loops = {};
  FOR_OPS (op, op_get_body(outer))
    if (op_is(op, &affine_for)) vec_push(&loops, op);
  FOR_EACH (loop, loops)
    for (int count = 0; count < MAX_PROMOTED_ELEMENTS; count++)
      if (!promote_next_element(loop, outer, !count && affine_for_get_trip_count(loop) < 1)) break;
}
