// What the rows of the affine dialect name.
#pragma once
#include "ir/dialects/affine/affine.h"
#include "ir/syntax/format.h"

extern const Directive affine_for_directive, affine_if_directive, affine_parallel_directive,
    applied_map_directive, affine_indices_directive, affine_dma_directive;

// The name of the attribute that holds the map of an op's address.
const char *affine_get_address_attr(const OpDef *def, int which);
// How many results of its map each bound of an affine.parallel has.
Attr *affine_get_groups_attr(Context *ctx, Ints lengths);
// Whether the value is sure to be no symbol, or no dim.
bool value_is_invalid_affine_operand(Value *value, bool as_symbol);
// Replaces each map of the op by what `change` makes of it. Returns whether any differs.
bool affine_op_update(Op *op, AppliedMap (*change)(Module *, AppliedMap));

bool verify_affine_for(Op *op), verify_affine_if(Op *op), verify_affine_parallel(Op *op),
    verify_affine_apply(Op *op), verify_affine_access(Op *op), verify_affine_dma(Op *op),
    verify_delinearize(Op *op), verify_linearize(Op *op);

Folded fold_affine_apply(Op *op), fold_affine_load(Op *op);
Pattern canonicalize_affine_for, canonicalize_affine_if, canonicalize_affine_maps,
    canonicalize_affine_extremum, canonicalize_affine_access, canonicalize_delinearize,
    canonicalize_linearize;
