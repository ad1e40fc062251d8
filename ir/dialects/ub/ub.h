// The ub dialect.
#pragma once
#include "ir/ir.h"

// clang-format off
#define UB_OPS(X) \
  X(ub_poison)
// clang-format on
UB_OPS(DECLARE_OP)
extern const Dialect ub_dialect;
