// The memref dialect.
#pragma once
#include "ir/dialects/slice.h"

// clang-format off
#define MEMREF_OPS(X) \
  X(memref_alloc) X(memref_alloca) X(memref_alloca_scope) X(memref_alloca_scope_return) \
  X(memref_dealloc) X(memref_realloc) X(memref_load) X(memref_store) X(memref_copy) \
  X(memref_cast) X(memref_dim) X(memref_rank) X(memref_global) X(memref_get_global) \
  X(memref_subview) X(memref_view) X(memref_reinterpret_cast) X(memref_expand_shape) \
  X(memref_collapse_shape) X(memref_reshape) X(memref_transpose) X(memref_memory_space_cast) \
  X(memref_assume_alignment) X(memref_extract_strided_metadata) X(memref_prefetch) \
  X(memref_dma_start) X(memref_dma_wait) X(memref_atomic_rmw) \
  X(memref_extract_aligned_pointer_as_index)
// clang-format on
MEMREF_OPS(DECLARE_OP)
extern const Dialect memref_dialect;

static inline bool op_is_allocation(Op *op) {
  return op_is(op, &memref_alloc) || op_is(op, &memref_alloca);
}
// `def` is memref.alloc or memref.alloca.
Value *build_alloc(Builder *b, const OpDef *def, Type *type, Values dynamic_sizes);
Value *build_load(Builder *b, Value *memref, Values indices);
Op *build_store(Builder *b, Value *value, Value *memref, Values indices);
// A size of a memref or tensor: a constant if its type has one.
Value *build_dim(Builder *b, Value *shaped, int dim);
// The value itself if it has this type already.
Value *build_memref_cast(Builder *b, Value *memref, Type *type);
// Keeps the dims `kept` of the slice; the others must have size 1.
Value *build_subview(Builder *b, Value *source, Slice slice, Ints kept);

bool memref_is_strided(Type *type);
// `strided<[1]>` counts, and so does an identity map with unused symbols.
bool has_identity_layout(Type *memref);
bool memref_cast_is_valid(Type *from, Type *to);
// The value before any number of memref.casts.
Value *strip_memref_casts(Value *memref);
// The source of a memref.cast, if that is ranked; else the value itself.
Value *strip_memref_cast(Value *memref);
// The source of a memref.cast that only forgets what a ranked type knows; else the value itself.
Value *strip_widening_casts(Value *memref);
// One size of a memref, if its type or the op that makes it states that.
bool memref_find_size(Value *memref, int64_t dim, Mixed *size);
// The source dims that a memref.subview keeps, interned.
Ints subview_get_kept_dims(Op *subview);
// The types that views of a strided memref have.
Type *infer_subview_type(Type *source, Slice slice, Ints kept);
Type *infer_transposed_type(Type *source, AffineMap *permutation);
Type *infer_expanded_type(Type *source, Ints groups, Ints shape);
// Null if a group is not contiguous or, with `certain`, if the type cannot show that it is.
Type *infer_collapsed_type(Type *source, Ints groups, bool certain);

// The operands of a memref.dma_start.
typedef struct {
  Value *source, *destination, *tag;
  Values source_indices, destination_indices, tag_indices;
  Value *num_elements;
  Value *stride, *run_length; // null unless it is strided
} DmaOperands;
DmaOperands get_dma_operands(Op *start);

// A pattern: makes the op address the ranked source of a memref.cast in place of its result. A
// value that is being stored is no address.
bool absorb_memref_casts(Builder *b, Op *op);
// The element at these indices if the memref is a constant global that tells it, else null.
Attr *get_constant_element(Value *memref, Mixeds indices);
// Whether values of this type can be combined that way.
bool rmw_accepts(int64_t kind, Type *type);
