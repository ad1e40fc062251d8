// Remarks on the nests for which no strategy has made one.
#pragma once
#include "passes/autoschedule/scheduler.h"

// `is_kept`: the loops stay as they are. `is_given`: the tree is from a schedule file.
void describe_schedule(const ScheduleTree *tree, bool is_kept, bool is_given, RemarkVec *remarks);
// "`%a`", or where it is defined if it has no name.
const char *describe_memref(Value *memref);
