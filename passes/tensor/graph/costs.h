// Estimates that tiling and the forming of stages share.
#pragma once
#include "passes/tensor/graph/graph.h"

// In the units of estimate_work: what starting the threads must be worth.
enum { MIN_PARALLEL_WORK = 12000 };

// The operands of a product whose columns share one factor, and whose rows share the other.
typedef struct {
  LoopSet row_loops, column_loops; // all that each factor depends on
  const Expression *row_load, *column_load;
} OuterProduct;

// All zero if the kernel is no such product.
OuterProduct find_outer_product(const Kernel *kernel);
// The cost of the distinct subexpressions of the update or, without one, of the whole kernel.
int count_ops(const Kernel *kernel);
int count_vector_lanes(const Graph *graph, const Kernel *kernel);
double count_vector_iterations(const Graph *graph, const Kernel *kernel);
// In vector operations.
double estimate_work(const Graph *graph, const Kernel *kernel);
// The fraction of the cores' time that equal tasks use.
double compute_balance(int64_t task_count, int core_count);
