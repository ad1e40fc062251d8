// Random changes to a schedule. They need not be legal, since the verifier refuses those that are
// not.
#pragma once
#include "ir/core/target.h"
#include "ir/ir.h"

// Changes one node of a schedule.nest, and may leave what follows it open. Returns false if it
// finds nothing to change.
bool mutate_nest(Op *nest, const Target *target, uint64_t *random);
// Appends overrides of some tuning parameters, as read_tuning_parameters takes them.
void mutate_parameters(Text *overrides, uint64_t *random);
