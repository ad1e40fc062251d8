// The region of a memref that a run of ops touches.
#pragma once
#include "passes/analysis/scop.h"

// A box of constant size. Near an edge of the memref it may exceed the bounds.
typedef struct {
  AppliedMap origin; // over values from outside the run
  Ints shape;        // interned
  bool is_read, is_written;
  bool is_overwritten; // each of the memref's elements in the box is sure to be written
} Footprint;

// Covers the accesses that the scop's statements make through this very value. Returns false if
// there are none, if one is not affine, or if no box of constant size holds them.
bool compute_footprint(Scop *scop, Value *memref, Footprint *footprint);
