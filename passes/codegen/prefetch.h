// Software prefetching for loops that go down the columns of a matrix. Each iteration touches
// another row, usually in another page, where the hardware does not prefetch.
//
//   affine.for %i ...                         affine.for %i ...
//     %a = affine.vector_load %A[%i, %j]        affine.prefetch %A[%i + 16, %j]
//                                               %a = affine.vector_load %A[%i, %j]
#pragma once
#include "ir/dialects/dialects.h"

// In each long innermost loop within `root`, for the vector accesses to the keys of `memrefs`.
void prefetch_columns(Op *root, const Map *memrefs);
// A prefetch for reading, into the second-level cache. `index` may be out of bounds.
void build_affine_prefetch(Builder *b, Value *memref, AppliedMap index);
