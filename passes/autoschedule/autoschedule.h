// The polyhedral loop optimizer.
#pragma once
#include "passes/autoschedule/parameters.h"
#include "passes/manager/pass.h"

// Reschedules the affine loop nests of `function`, except those that an earlier step has marked
// with the unit attribute `weft.scheduled`. Reads the options `quota` and `verify` of the pass.
// Returns false, with an error, if a schedule is refused.
bool autoschedule_function(Pass *pass, Op *function, const Target *target,
                           const TuningParameters *parameters);
