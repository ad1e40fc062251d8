// A graph of tensor ops with static shapes, and the steps that turn it into kernels.
// docs/networks.md describes them. Each element keeps the order of its operations unless fast-math
// allows another.
#pragma once
#include "passes/manager/pass.h"
#include "passes/tensor/graph/expression.h"

// Outermost first.
typedef struct {
  int items[MAX_LOOPS], count;
} LoopList;
static inline void append_loop(LoopList *list, int loop) { list->items[list->count++] = loop; }
LoopSet get_loop_set(LoopList list);

// How a kernel's loops are nested:
//
//   parallel (group, batch_loops, block, strip of the group)
//     for depth_loop, for panel_loop in the strip, for (line_loops, tile of row_loops) in the block
//       for reductions: the rows and columns of a register tile
//
// If vector_loop is a reduction, then so is panel_loop, and it is the innermost loop.
typedef struct {
  int vector_loop, panel_loop;
  int64_t vector_extent; // of the two together; the last panel may be partial
  int lane_count;        // of a column
  int row_count;         // of a tile, at most
  LoopList batch_loops, line_loops, row_loops;
  int depth_loop;   // -1, or a reduction between whose iterations the sums are in memory
  LoopSet unrolled; // the innermost reductions
  int64_t block_count, group_count, strip_count;
  bool is_parallel, steals_work;
  bool is_reversed;             // a group takes its panels from last to first
  const Expression *prefetched; // a load, or null
  bool has_streams;             // each unrolled step reads its constants from a table of its own
} Tiling;

typedef struct {
  const Expression *target, *value; // `target` is an element or a load
} Store;

enum { MAX_SLICE_LEVELS = 3 };

// A parallel loop nest around consecutive kernels, each of which then computes one slice.
typedef struct {
  int level_count;
  int64_t sizes[MAX_SLICE_LEVELS], slice_count;
} Stage;

// At each point of its parallel loops: accumulator = initial; then for each point of the
// reductions, accumulator = update; then the stores, in order. No expression uses a loop of size 1.
typedef struct {
  Location loc;
  int loop_count;
  int64_t sizes[MAX_LOOPS];
  LoopList reductions;
  const Expression *initial, *update; // null without a reduction
  SPAN(Store) stores;
  Node *result;       // what it computes, or helps to
  const Stage *stage; // or null
  Tiling tiling;
} Kernel;
typedef SPAN(Kernel *) Kernels;
typedef VEC_OF(Kernel *, Kernels) KernelVec;

// A tensor.
struct Node {
  Value *value;
  Type *element;
  int rank;
  int64_t shape[MAX_LOOPS];
  // None for an input or a dense constant. Unless the node is assembled from slices, it has one,
  // whose first loops are its dimensions.
  KernelVec kernels;
  bool is_assembled, is_constant, is_output;
  Node *reshaped; // the node that this one is a reshape of, or null
  // Set by fusion.
  KernelVec readers;
  LoopSet collapsed_dims;
  const Expression *placement; // its elements within an assembled node, or null
  // Set with its layout.
  Buffer *buffer;
  int64_t offset, strides[MAX_LOOPS];
};

// The size of a dynamic leading dimension: `multiple` times the value of `origin`, if that is an
// index, or else times its leading size.
typedef struct {
  Value *origin;
  int64_t multiple;
} BatchSize;

typedef struct {
  ExpressionPool pool;
  Target target;
  bool fast_math;
  int64_t sample_count; // stands for the origins of dynamic sizes
  bool ignores_costs;   // for tests: uses threads, stages and Strassen's algorithm wherever it can
  ValueVec origins;     // all known to be equal
  Map batch_sizes;      // tensor -> BatchSize
  OpVec members;
  Map nodes;                  // tensor -> Node, producers first
  KernelVec kernels;          // in the order of execution
  VEC(Buffer *) buffers;      // the constant ones that own their bytes
  Map tables;                 // the cache of constants.c
  Map transformed_inputs;     // that of strassen.c
  int64_t added_weight_bytes; // by strassen.c
} Graph;

// graph.c
void graph_free(Graph *graph);
#define SCOPED_GRAPH [[gnu::cleanup(graph_free)]] Graph
Buffer *graph_add_buffer(Graph *graph, BufferKind kind, Type *element, int64_t element_count);
// The kernel has one store, and is in no list yet.
Kernel *graph_new_kernel(Graph *graph, Location loc, Node *result);
int kernel_add_loop(Kernel *kernel, int64_t size);
// The loop, or 0 if its size is 1.
Linear get_loop_index(const Kernel *kernel, int loop);
// The product of the sizes.
int64_t multiply_sizes(const Kernel *kernel, LoopSet loops);
typedef struct {
  int64_t min, max;
} Bounds;
Bounds compute_linear_bounds(const Kernel *kernel, const Linear *linear);
// Those whose size is not 1.
LoopSet get_parallel_loops(const Kernel *kernel);
void rewrite_kernel(Kernel *kernel, Rewriter rewriter);
// Appends the distinct subexpressions of everything in it, operands first.
void collect_kernel_expressions(const Kernel *kernel, ExpressionVec *found);
// Adds `change` to the user count of each buffer that it accesses.
void update_user_counts(const Kernel *kernel, int change);
// If `update` is `accumulator OP term` and `term` does not use the accumulator, returns `term`.
const Expression *get_reduced_term(const Kernel *kernel);

// reader.c: adds `op` as a member. Returns false if it is not supported.
bool graph_add_op(Graph *graph, Op *op);
// Returns false unless `size` is a multiple of a batch size that can be traced.
bool find_batch_size(Graph *graph, Value *size, BatchSize *batch);
Node *get_node(Graph *graph, Value *tensor);
// body.c: the kernel of a structured op's result. Returns false if it is not supported.
bool read_structured_result(Graph *graph, Op *op, Node *node);

// fusion.c: inlines nodes into their readers, and leaves kernels only to those that need storage.
void fuse_nodes(Graph *graph);
// layout.c: turns elements into loads, and chooses the vector loop and the result's layout.
void assign_layout(Graph *graph, Kernel *kernel);
// algebra.c
void simplify_kernel(Graph *graph, Kernel *kernel);
bool may_reassociate(const Graph *graph, const Kernel *kernel);
// winograd.c: appends the kernels that replace a convolution, or returns false.
bool apply_winograd(Graph *graph, Kernel *kernel, KernelVec *kernels);
// strassen.c: the same for a matrix product.
bool apply_strassen(Graph *graph, Kernel *kernel, KernelVec *kernels);
// dot_products.c: the same for a product of narrow integers.
bool apply_dot_products(Graph *graph, Kernel *kernel, KernelVec *kernels);
// stages.c: slices the chains among `kernels` that gain from it. Needs the buffers' user counts.
void form_stages(Graph *graph, Kernels kernels);
// tiling.c: chooses the tiling, and appends the kernel to the graph after any that pack for it.
void tile_kernel(Graph *graph, Kernel *kernel);
// In one batch and panel.
int64_t count_tiles(const Kernel *kernel);

// constants.c
// A load from a new table of `expression` in the order of `loops`, which must cover its own.
const Expression *tabulate_constant(Graph *graph, const Kernel *kernel,
                                    const Expression *expression, LoopList loops);
// A row-major address over those of `loops` that are in `used`.
Linear make_packed_address(const Kernel *kernel, LoopList loops, LoopSet used);
// Replaces the kernel's constant subexpressions by tables in the order of `loops`.
void pack_constants(Graph *graph, Kernel *kernel, LoopList loops);
// Runs a kernel without a reduction, whose target is a constant buffer.
void evaluate_kernel(Graph *graph, const Kernel *kernel);
// Frees the constants that no kernel refers to.
void free_unreferenced_constants(Graph *graph);

// codegen.c
// What a parameter of a kernel's function stands for.
typedef struct {
  Value *scalar;
  Buffer *buffer;
  int64_t offset; // into the buffer
  Value *value;   // within the function; for a private buffer, it is no argument
} KernelParameter;
typedef VEC(KernelParameter) KernelParameterVec;
Type *get_flat_type(Type *element);
// Fills the empty block `body` with the loop nests of `kernels`, adding arguments as it needs them.
void build_kernels(const Graph *graph, Kernels kernels, Block *body,
                   KernelParameterVec *parameters);
