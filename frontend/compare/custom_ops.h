// The interpreter knows an op from outside Weft only by its evaluator or by what it lowers to.
#pragma once
#include "ir/ir.h"

// Returns a copy in which such ops are lowered, or null if there are none.
Module *lower_custom_ops(Module *module);
