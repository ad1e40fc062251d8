// Arithmetic on f16 and bf16 as arithmetic on f32, with as few conversions as keep each rounding.
#pragma once
#include "passes/rewrite/greedy.h"

// Before the loop optimizer, which then chooses vectors for f32 and packs converted operands.
void promote_half_arithmetic(Op *function, bool fast_math);
// Before the conversions are lowered.
void lower_half_arithmetic(Op *function, bool fast_math);
// For a target with instructions that convert between f16 and f32.
extern const PatternRow f16_instruction_patterns[];
