#include "passes/tensor/graph/bilinear.h"

bool begin_decomposition(Graph *graph, const Kernel *kernel, Decomposition *decomposition) {
  const Expression *product = get_reduced_term(kernel);
  if (!graph->fast_math || !product || !is_op(kernel->update, &arith_addf) ||
      !is_op(product, &arith_mulf) || product->type->kind != TYPE_F32)
    return false;
  int side = product->operands[1]->is_constant;
  const Expression *input = product->operands[!side], *weight = product->operands[side];
  *decomposition = (Decomposition){graph, kernel, input, weight, *kernel};
  decomposition->tiled.initial = decomposition->tiled.update = nullptr;
  decomposition->tiled.reductions = (LoopList){};
  return weight->is_constant && input->buffer && !input->operand_count;
}

const Expression *add_multiple(ExpressionPool *pool, const Expression *sum, double factor,
                               const Expression *term) {
  if (factor == 0) return sum;
  if (sum && factor == -1) return make_binary(pool, &arith_subf, sum, term);
  if (factor != 1)
    term = make_binary(pool, &arith_mulf, term, make_float(pool, term->type, factor));
  return sum ? make_binary(pool, &arith_addf, sum, term) : term;
}

void substitute_tile_index(const Decomposition *decomposition, Substitution *substitution, int loop,
                           int tile_size, int position, int64_t max_index) {
  ExpressionPool *pool = &decomposition->graph->pool;
  const Kernel *tiled = &decomposition->tiled;
  Linear index = linear_add((Linear){position}, get_loop_index(tiled, loop), tile_size);
  bool is_inside = (tiled->sizes[loop] - 1) * tile_size + position <= max_index;
  substitution->loops.items[loop] = is_inside ? index : (Linear){};
  if (!is_inside)
    substitution->addends[loop] = make_binary(pool, &arith_minsi, make_index(pool, index),
                                              make_index(pool, (Linear){max_index}));
}

// Odd numbers of cache lines keep rows out of each other's cache sets.
static int64_t pad_stride(int64_t count) {
  int64_t line = CACHE_LINE / sizeof(float);
  return (ceil_div(count, line) | 1) * line;
}

// With the tiles outermost, the three kernels can run as one stage. Large weights rule that out.
// The points then come first, since threads divide the products by them.
const Expression *make_point_matrices(const Decomposition *decomposition, LoopList inner_loops) {
  Graph *graph = decomposition->graph;
  const Kernel *tiled = &decomposition->tiled;
  LoopSet tiles = get_loop_set(decomposition->tile_loops);
  int64_t size = multiply_sizes(tiled, get_loop_set(inner_loops)),
          tile_count = multiply_sizes(tiled, tiles),
          point_count = tiled->sizes[decomposition->point_loop];
  LoopSet weights =
      get_loop_set(decomposition->filter_loops) | get_loop_bit(decomposition->channel_loop);
  bool has_outer_points = multiply_sizes(tiled, weights) * point_count * (int64_t)sizeof(float) >
                          2 * graph->target.l2_bytes;
  int64_t inner_stride = size * sizeof(float) % (8 * CACHE_LINE) ? size : pad_stride(size);
  int64_t outer_stride = pad_stride(inner_stride * (has_outer_points ? tile_count : point_count));
  Linear address = linear_add(make_packed_address(tiled, inner_loops, ~0U),
                              make_packed_address(tiled, decomposition->tile_loops, ~0U),
                              has_outer_points ? inner_stride : outer_stride);
  address.factors[decomposition->point_loop] = has_outer_points ? outer_stride : inner_stride;
  Buffer *buffer = graph_add_buffer(graph, BUFFER_TEMPORARY, decomposition->input->type,
                                    outer_stride * (has_outer_points ? point_count : tile_count));
  return make_load(&graph->pool, buffer, address);
}

const Expression *select_point(const Decomposition *decomposition, const Expression *matrices,
                               int point) {
  Linear address = matrices->linear;
  address.constant = point * address.factors[decomposition->point_loop];
  address.factors[decomposition->point_loop] = 0;
  return make_load(&decomposition->graph->pool, matrices->buffer, address);
}

// A kernel over the tiles and `inner_loops`, which vectorizes the last of those.
static Kernel *new_kernel(const Decomposition *decomposition, LoopList inner_loops,
                          int store_count) {
  Arena *arena = &decomposition->graph->pool.arena;
  Kernel *kernel = arena_copy(arena, &decomposition->tiled, sizeof *kernel);
  for (int loop = 0; loop < kernel->loop_count; loop++)
    if (!CONTAINS(inner_loops, loop) && !CONTAINS(decomposition->tile_loops, loop))
      kernel->sizes[loop] = 1;
  kernel->stores.items = ARENA_NEW(arena, Store, store_count);
  kernel->stores.count = store_count;
  kernel->tiling.vector_loop = LAST(inner_loops);
  return kernel;
}

Kernel *build_input_kernel(const Decomposition *decomposition, const Expression *matrices,
                           const Expression *const *values) {
  Kernel *kernel = new_kernel(decomposition, (LoopList){{decomposition->channel_loop}, 1},
                              (int)decomposition->tiled.sizes[decomposition->point_loop]);
  for (int i = 0; i < kernel->stores.count; i++)
    kernel->stores.items[i] = (Store){select_point(decomposition, matrices, i), values[i]};
  return kernel;
}

Kernel *build_product_kernel(const Decomposition *decomposition, const Expression *inputs,
                             Buffer *weights, const Expression *products) {
  ExpressionPool *pool = &decomposition->graph->pool;
  LoopList order = {{decomposition->point_loop, decomposition->channel_loop}, 2};
  FOR_EACH (loop, decomposition->filter_loops) append_loop(&order, loop);
  Kernel *kernel = new_kernel(decomposition, order, 1);
  const Expression *weight = make_load(pool, weights, make_packed_address(kernel, order, ~0U));
  const Expression *accumulator = make_accumulator(pool, weight->type);
  append_loop(&kernel->reductions, decomposition->channel_loop);
  kernel->initial = make_float(pool, weight->type, 0);
  kernel->update =
      make_binary(pool, &arith_addf, accumulator, make_binary(pool, &arith_mulf, inputs, weight));
  kernel->stores.items[0] = (Store){products, accumulator};
  return kernel;
}

// The stores go backwards, so that a position's own value replaces those that repeat its index.
Kernel *build_output_kernel(const Decomposition *decomposition, const Expression *const *sums,
                            const Substitution *positions, int count) {
  ExpressionPool *pool = &decomposition->graph->pool;
  Kernel *kernel = new_kernel(decomposition, decomposition->filter_loops, count);
  Store store = decomposition->original->stores.items[0];
  for (int i = 0; i < count; i++) {
    Rewriter substituter = make_substituter(pool, &positions[i]);
    const Expression *sum =
        make_binary(pool, &arith_addf, sums[i],
                    rewrite_expression(substituter, decomposition->original->initial));
    kernel->stores.items[count - 1 - i] =
        (Store){rewrite_expression(substituter, store.target),
                replace_subexpression(pool, rewrite_expression(substituter, store.value),
                                      make_accumulator(pool, sum->type), sum)};
  }
  return kernel;
}
