// The llvm dialect.
#pragma once
#include "ir/ir.h"

// clang-format off
#define LLVM_OPS(X) \
  X(llvm_mlir_undef)
// clang-format on
LLVM_OPS(DECLARE_OP)
extern const Dialect llvm_dialect;
