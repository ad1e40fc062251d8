// Applying a user's schedule: its nodes are checked and copied, and what it leaves open is
// scheduled.
#pragma once
#include "passes/autoschedule/scheduler.h"

// `nest` is a schedule.nest. Makes the scop fail if it is illegal or does not fit.
void complete_schedule(Scheduler s, Op *nest, SchedulingProblem problem);
