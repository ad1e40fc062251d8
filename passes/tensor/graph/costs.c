#include "passes/tensor/graph/costs.h"
#include <stdlib.h>
#include <string.h>

OuterProduct find_outer_product(const Kernel *kernel) {
  OuterProduct product = {};
  SCOPED_MAP visited = {};
  SCOPED ExpressionVec parts = {};
  collect_subexpressions(kernel->update, &visited, &parts);
  LoopSet reductions = get_loop_set(kernel->reductions);
  FOR_EACH (load, parts) {
    if (!load->buffer || !(load->loops & reductions)) continue;
    bool is_column = depends_on(load, kernel->tiling.vector_loop);
    const Expression **largest = is_column ? &product.column_load : &product.row_load;
    *(is_column ? &product.column_loops : &product.row_loops) |= load->loops;
    if (!*largest || load->buffer->element_count > (*largest)->buffer->element_count)
      *largest = load;
  }
  bool is_valid = product.row_load && product.column_load &&
                  !(reductions & get_loop_bit(kernel->tiling.vector_loop));
  return is_valid ? product : (OuterProduct){};
}

int count_ops(const Kernel *kernel) {
  // An elementary function expands to dozens of ops, and a gather to one for each lane.
  enum { EXPANDED_OP_COUNT = 16 };
  SCOPED_MAP visited = {};
  SCOPED ExpressionVec parts = {};
  if (kernel->update)
    collect_subexpressions(kernel->update, &visited, &parts);
  else
    collect_kernel_expressions(kernel, &parts);
  int count = 0;
  FOR_EACH (part, parts) {
    if (part->is_constant || (!part->def && !part->buffer)) continue;
    bool is_expanded = part->def ? !strncmp(part->def->name, "math.", strlen("math."))
                                 : llabs(part->linear.factors[kernel->tiling.vector_loop]) > 1;
    count += is_expanded ? EXPANDED_OP_COUNT : 1;
  }
  return count;
}

int count_vector_lanes(const Graph *graph, const Kernel *kernel) {
  Type *type = kernel->update ? kernel->update->type : LAST(kernel->stores).value->type;
  return graph->target.vector_bytes / (int)MAX(4, type_get_storage_size(type));
}

double count_vector_iterations(const Graph *graph, const Kernel *kernel) {
  return (double)multiply_sizes(kernel, ~0U) / count_vector_lanes(graph, kernel);
}

double estimate_work(const Graph *graph, const Kernel *kernel) {
  return count_vector_iterations(graph, kernel) * count_ops(kernel);
}

double compute_balance(int64_t task_count, int core_count) {
  return (double)task_count / (double)(ceil_div(task_count, core_count) * core_count);
}
