// The tensor dialect.
#pragma once
#include "ir/dialects/mixed.h"
#include "ir/ir.h"

// clang-format off
#define TENSOR_OPS(X) \
  X(tensor_empty) X(tensor_extract) X(tensor_insert) X(tensor_extract_slice) \
  X(tensor_insert_slice) X(tensor_parallel_insert_slice) X(tensor_cast) X(tensor_dim) \
  X(tensor_rank) X(tensor_from_elements) X(tensor_splat) X(tensor_generate) X(tensor_pad) \
  X(tensor_yield) X(tensor_expand_shape) X(tensor_collapse_shape) X(tensor_reshape) \
  X(tensor_concat) X(tensor_gather) X(tensor_scatter) X(tensor_bitcast)
// clang-format on
TENSOR_OPS(DECLARE_OP)
extern const Dialect tensor_dialect;

static inline bool is_tensor(Value *value) { return value->type->kind == TYPE_TENSOR; }

// The value itself if it has this type.
Value *build_tensor_cast(Builder *b, Value *tensor, Type *type);
// A tensor.empty with these sizes.
Value *build_empty(Builder *b, Mixeds sizes, Type *element);
// Appends the sizes of a ranked tensor or memref.
void build_sizes(Builder *b, Value *shaped, MixedVec *sizes);
// One size of a tensor, if its type or the op that makes it states that.
bool tensor_find_size(Value *tensor, int64_t dim, Mixed *size);
// The operand whose shape a result takes, or null.
Value *tensor_get_shape_source(Value *result);
// The value that a tensor.pad pads with everywhere, or null if that depends on its body.
Value *pad_value(Op *pad);
// The tensor that a tensor.cast makes `value` from, if its type says more; else `value`.
Value *skip_widening_cast(Value *value);
// Checks that there is one size for each `?` of the op's result.
bool verify_dynamic_sizes(Op *op, Values sizes);
