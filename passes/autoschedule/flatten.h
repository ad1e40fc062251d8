// Joining a short last dimension, such as a pixel's channels, with the one before it.
//
//   for x in 0..W                          for q in 0..3W
//     for c in 0..3                  =>      y[q] = a[q + 3]
//       y[x][c] = a[x + 1][c]
//
// The order of iterations stays, so this is always legal. It is done where both counters occur only
// in such pairs of subscripts, and gives the vectorizer one long contiguous loop.
#pragma once
#include "ir/ir.h"

void flatten_short_rows(Op *function);
