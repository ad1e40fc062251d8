// What the files of the vectorizer share.
#pragma once
#include "passes/analysis/uniformity.h"
#include "passes/analysis/value_range.h"
#include "passes/codegen/widen.h"
#include "passes/codegen/widen_band.h"

typedef struct {
  Widening how;
  const Uniformity *uniformity;
  RangeAnalysis *ranges;
  // For each unrolled copy of the body: value -> its vector if it is varying, else its first lane.
  // Functions that build one op use the first copy only.
  SPAN(Map) copies;
  Value *mask; // the active lanes, or null for all; none may be only where all ops are speculatable
  Op *op;      // that is being widened
  bool zeroes_inactive_lanes; // see build_lane
  const VectorBand *band;     // if set, it gives the shape of vectors, and `how.lanes` is 0
} Widener;

// widen.c
Type *get_widened_type(const Widener *w, Type *scalar);
bool is_varying(const Widener *w, Value *value);
// `value` in all lanes.
Value *build_lanes(const Widener *w, Builder *b, Value *value);
// `value` in the lane at index `lane`. An inactive lane repeats the first active one, or is 0 if
// `zeroes_inactive_lanes`.
Value *build_lane(const Widener *w, Builder *b, Value *lane, Value *value);
// Builds a copy of `op` on the values that build_lane gives.
Op *build_op_in_lane(const Widener *w, Builder *b, Value *lane, Op *op);
// `map` of the first lane; its operands must not be varying.
AppliedMap get_first_lane_map(const Widener *w, AppliedMap map);
// Builds `op` once for each lane, and appends the vectors of its results.
void replicate_op(const Widener *w, Builder *b, Op *op, ValueVec *results);
// Widens all ops of `block` but its terminator.
void widen_block(const Widener *w, Builder *b, Block *block);

// widen_control.c
// For each copy, appends `sources` as vectors or scalars, whichever the `targets` they flow to are.
void build_carried_values(const Widener *w, Builder *b, Values sources, Values targets,
                          ValueVec *carried);
void widen_uniform_control(const Widener *w, Builder *b, Op *op);
void widen_divergent_control(const Widener *w, Builder *b, Op *op);
// Tests weft.assert ops together, and reports the first that fails in the first lane where any
// does.
void widen_assertions(const Widener *w, Builder *b, Ops assertions);
// These take a vector of i1. The last gives an index, and needs a lane to be set.
Value *build_any_lane(Builder *b, Value *mask);
Value *build_all_lanes(Builder *b, Value *mask);
Value *build_first_set_lane(Builder *b, Value *mask);

// widen_band.c
void widen_to_transfer(const Widener *w, Builder *b, Op *op, AffineAccess access);

// widen_lookup.c
Value *widen_table_lookup(const Widener *w, Builder *b, AffineAccess access, TableLookup lookup);

// widen_sum.c
// Widens `op` if it adds a narrow term to a sum that the loop carries.
bool widen_narrow_sum(const Widener *w, Builder *b, Op *op);

// widen_memory.c
void widen_access(const Widener *w, Builder *b, Op *op, AffineAccess access);
// Whether the access may run with no lane active.
bool can_speculate_access(const Widener *w, Op *op, AffineAccess access);
