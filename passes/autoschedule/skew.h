// Skewing: making all dependence distances along one axis nonnegative by adding a multiple of
// another.
#pragma once
#include "passes/autoschedule/axis.h"

typedef struct {
  PartialSchedule schedule;
  int64_t slope;
} SkewedSchedule;

// `space + slope * time + shift`, with the minimum slope and shifts. Its schedule is null if there
// are none, or if `space` is null.
SkewedSchedule find_skew(const TuningParameters *parameters, SchedulingProblem problem,
                         PartialSchedule time, PartialSchedule space);
