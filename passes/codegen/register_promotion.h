// Register promotion for fused loops within a loop that is about to be vectorized. An element that
// each lane keeps accessing is loaded once, and stored once.
//
//   for j                                 slot = f[i]
//     f[i] += g(p[i], p[j])        =>     own = p[i]
//     ...                                 for j { slot += g(own, p[j]); ... }
//                                         f[i] = slot
//
// Legal if every other access that may overlap the element is a read, and this one is too.
#pragma once
#include "ir/ir.h"

// For the loops that are directly in `outer`. Different memrefs must not alias.
void promote_invariant_accesses(Op *outer);
