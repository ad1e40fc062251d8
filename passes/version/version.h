// Entry versioning: a function gets an optimistic version, which the loop optimizer can analyze,
// and a general one. A test at the entry selects between them.
#pragma once
#include "passes/lower/lower.h"

// Marks the functions that versioning creates, which are not versioned again.
#define VERSION_ATTR "weft.version"

extern const PassDef version_pass;

static inline Value *build_true(Builder *b) {
  return build_constant(b, attr_get_bool(b->ctx, true));
}

// strides.c
// Which dimension is assumed to have the stride 1, if the type does not tell.
// INTERLEAVED is ROW_MAJOR with no gaps between short rows, such as the channels of pixels.
typedef enum { ROW_MAJOR, COLUMN_MAJOR, INTERLEAVED } StorageOrder;
// Whether it is a memref with many short rows whose type does not tell their distance.
bool may_be_interleaved(Type *type);
// Makes `optimistic` access its strided parameters through views whose last stride is 1 and whose
// elements are distinct. Returns whether it changed the function.
bool assume_unit_strides(Op *optimistic, StorageOrder order);
// Whether the argument satisfies that assumption; null if every argument does. `parameter` belongs
// to the general version.
Value *build_stride_test(Builder *b, Value *parameter, Value *argument, StorageOrder order);
// Whether no two indices of a view with these sizes and strides name the same element.
Value *build_distinctness_test(Builder *b, Values sizes, Values strides);
// A memref.reinterpret_cast that the optimizer takes to have distinct elements.
Value *build_distinct_view(Builder *b, Value *source, Slice layout);

// staging.c
// The calls that a dispatcher, whose parameters are `arguments`, chooses between.
typedef struct {
  Pass *pass;
  Op *dispatcher, *optimistic, *general;
  Values arguments;
  Values stride_tests; // one for each argument, or null
} Dispatch;
// Whether the arguments that fail their stride test can be copied, and that is likely to pay off.
// Returns null if that is never so.
Value *build_staging_test(Builder *b, const Dispatch *dispatch);
// Whether the function has a matrix with dynamic strides, and uses each element of those only once.
bool streams_strided_matrices(Op *function);
// Calls the optimistic version on contiguous copies of those arguments. Returns its results.
Values build_staged_call(Builder *b, const Dispatch *dispatch);

// narrow.c
// Appends the i32 parameters that loop bounds or subscripts are computed from.
void collect_narrow_sizes(Op *function, ValueVec *parameters);
// Bounds the parameter, so that sums of a few such values provably do not wrap.
void assume_small_size(Value *parameter);
Value *build_small_size_test(Builder *b, Value *argument);

// delinearize.c
// Whether a 1-D memref has a subscript that may be linearized.
bool has_linearized_access(Op *function);
// Rewrites linearized accesses of a raised function as accesses to multidimensional views. Returns
// a weft.assert of the condition that this needs, which depends only on the parameters; null if
// nothing changed.
Op *delinearize_accesses(Pass *pass, Op *function);

// small_sizes.c
// Gives raised nests over a batch of matrices of dynamic size copies for 2 x 2 to 4 x 4.
void version_small_batches(Op *function);

// in_place.c
// Returns a function that runs a call with an output that is also an input in an optimized version,
// and any other in `general`; or `general` itself if such calls are unlikely.
Op *add_in_place_versions(Op *general);

// version.c
int count_loops(Op *function);
Op *clone_version(Op *function, const char *role);
// Ends the builder's block with a call that runs if `condition` holds, and moves the builder into
// the other branch.
void build_call_if(Builder *b, Value *condition, Op *callee, Values arguments);
Op *build_call(Builder *b, Op *callee, Values arguments);
// Makes the function private, under a new name that ends with `role`, and keeps it from inlining.
void mark_version(Op *function, const char *stem, const char *role);
