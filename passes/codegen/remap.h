// Redirecting accesses to another buffer, and rematerializing affine.apply ops.
#pragma once
#include "ir/dialects/affine/affine.h"

// Makes each affine address of `from` in the ops from `first` to `last` one of `to`. The dims of
// `indices` are the old indices, then the results of `extra`, whose operands must reach those ops.
void redirect_accesses(Op *first, Op *last, Value *from, Value *to, AppliedMap extra,
                       AffineExprs indices);
// The same for a buffer that holds the part of `from` that starts at `origin`.
void redirect_to_window(Op *first, Op *last, Value *from, Value *to, AppliedMap origin);

// Gives the op its own copies, just before it, of the constants and affine.apply ops that it uses,
// composed. It then depends only on loop counters and symbols, and can move on its own.
void localize_applies(Op *op);
// Legalizes the affine.apply ops in `root` that have a dim as a symbol operand after a rewrite.
void legalize_applies(Op *root);
