// The passes that run several iterations of an affine.for at once, and what they share.
#pragma once
#include "passes/codegen/unroll.h"
#include "passes/manager/loop_selection.h"

extern const PassDef unroll_pass, unroll_jam_pass, super_vectorize_pass;

// Whether there is no affine.for in it.
bool loop_is_innermost(Op *loop);
// Whether that many copies of the loop's body stay within the limit; if not, declines the loop.
bool can_repeat_body(Pass *pass, Op *loop, int64_t copies);
