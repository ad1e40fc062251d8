// The vectorizer: runs several iterations of an affine.for at once, in the lanes of vectors and as
// copies of its body whose inner loops are jammed together.
//
//   affine.for %i = 0 to 64 {                  affine.for %i = 0 to 64 step 8 {
//     affine.for %k = 0 to %n {                  affine.for %k = 0 to %n {
//       ... affine.load %A[%k, %i] ...             ... affine.vector_load %A[%k, %i] ...
//                                                  ... affine.vector_load %A[%k, %i + 4] ...
//
// Uniform values stay scalar. Divergent loops and conditionals run under masks (widen_control.c),
// and accesses with varying subscripts become gathers and scatters (widen_memory.c).
//
// The caller proves it legal. With several lanes the iterations must be independent. With one, this
// is unroll-and-jam: each run of ops between inner affine loops and conditions is repeated whole.
#pragma once
#include "ir/dialects/dialects.h"
#include "passes/analysis/uniformity.h"
#include "passes/analysis/value_range.h"

// A mask must fit in an integer.
enum { MAX_MASKED_LANES = 64 };

// A rank-0 memref from outside the loop, whose updates `slot = combiner(slot, ...)` commute. Each
// lane gets its own, and they are combined after the loop.
typedef struct {
  Value *slot;
  const OpDef *combiner;
} Reduction;

typedef struct {
  int lanes, unroll_factor;
  SPAN(const Reduction) reductions;
  // No other thread writes an element that a store would write if its condition held, so a masked
  // store may rewrite the elements of inactive lanes.
  bool owns_masked_elements;
  bool has_permutes; // the target looks up small tables and sums narrow lanes in registers
} Widening;

// Whether the loop's iterations can go in lanes. Unrolling alone is always possible.
bool loop_fits_lanes(Op *loop, Widening how);
// Replaces a loop whose trip count is a multiple of lanes * unroll_factor, and returns the new one.
// classify_recurrences must accept its iter_args; if it has any, `lanes` is a power of two. Buffers
// that are allocated in its body get vectors as elements. Accesses whose lanes are evenly spaced
// but not adjacent are marked with LANE_STEP. The new bounds and subscripts may be valid only after
// lower-affine.
Op *loop_widen(Op *loop, Widening how);

// A gather whose elements are among `size` consecutive ones.
typedef struct {
  Value *column; // the operand that varies; null if there is no match
  int64_t size;
  bool is_window; // the elements start at a column that varies between vectors, not at 0
} TableLookup;
TableLookup match_table_lookup(const Uniformity *uniformity, RangeAnalysis *ranges, Op *load,
                               int lanes);

// The sums of each `group_size` adjacent lanes.
Value *build_group_sums(Builder *b, Value *terms, int64_t group_size);
// Whether `op` is a float function that takes many instructions, such as math.log.
bool is_math_function(Op *op);
// Whether `op` is an integer division or remainder that may trap.
bool is_variable_division(Op *op);
