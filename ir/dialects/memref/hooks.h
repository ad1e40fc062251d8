// What the rows of the memref dialect name.
#pragma once
#include "ir/dialects/memref/memref.h"

extern const Directive global_directive, dma_directive, permutation_directive,
    alloca_scope_directive;

bool verify_memref_alloc(Op *op), verify_memref_realloc(Op *op), verify_alloca_scope(Op *op),
    verify_memref_indices(Op *op), verify_memref_copy(Op *op), verify_memref_cast(Op *op),
    verify_memref_dim(Op *op), verify_memref_global(Op *op), verify_subview(Op *op),
    verify_memref_view(Op *op), verify_reinterpret_cast(Op *op), verify_memref_reshape(Op *op),
    verify_dynamic_reshape(Op *op), verify_memref_transpose(Op *op), verify_space_cast(Op *op),
    verify_memref_metadata(Op *op), verify_dma_start(Op *op), verify_atomic_rmw(Op *op);
bool verify_get_global(Op *op, Map *symbol_cache);

Folded fold_memref_cast(Op *op), fold_memref_dim(Op *op), fold_memref_rank(Op *op),
    fold_memref_load(Op *op), fold_subview(Op *op), fold_memref_transpose(Op *op),
    fold_assume_alignment(Op *op);

Pattern canonicalize_memref_alloc, canonicalize_alloca_scope, canonicalize_memref_copy,
    canonicalize_memref_dim, canonicalize_subview, canonicalize_memref_view,
    canonicalize_reinterpret_cast, canonicalize_memref_reshape, canonicalize_memref_transpose,
    canonicalize_space_cast, canonicalize_memref_metadata;
