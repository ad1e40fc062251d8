// The steps that the passes of this directory are made of, besides plan.h and ownership.h.
#pragma once
#include "passes/manager/pass.h"

// With `into_memrefs`, a `restrict` memref may also serve as a destination.
void eliminate_empty_tensors(Pass *pass, Op *root, bool into_memrefs);
