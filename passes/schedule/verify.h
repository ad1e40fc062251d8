// The check of a schedule tree against the dependences. It knows nothing of how the tree was made.
#pragma once
#include "passes/schedule/tree.h"

// Both return false after reject_schedule, or if isl fails.
bool verify_node(const ScheduleNode *node, Scope outer_scope);
// `root` is the op whose body is the tree, which must leave nothing open.
bool verify_schedule(Op *root, SchedulingProblem problem);
