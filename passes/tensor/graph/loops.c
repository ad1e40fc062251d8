#include "passes/tensor/graph/loops.h"
#include <stdlib.h>

static void replace_loop(Graph *graph, Kernel *kernel, int loop, Linear replacement) {
  Substitution substitution = {make_identity_map()};
  substitution.loops.items[loop] = replacement;
  rewrite_kernel(kernel, make_substituter(&graph->pool, &substitution));
}

void loop_list_insert(LoopList *list, int position, int loop) {
  for (int i = list->count++; i > position; i--) list->items[i] = list->items[i - 1];
  list->items[position] = loop;
}

void loop_list_remove(LoopList *list, int loop) {
  int position = INDEX_OF(*list, loop);
  if (position < 0) return;
  for (list->count--; position < list->count; position++)
    list->items[position] = list->items[position + 1];
}

int kernel_split_loop(Graph *graph, Kernel *kernel, int loop, int64_t inner_size) {
  int outer = kernel_add_loop(kernel, ceil_div(kernel->sizes[loop], inner_size));
  kernel->sizes[loop] = inner_size;
  replace_loop(graph, kernel, loop,
               linear_add(get_loop_index(kernel, loop), get_loop_index(kernel, outer), inner_size));
  int position = INDEX_OF(kernel->reductions, loop);
  if (position >= 0) loop_list_insert(&kernel->reductions, position, outer);
  return outer;
}

void kernel_try_coalesce(Graph *graph, Kernel *kernel, int outer, int inner) {
  if (outer == kernel->tiling.vector_loop) return;
  SCOPED ExpressionVec parts = {};
  collect_kernel_expressions(kernel, &parts);
  FOR_EACH (part, parts)
    if (part->linear.factors[outer] != part->linear.factors[inner] * kernel->sizes[inner]) return;
  replace_loop(graph, kernel, outer, (Linear){});
  kernel->sizes[inner] *= kernel->sizes[outer];
  kernel->sizes[outer] = 1;
  loop_list_remove(&kernel->reductions, outer);
}

LoopList kernel_sort_loops(const Kernel *kernel, LoopSet loops, const Expression *access) {
  LoopList sorted = {};
  for (int loop = 0; loop < kernel->loop_count; loop++) {
    if (!(loops & get_loop_bit(loop))) continue;
    int position = sorted.count;
    while (position && llabs(access->linear.factors[sorted.items[position - 1]]) <
                           llabs(access->linear.factors[loop]))
      position--;
    loop_list_insert(&sorted, position, loop);
  }
  return sorted;
}

LoopList kernel_sort_parallel_loops(const Kernel *kernel, LoopSet loops) {
  return kernel_sort_loops(kernel, loops & get_parallel_loops(kernel), LAST(kernel->stores).target);
}
