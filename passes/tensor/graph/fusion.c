// Decides, from the last node to the first, which nodes are computed where they are read. Views and
// constants always are. Another node is if one kernel reads it, at one place, and would compute no
// element twice. So a reduction takes the elementwise ops after it as its epilogue.
#include "passes/tensor/graph/graph.h"
#include <string.h>

enum { MAX_KERNEL_SIZE = 120, MAX_DUPLICATED_SIZE = 40 };

typedef struct {
  Kernel *kernel;
  const Expression *element;
  bool is_in_update, is_in_initial;
} Read;
typedef VEC(Read) ReadVec;

static void collect_reads(Node *node, ReadVec *reads) {
  FOR_EACH (kernel, node->readers) {
    const Expression *roots[] = {kernel->update, kernel->initial, kernel->stores.items[0].value};
    for (int i = 0; i < COUNT_OF(roots); i++) {
      SCOPED_MAP visited = {};
      SCOPED ExpressionVec parts = {};
      collect_subexpressions(roots[i], &visited, &parts);
      FOR_EACH (part, parts)
        if (part->node == node) vec_push(reads, (Read){kernel, part, i == 0, i == 1});
    }
  }
}

// Registers `reader` with the nodes that `definition` reads.
static void add_reader(const Kernel *definition, Kernel *reader) {
  SCOPED ExpressionVec parts = {};
  collect_kernel_expressions(definition, &parts);
  FOR_EACH (part, parts)
    if (part->node && part->node != definition->result && !CONTAINS(part->node->readers, reader))
      vec_push(&part->node->readers, reader);
}

static int count_expressions(const Kernel *kernel) {
  SCOPED ExpressionVec parts = {};
  collect_kernel_expressions(kernel, &parts);
  return parts.count;
}

static bool should_inline(Node *node, const ReadVec *reads) {
  if (node->is_output || node->is_assembled) return false;
  FOR_EACH (read, *reads)
    if (read.element->collapsed_dims || read.element->operand_count) return false;
  const Kernel *definition = node->kernels.items[0];
  const Expression *value = definition->stores.items[0].value;
  if (!definition->update && value->tree_size == 1) return true;
  Read read = reads->items[0];
  if (count_expressions(read.kernel) > MAX_KERNEL_SIZE) return false;
  if (node->is_constant && value->tree_size <= MAX_DUPLICATED_SIZE) return true;
  LoopSet loops = read.is_in_update ? ~0U : get_parallel_loops(read.kernel);
  if (reads->count > 1 || multiply_sizes(read.kernel, loops) >
                              multiply_sizes(definition, get_parallel_loops(definition)))
    return false;
  return !definition->update ||
         (!read.kernel->update &&
          read.kernel->loop_count + definition->reductions.count <= MAX_OP_LOOPS);
}

static void inline_node(Graph *graph, Node *node, Read read) {
  const Kernel *definition = node->kernels.items[0];
  Kernel *kernel = read.kernel;
  Substitution substitution = {*read.element->indices};
  Rewriter substituter = make_substituter(&graph->pool, &substitution);
  FOR_EACH (loop, definition->reductions) {
    append_loop(&kernel->reductions, kernel_add_loop(kernel, definition->sizes[loop]));
    substitution.loops.items[loop] = linear_from_loop(LAST(kernel->reductions));
  }
  const Expression **root = read.is_in_update    ? &kernel->update
                            : read.is_in_initial ? &kernel->initial
                                                 : &kernel->stores.items[0].value;
  *root = replace_subexpression(&graph->pool, *root, read.element,
                                rewrite_expression(substituter, definition->stores.items[0].value));
  if (definition->update) {
    kernel->initial = rewrite_expression(substituter, definition->initial);
    kernel->update = rewrite_expression(substituter, definition->update);
    kernel->loc = definition->loc;
  }
  add_reader(definition, kernel);
}

static bool copies_whole_node(Read read, Node *node) {
  const Kernel *kernel = read.kernel;
  if (kernel->update || kernel->stores.items[0].value != read.element ||
      read.element->operand_count || kernel->loop_count != node->rank)
    return false;
  for (int dim = 0; dim < node->rank; dim++) {
    Linear index = get_loop_index(kernel, dim);
    if (kernel->sizes[dim] != node->shape[dim] ||
        memcmp(&index, &read.element->indices->items[dim], sizeof index) != 0)
      return false;
  }
  return true;
}

// A node that would be copied into a padded or concatenated one is stored there to begin with.
static void place_in_assembled_node(Node *node, const ReadVec *reads) {
  if (node->is_output || node->is_constant || node->collapsed_dims) return;
  FOR_EACH (read, *reads) {
    KernelVec *kernels = &read.kernel->result->kernels;
    if (!read.kernel->result->is_assembled || !copies_whole_node(read, node)) continue;
    node->placement = read.kernel->stores.items[0].target;
    for (int i = INDEX_OF(*kernels, read.kernel) + 1; i < kernels->count; i++)
      kernels->items[i - 1] = kernels->items[i];
    kernels->count--;
    return;
  }
}

void fuse_nodes(Graph *graph) {
  for (int i = graph->nodes.count - 1; i >= 0; i--) {
    Node *node = graph->nodes.items[i].value;
    if (!node->kernels.count) continue;
    SCOPED ReadVec reads = {};
    collect_reads(node, &reads);
    if ((!reads.count && !node->is_output) || should_inline(node, &reads)) {
      FOR_EACH (read, reads) inline_node(graph, node, read);
      node->kernels.count = 0;
      continue;
    }
    FOR_EACH (read, reads) node->collapsed_dims |= read.element->collapsed_dims;
    place_in_assembled_node(node, &reads);
    FOR_EACH (kernel, node->kernels) add_reader(kernel, kernel);
  }
}
