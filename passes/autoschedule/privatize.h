// Removing the dependences that come only from reusing storage.
//
//   for i { s = 0; for j { s += ... }; y[i] = f(s) }   =>   for i { s[i] = 0; ... y[i] = f(s[i]) }
//
// A memref whose every read follows a write in the same iteration of some loops becomes a temporary
// with a subscript for each of them; allocation shrinks it again. If the memref outlives the scop,
// the iterations that store its last values keep using it.
#pragma once
#include "passes/analysis/scop.h"

// Changes the model alone: its accesses, and its list of statements.
void scop_privatize(Scop *scop);
