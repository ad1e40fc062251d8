// The parts of loop fusion.
#pragma once
#include "passes/analysis/mod_ref.h"
#include "passes/loop/band.h"

// Fuses `producer`, the nest just before `consumer`, into the consumer and erases it. Recomputation
// may add `tolerance` times the work of both. Returns null or, having changed nothing, the reason
// for failure.
const char *fuse_slices(Aliases *aliases, Op *producer, Op *consumer, double tolerance);

// Array contraction: replaces a buffer that carries no value between iterations of the loops around
// all its accesses by one for a single iteration's elements. Returns the new buffer, or null.
Value *shrink_buffer(Aliases *aliases, Value *buffer);
