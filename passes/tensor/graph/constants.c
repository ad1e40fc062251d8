// Evaluates constant expressions into tables, in the order in which a kernel reads them. Each op
// gets a table over just the loops that it depends on, and its evaluator gives the bits.
#include "passes/tensor/graph/graph.h"
#include <stdlib.h>
#include <string.h>

// Elements are computed in runs along the innermost loop.
enum { MAX_RUN_LENGTH = 64, SMALL_TABLE_BYTES = 64 << 10, MIN_WIDENING_REUSE = 8 };

typedef struct {
  const Kernel *kernel;
  int64_t point[MAX_LOOPS];
  int loop; // along which the run goes
  int length;
} Run;

static int64_t evaluate_linear(const Linear *linear, const Run *run) {
  int64_t sum = linear->constant;
  for (int loop = 0; loop < run->kernel->loop_count; loop++)
    sum += linear->factors[loop] * run->point[loop];
  return sum;
}

static void evaluate_leaf(const Expression *leaf, const Run *run, Scalar *out) {
  int64_t start = evaluate_linear(&leaf->linear, run), step = leaf->linear.factors[run->loop];
  if (!leaf->buffer) {
    for (int i = 0; i < run->length; i++) out[i] = leaf->bits + start + i * step;
  } else if (leaf->type->kind == TYPE_F32) {
    for (int i = 0; i < run->length; i++) {
      uint32_t bits;
      memcpy(&bits, leaf->buffer->bytes + (start + i * step) * sizeof bits, sizeof bits);
      out[i] = bits;
    }
  } else {
    int64_t size = type_get_storage_size(leaf->type);
    for (int i = 0; i < run->length; i++)
      out[i] = scalar_load(leaf->type, leaf->buffer->bytes + (start + i * step) * size);
  }
}

static void store_run(const Expression *target, const Run *run, const Scalar *values) {
  int64_t size = type_get_storage_size(target->type),
          step = target->linear.factors[run->loop] * size;
  char *start = (char *)target->buffer->bytes + evaluate_linear(&target->linear, run) * size;
  if (target->type->kind == TYPE_F32)
    for (int i = 0; i < run->length; i++) memcpy(start + i * step, &(uint32_t){values[i]}, 4);
  else
    for (int i = 0; i < run->length; i++) scalar_store(target->type, start + i * step, values[i]);
}

// The operands of `expression`, if it has any, are leaves.
static void evaluate_run(const Expression *expression, const ScalarOp *op, const Run *run,
                         Scalar *out) {
  if (!expression->def) return evaluate_leaf(expression, run, out);
  Scalar operands[MAX_EXPRESSION_OPERANDS][MAX_RUN_LENGTH];
  for (int i = 0; i < expression->operand_count; i++)
    evaluate_leaf(expression->operands[i], run, operands[i]);
  // Scaling weights is most of the work.
  bool is_scaling = is_op(expression, &arith_mulf) && expression->type->kind == TYPE_F32;
  for (int lane = 0; lane < run->length; lane++) {
    Scalar in[MAX_EXPRESSION_OPERANDS] = {};
    for (int i = 0; i < expression->operand_count; i++) in[i] = operands[i][lane];
    if (is_scaling)
      out[lane] = float_to_bits(bits_to_float(in[0]) * bits_to_float(in[1]));
    else
      expression->def->evaluate(op, in, &out[lane]);
  }
}

static ScalarOp get_scalar_op(const Expression *expression) {
  if (!expression->def) return (ScalarOp){};
  Value operand = {expression->operands[0]->type}, result = {expression->type};
  return scalar_op_from_op(
      &(Op){expression->def, .operands = VALUES(&operand), .results = VALUES(&result),
            .attrs = expression->attrs ? expression->attrs->entries : (NamedAttrs){}});
}

// How many indices of the run's loop are left, which in the last panel may be fewer than its size.
static int64_t count_remaining(const Run *run, LoopSet loops) {
  const Tiling *tiling = &run->kernel->tiling;
  int64_t size = run->kernel->sizes[run->loop], remaining = size - run->point[run->loop];
  if (!tiling->vector_extent || run->loop != tiling->vector_loop ||
      !(loops & get_loop_bit(run->loop)))
    return remaining;
  return MIN(remaining,
             tiling->vector_extent - run->point[tiling->panel_loop] * size - run->point[run->loop]);
}

// `loops` has the vector loop last, if at all.
static void store_expression(const Kernel *kernel, Store store, LoopList loops) {
  ScalarOp op = get_scalar_op(store.value);
  Run run = {kernel, .loop = loops.count ? LAST(loops) : 0, .length = 1};
  Scalar values[MAX_RUN_LENGTH];
  for (int level = 0; level >= 0;) {
    if (loops.count)
      run.length = (int)MIN(MAX_RUN_LENGTH, count_remaining(&run, store.target->loops));
    evaluate_run(store.value, &op, &run, values);
    store_run(store.target, &run, values);
    for (level = loops.count - 1; level >= 0; level--) {
      int loop = loops.items[level];
      run.point[loop] += loop == run.loop ? MAX_RUN_LENGTH : 1;
      if (run.point[loop] < kernel->sizes[loop]) break;
      run.point[loop] = 0;
    }
  }
}

static LoopList filter_loops(LoopList loops, LoopSet used) {
  LoopList kept = {};
  FOR_EACH (loop, loops)
    if (used & get_loop_bit(loop)) append_loop(&kept, loop);
  return kept;
}

Linear make_packed_address(const Kernel *kernel, LoopList loops, LoopSet used) {
  Linear address = {};
  FOR_EACH (loop, filter_loops(loops, used))
    address = linear_add(get_loop_index(kernel, loop), address, kernel->sizes[loop]);
  return address;
}

static const Expression *tabulate_operands(Graph *graph, const Kernel *kernel,
                                           const Expression *expression, LoopList loops) {
  Expression fields = *expression;
  for (int i = 0; i < fields.operand_count; i++)
    if (fields.operands[i]->def)
      fields.operands[i] = tabulate_constant(graph, kernel, fields.operands[i], loops);
  return intern_expression(&graph->pool, fields);
}

const Expression *tabulate_constant(Graph *graph, const Kernel *kernel,
                                    const Expression *expression, LoopList loops) {
  loops = filter_loops(loops, expression->loops);
  struct {
    const Expression *expression;
    Linear address;
    int64_t element_count, vector_extent;
  } key = {expression, make_packed_address(kernel, loops, expression->loops),
           multiply_sizes(kernel, expression->loops), kernel->tiling.vector_extent};
  const Expression *table = map_get_bytes(&graph->tables, &key, sizeof key);
  if (table && table->buffer->bytes) return table;
  Buffer *buffer = graph_add_buffer(graph, BUFFER_CONSTANT, expression->type, key.element_count);
  table = make_load(&graph->pool, buffer, key.address);
  store_expression(kernel, (Store){table, tabulate_operands(graph, kernel, expression, loops)},
                   loops);
  if (!loops.count)
    return make_constant(&graph->pool, table->type, scalar_load(table->type, buffer->bytes));
  map_entry_bytes(&graph->tables, arena_copy(&graph->pool.arena, &key, sizeof key), sizeof key)
      ->value = (void *)table;
  return table;
}

// A table must not be much larger than what it is computed from: windows overlap, and narrow
// weights that are read once a call are better widened in the kernel.
static bool should_tabulate(const Kernel *kernel, const Expression *expression) {
  if (!expression->is_constant || (!expression->def && !expression->buffer)) return false;
  SCOPED_MAP visited = {};
  SCOPED ExpressionVec parts = {};
  collect_subexpressions(expression, &visited, &parts);
  bool is_reused = multiply_sizes(kernel, ~expression->loops) >= MIN_WIDENING_REUSE;
  int64_t size = type_get_storage_size(expression->type), source_bytes = 0;
  FOR_EACH (part, parts)
    if (part->buffer)
      source_bytes +=
          part->buffer->element_count * (is_reused ? size : type_get_storage_size(part->type));
  return multiply_sizes(kernel, expression->loops) * size <=
         source_bytes * 3 / 2 + SMALL_TABLE_BYTES;
}

static const Expression *pack_expression(Graph *graph, const Kernel *kernel,
                                         const Expression *expression, LoopList loops,
                                         Map *packed) {
  const Expression *result = map_get(packed, expression);
  if (result || !expression) return result;
  if (should_tabulate(kernel, expression)) {
    result = tabulate_constant(graph, kernel, expression, loops);
  } else {
    Expression fields = *expression;
    for (int i = 0; i < fields.operand_count && !fields.buffer; i++)
      fields.operands[i] = pack_expression(graph, kernel, fields.operands[i], loops, packed);
    result = intern_expression(&graph->pool, fields);
  }
  map_set(packed, expression, result);
  return result;
}

void pack_constants(Graph *graph, Kernel *kernel, LoopList loops) {
  SCOPED_MAP packed = {};
  kernel->initial = pack_expression(graph, kernel, kernel->initial, loops, &packed);
  kernel->update = pack_expression(graph, kernel, kernel->update, loops, &packed);
  FOR_EACH (store, kernel->stores)
    kernel->stores.items[store_index].value =
        pack_expression(graph, kernel, store.value, loops, &packed);
}

void evaluate_kernel(Graph *graph, const Kernel *kernel) {
  Store store = kernel->stores.items[0];
  LoopList loops = {};
  for (int loop = 0; loop < kernel->loop_count; loop++)
    if (kernel->sizes[loop] > 1) append_loop(&loops, loop);
  store.value = tabulate_operands(graph, kernel, store.value, loops);
  store_expression(kernel, store, loops);
  // Its readers may be yet to come.
  store.target->buffer->user_count++;
}

void free_unreferenced_constants(Graph *graph) {
  int count = 0;
  FOR_EACH (buffer, graph->buffers) {
    if (buffer->user_count) {
      graph->buffers.items[count++] = buffer;
      continue;
    }
    free((void *)buffer->bytes);
    buffer->bytes = nullptr;
  }
  graph->buffers.count = count;
}
