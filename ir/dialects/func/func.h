// The func dialect.
#pragma once
#include "ir/ir.h"

// clang-format off
#define FUNC_OPS(X) \
  X(func_func) X(func_return) X(func_call) X(func_constant) X(func_call_indirect)
// clang-format on
FUNC_OPS(DECLARE_OP)
extern const Dialect func_dialect;

Type *func_get_type(Op *function);
// With `has_body`, the function gets an empty entry block.
Op *build_func(Builder *b, const char *name, Type *type, bool is_public, bool has_body);
