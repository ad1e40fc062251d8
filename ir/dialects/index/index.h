// The index dialect, for 64-bit indices. The `canonicalize` hook of each op rewrites it into arith.
#pragma once
#include "ir/dialects/arith/arith.h"

extern const OpDef index_constant, index_bool_constant, index_sizeof, index_cmp;
extern const Dialect index_dialect;

bool op_is_of_index_dialect(Op *op);
// Of an index.cmp; negative if its attribute names no predicate.
int index_cmp_get_predicate(Op *op);
// Of an index.constant, index.bool.constant or index.sizeof.
Attr *index_get_constant(Op *op);
