// Parallel loops over tiles, with the decisions that wait for the sizes of a call.
#pragma once
#include "passes/codegen/instances.h"

// Opens the scf.parallel for a schedule.parallel `op`, or for one diagonal of a schedule.wavefront.
void open_parallel_loop(Generator *g, SchedulingProblem problem, TileSpecs tiles, Op *op);
