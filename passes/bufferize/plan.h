// What bufferization knows of a module's tensors: how each op treats its operands, which values
// share a buffer, and which operands need a copy.
#pragma once
#include "passes/bufferize/carried.h"
#include "passes/manager/pass.h"

typedef enum { LAYOUT_INFERRED, LAYOUT_IDENTITY, LAYOUT_DYNAMIC } LayoutChoice;

typedef struct {
  bool function_boundaries;
  bool copy_before_write;
  bool annotate_conflicts;
  // What a loop does with a yielded tensor that is not in its iter_arg's buffer. It copies it there
  // if it may and the shape is static; else, if it may, it carries the other buffer on.
  bool loops_copy_back, loops_return_allocs;
  // Buffers from outside are never written, and public functions return new ones.
  bool protect_callers;
  bool copy_with_loops; // linalg.copy in place of memref.copy
  LayoutChoice boundary_layout, unknown_layout;
  int64_t alignment;
} BufferizeOptions;

// What an op does with one of its tensor operands, if that stays in its buffer.
typedef struct {
  bool reads;            // needs the contents, as a partial write does too
  bool writes;           // may change them
  Values aliases;        // results or block arguments that may then be in that buffer
  bool is_same;          // they are all of that buffer, with the elements in the same order
  bool must_be_in_place; // there is no place for a copy
} Access;

// The tensors that may share storage.
typedef struct Storage Storage;

typedef struct Tensor {
  Storage *storage;
  struct Tensor *same; // leads to the one that stands for all that are exactly one buffer
  bool is_read;        // its contents matter to some op
  bool is_undefined;   // it comes from a tensor.empty
} Tensor;

typedef enum { NO_ALIAS, MAY_ALIAS, MUST_ALIAS } AliasResult;

// A function, as its callers see it.
typedef struct {
  bool is_visited, is_done;
  // Its callers may be unknown: it writes no argument, and returns new buffers.
  bool is_sealed;
  Access *params; // without aliases
  // For each result: the position of the first result that it may share storage with, and whether
  // it must not be written.
  int *result_group;
  bool *is_read_only;
  // For each parameter and then each result: whether they may share storage, or are the same.
  AliasResult *aliasing;
} Summary;

typedef struct {
  Pass *pass;
  BufferizeOptions options;
  Arena arena;
  Map summaries; // function -> Summary
  OpVec order;   // the functions, callees first
  Map accesses;  // Use -> Access
  Map tensors;   // Value -> Tensor
  Map types;     // Use -> the tensor type that it had before it was rewritten
  Map copies;    // the set of the uses that do not work in place
  Map in_place;  // the set of the loop results that stay in their initial buffer
  Map made;      // the set of the new buffers that nothing frees yet
  int num_conflicts;
} Plan;

void plan_free(Plan *plan);
Tensor *get_tensor_info(Plan *plan, Value *value);
Summary *get_summary(Plan *plan, Op *function);
// The function that a func.call calls, if signatures are being rewritten; else null.
Op *get_rewritten_callee(Plan *plan, Op *op);
bool op_has_tensors(Op *op);

// Whether the op can be rewritten to work on buffers.
bool is_bufferizable(Plan *plan, Op *op);
// The one interface between ops and the analysis. An op that is not bufferizable reads and writes.
const Access *get_operand_access(Plan *plan, Use *use);
// Whether the op, or a reader of one of its results, needs what the operand holds.
bool needs_contents(Plan *plan, Use *use);
// The one operand whose buffer the result may be in; null if there are none or several.
Use *get_only_source(Plan *plan, Value *result);
// Whether a write to this result's or argument's buffer would be seen where it must not be.
bool is_read_only(Plan *plan, Value *value);

// Decides which uses in all of `root` need a copy. Returns false after an error.
bool plan_analyze(Plan *plan, Op *root);
// Records the decisions as attributes.
void plan_annotate(Plan *plan, Op *root);
// Rewrites all of `root` as decided. Returns false after an error.
bool plan_apply(Plan *plan, Op *root);
