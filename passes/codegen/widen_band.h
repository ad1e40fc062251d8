// The vectorizer for virtual vectors: blocks of iterations of 1 to 3 nested loops run in n-D
// vectors, accesses become vector transfers, and partial blocks are masked. The result is valid
// affine IR.
//
//   affine.for %i = 0 to %n {            affine.for %i = 0 to %n step 8 {
//     %a = affine.load %A[%i]       =>     %m = vector.create_mask (%n - %i) : vector<8xi1>
//     %b = arith.addf %a, %a               %a = vector.transfer_read %A[%i], %zero, %m
//     ...                                  %b = arith.addf %a, %a : vector<8xf32>
#pragma once
#include "passes/analysis/uniformity.h"

enum { MAX_BAND_RANK = 3 };

typedef struct {
  Op *loop;
  int64_t step;          // of the scalar loop
  bool has_tail;         // its last block may be partial
  Uniformity uniformity; // along this dimension
} BandDim;

typedef struct {
  Ints shape;
  BandDim dims[MAX_BAND_RANK]; // outermost first
  // Varying along any dimension; else the stride along some dimension that has one.
  Uniformity uniformity;
} VectorBand;

// `loops` has one loop for each size of `shape`, each nested in the one before.
VectorBand vector_band_analyze(Ops loops, Ints shape);
void vector_band_free(VectorBand *band);
#define SCOPED_VECTOR_BAND [[gnu::cleanup(vector_band_free)]] VectorBand

// The memref dimension in which `index` has unit stride along `dim` of the band; -1 if it is
// invariant, and DYNAMIC for any other stride.
int64_t vector_band_find_memref_dim(const VectorBand *band, int dim, AppliedMap index);

// Replaces the loops. The caller has checked that they carry no dependence, and only reductions as
// iter_args; that control flow is uniform; and that each op with a varying result is elementwise or
// an access whose strides are 0 or 1.
void vector_band_widen(const VectorBand *band);
