// Choosing the `?` sizes of arguments so that the function's accesses stay in bounds.
#pragma once
#include "backend/runtime/datum.h"

typedef struct {
  int64_t default_size; // for a size that nothing decides
  bool is_minimum; // `default_size` is also the least size, unless a type or an op needs another
  uint64_t *variation; // if set, the random state with which such sizes vary up to `default_size`
  bool may_be_empty;   // they vary from 0, not from 1
} SizeChoice;

// `arguments` have their types and ranks, and scalars their values. Replaces each DYNAMIC size. The
// analysis is by intervals, so a triangular nest may get more than it needs.
void infer_sizes(Op *function, Data arguments, SizeChoice choice);
// Whether an integer may decide a loop's length, a size or an index.
bool may_be_size(Value *value);
