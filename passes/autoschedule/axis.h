// Finding, in each domain of a problem, a dimension that can be one common loop.
#pragma once
#include "passes/autoschedule/estimates.h"

typedef enum {
  AXIS_PARALLEL, // it carries no dependence
  AXIS_FORWARD,  // no dependence has a negative distance along it
} AxisKind;

typedef struct {
  AxisKind kind;
  const Dims *allowed; // for each domain; null for its free dimensions
  bool is_aligned;     // domains that share a matrix must traverse it along the same subscript
} AxisSearch;

// Prefers outer dimensions. Returns null if there is none.
Axis find_axis(SchedulingProblem problem, AxisSearch search);
// For each domain, its free dimensions but the one on `axis`.
Dims *get_other_dims(SchedulingProblem problem, Axis axis);
// The outermost source loop around all domains that still needs a loop, besides `skipped` (or
// null). Returns null if there is none.
Axis find_source_axis(SchedulingProblem problem, Axis skipped);
// What `axis` of `whole` is in `part`, a subset of its domains.
Axis restrict_axis(SchedulingProblem whole, Axis axis, SchedulingProblem part);

int64_t get_axis_extent(SchedulingProblem problem, Axis axis);
bool axis_is_non_rectangular(SchedulingProblem problem, Axis axis);
// Whether all domains that run at all take the same values along the axis.
bool axis_has_equal_ranges(SchedulingProblem problem, Axis axis);
// Whether all iterations of the axis write the same elements, as time steps do.
bool axis_is_temporal(SchedulingProblem problem, Axis axis);
// Whether the extent of the main domain along the axis is unbounded.
bool is_dynamic_axis(SchedulingProblem problem, Axis axis);
