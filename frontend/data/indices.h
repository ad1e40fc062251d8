// Which integer arguments serve as indices, such as token ids, and what range they must be in.
#pragma once
#include "backend/runtime/datum.h"

// One more than the largest value that the parameter, or each of its elements, may have so that the
// accesses that it indexes are in bounds; 0 if it is not known to index any. `arguments` give the
// sizes of the other parameters, where those are known.
int64_t find_index_limit(Value *parameter, Data arguments);
