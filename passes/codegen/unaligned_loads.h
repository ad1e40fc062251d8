// Unaligned load elimination, for stencils. A vector that is as long as a cache line straddles two
// unless it is aligned, and then takes longer to load than to shuffle.
//
//   %a = affine.vector_load %A[%i]            %a = affine.vector_load %A[%i]
//   %b = affine.vector_load %A[%i + 1]        %c = affine.vector_load %A[%i + 8]
//   %c = affine.vector_load %A[%i + 8]        %b = vector.shuffle %a, %c [1, 2, ..., 8]
#pragma once
#include "ir/ir.h"

// Whether the block loads an element and one of the next two in its row.
bool has_adjacent_loads(Block *block);
// In each block within `root`: takes such a vector out of the two around it that line up with the
// block's store, if the block loads both. forward_accesses must follow, to remove repeated loads.
void eliminate_unaligned_loads(Op *root);
