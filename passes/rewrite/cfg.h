// Tidying regions of several blocks.
#pragma once
#include "ir/ir.h"

// Within `root`: flattens scf.execute_region where branches may stand, erases unreachable blocks,
// drops block arguments that are unused or always the same, skips blocks that only branch on, and
// joins a block to the only one that goes to it. Returns whether it changed anything.
bool simplify_branches(Op *root);
