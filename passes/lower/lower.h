// What the files of the lowering share. Lowering leaves only the ops that the emitter takes.
#pragma once
#include "ir/dialects/dialects.h"
#include "ir/dialects/weft/weft.h"
#include "passes/manager/pass.h"
#include "passes/rewrite/greedy.h"

// Marks an access whose indices must be checked when it runs. The mark is a string if its lanes may
// pass the end of a row.
#define CHECKED "weft.checked"

// Each ends with an empty row.
extern const PatternRow integer_patterns[], float_patterns[], narrow_float_patterns[],
    view_patterns[], transfer_patterns[], contraction_patterns[], elementary_patterns[],
    fast_elementary_patterns[], exponential_patterns[];

// Short ways to build ops. All but the last use `b`.
#define OP(name, x, y) build_binary(b, &arith_##name, x, y)
#define CMPI(predicate, x, y) build_cmpi(b, CMPI_##predicate, x, y)
#define CMPF(predicate, x, y) build_cmpf(b, CMPF_##predicate, x, y)
#define SELECT(condition, x, y) build_select(b, condition, x, y)
// Replaces an op of one result, and returns true.
bool replace_op_by(Op *op, Value *value);
// A constant with the type of `like`, a scalar or a vector.
Value *build_int_like(Builder *b, Value *like, int64_t value);
Value *build_float_like(Builder *b, Value *like, double value);
// A cast that keeps the shape. Returns the value itself if it has that element already.
Value *build_cast(Builder *b, const OpDef *def, Value *value, Type *element);
Value *build_float_bits(Builder *b, Value *value);
Value *resize_integer(Builder *b, Value *value, Type *element, bool is_signed);
// Opens a loop from 0 to `count`, and moves the builder into it. Returns the index.
Value *enter_loop(Builder *b, Value *count);

// A memref's descriptor, as values.
typedef struct {
  Value *offset;
  Values sizes, strides;
} Metadata;
Metadata build_metadata(Builder *b, Value *memref);

// A memref of this rank whose sizes, strides and offset are all dynamic.
Type *get_dynamic_strided_type(Type *memref, int rank);

// Leaves each scf.forall and scf.parallel as scf.for loops or, if it may use threads, as an
// scf.parallel from 0 in steps of 1.
void lower_parallel_loops(Op *function, bool uses_threads);
// Replaces each mark of a load, store or atomic update by an assertion.
void insert_marked_checks(Op *function);
// Keeps the processor from trapping on a remainder and, if checked, on anything else.
void guard_divisions(Op *function, bool is_checked);
