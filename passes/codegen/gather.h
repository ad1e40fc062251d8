// Gathers of adjacent elements, such as the coordinates of a point or the two pixels of an
// interpolation, as one short load for each lane and a transposition.
//
//   %x = from_elements %a[%i], %a[%j], ...             %i_xy = load %a[%i] : vector<2xf32>
//   %y = from_elements %a[%i + 1], %a[%j + 1], ...  => ...; %x, %y = shuffles of those
#pragma once
#include "ir/ir.h"

// Within each block in `root`. Common subexpressions must have been merged.
void coalesce_gathers(Op *root);
