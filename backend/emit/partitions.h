// One module's functions, compiled by several GCC processes. Each process has the whole recording,
// in which all functions are internal, and keeps only those that its roots reach. A helper process
// writes its assembly to a pipe, which the main one's assembly includes.
#pragma once
#include "backend/emit/gcc.h"
#include <sys/types.h>

enum { MAX_PARTITIONS = 4 };
typedef struct {
  pid_t ids[MAX_PARTITIONS];
  int count;
} HelperProcesses;

// Starts up to `core_count - 1` helpers, and leaves the other roots to `gcc`. The calling process
// must have no other thread.
HelperProcesses start_helpers(Gcc *gcc, int core_count);
// Returns false if one has failed. It has then written its message to standard error.
bool wait_for_helpers(const HelperProcesses *helpers);
