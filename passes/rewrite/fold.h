// Computing ops on constants.
#pragma once
#include "ir/ir.h"

// The most operands and results that an op with an evaluator has here.
enum { MAX_EVALUATED_VALUES = 4 };

// Gives the results of an elementwise op for constant `operands`, scalar or dense. Returns false if
// it has no evaluator, an operand is null, the op would trap, or the results would be large.
bool fold_constants(Op *op, Attr *const *operands, Attr **results);
// Replaces the op by constants or by an existing value, if it can. `b` stands before it.
bool fold_op(Builder *b, Op *op);
