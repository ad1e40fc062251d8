// The values that an op uses from outside itself.
#pragma once
#include "ir/core/walk.h"

// Appends the operands of `op` and the values from above that its regions use, once each, in the
// order of their first uses.
void collect_captures(Op *op, ValueVec *captures);
// Whether `op` is no terminator and captures no value that is defined in `loop`. Its effects are
// not considered.
bool op_is_loop_invariant(Op *op, Op *loop);
