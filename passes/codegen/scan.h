// Writes the loops and conditions that visit the points of isl sets. Each loop binds a parameter,
// so that what remains to be scanned inside it is again a set with parameters.
#pragma once
#include "passes/analysis/scop.h"

// An open loop whose `parameter` takes every `step`-th of `values`, from the least.
typedef struct StridedLoop {
  isl_id *parameter;
  isl_set *values;
  int64_t step;
  const struct StridedLoop *outer;
} StridedLoop;

// An insertion point, and what is known of the parameters there.
typedef struct {
  Scop *scop;
  Builder b;
  isl_set *known;
  const StridedLoop *strides; // not part of `known`, since divisions slow down every use of that
} Scan;

// Starts in front of the scop's ops.
Scan scan_start(Scop *scop);
// Opens a loop that gives `parameter` at least the values, `step` apart from the least, that it has
// in `needed`; other unbound parameters may be anything. Returns the inside. `loop` (or null) gets
// the affine.for; if it is null itself, a single value needs no loop.
Scan scan_loop(Scan *scan, isl_id *parameter, isl_set *needed, int64_t step, Op **loop);
// The least value of a set of one dimension, and one more than its greatest, or looser bounds.
typedef struct {
  Value *lower, *upper;
  isl_set *values; // all between the bounds, or more
  int64_t extent;  // the most that the bounds are apart, or DYNAMIC
} Range;
Range scan_range(Scan *scan, isl_set *values);
// One end of a range, to which a convex part of `values` contributes only while it has elements.
Value *scan_bound(Scan *scan, isl_set *values, bool upper);
// The condition that a new parameter is in a set of one dimension.
isl_set *constrain_parameter(Scop *scop, isl_id *parameter, isl_set *values);
// Records that the loop of `parameter` starts at the least of `values` and has this step.
void scan_add_stride(Scan *scan, isl_id *parameter, isl_set *values, int64_t step);
// For loops of the caller's own: `parameter` stands for `value`, which is among `values`.
Scan scan_bind(const Scan *scan, isl_id *parameter, Value *value, isl_set *values);
// Opens a condition on the parameters, unless it is known. Only a convex one is tested exactly.
// `otherwise` (or null) gets the other branch, with a null block if there is none.
Scan scan_if(Scan *scan, isl_set *condition, Scan *otherwise);
// Whether the condition holds wherever the scan is.
bool scan_knows(const Scan *scan, isl_set *condition);
// The same, but also considers the steps of the open loops, which takes longer.
bool scan_knows_with_strides(const Scan *scan, isl_set *condition);

// Functions of bound parameters alone, as an affine map.
AppliedMap scan_map(Scan *scan, isl_multi_aff *functions);
Value *scan_value(Scan *scan, isl_aff *function);

// For a set with at most one point for each value of the parameters: writes what `visit` does under
// the condition that there is one.
typedef void PointVisitor(Scan *scan, isl_multi_aff *point, void *data);
void scan_point(Scan *scan, isl_set *set, PointVisitor *visit, void *data);
// Maps the statement's induction variables to the coordinates of `point`.
void scan_iterators(Scan *scan, const Statement *statement, isl_multi_aff *point, Map *mapping);
// Erases the scop's own ops and returns true or, if it has failed, all that was written since
// scan_start, given the op that was then before it.
bool scan_finish(Scop *scop, Op *previous);
