// Partial results of a loop's iter_args, one for each lane or each chunk of iterations.
//
// Selections record the position of the iteration that was selected. Merging prefers the earlier or
// the later one on a tie, as the loop does, so partial results merge in any order.
#pragma once
#include "passes/analysis/recurrence.h"

// The iter_args of a loop, none of them serial.
typedef struct {
  RecurrenceVec recurrences;
  IntVec positions; // for each iter_arg, the one that holds its group's position, or -1
} Reductions;

// Adds the missing positions, as iter_args of a new loop that replaces `*loop`, and drops overflow
// flags that another order could violate. classify_recurrences must have accepted the loop.
Reductions reductions_prepare(Op **loop);
void reductions_free(Reductions *reductions);
#define SCOPED_REDUCTIONS [[gnu::cleanup(reductions_free)]] Reductions

// Appends the scalars that each partial result starts from, for a loop that starts from `inits`.
// Merging `inits` with all partial results gives the loop's results.
void build_partial_inits(Builder *b, const Reductions *reductions, Values inits, ValueVec *partial);
// Merges `other` into `merged`. Both are scalars, or vectors of one shape.
void build_merge(Builder *b, const Reductions *reductions, ValueVec *merged, Values other);
// Merges all lanes of `vectors`, whose lane count is a power of two, into the scalars `merged`.
void build_lane_merge(Builder *b, const Reductions *reductions, ValueVec *merged, Values vectors);

// Replaces an affine.for by one with a further iter_arg, which it yields unchanged.
Op *loop_add_iter_arg(Op *loop, Value *init);
// For an op that will run on values that the program would not have given it.
void drop_overflow_flags(Op *op);
