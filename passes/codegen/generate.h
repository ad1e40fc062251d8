// The code generator: from a schedule tree to loops.
#pragma once
#include "passes/schedule/tree.h"

// Writes the code of the complete tree in the body of `root` in front of the scop's ops, and erases
// those. Appends the new ops that have regions to `nests`; if the tree has vector loops, these need
// expand_strided_accesses and lower-affine. Returns false, having changed nothing, if the scop
// fails. The result depends only on the tree and the statements.
bool generate_loops(Op *root, SchedulingProblem problem, OpVec *nests);
