// Loop unswitching and index-set splitting, for the conditions that fusion leaves in scalar loops.
#pragma once
#include "ir/dialects/dialects.h"

// Takes conditions out of the long innermost loops within `root`. Keeps the order of all ops.
void split_guarded_loops(Op *root);
