// The values that a subscript takes in a call, as a function of what is known at the entry.
#pragma once
#include "passes/analysis/scop.h"

// A new set of one dimension that contains each value of `index` at `op`, with entry values as its
// parameters. Null if it is unbounded, or isl has exceeded its quota.
isl_set *compute_subscript_range(Scop *scop, Op *function, Op *op, AppliedMap index);

typedef struct {
  Value *max;      // -1 for an empty range
  Value *is_valid; // no value is negative, and `max` is below 2^29
} RangeTest;
// The builder is in the entry block. `is_valid` is false if isl fails.
RangeTest build_range_test(Builder *b, isl_set *range);
