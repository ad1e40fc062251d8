// Complex numbers as pairs of floats.
#pragma once
#include "passes/manager/pass.h"

// Turns the globals of complex numbers into globals of bytes, all at once, before any is folded.
void lower_complex_globals(Op *root);
// A pattern for any op: lowers one of the complex dialect, or a constant tensor of complex numbers.
// Converting the types must follow.
bool lower_complex_op(Builder *b, Op *op);
// Splits the values and memory accesses of type vector<2xf32> or vector<2xf64> into scalars.
extern const PassDef split_pairs_pass;
