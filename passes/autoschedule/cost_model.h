// The cost model: the cycles that a schedule tree takes, estimated from extents and strides.
#pragma once
#include "passes/autoschedule/scheduler.h"

// `block` has the complete tree for `problem`, at the scheduler's cursor. Infinite if it needs a
// temporary that is too large.
double estimate_cost(const Scheduler *s, Block *block, SchedulingProblem problem);
// Gives the root and each node of the complete tree the integer attribute `cost`, of all that it
// applies to.
void annotate_costs(const Scheduler *s);
// A cost that no schedule is expected to beat; with `is_scalar`, none of scalar loops on one
// thread.
double estimate_min_cost(const Scheduler *s, SchedulingProblem problem, bool is_scalar);
