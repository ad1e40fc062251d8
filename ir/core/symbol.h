// Named ops and the references to them.
#pragma once
#include "ir/core/op.h"

// The interned `sym_name`, or null.
const char *symbol_get_name(Op *op);
bool symbol_is_public(Op *op);
// The op of this name directly in a symbol table, or null. Takes linear time.
Op *symbol_find(Op *table, const char *name);
// Resolves a reference from the symbol table nearest around `from`. `cache` (or null) makes
// repeated lookups take constant time, and holds while no symbol is added or renamed.
Op *symbol_resolve(Op *from, Attr *reference, Map *cache);
// An interned name that starts with `stem` and is not yet in the table.
const char *symbol_make_unique_name(Op *table, const char *stem);
