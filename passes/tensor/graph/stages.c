// Fuses chains of kernels tile by tile, such as attention's product, softmax and product:
//
//   parallel (h, i, j): s[h, i, j] = ...              parallel h:
//   parallel (h, i): m[h, i] = max s[h, i, :]   =>      for (i, j): s[i, j] = ...
//   ...                                                 for i: m[i] = max s[i, :] ...
//
// Each task of such a stage runs one slice of each kernel, so its data stays in one core's cache,
// and the threads meet once. Legal if a slice reads nothing that another slice of the stage writes.
// No element is written by two kernels or changed after it is read, so that is the only hazard.
#include "passes/tensor/graph/costs.h"
#include "passes/tensor/graph/loops.h"
#include <math.h>

enum { MAX_STAGE_KERNELS = 12, MAX_SLICE_ROWS = 256 };
// In vector operations.
enum { BARRIER_COST = 10000, SLICE_COST = 100, NEAR_MOVE_COST = 2, FAR_MOVE_COST = 8 };

// How a chain accesses a buffer that it writes.
typedef struct {
  Buffer *buffer;
  int64_t factors[MAX_SLICE_LEVELS]; // of the slice loops
  int64_t min, max;                  // of the rest of the address
  bool is_irregular;                 // it has no such description
  int user_count;                    // of kernels
} Window;

// Kernels, and the loops of each that slices divide, outermost first.
typedef struct {
  Kernels kernels;
  LoopList loops[MAX_STAGE_KERNELS];
  int64_t step; // how many iterations of the last loop a slice has; of the others it has one
} Chain;

// What does not depend on the step.
typedef struct {
  double work;
  bool is_parallel;
  OuterProduct product;
} KernelSummary;

typedef VEC(Window) WindowVec;

static Window *find_window(const WindowVec *windows, const Buffer *buffer) {
  FOR_EACH (window, *windows)
    if (window.buffer == buffer) return &windows->items[window_index];
  return nullptr;
}

static void add_access(Window *window, const Kernel *kernel, LoopList loops,
                       const Expression *access) {
  Linear rest = access->linear;
  FOR_EACH (loop, loops) {
    window->is_irregular |= rest.factors[loop] != window->factors[loop_index];
    rest.factors[loop] = 0;
  }
  Bounds bounds = compute_linear_bounds(kernel, &rest);
  window->min = MIN(window->min, bounds.min);
  window->max = MAX(window->max, bounds.max);
  window->is_irregular |= access->operand_count > 0;
}

static bool are_slices_disjoint(const Window *window, const Kernel *kernel, LoopList loops) {
  int64_t extent = window->max - window->min + 1;
  for (int level = loops.count - 1; level >= 0; level--) {
    if (window->factors[level] < extent) return false;
    extent += window->factors[level] * (kernel->sizes[loops.items[level]] - 1);
  }
  return !window->is_irregular;
}

// The loops of `kernel` that step through a buffer of the chain as the slices do.
static LoopList match_slice_loops(const Chain *chain, const WindowVec *windows,
                                  const Kernel *kernel, Expressions parts) {
  LoopList loops = {};
  FOR_EACH (part, parts) {
    const Window *window = find_window(windows, part->buffer);
    if (!window) continue;
    FOR_EACH (first, chain->loops[0])
      for (int loop = 0; loop < kernel->loop_count && loops.count == first_index; loop++)
        if (get_parallel_loops(kernel) & ~get_loop_set(loops) & get_loop_bit(loop) &&
            kernel->sizes[loop] == chain->kernels.items[0]->sizes[first] &&
            part->linear.factors[loop] == window->factors[first_index])
          append_loop(&loops, loop);
    break;
  }
  return loops;
}

// A sliced constant could not be packed, and an unsliced variable would be packed for each slice.
static bool can_slice_operands(const Kernel *kernel, LoopSet loops, Expressions parts) {
  const Expression *columns = find_outer_product(kernel).column_load;
  FOR_EACH (part, parts)
    if (part->buffer && part->is_constant && part->loops & loops) return false;
  return !columns || columns->is_constant ||
         !(loops & (~columns->loops | get_loop_bit(kernel->tiling.vector_loop)));
}

// Appends the next kernel. After a failure, `windows` is of no use.
static bool extend_chain(Chain *chain, WindowVec *windows) {
  int position = chain->kernels.count;
  const Kernel *kernel = chain->kernels.items[position];
  SCOPED ExpressionVec parts = {};
  collect_kernel_expressions(kernel, &parts);
  LoopList loops =
      position ? match_slice_loops(chain, windows, kernel, parts.span) : chain->loops[0];
  if (loops.count != chain->loops[0].count ||
      !can_slice_operands(kernel, get_loop_set(loops), parts.span))
    return false;
  const Expression *target = kernel->stores.items[0].target;
  if (!find_window(windows, target->buffer)) {
    Window window = {target->buffer, .min = INT64_MAX, .max = INT64_MIN};
    FOR_EACH (loop, loops) window.factors[loop_index] = target->linear.factors[loop];
    vec_push(windows, window);
  }
  for (int i = 0; i < windows->count; i++) {
    Window *window = &windows->items[i];
    bool is_used = false;
    FOR_EACH (part, parts) {
      if (part->buffer != window->buffer) continue;
      add_access(window, kernel, loops, part);
      is_used = true;
    }
    window->user_count += is_used;
    if (window->user_count > 1 && !are_slices_disjoint(window, kernel, loops)) return false;
  }
  chain->loops[chain->kernels.count++] = loops;
  return true;
}

static int64_t count_slices(const Chain *chain) {
  return multiply_sizes(chain->kernels.items[0], get_loop_set(chain->loops[0])) / chain->step;
}

static int64_t count_slice_elements(const Chain *chain, const Window *window) {
  return (chain->step - 1) * window->factors[chain->loops[0].count - 1] + window->max -
         window->min + 1;
}

// By how much of its work a kernel gets slower: a product uses each weight for fewer rows, and a
// sliced vector loop may leave lanes empty.
static double estimate_slowdown(const Graph *graph, const Chain *chain, int position,
                                OuterProduct product, double weight_cost) {
  const Kernel *kernel = chain->kernels.items[position];
  LoopList loops = chain->loops[position];
  if (product.row_load && !(get_loop_set(loops) & product.column_loops)) {
    double rows =
        (double)multiply_sizes(kernel, ~product.column_loops & get_parallel_loops(kernel));
    double slice_rows = rows / (double)count_slices(chain);
    return hypot(slice_rows, weight_cost) / slice_rows - hypot(rows, weight_cost) / rows;
  }
  if (!CONTAINS(loops, kernel->tiling.vector_loop)) return 0;
  int64_t size = LAST(loops) == kernel->tiling.vector_loop ? chain->step : 1;
  int64_t lane_count = count_vector_lanes(graph, kernel);
  return (double)(ceil_div(size, lane_count) * lane_count - size) / (double)size;
}

// What it saves that the buffers between the kernels stay in one core's cache.
static double estimate_locality_gain(const Graph *graph, const Chain *chain,
                                     const WindowVec *windows) {
  double slice_bytes = 0, l2_bytes = (double)graph->target.l2_bytes;
  FOR_EACH (window, *windows)
    if (window.user_count > 1)
      slice_bytes += (double)(count_slice_elements(chain, &window) *
                              type_get_storage_size(window.buffer->element));
  double bytes = slice_bytes * (double)count_slices(chain);
  double move_cost = bytes > l2_bytes * graph->target.cores / 2 ? FAR_MOVE_COST : NEAR_MOVE_COST;
  return bytes / graph->target.vector_bytes * move_cost * (1 - fmin(1, slice_bytes / l2_bytes));
}

// In vector operations, summed over the cores.
static double estimate_gain(const Graph *graph, const Chain *chain, const WindowVec *windows,
                            const KernelSummary *summaries) {
  int core_count = graph->target.cores;
  double barrier_cost = core_count > 1 ? (double)BARRIER_COST * core_count : 0;
  double slice_count = (double)count_slices(chain), work = 0;
  double gain = estimate_locality_gain(graph, chain, windows) - barrier_cost;
  int64_t weight_bytes = 0;
  for (int i = 0; i < chain->kernels.count; i++) {
    const Expression *weights = summaries[i].product.column_load;
    if (weights && weights->is_constant)
      weight_bytes += weights->buffer->element_count * type_get_storage_size(weights->type);
  }
  // In multiply-adds: each slice reads all weights, from the L2 cache or from further away.
  double weight_cost = 2 * weight_bytes <= graph->target.l2_bytes   ? 3
                       : weight_bytes <= 2 * graph->target.l2_bytes ? 6
                                                                    : 20;
  for (int i = 0; i < chain->kernels.count; i++) {
    KernelSummary summary = summaries[i];
    work += summary.work;
    gain += (summary.is_parallel ? barrier_cost : summary.work * (core_count - 1)) -
            SLICE_COST * slice_count -
            summary.work * estimate_slowdown(graph, chain, i, summary.product, weight_cost);
  }
  // Besides the imbalance, the threads wait for a part of the last slice.
  gain -= work * (1 / compute_balance(count_slices(chain), core_count) - 1 +
                  0.25 * (core_count - 1) / slice_count);
  return graph->ignores_costs ? 1e9 * (chain->kernels.count - 1) + fmax(gain, -1e8) : gain;
}

// The best way to run the kernels from one on.
typedef struct {
  Chain chain; // has no kernels if that one runs alone
  double gain; // of all the kernels
} Plan;

// Sets plans[0], given the later ones. The slices divide the first kernel's outermost loops.
static void plan_stage(const Graph *graph, Kernels kernels, const KernelSummary *summaries,
                       Plan *plans) {
  plans[0].gain = plans[1].gain;
  LoopList order = kernel_sort_parallel_loops(kernels.items[0], ~0U);
  for (order.count = MIN(order.count, MAX_SLICE_LEVELS); order.count; order.count--) {
    Chain chain = {{kernels.items}, {order}};
    SCOPED WindowVec windows = {};
    int64_t size = kernels.items[0]->sizes[LAST(order)];
    while (chain.kernels.count < MIN(kernels.count, MAX_STAGE_KERNELS) &&
           extend_chain(&chain, &windows))
      for (chain.step = 1; chain.step <= MIN(size / 2, MAX_SLICE_ROWS); chain.step++) {
        if (size % chain.step || chain.kernels.count == 1) continue;
        double gain =
            estimate_gain(graph, &chain, &windows, summaries) + plans[chain.kernels.count].gain;
        if (gain > plans[0].gain) plans[0] = (Plan){chain, gain};
      }
  }
}

typedef struct {
  const Window *window;
  Buffer *replacement;
} Privatization;

// Drops the operand of the access, which is the offset of the slice.
static const Expression *privatize_access(Rewriter *self, const Expression *access) {
  const Privatization *privatization = self->data;
  if (access->buffer != privatization->window->buffer) return access;
  Linear address = access->linear;
  address.constant -= privatization->window->min;
  return make_load(self->pool, privatization->replacement, address);
}

// A temporary that only the chain uses becomes one slice large, and private to a task.
static void privatize_buffers(Graph *graph, const Chain *chain, const WindowVec *windows) {
  FOR_EACH (window, *windows) {
    const Buffer *buffer = window.buffer;
    if (window.user_count == 1 || buffer->kind != BUFFER_TEMPORARY ||
        buffer->user_count != window.user_count)
      continue;
    Privatization privatization = {&window, graph_add_buffer(graph, BUFFER_PRIVATE, buffer->element,
                                                             count_slice_elements(chain, &window))};
    FOR_EACH (kernel, chain->kernels)
      rewrite_kernel(kernel, (Rewriter){&graph->pool, privatize_access, &privatization});
  }
}

static void build_stage(Graph *graph, const Chain *chain) {
  ExpressionPool *pool = &graph->pool;
  Stage *stage = ARENA_NEW(&pool->arena, Stage, 1);
  stage->level_count = chain->loops[0].count;
  stage->slice_count = count_slices(chain);
  SCOPED WindowVec windows = {};
  Chain prefix = {{chain->kernels.items}, {chain->loops[0]}};
  while (prefix.kernels.count < chain->kernels.count && extend_chain(&prefix, &windows)) continue;
  FOR_EACH (kernel, chain->kernels) {
    Substitution substitution = {make_identity_map()};
    FOR_EACH (loop, chain->loops[kernel_index]) {
      int64_t step = loop_index == stage->level_count - 1 ? chain->step : 1;
      stage->sizes[loop_index] = kernel->sizes[loop] / step;
      kernel->sizes[loop] = step;
      substitution.loops.items[loop] = get_loop_index(kernel, loop);
      substitution.addends[loop] = make_binary(
          pool, &arith_muli, make_slice_index(pool, loop_index), make_index(pool, (Linear){step}));
    }
    rewrite_kernel(kernel, make_substituter(pool, &substitution));
    kernel->stage = stage;
  }
  privatize_buffers(graph, chain, &windows);
}

void form_stages(Graph *graph, Kernels kernels) {
  SCOPED_ARENA arena = {};
  KernelSummary *summaries = ARENA_NEW(&arena, KernelSummary, kernels.count);
  Plan *plans = ARENA_NEW(&arena, Plan, kernels.count + 1);
  for (int i = kernels.count - 1; i >= 0; i--) {
    const Kernel *kernel = kernels.items[i];
    OuterProduct product = find_outer_product(kernel);
    double work = estimate_work(graph, kernel);
    summaries[i] = (KernelSummary){product.row_load ? count_vector_iterations(graph, kernel) : work,
                                   work >= MIN_PARALLEL_WORK, product};
    plan_stage(graph, DROP(kernels, i), summaries + i, plans + i);
  }
  for (int i = 0; i < kernels.count; i += MAX(1, plans[i].chain.kernels.count))
    if (plans[i].chain.kernels.count) build_stage(graph, &plans[i].chain);
}
