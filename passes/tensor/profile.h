// Timers around the calls of kernels, for `weft bench --profile`.
#pragma once
#include "passes/manager/pass.h"

// A module with this unit attribute is compiled with timers. They write to a global of this name.
#define PROFILE_NAME "weft.profile"

// The global has one for each call, in order, and then one with a negative line.
typedef struct {
  int64_t line, column;
  int64_t flop_count; // of one call; 0 if that is not constant
  int64_t call_count, min_nanoseconds;
} KernelProfile;

extern const PassDef time_kernels_pass;
