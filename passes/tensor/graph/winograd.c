// Winograd's minimal filtering, F(m x m, 3 x 3), for convolutions of stride 1 under fast-math:
//
//   Y = A' [ sum over channels of (G g G') * (B' d B) ] A
//
// for input tiles d and filters g, with (m + 2)^2 products of matrices. A, B and G come from
// Toom-Cook interpolation at 0, at pairs of opposite points, and at infinity.
#include "passes/tensor/graph/bilinear.h"
#include "passes/tensor/graph/loops.h"
#include <math.h>

enum { FILTER_SIZE = 3, MAX_TILE_SIZE = 4, MAX_POINTS = MAX_TILE_SIZE + FILTER_SIZE - 1 };

// The loops of the convolution's kernel.
typedef struct {
  const Expression *weight;
  int outputs[2], windows[2]; // for the two spatial dimensions
  int channel, filter;
  LoopSet samples;
} Convolution;

typedef struct {
  int tile_size, point_count;
  double input[MAX_POINTS][MAX_POINTS];   // B'
  double filter[MAX_POINTS][FILTER_SIZE]; // G
  double points[MAX_POINTS];
} Transform;

// These points give a smaller rounding error than the usual 1 and 2.
static Transform make_transform(int tile_size) {
  Transform transform = {tile_size, tile_size + FILTER_SIZE - 1,
                         .points = {0, 0.625, -0.625, 1.5, -1.5}};
  const double *points = transform.points;
  int finite_count = transform.point_count - 1;
  if (tile_size == 2) {
    transform.points[1] = 1;
    transform.points[2] = -1;
  }
  for (int row = 0; row <= finite_count; row++) {
    double *polynomial = transform.input[row], denominator = 1;
    polynomial[0] = 1;
    for (int other = 0; other < finite_count; other++) {
      if (other == row) continue;
      for (int i = finite_count; i >= 0; i--)
        polynomial[i] = (i ? polynomial[i - 1] : 0) - points[other] * polynomial[i];
      denominator *= points[row] - points[other];
    }
    for (int i = 0; i < FILTER_SIZE; i++)
      transform.filter[row][i] =
          row < finite_count ? pow(points[row], i) / denominator : i == FILTER_SIZE - 1;
  }
  return transform;
}

static bool match_convolution(const Decomposition *decomposition, Convolution *convolution) {
  const Kernel *kernel = decomposition->original;
  const Expression *input = decomposition->input, *weight = decomposition->weight;
  *convolution = (Convolution){weight, .channel = -1, .filter = kernel->tiling.vector_loop};
  LoopSet parallel = get_parallel_loops(kernel), filter = get_loop_bit(convolution->filter);
  if (kernel->reductions.count != 3 || !(parallel & filter) || input->loops & filter ||
      weight->loops != (get_loop_set(kernel->reductions) | filter))
    return false;
  int found = 0;
  convolution->samples = parallel & ~filter;
  FOR_EACH (loop, kernel->reductions) {
    int output = 0;
    while (output < kernel->loop_count &&
           !(convolution->samples & get_loop_bit(output) &&
             input->linear.factors[output] == input->linear.factors[loop]))
      output++;
    if (output == kernel->loop_count || kernel->sizes[loop] != FILTER_SIZE || found == 2) {
      convolution->channel = loop;
      continue;
    }
    convolution->samples &= ~get_loop_bit(output);
    convolution->outputs[found] = output;
    convolution->windows[found++] = loop;
  }
  return found == 2 && input->linear.factors[convolution->channel] == 1;
}

// In vector multiply-adds. A tile size of 1 stands for the direct convolution.
static double estimate_cost(const Graph *graph, const Kernel *kernel,
                            const Convolution *convolution, int tile_size) {
  // What reading a weight from memory costs, and moving an element through a transform.
  enum { WEIGHT_COST = 14, TRANSFORM_COST = 14 };
  double tile_count = (double)multiply_sizes(kernel, convolution->samples);
  for (int i = 0; i < 2; i++)
    tile_count *= (double)ceil_div(kernel->sizes[convolution->outputs[i]], tile_size);
  double channels = (double)kernel->sizes[convolution->channel];
  double filters = (double)kernel->sizes[convolution->filter];
  double transforms = tile_size > 1 ? tile_count * (channels + filters) * TRANSFORM_COST : 0;
  return pow(tile_size + FILTER_SIZE - 1, 2) *
         (hypot(tile_count, WEIGHT_COST) * channels * filters + transforms);
}

// The table is indexed by point, channel and filter.
static Buffer *transform_filters(Graph *graph, const Kernel *kernel, const Convolution *convolution,
                                 const Transform *transform) {
  LoopList order = {
      {convolution->windows[0], convolution->windows[1], convolution->channel, convolution->filter},
      4};
  const float *filters =
      (const float *)tabulate_constant(graph, kernel, convolution->weight, order)->buffer->bytes;
  int64_t count = kernel->sizes[convolution->channel] * kernel->sizes[convolution->filter];
  int size = transform->point_count;
  Buffer *table =
      graph_add_buffer(graph, BUFFER_CONSTANT, convolution->weight->type, count * size * size);
  float *transformed = (float *)table->bytes;
  for (int64_t index = 0; index < count; index++)
    for (int row = 0; row < size; row++) {
      double partial[FILTER_SIZE];
      const double *g = transform->filter[row];
      for (int i = 0; i < FILTER_SIZE; i++) {
        const float *column = filters + i * count + index;
        partial[i] = g[0] * column[0] + g[1] * column[3 * count] + g[2] * column[6 * count];
      }
      for (int column = 0; column < size; column++) {
        g = transform->filter[column];
        transformed[(row * size + column) * count + index] =
            (float)(g[0] * partial[0] + g[1] * partial[1] + g[2] * partial[2]);
      }
    }
  return table;
}

// The rows of opposite points share their even and odd parts.
static void apply_input_transform(ExpressionPool *pool, const Transform *transform,
                                  const Expression **values, int stride) {
  const Expression *results[MAX_POINTS];
  for (int row = 0; row < transform->point_count; row++) {
    const Expression *parts[2] = {};
    double leading[2] = {};
    for (int i = transform->point_count - 1; i >= 0; i--) {
      double factor = transform->input[row][i];
      if (!parts[i % 2]) leading[i % 2] = factor;
      if (factor != 0)
        parts[i % 2] =
            add_multiple(pool, parts[i % 2], factor / leading[i % 2], values[i * stride]);
    }
    int first = leading[1] == 1;
    results[row] = add_multiple(pool, add_multiple(pool, nullptr, leading[first], parts[first]),
                                leading[!first], parts[!first]);
  }
  for (int row = 0; row < transform->point_count; row++) values[row * stride] = results[row];
}

static void apply_output_transform(ExpressionPool *pool, const Transform *transform,
                                   const Expression **values, int stride) {
  const Expression *results[MAX_TILE_SIZE] = {values[0]};
  int last = transform->point_count - 1;
  results[transform->tile_size - 1] = values[last * stride];
  for (int row = 0; row < transform->tile_size; row++)
    for (int i = 1; i < last; i += 2) {
      const Expression *pair = make_binary(pool, row % 2 ? &arith_subf : &arith_addf,
                                           values[i * stride], values[(i + 1) * stride]);
      results[row] = add_multiple(pool, results[row], pow(transform->points[i], row), pair);
    }
  for (int row = 0; row < transform->tile_size; row++) values[row * stride] = results[row];
}

// Position (row, column) of a tile. One past the output plus `margin` repeats the last index.
static Substitution locate_in_tile(const Decomposition *decomposition,
                                   const Convolution *convolution, int tile_size, int row,
                                   int column, int margin) {
  Substitution substitution = {make_identity_map()};
  for (int i = 0; i < 2; i++) {
    int loop = convolution->outputs[i];
    substitution.loops.items[convolution->windows[i]] = (Linear){};
    substitute_tile_index(decomposition, &substitution, loop, tile_size, i ? column : row,
                          decomposition->original->sizes[loop] - 1 + margin);
  }
  return substitution;
}

static Kernel *transform_input(const Decomposition *decomposition, const Convolution *convolution,
                               const Transform *transform, const Expression *matrices) {
  int size = transform->point_count;
  const Expression *values[MAX_POINTS * MAX_POINTS] = {};
  ExpressionPool *pool = &decomposition->graph->pool;
  for (int i = 0; i < size * size; i++) {
    Substitution position = locate_in_tile(decomposition, convolution, transform->tile_size,
                                           i / size, i % size, FILTER_SIZE - 1);
    values[i] = rewrite_expression(make_substituter(pool, &position), decomposition->input);
  }
  for (int i = 0; i < size; i++) apply_input_transform(pool, transform, values + i, size);
  for (int i = 0; i < size * size; i += size) apply_input_transform(pool, transform, values + i, 1);
  return build_input_kernel(decomposition, matrices, values);
}

static Kernel *transform_output(const Decomposition *decomposition, const Convolution *convolution,
                                const Transform *transform, const Expression *products) {
  int size = transform->point_count, tile_size = transform->tile_size;
  const Expression *values[MAX_POINTS * MAX_POINTS] = {}, *sums[MAX_TILE_SIZE * MAX_TILE_SIZE];
  Substitution positions[MAX_TILE_SIZE * MAX_TILE_SIZE];
  ExpressionPool *pool = &decomposition->graph->pool;
  for (int i = 0; i < size * size; i++) values[i] = select_point(decomposition, products, i);
  for (int i = 0; i < size; i++) apply_output_transform(pool, transform, values + i, size);
  for (int i = 0; i < size * tile_size; i += size)
    apply_output_transform(pool, transform, values + i, 1);
  for (int i = 0; i < tile_size * tile_size; i++) {
    int row = i / tile_size, column = i % tile_size;
    sums[i] = values[row * size + column];
    positions[i] = locate_in_tile(decomposition, convolution, tile_size, row, column, 0);
  }
  return build_output_kernel(decomposition, sums, positions, tile_size * tile_size);
}

bool apply_winograd(Graph *graph, Kernel *kernel, KernelVec *kernels) {
  Decomposition decomposition;
  Convolution convolution;
  if (!begin_decomposition(graph, kernel, &decomposition) ||
      !match_convolution(&decomposition, &convolution))
    return false;
  int tile_size = 1;
  for (int size = 2; size <= MAX_TILE_SIZE; size *= 2)
    if (estimate_cost(graph, kernel, &convolution, size) <
        estimate_cost(graph, kernel, &convolution, tile_size))
      tile_size = size;
  if (tile_size == 1) return false;
  Transform transform = make_transform(tile_size);
  Kernel *tiled = &decomposition.tiled;
  FOR_EACH (loop, INTS(convolution.outputs[0], convolution.outputs[1]))
    tiled->sizes[loop] = ceil_div(kernel->sizes[loop], tile_size);
  decomposition.point_loop = convolution.windows[0];
  tiled->sizes[decomposition.point_loop] = (int64_t)transform.point_count * transform.point_count;
  decomposition.channel_loop = convolution.channel;
  decomposition.filter_loops = (LoopList){{convolution.filter}, 1};
  decomposition.tile_loops = kernel_sort_parallel_loops(kernel, ~get_loop_bit(convolution.filter));
  const Expression *inputs =
      make_point_matrices(&decomposition, (LoopList){{convolution.channel}, 1});
  const Expression *products = make_point_matrices(&decomposition, decomposition.filter_loops);
  Buffer *filters = transform_filters(graph, kernel, &convolution, &transform);
  vec_push(kernels, transform_input(&decomposition, &convolution, &transform, inputs));
  vec_push(kernels, build_product_kernel(&decomposition, inputs, filters, products));
  vec_push(kernels, transform_output(&decomposition, &convolution, &transform, products));
  return true;
}
