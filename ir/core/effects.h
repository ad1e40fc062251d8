// The side effects of ops.
#pragma once
#include "ir/core/op_def.h"

// Appends the effects of the op itself, without those of the ops in its regions.
void op_collect_own_effects(Op *op, EffectVec *effects);
// Appends the effects of running it, nested ops included.
void op_collect_effects(Op *op, EffectVec *effects);
// The union of the kinds in op_collect_effects.
unsigned op_get_effect_kinds(Op *op);
// Whether the op itself declares an effect of one of these kinds on just this value.
bool op_has_effect_on(Op *op, Value *memref, unsigned kinds);
// For OpDef.effects: the op prints or may stop the program, and touches no memory.
void collect_outside_effects(Op *op, EffectVec *effects);
// Whether it may run where it would not have: it has no effects, cannot trap and ends.
bool op_is_speculatable(Op *op);
// Whether it is unused, is no terminator or symbol, and at most reads or allocates.
bool op_is_dead(Op *op);
