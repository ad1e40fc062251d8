#include "ir/ir.h"

// Returns whether any of the parts declares an effect.
static bool add_part_effects(Op *op, const Part *parts, Values (*group)(Op *, int),
                             EffectVec *effects) {
  bool declared = false;
  for (int i = 0; parts && parts[i].name; i++) {
    if (!parts[i].effects) continue;
    declared = true;
    FOR_EACH (value, group(op, i))
      if (value->type->kind == TYPE_MEMREF) vec_push(effects, (Effect){parts[i].effects, value});
  }
  return declared;
}

void op_collect_own_effects(Op *op, EffectVec *effects) {
  if (op_has(op, TRAIT_PURE | TRAIT_MAY_TRAP) && !op->def->effects) return;
  bool on_operands = add_part_effects(op, op->def->operands, op_get_operand_group, effects);
  bool on_results = add_part_effects(op, op->def->results, op_get_result_group, effects);
  if (op->def->effects)
    op->def->effects(op, effects);
  else if (!on_operands && !on_results && !op_has(op, TRAIT_NESTED_EFFECTS))
    vec_push(effects, (Effect){EFFECT_ANY, nullptr});
}

void op_collect_effects(Op *op, EffectVec *effects) {
  WALK (inner, op) op_collect_own_effects(inner, effects);
}

// Whether `op` or an op in it has an effect of one of these kinds. Stops at the first.
static bool has_effect(Op *op, unsigned kinds) {
  SCOPED EffectVec effects = {};
  WALK (inner, op) {
    effects.count = 0;
    op_collect_own_effects(inner, &effects);
    FOR_EACH (effect, effects)
      if (effect.kinds & kinds) return true;
  }
  return false;
}

unsigned op_get_effect_kinds(Op *op) {
  SCOPED EffectVec effects = {};
  op_collect_effects(op, &effects);
  unsigned kinds = 0;
  FOR_EACH (effect, effects) kinds |= effect.kinds;
  return kinds;
}

bool op_has_effect_on(Op *op, Value *memref, unsigned kinds) {
  SCOPED EffectVec effects = {};
  op_collect_own_effects(op, &effects);
  FOR_EACH (effect, effects)
    if (effect.memref == memref && (effect.kinds & kinds)) return true;
  return false;
}

void collect_outside_effects(Op *op, EffectVec *effects) {
  vec_push(effects, (Effect){EFFECT_OUTSIDE});
}

bool op_is_speculatable(Op *op) {
  WALK (inner, op) {
    bool has_only_nested_effects =
        op_has(inner, TRAIT_NESTED_EFFECTS) && !op_has(inner, TRAIT_LOOP | TRAIT_MAY_TRAP);
    if (inner->successors.count || !(op_has(inner, TRAIT_PURE) || has_only_nested_effects))
      return false;
  }
  return !has_effect(op, EFFECT_ANY);
}

static bool awaits_bounds_check(Op *op) {
  WALK (inner, op)
    if (op_get_attr(inner, "weft.checked")) return true;
  return false;
}

bool op_is_dead(Op *op) {
  return op_is_unused(op) && !op_has(op, TRAIT_TERMINATOR | TRAIT_SYMBOL | TRAIT_SYMBOL_TABLE) &&
         !has_effect(op, EFFECT_WRITE | EFFECT_FREE | EFFECT_OUTSIDE) && !awaits_bounds_check(op);
}
