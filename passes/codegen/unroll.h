// Unrolling, strip-mining and peeling an affine.for. These preserve the order of iterations,
// iter_args and the validity of bounds, so they are always legal.
#pragma once
#include "ir/dialects/dialects.h"

// Replaces a loop whose trip count is a multiple of `factor`, and returns the new loop.
Op *loop_unroll_by(Op *loop, int64_t factor);
// Replaces a loop by its iterations. Returns false unless it has a constant trip count and one
// lower bound.
bool loop_unroll_fully(Op *loop);
// Unrolls `loop` fully if it has one iteration. Accepts null.
void promote_single_iteration(Op *loop);

typedef struct {
  Op *groups; // the main loop, whose trip count is a multiple of the factor
  Op *rest;   // the remainder loop; null if none is needed
} PeeledLoop;
PeeledLoop loop_peel_remainder(Op *loop, int64_t factor);

typedef struct {
  Op *outer;          // over the strips
  Op *full, *partial; // over one strip of the full size, and of any size; either may be null
} StripMinedLoop;
// With `separates`, an affine.if chooses between the loops for full and partial strips.
StripMinedLoop loop_strip_mine(Op *loop, int64_t size, bool separates);
