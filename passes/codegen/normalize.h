// Loop normalization: lower bound 0 and step 1.
#pragma once
#include "ir/dialects/affine/affine.h"

bool loop_is_normalized(Op *loop);
// Whether each lower bound of `loop` is one expression, or else a symbol.
bool can_normalize(Op *loop);
// For an affine.for or affine.parallel that can_normalize accepts. An affine.apply computes each
// original induction variable.
void normalize_loop(Op *loop);
// Whether `op` is an affine.for whose bounds cannot wrap when scaled. The loops that run when an
// entry test fails may have any bounds.
bool can_scale_bounds(Op *op);
AppliedMap scale_bound(AppliedMap bound, int64_t factor);
