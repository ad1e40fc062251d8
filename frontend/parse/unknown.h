// What to do about names that are not registered.
#pragma once
#include "ir/core/op_def.h"

// Whether MLIR 22 has a dialect of this name.
bool is_mlir_dialect(const char *name, size_t size);
// The op of this name, or else one that stands for it if the context allows that; or else null,
// after report_unknown_op.
const OpDef *find_generic_op(Context *ctx, Location loc, const char *name);
// Explains why there is no such op: it is misspelt, renamed, out of scope or foreign.
bool report_unknown_op(Context *ctx, Location loc, const char *name, bool is_generic);
