// Iterating over a multi-index in row-major order.
#pragma once
#include "ir/support/vec.h"

// Steps to the next index in row-major order. After the last it returns false, with all zeros.
bool index_increment(int64_t *index, Ints sizes);
