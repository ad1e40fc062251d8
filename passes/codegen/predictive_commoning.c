// Predictive commoning: a load of what the previous iteration stored takes it from a register, so
// that a recurrence does not wait for store forwarding.
//
//                                          slot = a[lower - 1]
//   for i in lower..upper            =>    for i in lower..upper
//     a[i] = f(a[i - 1])                     a[i] = slot = f(slot)
//
// Legal if no write between the store and the load may overlap their address.
#include "passes/codegen/address.h"
#include "passes/codegen/scalar_replacement.h"

// Bounds the search, which is quadratic, and the registers that it takes.
enum { MAX_BODY_OPS = 256, MAX_CARRIED_VALUES = 4 };

static Address *get_exact_address(Op *op) {
  return op_get_attr(op, LANE_STEP) || op_get_attr(op, "weft.checked") ? nullptr
                                                                       : get_access_address(op);
}

static AppliedMap get_index(Op *access) {
  return applied_map_compose(access->module, affine_get_address(access, 0).index);
}

// Whether `load` reads in each iteration what `stored` names in the one before.
static bool reads_previous_iteration(Op *loop, Op *load, Address *stored) {
  Address *loaded = get_exact_address(load);
  if (loaded->memref != stored->memref || loaded->type != stored->type) return false;
  AppliedMap index = get_index(load);
  FOR_EACH (operand, index.operands)
    if (operand != loop_get_induction(loop) && value_is_inside(operand, loop)) return false;
  SCOPED IntVec steps = {};
  if (!compute_index_steps(index, loop_get_induction(loop), &steps)) return false;
  FOR_EACH (step, steps) {
    Subscript from = loaded->subscripts[step_index], to = stored->subscripts[step_index];
    if (from.base != to.base ||
        size_add(from.offset, size_mul(step, affine_for_get_step(loop))) != to.offset)
      return false;
  }
  return true;
}

// Whether an op from `first` up to `end` (or null) may write to the address.
static bool may_overwrite(Op *first, Op *end, Address *address) {
  for (Op *op = first; op != end; op = op->next) {
    Address *other = get_exact_address(op);
    SCOPED EffectVec effects = {};
    op_collect_effects(op, &effects);
    FOR_EACH (effect, effects)
      if (effect.kinds != EFFECT_READ && (!effect.memref || effect.memref == address->memref) &&
          (!other || addresses_may_overlap(other, address)))
        return true;
  }
  return false;
}

static Op *find_source_store(Op *loop, Op *load) {
  Address *loaded = load->results.count ? get_exact_address(load) : nullptr;
  if (!loaded || !loaded->rank || value_is_inside(loaded->memref, loop)) return nullptr;
  FOR_OPS (op, op_get_body(loop)) {
    Address *stored = op->results.count ? nullptr : get_exact_address(op);
    if (stored && reads_previous_iteration(loop, load, stored) &&
        !may_overwrite(op->next, nullptr, stored) &&
        !may_overwrite(op_get_body(loop)->first, load, loaded))
      return op;
  }
  return nullptr;
}

// `lower` is the first value of the loop's counter.
static void carry_value(Op *loop, Op *load, Op *store, Value *lower) {
  Builder before = builder_before(loop), start = builder_at_start(op_get_body(loop)),
          after = builder_after(store);
  before.loc = load->loc;
  Type *type = op_get_result(load)->type;
  AppliedMap first = applied_map_substitute(loop->module, get_index(load), loop_get_induction(loop),
                                            applied_map_from_values(loop->module, VALUES(lower)));
  Value *slot = build_scalar_slot(&before, type);
  build_scalar_slot_store(&before, build_affine_load(&before, type, op_get_operand(load, 0), first),
                          slot);
  build_scalar_slot_store(&after, op_get_operand(store, 0), slot);
  op_replace(load, VALUES(build_scalar_slot_load(&start, slot)));
}

static void reuse_loaded_values(Op *loop) {
  SCOPED OpVec ops = {};
  FOR_OPS (op, op_get_body(loop)) {
    if (op_has(op, TRAIT_LOOP) || ops.count == MAX_BODY_OPS) return;
    vec_push(&ops, op);
  }
  Value *lower = nullptr;
  int count = 0;
  FOR_EACH (op, ops) {
    Op *store = count < MAX_CARRIED_VALUES ? find_source_store(loop, op) : nullptr;
    if (!store) continue;
    if (!count++) lower = guard_against_zero_trips(loop);
    carry_value(loop, op, store, lower);
  }
}

void apply_predictive_commoning(Op *root) {
  SCOPED OpVec loops = {};
  collect_postorder(root, &affine_for, &loops);
  FOR_EACH (loop, loops)
    if (!loop->results.count) reuse_loaded_values(loop);
}
