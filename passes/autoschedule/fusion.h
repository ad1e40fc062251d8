// Which of the parts that could run one after another share their loops instead.
#pragma once
#include "passes/autoschedule/scheduler.h"

typedef struct {
  SchedulingProblem group, next, both;
} FusionCandidate;
// Decides whether `next` is fused with `group`.
typedef bool FusionPredicate(const Scheduler *s, FusionCandidate fusion, const void *data);
// Fuses adjacent parts, greedily from the first.
ProblemList fuse_adjacent(const Scheduler *s, SchedulingProblem whole, ProblemList parts,
                          FusionPredicate *should_fuse, const void *data);

// Schedules the components of `whole`, fusing them where that keeps data in registers or caches.
void schedule_components(Scheduler s, SchedulingProblem whole, ProblemList components);
