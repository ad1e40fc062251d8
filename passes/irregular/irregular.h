// The optimizer for loop nests that the polyhedral model does not describe well: data-dependent
// bounds, branches and subscripts, periodic borders, narrow integers, and explicit parallel loops
// whose independence cannot be proven.
#pragma once
#include "passes/manager/pass.h"

// Turns affine.parallel into affine.for in the affine nests that need no promise of independence.
void serialize_provable_nests(Pass *pass, Op *function);
// Replaces the nests that it optimizes by scf.execute_region ops marked `weft.scheduled`, which
// contain no affine ops.
void optimize_irregular_nests(Pass *pass, Op *function, const Target *target);
