// The function that allocates a graph's buffers and calls its kernels.
#pragma once
#include "passes/tensor/graph/graph.h"

// What the graphs of one module share.
typedef struct {
  Pass *pass;
  Op *table;
  Block *symbols; // holds the kernels and constants until the drivers that use them are in `table`
  Map names;      // the set of symbols in both
  Map globals;    // initial value -> memref.global
  int next_suffix;
} GraphModule;

const char *make_symbol_name(GraphModule *module, const char *stem);
Graph make_graph(const GraphModule *module, int64_t sample_count);

// Returns the body of a function that takes `inputs` and returns `outputs`, with memrefs for
// tensors. `graph` has read the members for one sample. If it has a batch size, that is the last
// input.
Region *build_driver(GraphModule *module, const Graph *graph, Values inputs, Values outputs);
