// Offsets, sizes and strides, as memref.subview and the slices of tensors have them.
#pragma once
#include "ir/dialects/constraints.h"
#include "ir/dialects/mixed.h"

// For a row with TRAIT_SEGMENTED and mixed_directive. The operands come last.
// clang-format off
#define SLICE_OPERANDS \
  {"offsets", &index_type, VARIADIC}, {"sizes", &index_type, VARIADIC}, \
  {"strides", &index_type, VARIADIC}
#define SLICE_ATTRS \
  {"static_offsets", &i64_list_attr}, {"static_sizes", &i64_list_attr}, \
  {"static_strides", &i64_list_attr}
// clang-format on
#define SLICE_FORMAT \
  "[@mixed(offsets, static_offsets)] [@mixed(sizes, static_sizes)] " \
  "[@mixed(strides, static_strides)]"

typedef struct {
  Mixeds offsets, sizes, strides;
} Slice;

Slice op_get_slice(Op *op);
void op_set_slice(Op *op, Slice slice);
// `leading` are the operands before the offsets.
Op *build_slice_op(Builder *b, const OpDef *def, Values leading, Slice slice, Types results);

// Checks the lists: their lengths, their values, and that no constant offset or size is negative.
bool verify_slice_lists(Op *op, int num_offsets, int rank);
// Checks the lists, that the slice lies within `whole` as far as constants tell, and that `part`
// has the same element type and the slice's sizes, save some that are 1.
bool verify_slice(Op *op, Type *whole, Type *part);

// Appends the positions in `sizes` that `shape` keeps; the rest must be 1. Of several unit sizes
// that could be kept, the first is. Returns false if the shape does not fit.
bool slice_kept_dims(Ints sizes, Ints shape, IntVec *kept);
// The slice's constant sizes at the kept positions, interned.
Ints slice_shape(Context *ctx, Slice slice, Ints kept);

bool slice_equal(Slice a, Slice b);
// Whether no constant says that the slice leaves this shape.
bool slice_fits(Slice slice, Ints shape);
// Whether it is all of a shape, which must be static.
bool slice_is_whole(Slice slice, Ints shape);
// Folds the values that are constants, unless the slice would no longer be valid in this shape.
// Returns whether it changed.
bool slice_fold_constants(Module *module, Slice *slice, Ints shape);
// The slice of the source that `inner` takes from the result of `outer`, which kept these dims.
Slice build_composed_slice(Builder *b, Slice outer, Ints kept, Slice inner);
// Appends the indices into the source of the element at `indices` of the result.
void build_slice_indices(Builder *b, Slice slice, Ints kept, Values indices, ValueVec *source);
