// Loop rerolling: undoes unrolling, so that the vectorizer sees contiguous accesses.
//
//   for i in 0..n step 2                   for t in 0..2 * ceil(n / 2)
//     y[i] += a * x[i]               =>      y[t] += a * x[t]
//     y[i + 1] += a * x[i + 1]
//
// The order of the ops stays, so this is always legal. The body must consist of copies that are
// equal but for their subscripts, and those must advance evenly from one copy to the next.
#pragma once
#include "ir/ir.h"

void reroll_loops(Op *function);
