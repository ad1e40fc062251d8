// Repeatable calls of one function with the same arguments, timed and with a hash of what they
// give.
#pragma once
#include "frontend/api/function.h"

typedef struct {
  char *begin;
  size_t size;
  void *original;
} SavedArray;

typedef struct {
  SPAN(const WeftData) arguments;
  VEC(SavedArray) saved; // the arguments that may be written
  WeftCallOptions options;
  int64_t batch; // calls in one sample, so that the clock can measure it
} Workload;

// `function` tells which arguments may be written. `cancellation` may be null.
Workload workload_new(const WeftFunction *function, int argument_count, const WeftData *arguments,
                      const WeftCancellation *cancellation);
// Leaves the arguments as they were at first.
void workload_free(Workload *workload);
#define SCOPED_WORKLOAD [[gnu::cleanup(workload_free)]] Workload

// Calls once, and hashes the results and the arguments. Returns false, and fills in `error` unless
// that is null, if the call fails.
bool hash_outcome(const Workload *workload, const WeftFunction *function, uint64_t *hash,
                  WeftCallError *error);
// The seconds of a call; infinite if it fails.
double time_call(Workload *workload, const WeftFunction *function);
