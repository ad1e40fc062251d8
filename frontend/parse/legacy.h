// Spellings of recent MLIR releases that have one meaning today. Each is read with a warning.
#pragma once
#include "ir/core/op.h"

// The op that `name` stands for today, or null.
const OpDef *find_legacy_op(Context *ctx, Location loc, const char *name);
// Adds what an older spelling left out of `op`, which was written as `name`. Returns false after an
// error.
bool upgrade_legacy_op(Op *op, const char *name, size_t name_size);
