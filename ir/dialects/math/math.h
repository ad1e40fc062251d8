// The math dialect.
#pragma once
#include "ir/ir.h"

// clang-format off
#define MATH_OPS(X) \
  X(math_absf) X(math_absi) X(math_sqrt) X(math_rsqrt) X(math_cbrt) X(math_exp) X(math_exp2) \
  X(math_expm1) X(math_log) X(math_log2) X(math_log10) X(math_log1p) X(math_powf) X(math_fpowi) \
  X(math_ipowi) X(math_fma) X(math_copysign) X(math_ceil) X(math_floor) X(math_round) \
  X(math_roundeven) X(math_trunc) X(math_sin) X(math_cos) X(math_tan) X(math_asin) X(math_acos) \
  X(math_atan) X(math_atan2) X(math_sinh) X(math_cosh) X(math_tanh) X(math_asinh) X(math_acosh) \
  X(math_atanh) X(math_erf) X(math_erfc) X(math_ctlz) X(math_cttz) X(math_ctpop) X(math_isnan) \
  X(math_isinf) X(math_isfinite)
// clang-format on
MATH_OPS(DECLARE_OP)
extern const Dialect math_dialect;
