#include "passes/tensor/graph/graph.h"
#include "ir/support/file.h"
#include <stdlib.h>

LoopSet get_loop_set(LoopList list) {
  LoopSet loops = 0;
  FOR_EACH (loop, list) loops |= get_loop_bit(loop);
  return loops;
}

void graph_free(Graph *graph) {
  FOR_EACH (entry, graph->nodes) {
    Node *node = entry.value;
    if (!node) continue;
    vec_free(&node->kernels);
    vec_free(&node->readers);
  }
  FOR_EACH (buffer, graph->buffers)
    if (buffer->owns_bytes) free((void *)buffer->bytes);
  Map *maps[] = {&graph->pool.interned, &graph->batch_sizes, &graph->nodes, &graph->tables,
                 &graph->transformed_inputs};
  for (int i = 0; i < COUNT_OF(maps); i++) map_free(maps[i]);
  vec_free(&graph->origins);
  vec_free(&graph->members);
  vec_free(&graph->kernels);
  vec_free(&graph->buffers);
  arena_free(&graph->pool.arena);
}

Buffer *graph_add_buffer(Graph *graph, BufferKind kind, Type *element, int64_t element_count) {
  Buffer *buffer = ARENA_NEW(&graph->pool.arena, Buffer, 1);
  *buffer = (Buffer){kind, element, element_count};
  if (kind != BUFFER_CONSTANT) return buffer;
  size_t size = (size_t)(element_count * type_get_storage_size(element));
  char *bytes = must_calloc(size, 1);
  advise_huge_pages(bytes, size);
  buffer->bytes = bytes;
  buffer->owns_bytes = true;
  vec_push(&graph->buffers, buffer);
  return buffer;
}

Kernel *graph_new_kernel(Graph *graph, Location loc, Node *result) {
  Kernel *kernel = ARENA_NEW(&graph->pool.arena, Kernel, 1);
  *kernel = (Kernel){loc, .stores = {ARENA_NEW(&graph->pool.arena, Store, 1), 1}, .result = result};
  return kernel;
}

int kernel_add_loop(Kernel *kernel, int64_t size) {
  kernel->sizes[kernel->loop_count] = size;
  return kernel->loop_count++;
}

Linear get_loop_index(const Kernel *kernel, int loop) {
  return kernel->sizes[loop] > 1 ? linear_from_loop(loop) : (Linear){};
}

int64_t multiply_sizes(const Kernel *kernel, LoopSet loops) {
  int64_t count = 1;
  for (int loop = 0; loop < kernel->loop_count; loop++)
    if (loops & get_loop_bit(loop) && __builtin_mul_overflow(count, kernel->sizes[loop], &count))
      return INT64_MAX;
  return count;
}

Bounds compute_linear_bounds(const Kernel *kernel, const Linear *linear) {
  Bounds bounds = {linear->constant, linear->constant};
  for (int loop = 0; loop < kernel->loop_count; loop++) {
    int64_t change = linear->factors[loop] * (kernel->sizes[loop] - 1);
    *(change < 0 ? &bounds.min : &bounds.max) += change;
  }
  return bounds;
}

LoopSet get_parallel_loops(const Kernel *kernel) {
  LoopSet loops = 0;
  for (int loop = 0; loop < kernel->loop_count; loop++)
    if (kernel->sizes[loop] > 1) loops |= get_loop_bit(loop);
  return loops & ~get_loop_set(kernel->reductions);
}

void rewrite_kernel(Kernel *kernel, Rewriter rewriter) {
  kernel->initial = rewrite_expression(rewriter, kernel->initial);
  kernel->update = rewrite_expression(rewriter, kernel->update);
  FOR_EACH (store, kernel->stores)
    kernel->stores.items[store_index] = (Store){rewrite_expression(rewriter, store.target),
                                                rewrite_expression(rewriter, store.value)};
}

void collect_kernel_expressions(const Kernel *kernel, ExpressionVec *found) {
  SCOPED_MAP visited = {};
  collect_subexpressions(kernel->initial, &visited, found);
  collect_subexpressions(kernel->update, &visited, found);
  FOR_EACH (store, kernel->stores) {
    collect_subexpressions(store.value, &visited, found);
    collect_subexpressions(store.target, &visited, found);
  }
}

void update_user_counts(const Kernel *kernel, int change) {
  SCOPED ExpressionVec parts = {};
  SCOPED_MAP buffers = {};
  collect_kernel_expressions(kernel, &parts);
  FOR_EACH (part, parts)
    if (part->buffer && map_add(&buffers, part->buffer)) part->buffer->user_count += change;
}

const Expression *get_reduced_term(const Kernel *kernel) {
  const Expression *update = kernel->update;
  if (!update || !update->def || update->operand_count != 2) return nullptr;
  for (int i = 0; i < 2; i++)
    if (update->operands[i]->kind == EXPRESSION_ACCUMULATOR &&
        !update->operands[!i]->uses_accumulator)
      return update->operands[!i];
  return nullptr;
}
