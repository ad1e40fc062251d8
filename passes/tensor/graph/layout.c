// Chooses the loop that a kernel vectorizes from the layouts of what it reads, and makes that the
// innermost dimension of what it writes. Constants can be packed for any loop, so a convolution
// turns to its output channels, and the kernels after it follow.
#include "passes/tensor/graph/graph.h"
#include <math.h>

// Rows this far apart would fall into few cache sets.
enum { CONFLICT_BYTES = 1024 };
enum { MIN_PACKING_REUSE = 8, MAX_CONSTANT_ELEMENTS = 1 << 26 };
// Relative costs of an access to a vector's elements.
static const double broadcast_cost = 0.5, constant_cost = 0.8, packed_cost = 1.3, gather_cost = 6;

static const Expression *lower_element(Rewriter *self, const Expression *element) {
  const Node *node = element->node;
  if (!node || !node->buffer) return element;
  Linear address = {node->offset};
  for (int dim = 0; dim < node->rank; dim++)
    address = linear_add(address, element->indices->items[dim], node->strides[dim]);
  const Expression *load = make_load(self->pool, node->buffer, address);
  for (int i = 0; i < element->operand_count; i++)
    load = offset_load(self->pool, load, element->operands[i],
                       node->strides[element->gathered_dims[i]]);
  return load;
}

static double estimate_access_cost(const Kernel *kernel, const Expression *load, int loop) {
  if (!depends_on(load, loop)) return broadcast_cost;
  if (load->is_constant) return constant_cost;
  if (load->operand_count && depends_on(load->operands[0], loop)) return gather_cost;
  if (load->linear.factors[loop] == 1) return 1;
  bool is_packable = kernel->update && multiply_sizes(kernel, ~load->loops) >= MIN_PACKING_REUSE &&
                     multiply_sizes(kernel, load->loops) <= load->buffer->element_count;
  if (!is_packable) return gather_cost;
  return fmax(packed_cost, 1 + 1.5 * gather_cost / (double)multiply_sizes(kernel, ~load->loops));
}

// For each iteration of the kernel.
static double estimate_vector_cost(const Graph *graph, const Kernel *kernel, int loop) {
  SCOPED ExpressionVec parts = {};
  collect_kernel_expressions(kernel, &parts);
  LoopSet reductions = get_loop_set(kernel->reductions);
  double depth = (double)multiply_sizes(kernel, reductions), cost = 0.01, max_reuse = 1;
  FOR_EACH (load, parts) {
    if (!load->buffer) continue;
    cost += estimate_access_cost(kernel, load, loop) / (load->loops & reductions ? 1 : depth);
    if (load->loops & reductions)
      max_reuse = fmax(max_reuse, fmin(4, (double)multiply_sizes(kernel, ~load->loops)));
  }
  int64_t size = kernel->sizes[loop];
  int64_t lane_count =
      graph->target.vector_bytes / MAX(4, type_get_storage_size(kernel->result->element));
  // The lanes of a reduction must be combined, and share no operand between columns.
  if (reductions & get_loop_bit(loop)) cost += 0.25 * max_reuse + 8.0 * (double)lane_count / depth;
  return cost * (double)(ceil_div(size, lane_count) * lane_count) / (double)size;
}

static int choose_vector_loop(const Graph *graph, Kernel *kernel) {
  LoopSet candidates = get_parallel_loops(kernel);
  if (may_reassociate(graph, kernel)) candidates |= get_loop_set(kernel->reductions);
  int best = -1;
  double min_cost = INFINITY;
  for (int loop = 0; loop < kernel->loop_count; loop++) {
    double cost = candidates & get_loop_bit(loop) ? estimate_vector_cost(graph, kernel, loop) : NAN;
    if (cost <= min_cost * 1.001) {
      min_cost = cost;
      best = loop;
    }
  }
  return best >= 0 ? best : kernel_add_loop(kernel, 1);
}

static bool may_be_innermost(const Node *node, int dim) {
  int outer = dim - 1;
  while (outer >= 0 && node->shape[outer] == 1) outer--;
  return !node->is_output &&
         !(node->collapsed_dims & (get_loop_bit(dim) | (outer < 0 ? 0 : get_loop_bit(outer))));
}

// Row-major, but with `inner_dim` last if that is allowed. It is -1 for no preference.
static void allocate_node(Graph *graph, Node *node, int inner_dim) {
  if (node->buffer) return;
  if (node->placement) {
    Node *whole = node->placement->node;
    allocate_node(graph, whole, inner_dim);
    node->buffer = whole->buffer;
    node->offset = whole->offset;
    for (int dim = 0; dim < node->rank; dim++) {
      node->strides[dim] = whole->strides[dim];
      node->offset += node->placement->indices->items[dim].constant * whole->strides[dim];
    }
    return;
  }
  int64_t count = 1, element_bytes = type_get_storage_size(node->element);
  if (inner_dim >= 0 && !may_be_innermost(node, inner_dim)) inner_dim = -1;
  if (inner_dim >= 0) {
    node->strides[inner_dim] = 1;
    count = node->shape[inner_dim];
    if (count * element_bytes % CONFLICT_BYTES == 0) count += CACHE_LINE / element_bytes;
  }
  for (int dim = node->rank - 1; dim >= 0; dim--) {
    if (dim == inner_dim) continue;
    node->strides[dim] = count;
    count *= node->shape[dim];
  }
  BufferKind kind = node->is_output                                       ? BUFFER_OUTPUT
                    : node->is_constant && count <= MAX_CONSTANT_ELEMENTS ? BUFFER_CONSTANT
                                                                          : BUFFER_TEMPORARY;
  FOR_EACH (kernel, node->kernels)
    if (kind == BUFFER_CONSTANT &&
        !rewrite_expression((Rewriter){&graph->pool, lower_element}, kernel->stores.items[0].value)
             ->is_constant)
      kind = BUFFER_TEMPORARY;
  node->buffer = graph_add_buffer(graph, kind, node->element, count);
  node->buffer->tensor = node->value;
}

void assign_layout(Graph *graph, Kernel *kernel) {
  Rewriter lowering = {&graph->pool, lower_element};
  const IndexMap *target = kernel->stores.items[0].target->indices;
  Node *node = kernel->result;
  // A layout that does not depend on the vector loop counts towards choosing it.
  if (node->is_output) allocate_node(graph, node, -1);
  rewrite_kernel(kernel, lowering);
  int loop = kernel->tiling.vector_loop = choose_vector_loop(graph, kernel), inner_dim = -1;
  for (int dim = 0; dim < node->rank; dim++)
    if (target->items[dim].factors[loop]) inner_dim = dim;
  allocate_node(graph, node, inner_dim);
  rewrite_kernel(kernel, lowering);
}
