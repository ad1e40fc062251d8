// The passes that know nothing of loops' iterations or of buffers.
#pragma once
#include "passes/manager/pass.h"

extern const PassDef canonicalize_pass, cse_pass, sccp_pass, inline_pass, symbol_dce_pass,
    licm_pass, strip_debuginfo_pass;

// Appends the symbol references in the attributes of the op itself.
void op_collect_symbol_references(Op *op, AttrVec *references);
// Erases the private symbols within `root` that nothing live refers to: those of kind `def`, or
// all of them if that is null.
void erase_dead_symbols(Pass *pass, Op *root, const OpDef *def);
