// Strassen's algorithm for products with constant weights, under fast-math. It splits each matrix
// into 2 x 2 blocks, and needs 7 products of their sums in place of 8. The rows of the blocks
// alternate, so their number need not be even. A second level would triple the weights' memory,
// and its transforms take most of what it saves.
#include "passes/tensor/graph/bilinear.h"
#include "passes/tensor/graph/costs.h"
#include "passes/tensor/graph/loops.h"
#include <math.h>

enum { BLOCK_COUNT = 4, PRODUCT_COUNT = 7 };
// By how much the weights of one graph may grow.
enum { MAX_ADDED_BYTES = 256 << 20 };

// The blocks are in row-major order.
static const signed char input_coefficients[PRODUCT_COUNT][BLOCK_COUNT] = {
    {1, 0, 0, 1}, {0, 0, 1, 1},  {1, 0, 0, 0}, {0, 0, 0, 1},
    {1, 1, 0, 0}, {-1, 0, 1, 0}, {0, 1, 0, -1}};
static const signed char weight_coefficients[PRODUCT_COUNT][BLOCK_COUNT] = {
    {1, 0, 0, 1}, {1, 0, 0, 0}, {0, 1, 0, -1}, {-1, 0, 1, 0},
    {0, 0, 0, 1}, {1, 1, 0, 0}, {0, 0, 1, 1}};
static const signed char output_coefficients[BLOCK_COUNT][PRODUCT_COUNT] = {
    {1, 0, 0, 1, -1, 0, 1}, {0, 0, 1, 0, 1, 0, 0}, {0, 1, 0, 1, 0, 0, 0}, {1, -1, 1, 0, 0, 1, 0}};

// The positive terms come first, so that none needs a negation.
static const Expression *combine_terms(ExpressionPool *pool, const signed char *coefficients,
                                       const Expression *const *terms, int count) {
  const Expression *sum = nullptr;
  for (int sign = 1; sign >= -1; sign -= 2)
    for (int i = 0; i < count; i++)
      if (coefficients[i] == sign) sum = add_multiple(pool, sum, sign, terms[i]);
  return sum;
}

// The blocks split the outermost of the filters' loops.
static Buffer *transform_weights(const Decomposition *decomposition) {
  Graph *graph = decomposition->graph;
  const Kernel *tiled = &decomposition->tiled;
  LoopList order = decomposition->filter_loops;
  loop_list_insert(&order, 0, decomposition->channel_loop);
  const float *weights =
      (const float *)tabulate_constant(graph, decomposition->original, decomposition->weight, order)
          ->buffer->bytes;
  int64_t depth = tiled->sizes[decomposition->channel_loop],
          width = multiply_sizes(tiled, get_loop_set(decomposition->filter_loops));
  Buffer *table = graph_add_buffer(graph, BUFFER_CONSTANT, decomposition->weight->type,
                                   PRODUCT_COUNT * depth * width);
  graph->added_weight_bytes += (PRODUCT_COUNT - BLOCK_COUNT) * depth * width * (int)sizeof(float);
  for (int64_t row = 0; row < depth; row++)
    for (int product = 0; product < PRODUCT_COUNT; product++)
      for (int block = 0; block < BLOCK_COUNT; block++) {
        float coefficient = weight_coefficients[product][block];
        float *sums = (float *)table->bytes + (product * depth + row) * width;
        const float *terms = weights + ((block / 2 * depth + row) * 2 + block % 2) * width;
        for (int64_t i = 0; i < width && coefficient != 0; i++) sums[i] += coefficient * terms[i];
      }
  return table;
}

static Substitution locate_block(const Decomposition *decomposition, int row_loop, int column_loop,
                                 int block) {
  Substitution substitution = {make_identity_map()};
  substitute_tile_index(decomposition, &substitution, row_loop, 2, block / 2,
                        decomposition->original->sizes[row_loop] - 1);
  substitution.loops.items[column_loop] = get_loop_index(&decomposition->tiled, column_loop);
  substitution.loops.items[column_loop].constant =
      block % 2 * decomposition->tiled.sizes[column_loop];
  return substitution;
}

// Products with the same input, such as those for queries, keys and values, share its transform.
static const Expression *transform_input(const Decomposition *decomposition, int row_loop,
                                         KernelVec *kernels) {
  Graph *graph = decomposition->graph;
  struct {
    const Expression *input;
    int64_t point_loop, channel_loop, sizes[MAX_LOOPS];
  } key = {decomposition->input, decomposition->point_loop, decomposition->channel_loop};
  for (int loop = 0; loop < decomposition->original->loop_count; loop++)
    if (!CONTAINS(decomposition->filter_loops, loop))
      key.sizes[loop] = decomposition->original->sizes[loop];
  const Expression *matrices = map_get_bytes(&graph->transformed_inputs, &key, sizeof key);
  if (matrices) return matrices;
  matrices = make_point_matrices(decomposition, (LoopList){{decomposition->channel_loop}, 1});
  map_entry_bytes(&graph->transformed_inputs, arena_copy(&graph->pool.arena, &key, sizeof key),
                  sizeof key)
      ->value = (void *)matrices;
  const Expression *blocks[BLOCK_COUNT], *sums[PRODUCT_COUNT];
  for (int block = 0; block < BLOCK_COUNT; block++) {
    Substitution position =
        locate_block(decomposition, row_loop, decomposition->channel_loop, block);
    blocks[block] =
        rewrite_expression(make_substituter(&graph->pool, &position), decomposition->input);
  }
  for (int i = 0; i < PRODUCT_COUNT; i++)
    sums[i] = combine_terms(&graph->pool, input_coefficients[i], blocks, BLOCK_COUNT);
  vec_push(kernels, build_input_kernel(decomposition, matrices, sums));
  return matrices;
}

static Kernel *transform_output(const Decomposition *decomposition, int row_loop,
                                const Expression *products) {
  const Expression *terms[PRODUCT_COUNT], *sums[BLOCK_COUNT];
  Substitution positions[BLOCK_COUNT];
  for (int i = 0; i < PRODUCT_COUNT; i++) terms[i] = select_point(decomposition, products, i);
  for (int block = 0; block < BLOCK_COUNT; block++) {
    sums[block] = combine_terms(&decomposition->graph->pool, output_coefficients[block], terms,
                                PRODUCT_COUNT);
    positions[block] =
        locate_block(decomposition, row_loop, decomposition->filter_loops.items[0], block);
  }
  return build_output_kernel(decomposition, sums, positions, BLOCK_COUNT);
}

// The innermost even loop or, without one, the longest.
static int choose_row_loop(const Decomposition *decomposition) {
  const int64_t *sizes = decomposition->original->sizes;
  int best = decomposition->tile_loops.items[0];
  FOR_EACH (loop, decomposition->tile_loops)
    if (sizes[loop] % 2 == 0 || (sizes[best] % 2 && sizes[loop] > sizes[best])) best = loop;
  return best;
}

static bool is_profitable(const Decomposition *decomposition) {
  // In multiply-adds: reading a weight from memory, and moving an element through a transform.
  enum { WEIGHT_COST = 10, TRANSFORM_COST = 16 };
  const Kernel *kernel = decomposition->original, *tiled = &decomposition->tiled;
  const Graph *graph = decomposition->graph;
  LoopSet rows = get_loop_set(decomposition->tile_loops);
  double channels = (double)tiled->sizes[decomposition->channel_loop],
         filters = (double)multiply_sizes(tiled, get_loop_set(decomposition->filter_loops)),
         row_count = (double)multiply_sizes(tiled, rows);
  double cost = PRODUCT_COUNT * (hypot(row_count, WEIGHT_COST) * channels * filters +
                                 row_count * (channels + filters) * TRANSFORM_COST);
  return graph->added_weight_bytes < MAX_ADDED_BYTES &&
         tiled->sizes[kernel->tiling.vector_loop] % count_vector_lanes(graph, kernel) == 0 &&
         cost < BLOCK_COUNT * hypot((double)multiply_sizes(kernel, rows), WEIGHT_COST) * channels *
                    filters;
}

static bool match_product(Decomposition *decomposition) {
  const Kernel *kernel = decomposition->original;
  const Expression *input = decomposition->input, *weight = decomposition->weight;
  LoopSet parallel = get_parallel_loops(kernel), lanes = get_loop_bit(kernel->tiling.vector_loop);
  if (kernel->reductions.count != 1 || !(parallel & weight->loops & lanes) ||
      parallel & weight->loops & input->loops || !(parallel & ~weight->loops))
    return false;
  decomposition->channel_loop = kernel->reductions.items[0];
  decomposition->tile_loops = kernel_sort_loops(kernel, parallel & ~weight->loops, input);
  decomposition->filter_loops = kernel_sort_parallel_loops(kernel, weight->loops & ~lanes);
  append_loop(&decomposition->filter_loops, kernel->tiling.vector_loop);
  return input->linear.factors[decomposition->channel_loop] == 1 &&
         depends_on(weight, decomposition->channel_loop) &&
         kernel->sizes[decomposition->channel_loop] % 2 == 0 &&
         kernel->sizes[decomposition->filter_loops.items[0]] % 2 == 0;
}

bool apply_strassen(Graph *graph, Kernel *kernel, KernelVec *kernels) {
  Decomposition decomposition;
  if (!begin_decomposition(graph, kernel, &decomposition) || !match_product(&decomposition))
    return false;
  Kernel *tiled = &decomposition.tiled;
  int row_loop = choose_row_loop(&decomposition);
  FOR_EACH (loop, INTS(row_loop, decomposition.filter_loops.items[0], decomposition.channel_loop))
    tiled->sizes[loop] = ceil_div(kernel->sizes[loop], 2);
  if (!graph->ignores_costs && !is_profitable(&decomposition)) return false;
  decomposition.point_loop = kernel_add_loop(tiled, PRODUCT_COUNT);
  const Expression *inputs = transform_input(&decomposition, row_loop, kernels);
  const Expression *products = make_point_matrices(&decomposition, decomposition.filter_loops);
  vec_push(kernels, build_product_kernel(&decomposition, inputs, transform_weights(&decomposition),
                                         products));
  vec_push(kernels, transform_output(&decomposition, row_loop, products));
  return true;
}
