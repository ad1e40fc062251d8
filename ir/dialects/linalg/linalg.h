// The linalg dialect.
#pragma once
#include "ir/ir.h"

// clang-format off
#define LINALG_OPS(X) \
  X(linalg_generic) X(linalg_map) X(linalg_reduce) X(linalg_transpose) X(linalg_broadcast) \
  X(linalg_index) X(linalg_yield) X(linalg_fill) X(linalg_copy) X(linalg_softmax) \
  X(linalg_contract) X(linalg_elementwise) X(linalg_add) X(linalg_sub) X(linalg_mul) \
  X(linalg_div) X(linalg_div_unsigned) X(linalg_max) X(linalg_min) X(linalg_powf) \
  X(linalg_select) X(linalg_exp) X(linalg_log) X(linalg_abs) X(linalg_ceil) X(linalg_floor) \
  X(linalg_negf) X(linalg_reciprocal) X(linalg_round) X(linalg_sqrt) X(linalg_rsqrt) \
  X(linalg_square) X(linalg_tanh) X(linalg_erf) X(linalg_matmul) X(linalg_batch_matmul) \
  X(linalg_batch_reduce_matmul) X(linalg_matvec) X(linalg_vecmat) X(linalg_batch_matvec) \
  X(linalg_batch_vecmat) X(linalg_dot) X(linalg_mmt4d) X(linalg_quantized_matmul) \
  X(linalg_conv_1d) X(linalg_conv_2d) X(linalg_conv_3d) X(linalg_conv_1d_nwc_wcf) \
  X(linalg_conv_1d_ncw_fcw) X(linalg_conv_2d_nhwc_hwcf) X(linalg_conv_2d_nhwc_fhwc) \
  X(linalg_conv_2d_nchw_fchw) X(linalg_conv_2d_ngchw_gfchw) X(linalg_conv_3d_ndhwc_dhwcf) \
  X(linalg_conv_3d_ncdhw_fcdhw) X(linalg_depthwise_conv_1d_nwc_wc) \
  X(linalg_depthwise_conv_2d_nhwc_hwc) X(linalg_depthwise_conv_2d_nhwc_hwcm) \
  X(linalg_depthwise_conv_2d_nchw_chw) X(linalg_pooling_nhwc_sum) X(linalg_pooling_nhwc_max) \
  X(linalg_pooling_nhwc_min) X(linalg_pooling_nchw_sum) X(linalg_pooling_nchw_max) \
  X(linalg_pooling_nwc_sum) X(linalg_pooling_nwc_max) X(linalg_pooling_ncw_sum) \
  X(linalg_pooling_ncw_max) X(linalg_quantized_batch_matmul) X(linalg_conv_2d_nhwc_hwcf_q) \
  X(linalg_conv_2d_nhwc_fhwc_q) X(linalg_conv_2d_nchw_fchw_q) X(linalg_conv_2d_ngchw_gfchw_q) \
  X(linalg_conv_2d_nhwgc_gfhwc_q) X(linalg_conv_3d_ndhwc_dhwcf_q) \
  X(linalg_depthwise_conv_2d_nhwc_hwc_q) X(linalg_depthwise_conv_2d_nhwc_hwcm_q) \
  X(linalg_batch_mmt4d) X(linalg_conv_2d_ngchw_fgchw) X(linalg_conv_2d_nhwgc_gfhwc) \
  X(linalg_depthwise_conv_1d_ncw_cw) X(linalg_depthwise_conv_1d_nwc_wcm) \
  X(linalg_depthwise_conv_3d_ncdhw_cdhw) X(linalg_depthwise_conv_3d_ndhwc_dhwc) \
  X(linalg_depthwise_conv_3d_ndhwc_dhwcm) X(linalg_pooling_ndhwc_sum) X(linalg_pooling_ndhwc_max) \
  X(linalg_pooling_ndhwc_min) X(linalg_pooling_nwc_min) X(linalg_pooling_nhwc_max_unsigned) \
  X(linalg_pooling_nhwc_min_unsigned) X(linalg_pooling_nwc_max_unsigned) \
  X(linalg_pooling_nwc_min_unsigned) X(linalg_pack) X(linalg_unpack)
// clang-format on
LINALG_OPS(DECLARE_OP)
extern const Dialect linalg_dialect;

typedef SPAN(AffineMap *const) AffineMaps;
typedef VEC_OF(AffineMap *, AffineMaps) MapVec;

// A structured op is a loop nest. At each point, in lexicographic order of the loops, its body gets
// one element of each operand (or the operand itself, if that is no tensor or memref) and yields
// one element of each init. Every linalg op but index, yield, softmax, pack and unpack is one,
// and has its body.
typedef struct {
  Values inputs, inits;
  AffineMaps maps;   // for each operand, from the loops to its indices
  Ints is_reduction; // for each loop
  Block *body;
} Structured;

bool op_is_structured(Op *op);
// For a valid op. Returns false if it is not structured. The lists live as long as the context.
bool get_structured(Op *op, Structured *structured);
// The body's argument for an operand.
Value *structured_get_argument(const Structured *structured, int operand);
// The first operand, and its dimension, that `loop` alone indexes: their size is the trip count.
bool structured_find_loop_source(const Structured *structured, int loop, int *operand, int *dim);

// Returns a linalg.generic whose block has its arguments but no ops. Ignores `structured->body`.
Op *build_generic(Builder *b, const Structured *structured);
// These give a result if `init` is a tensor.
Op *build_fill(Builder *b, Value *value, Value *init);
Op *build_linalg_copy(Builder *b, Value *source, Value *init);
