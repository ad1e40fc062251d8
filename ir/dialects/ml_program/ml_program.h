// The globals of the ml_program dialect: variables that hold a tensor or a scalar.
#pragma once
#include "ir/ir.h"

// clang-format off
#define ML_PROGRAM_OPS(X) \
  X(ml_program_global) X(ml_program_global_load) X(ml_program_global_load_const) \
  X(ml_program_global_store)
// clang-format on
ML_PROGRAM_OPS(DECLARE_OP)
extern const Dialect ml_program_dialect;

// The global's initial value, if that is a constant that fits its type; else null.
Attr *ml_program_get_initial_value(Op *global);
