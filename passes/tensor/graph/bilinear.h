// What the fast bilinear algorithms, Winograd's and Strassen's, have in common. Each replaces a sum
// of products with constant weights by three kernels: one transforms tiles of the input into
// points, one multiplies a pair of matrices for each point, and one transforms the products back
// and applies the epilogue. The weights are transformed at compile time.
#pragma once
#include "passes/tensor/graph/graph.h"

typedef struct {
  Graph *graph;
  const Kernel *original;
  const Expression *input, *weight;
  // The original's loops, with one iteration for each tile, and the points. It has no reduction.
  Kernel tiled;
  int point_loop, channel_loop;
  LoopList tile_loops, filter_loops; // the rows and the columns of the products
} Decomposition;

// Sets the fields up to `tiled`. Returns false unless fast-math is on and `kernel` sums, in f32, a
// load times a constant.
bool begin_decomposition(Graph *graph, const Kernel *kernel, Decomposition *decomposition);
// sum + factor * term, where `sum` may be null.
const Expression *add_multiple(ExpressionPool *pool, const Expression *sum, double factor,
                               const Expression *term);
// Makes `loop` stand for element `position` of a tile of `tile_size`. An index above `max_index`
// is replaced by that.
void substitute_tile_index(const Decomposition *decomposition, Substitution *substitution, int loop,
                           int tile_size, int position, int64_t max_index);
// A load from a new temporary that is indexed by tile, point and `inner_loops`.
const Expression *make_point_matrices(const Decomposition *decomposition, LoopList inner_loops);
const Expression *select_point(const Decomposition *decomposition, const Expression *matrices,
                               int point);

// Stores one of `values` for each point.
Kernel *build_input_kernel(const Decomposition *decomposition, const Expression *matrices,
                           const Expression *const *values);
// `weights` is indexed by point, channel and filter.
Kernel *build_product_kernel(const Decomposition *decomposition, const Expression *inputs,
                             Buffer *weights, const Expression *products);
// Applies the epilogue to sums[i], which is at positions[i] of a tile. The positions ascend.
Kernel *build_output_kernel(const Decomposition *decomposition, const Expression *const *sums,
                            const Substitution *positions, int count);
