// Making entries safe for arguments that overlap.
#pragma once
#include "ir/ir.h"

// Whether a call may write to an argument that overlaps another, and must then still run.
bool may_need_fallback(Op *function);
bool has_disjoint_entry(Module *module);
// Gives the name of each public function that is marked `weft.disjoint` to a new one, which calls
// it if the buffers that it writes are disjoint from all others. If they are not, the new one calls
// the function's `weft.fallback`, or else a copy of the function in `original`, the module before
// it was optimized. If that was marked already, it faults.
void guard_disjoint_entries(Module *module, Module *original);
