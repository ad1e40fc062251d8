// Optimizing one run of adjacent loop nests.
#pragma once
#include "passes/analysis/alias.h"
#include "passes/autoschedule/parameters.h"

typedef struct {
  Pass *pass;
  Op *function;
  Aliases *aliases;
  Target target;
  const TuningParameters *parameters;
  int failures;    // of the runs around the current one, each of which halves its quota
  int run_count;   // that have been scheduled
  bool is_refused; // a schedule has been, with an error
} Optimizer;

// The ops from `first` to `last` are prepared nests and stores. Returns false, having changed
// nothing, if they cannot be scheduled together.
bool optimize_run(Optimizer *o, Op *first, Op *last);
