// Ops that front ends emit, rewritten into those that the optimizer and the bufferizer know.
#pragma once
#include "passes/manager/pass.h"

extern const PassDef decompose_composite_ops_pass;

// Returns false after an error about an op that has no equivalent.
bool decompose_composite_ops(Op *root);
// The part of that which concerns the ml_program dialect.
bool lower_ml_program_globals(Op *root);
