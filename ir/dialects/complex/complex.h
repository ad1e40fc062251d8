// The complex dialect. lower-custom-ops turns each number into a vector of its two parts.
#pragma once
#include "ir/ir.h"

// clang-format off
#define COMPLEX_OPS(X) \
  X(complex_constant) X(complex_create) X(complex_re) X(complex_im) X(complex_add) X(complex_sub) \
  X(complex_mul) X(complex_div) X(complex_neg) X(complex_conj) X(complex_abs) X(complex_angle) \
  X(complex_exp) X(complex_log) X(complex_sqrt) X(complex_eq) X(complex_neq)
// clang-format on
COMPLEX_OPS(DECLARE_OP)
extern const Dialect complex_dialect;

// `part` is f32 or f64.
Type *type_get_complex(Type *part);
// Null for any other type.
Type *complex_get_part_type(Type *type);
// `vector<2xPART>`, which has the same layout in memory.
Type *complex_get_pair_type(Type *type);
// The tensor type of the parts of a shape of complex numbers: that shape, and then 2.
Type *complex_get_parts_tensor_type(Type *shaped);
