// Weft's own ops, which only the compiler's own steps make.
#pragma once
#include "ir/ir.h"

// clang-format off
#define WEFT_OPS(X) \
  X(weft_assert) X(weft_overlap) X(weft_convert_f16) X(weft_compare_exchange) X(weft_lanes) \
  X(weft_cancellation_point) X(weft_buffer_info) X(weft_permute) X(weft_multiply_pairs) \
  X(weft_sum_differences) X(weft_table_row)
// clang-format on
WEFT_OPS(DECLARE_OP)
extern const Dialect weft_dialect;

// Each `{}` in the message stands for the next of the values, which are of type index.
Op *build_weft_assert(Builder *b, Value *holds, const char *message, Values values);
// `table` is a string attribute.
Value *build_table_row(Builder *b, Attr *table, Value *offset, Type *type);

// Hints on ops of the vector dialect, which let their lowering use permutes.
// On a vector.gather with no masked lane: its offsets are below this many elements, which all
// exist.
#define TABLE_SIZE "weft.table_size"
// On a vector.compressstore: a whole vector fits, and the lanes past those stored are never read.
#define MAY_OVERWRITE "weft.may_overwrite"
