// Unrolling and vectorizing loops of any length, without iter_args. The caller proves it legal, and
// must expand strided accesses and lower the loops afterwards.
#pragma once
#include "passes/codegen/unroll.h"
#include "passes/codegen/widen.h"

// As loop_peel_remainder, but always with the remainder last, which the bounds of affine ops may
// not be able to express.
PeeledLoop peel_remainder(Op *loop, int64_t factor);
// Unrolls the loops within a widened one in which each lane walks along its own row, so that
// expand_strided_accesses can transpose whole squares.
void unroll_for_transposing(Op *wide, int lanes);
// Keeps the order. Returns the loop that runs the most iterations afterwards.
Op *unroll_loop(Op *loop, int factor);
// Unrolls a loop of independent iterations, and jams the loops inside it.
void jam_loop(Op *loop, int factor);
// Replaces a loop of independent iterations by a wide one, one of single vectors and a scalar one.
// Does nothing if the loop does not fit lanes.
void vectorize_loop(Op *loop, Widening how);
// For such a loop that may run iterations twice: vectors at both ends overlap the aligned ones
// between them, which run `how.unroll_factor` at a time. Returns false, having changed nothing,
// unless its length is known and enough.
bool vectorize_overlapping(Op *loop, Widening how);
// Whether each row of `memref` starts at a multiple of `bytes` or of 16, or that is unknown.
// Otherwise the cache lines at the ends of rows take both non-temporal and ordinary stores, which
// is slow.
bool rows_may_be_aligned(Type *memref, int bytes);
