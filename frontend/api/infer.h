// What an op's custom syntax implies, for ops that are built instead of parsed.
#pragma once
#include "ir/ir.h"

// Appends the result types that the op's row derives from its operands and attributes. Returns
// false, with an error, if the row leaves one open.
bool infer_result_types(Context *ctx, const OpState *state, TypeVec *results);
// Gives a named linalg op its body. Returns false, with an error, if its operands do not suit it.
bool add_implicit_body(Op *op);
