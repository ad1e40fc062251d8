// Chooses each kernel's register tile, cache blocks and threads, and packs its operands. The loops
// of a kernel are independent but for its reductions, so any nesting of the others is legal.
#include "passes/tensor/graph/costs.h"
#include "passes/tensor/graph/loops.h"
#include <math.h>
#include <stdlib.h>

enum {
  // Keeps two multiply-add units with a latency of 4 busy.
  MIN_ACCUMULATORS = 8,
  MAX_UNROLLED_STEPS = 9,
  MIN_PACKING_ROWS = 8,
  MAX_MEMORY_BOUND_TILES = 6,
  // Work stealing costs a few cache misses, and moves a shorter kernel's data between cores.
  MIN_STEALING_WORK = 250000,
  STEALING_TASK_WORK = 100000,
  MIN_TASKS_PER_CORE = 6,
  MAX_TASKS_PER_CORE = 48,
};

static void order_and_coalesce_loops(Graph *graph, Kernel *kernel) {
  const Expression *rows = find_outer_product(kernel).row_load;
  int vector_loop = kernel->tiling.vector_loop;
  if (rows && may_reassociate(graph, kernel))
    kernel->reductions = kernel_sort_loops(kernel, get_loop_set(kernel->reductions), rows);
  if (CONTAINS(kernel->reductions, vector_loop)) {
    loop_list_remove(&kernel->reductions, vector_loop);
    append_loop(&kernel->reductions, vector_loop);
  }
  LoopList lists[] = {kernel_sort_parallel_loops(kernel, ~0U), kernel->reductions};
  for (int i = 0; i < COUNT_OF(lists); i++)
    for (int position = 1; position < lists[i].count; position++)
      kernel_try_coalesce(graph, kernel, lists[i].items[position - 1], lists[i].items[position]);
}

// Whether consecutive rows read the same elements in consecutive steps of the reduction.
static bool has_sliding_window(const Kernel *kernel, const Expression *load, int row_loop) {
  int step = LAST(kernel->reductions);
  int64_t stride = load->linear.factors[step];
  return stride && load->linear.factors[row_loop] &&
         llabs(load->linear.factors[row_loop] / stride) < kernel->sizes[step];
}

static bool has_fused_products(const Graph *graph) {
  return graph->fast_math && graph->target.has_fma;
}

// Returns the number of columns.
static int64_t shape_product_tile(const Graph *graph, Kernel *kernel, OuterProduct product) {
  Tiling *tiling = &kernel->tiling;
  LoopSet outer = ~get_loop_bit(tiling->vector_loop);
  tiling->batch_loops = kernel_sort_parallel_loops(kernel, outer & product.column_loops);
  tiling->row_loops = kernel_sort_parallel_loops(kernel, outer & ~product.column_loops);
  int64_t row_total = multiply_sizes(kernel, get_loop_set(tiling->row_loops));
  int64_t vector_count = ceil_div(tiling->vector_extent, tiling->lane_count);
  // One register holds a row's factor. Separate products and sums take several more.
  int register_count = graph->target.vector_registers - (has_fused_products(graph) ? 1 : 5);
  int64_t column_count = graph->target.vector_registers / 8;
  if (row_total < 4)
    column_count = MAX(column_count, MIN_ACCUMULATORS / row_total);
  else if (vector_count % column_count && vector_count % (column_count + 1) == 0)
    column_count++;
  column_count = MIN(column_count, vector_count);
  tiling->row_count = (int)MAX(3, MIN(MIN_ACCUMULATORS, register_count / column_count - 1));
  // Rows at constant distances need only one pointer. With a sliding window, GCC would keep their
  // factors in registers from one step to the next, and spill the sums.
  if (tiling->row_loops.count > 1 &&
      kernel->sizes[LAST(tiling->row_loops)] >= 4 * tiling->row_count &&
      !has_sliding_window(kernel, product.row_load, LAST(tiling->row_loops))) {
    tiling->line_loops = tiling->row_loops;
    tiling->row_loops = (LoopList){{tiling->line_loops.items[--tiling->line_loops.count]}, 1};
  }
  return column_count;
}

static int64_t shape_plain_tile(Kernel *kernel) {
  Tiling *tiling = &kernel->tiling;
  int op_count = count_ops(kernel);
  tiling->line_loops = kernel_sort_parallel_loops(kernel, ~get_loop_bit(tiling->vector_loop));
  tiling->row_count = 1;
  if (!kernel->update) return op_count <= 12 ? 4 : op_count <= 100 ? 2 : 1;
  bool reduces_lanes = CONTAINS(kernel->reductions, tiling->vector_loop);
  int accumulator_count = op_count <= 12 ? MIN_ACCUMULATORS : 2;
  if (tiling->line_loops.count) {
    append_loop(&tiling->row_loops, tiling->line_loops.items[--tiling->line_loops.count]);
    tiling->row_count =
        (int)MIN(kernel->sizes[LAST(tiling->row_loops)], accumulator_count >> reduces_lanes);
  }
  return MAX(1, accumulator_count / tiling->row_count);
}

static int64_t find_divisor(int64_t size, int64_t max) {
  while (max > 1 && size % max) max--;
  return MAX(max, 1);
}

// Splits a reduction so that the columns' factors for one block of it leave room in the L2 cache.
static void block_depth(Graph *graph, Kernel *kernel, OuterProduct product) {
  Tiling *tiling = &kernel->tiling;
  int64_t bytes =
      multiply_sizes(kernel, get_loop_set(kernel->reductions) | get_loop_bit(tiling->vector_loop)) *
      type_get_storage_size(product.column_load->type);
  int64_t row_total =
      multiply_sizes(kernel, get_loop_set(tiling->row_loops) | get_loop_set(tiling->line_loops));
  int64_t budget = graph->target.l2_bytes / 8;
  if (bytes <= 4 * budget || row_total < 4 * tiling->row_count ||
      LAST(kernel->stores).target->type != kernel->update->type)
    return;
  int loop = kernel->reductions.items[0];
  int64_t size = kernel->sizes[loop], max_size = MAX(1, size * budget / bytes),
          inner_size = find_divisor(size, max_size);
  if (2 * inner_size < max_size) return;
  tiling->depth_loop = kernel_split_loop(graph, kernel, loop, inner_size);
}

static void unroll_reductions(Graph *graph, Kernel *kernel, OuterProduct product) {
  Tiling *tiling = &kernel->tiling;
  if (!kernel->update || CONTAINS(kernel->reductions, tiling->vector_loop)) return;
  int innermost = LAST(kernel->reductions);
  if (product.row_load && tiling->row_loops.count == 1 &&
      has_sliding_window(kernel, product.row_load, LAST(tiling->row_loops)))
    return;
  if (kernel->sizes[innermost] > MAX_UNROLLED_STEPS) {
    // One core reads from memory a third faster in several sequential streams than in one.
    tiling->has_streams = product.row_load && product.column_load->is_constant &&
                          count_tiles(kernel) <= MAX_MEMORY_BOUND_TILES &&
                          product.column_load->buffer->element_count *
                                  type_get_storage_size(product.column_load->type) >
                              graph->target.l2_bytes * graph->target.cores;
    // In a tile that fills the registers, GCC would copy or spill the sums between unrolled steps.
    int64_t factor = !product.row_load          ? 1
                     : !tiling->has_streams     ? has_fused_products(graph) ? 1 : 4
                     : count_tiles(kernel) == 1 ? 8
                                                : 4;
    kernel_split_loop(graph, kernel, innermost, find_divisor(kernel->sizes[innermost], factor));
  }
  for (int i = kernel->reductions.count - 1; i >= 0; i--) {
    LoopSet loops = tiling->unrolled | get_loop_bit(kernel->reductions.items[i]);
    if (multiply_sizes(kernel, loops) > MAX_UNROLLED_STEPS ||
        kernel->reductions.items[i] == tiling->depth_loop)
      break;
    tiling->unrolled = loops;
    if (product.row_load) break;
  }
}

int64_t count_tiles(const Kernel *kernel) {
  const Tiling *tiling = &kernel->tiling;
  return multiply_sizes(kernel, get_loop_set(tiling->line_loops)) *
         ceil_div(multiply_sizes(kernel, get_loop_set(tiling->row_loops)), tiling->row_count);
}

static int64_t count_accessed_bytes(const Kernel *kernel, const Expression *load, LoopSet loops) {
  int64_t count = MIN(multiply_sizes(kernel, load->loops), load->buffer->element_count);
  return count / multiply_sizes(kernel, load->loops & ~loops) * type_get_storage_size(load->type);
}

static int64_t count_stealing_tasks(const Graph *graph, const Kernel *kernel) {
  double count = estimate_work(graph, kernel) / STEALING_TASK_WORK / graph->target.cores;
  return (int64_t)fmax(MIN_TASKS_PER_CORE, fmin(count, MAX_TASKS_PER_CORE)) * graph->target.cores;
}

// Threads take batches, rows or panels: whichever is balanced and shares the smaller operand.
static void distribute_product(const Graph *graph, Kernel *kernel, OuterProduct product) {
  Tiling *tiling = &kernel->tiling;
  int core_count = tiling->is_parallel ? graph->target.cores : 1;
  LoopSet batches = get_loop_set(tiling->batch_loops);
  LoopSet in_block = ~batches & (tiling->depth_loop < 0 ? ~0U : ~get_loop_bit(tiling->depth_loop));
  int64_t tile_count = count_tiles(kernel), batch_count = multiply_sizes(kernel, batches);
  int64_t row_bytes = count_accessed_bytes(kernel, product.row_load, in_block);
  int64_t column_bytes = count_accessed_bytes(kernel, product.column_load, in_block);
  int64_t panel_count = kernel->sizes[tiling->panel_loop];
  int64_t block_bytes = column_bytes <= graph->target.l1_bytes / 2 ? graph->target.l1_bytes / 8
                                                                   : graph->target.l2_bytes / 2;
  tiling->block_count = MIN(tile_count, ceil_div(MAX(row_bytes, 1), block_bytes));
  if (compute_balance(batch_count, core_count) < 0.95) {
    double bias = MAX(row_bytes, graph->target.l2_bytes / 2) >= column_bytes ? 0.08 : -0.08;
    if (compute_balance(tile_count * batch_count, core_count) + bias >
        compute_balance(panel_count * batch_count, core_count))
      tiling->block_count = MIN(tile_count, ceil_div(tiling->block_count, core_count) * core_count);
    else
      tiling->group_count = MIN(panel_count, core_count);
  }
  if (tiling->steals_work) {
    int64_t task_count = tiling->group_count * batch_count * tiling->block_count;
    int64_t factor = ceil_div(count_stealing_tasks(graph, kernel), task_count);
    // The panels of a strip share the rows' factors for one block of the reduction.
    if (tiling->depth_loop < 0)
      tiling->strip_count = MIN(factor, panel_count / tiling->group_count);
    if (column_bytes <= graph->target.l2_bytes / 2)
      tiling->block_count = MIN(tile_count, tiling->block_count * (factor / tiling->strip_count));
  }
  // What a kernel read last is still in the cache for the next one with these weights.
  Buffer *weights = product.column_load->buffer;
  tiling->is_reversed = weights->was_read_forwards;
  weights->was_read_forwards =
      !tiling->is_reversed && tile_count == 1 && column_bytes > graph->target.l2_bytes;
  if (tile_count > 1 && product.column_load->is_constant &&
      product.column_load->linear.factors[tiling->vector_loop] == 1 &&
      count_accessed_bytes(kernel, product.column_load, ~0U) > graph->target.l1_bytes)
    tiling->prefetched = product.column_load;
}

static void append_tiled_kernel(Graph *graph, Kernel *kernel) {
  Tiling *tiling = &kernel->tiling;
  double work = estimate_work(graph, kernel);
  tiling->is_parallel = graph->target.cores > 1 && !kernel->stage &&
                        (graph->ignores_costs || work >= MIN_PARALLEL_WORK);
  tiling->steals_work = tiling->is_parallel && (graph->ignores_costs || work >= MIN_STEALING_WORK);
  tiling->block_count = count_tiles(kernel);
  tiling->group_count = tiling->strip_count = 1;
  OuterProduct product = find_outer_product(kernel);
  if (product.row_load)
    distribute_product(graph, kernel, product);
  else if (tiling->is_parallel && compute_balance(tiling->block_count, graph->target.cores) < 0.9 &&
           !CONTAINS(kernel->reductions, tiling->vector_loop))
    tiling->group_count = MIN(kernel->sizes[tiling->panel_loop], graph->target.cores);
  update_user_counts(kernel, 1);
  vec_push(&graph->kernels, kernel);
}

// The order in which the tiled kernel visits its loops, with the lanes last.
static LoopList get_packing_order(const Kernel *kernel) {
  const Tiling *tiling = &kernel->tiling;
  LoopList order = tiling->batch_loops;
  if (tiling->has_streams) loop_list_insert(&order, 0, LAST(kernel->reductions));
  bool reduces_lanes = CONTAINS(kernel->reductions, tiling->vector_loop);
  if (tiling->depth_loop >= 0) append_loop(&order, tiling->depth_loop);
  if (kernel->update && !reduces_lanes) append_loop(&order, tiling->panel_loop);
  LoopList lists[] = {tiling->line_loops,
                      tiling->row_loops,
                      kernel->reductions,
                      {{tiling->panel_loop, tiling->vector_loop}, 2}};
  for (int i = 0; i < COUNT_OF(lists); i++)
    FOR_EACH (loop, lists[i])
      if (!CONTAINS(order, loop)) append_loop(&order, loop);
  return order;
}

// Copies the columns' factors into panels, if they are read often and are not close together.
static void pack_columns(Graph *graph, Kernel *kernel, LoopList order) {
  const Tiling *tiling = &kernel->tiling;
  const Expression *load = find_outer_product(kernel).column_load;
  if (!load || load->is_constant) return;
  int64_t reuse = multiply_sizes(kernel, ~load->loops), count = multiply_sizes(kernel, load->loops);
  int64_t span = 0;
  FOR_EACH (loop, kernel->reductions)
    if (loop != tiling->depth_loop)
      span += llabs(load->linear.factors[loop]) * (kernel->sizes[loop] - 1);
  bool is_gathered = load->linear.factors[tiling->vector_loop] != 1;
  bool is_scattered = span * type_get_storage_size(load->type) > graph->target.l1_bytes &&
                      reuse >= 4 * MIN_PACKING_ROWS;
  if (reuse < MIN_PACKING_ROWS || count > 2 * load->buffer->element_count ||
      !(is_gathered || is_scattered))
    return;
  BufferKind kind = kernel->stage ? BUFFER_PRIVATE : BUFFER_TEMPORARY;
  const Expression *packed =
      make_load(&graph->pool, graph_add_buffer(graph, kind, load->type, count),
                make_packed_address(kernel, order, load->loops));
  Kernel *copy = graph_new_kernel(graph, kernel->loc, kernel->result);
  copy->stage = kernel->stage;
  copy->stores.items[0] = (Store){packed, load};
  copy->tiling = (Tiling){
      tiling->vector_loop, tiling->panel_loop, tiling->vector_extent, tiling->lane_count, 1,
      .depth_loop = -1};
  for (int loop = 0; loop < kernel->loop_count; loop++)
    kernel_add_loop(copy, depends_on(load, loop) ? kernel->sizes[loop] : 1);
  FOR_EACH (loop, order)
    if (depends_on(load, loop) && loop != tiling->vector_loop && loop != tiling->panel_loop)
      append_loop(&copy->tiling.line_loops, loop);
  append_tiled_kernel(graph, copy);
  kernel->update = replace_subexpression(&graph->pool, kernel->update, load, packed);
}

void tile_kernel(Graph *graph, Kernel *kernel) {
  Tiling *tiling = &kernel->tiling;
  order_and_coalesce_loops(graph, kernel);
  tiling->lane_count = count_vector_lanes(graph, kernel);
  tiling->vector_extent = kernel->sizes[tiling->vector_loop];
  tiling->depth_loop = -1;
  OuterProduct product = find_outer_product(kernel);
  int64_t column_count =
      product.row_load ? shape_product_tile(graph, kernel, product) : shape_plain_tile(kernel);
  int64_t row_total = multiply_sizes(kernel, get_loop_set(tiling->row_loops));
  tiling->row_count = (int)ceil_div(row_total, ceil_div(row_total, tiling->row_count));
  tiling->panel_loop =
      kernel_split_loop(graph, kernel, tiling->vector_loop,
                        MIN(tiling->vector_extent, column_count * tiling->lane_count));
  if (product.row_load) block_depth(graph, kernel, product);
  unroll_reductions(graph, kernel, find_outer_product(kernel));
  LoopList order = get_packing_order(kernel);
  pack_constants(graph, kernel, order);
  pack_columns(graph, kernel, order);
  append_tiled_kernel(graph, kernel);
}
