// The reference interpreter. It runs every op directly, with tensors as values, and stops at the
// first undefined behaviour.
#pragma once
#include "backend/runtime/datum.h"
#include <stdio.h>

typedef struct {
  FILE *output;      // what the program prints goes here
  uint64_t shuffle;  // if not zero, seeds the order in which parallel loops run
  int64_t max_steps; // if not zero, how many ops and elements it may go through
  bool check_leaks;  // heap memory that is neither freed nor returned is a fault
  bool stops_clocks; // rtclock and its kin give 0
  // If set, called for each global that may be written, once the function has returned.
  void (*visit_global)(void *user, Op *global, const Datum *value);
  void *user;
} InterpretOptions;

typedef enum {
  RUN_FINISHED,
  RUN_FAULTED,        // the program is undefined on this input, or an assertion failed
  RUN_LIMIT_EXCEEDED, // past max_steps, or out of memory or stack
  RUN_UNSUPPORTED,    // it reached an unknown op or function
} RunStatus;

// Calls a function of a verified module. Memref arguments are changed in place, and may overlap.
// `results` has room for one each, and their memory comes from the arena. Unless it finishes, a
// located error in the context says why.
RunStatus interpret_function(Op *function, Data arguments, Datum *results, Arena *arena,
                             const InterpretOptions *options);
