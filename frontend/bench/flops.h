// How much arithmetic a call does.
#pragma once
#include "frontend/compile/compile.h"

// Runs an unoptimized copy of the function that counts its floating-point operations: one for each
// lane of an arithmetic op or math function, and two for a fused multiply-add. Returns false with
// errors in the context.
bool count_flops(Op *function, Data arguments, FILE *output, int64_t *count);
