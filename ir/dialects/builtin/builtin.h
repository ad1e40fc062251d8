// The builtin dialect.
#pragma once
#include "ir/ir.h"

// clang-format off
#define BUILTIN_OPS(X) \
  X(builtin_module) X(builtin_unrealized_conversion_cast)
// clang-format on
BUILTIN_OPS(DECLARE_OP)
extern const Dialect builtin_dialect;

// Returns a module with an empty root.
Module *module_new_empty(Context *ctx);
// Whether `op` is an unrealized_conversion_cast that changes only the signedness of integers. Such
// a cast can be run.
bool op_is_signedness_cast(Op *op);
// The value itself if it has this type.
Value *build_signedness_cast(Builder *b, Value *value, Type *type);
