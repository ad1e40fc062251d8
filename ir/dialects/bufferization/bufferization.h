// The bufferization dialect.
#pragma once
#include "ir/ir.h"

// clang-format off
#define BUFFERIZATION_OPS(X) \
  X(bufferization_alloc_tensor) X(bufferization_to_tensor) X(bufferization_to_buffer) \
  X(bufferization_materialize_in_destination) X(bufferization_clone) X(bufferization_dealloc)
// clang-format on
BUFFERIZATION_OPS(DECLARE_OP)
extern const Dialect bufferization_dialect;

// A bufferization.alloc_tensor that starts as a copy of `tensor`.
Value *build_tensor_copy(Builder *b, Value *tensor);
