// The scf dialect.
#pragma once
#include "ir/dialects/mixed.h"
#include "ir/ir.h"

// clang-format off
#define SCF_OPS(X) \
  X(scf_for) X(scf_if) X(scf_while) X(scf_condition) X(scf_yield) X(scf_execute_region) \
  X(scf_index_switch) X(scf_parallel) X(scf_reduce) X(scf_reduce_return) X(scf_forall) \
  X(scf_forall_in_parallel)
// clang-format on
SCF_OPS(DECLARE_OP)
extern const Dialect scf_dialect;

// The bodies of these end in a yield without operands; op_set_operands gives it some.
Op *build_scf_for(Builder *b, Value *lower, Value *upper, Value *step, Values inits);
Op *build_scf_if(Builder *b, Value *condition, Types results, bool has_else);

// The iterations of an scf.for, scf.parallel or scf.forall. The lists live as long as the module.
typedef struct {
  Mixeds lower, upper, step;
} LoopRanges;
LoopRanges scf_get_loop_ranges(Op *loop);
// The trips of one of its dimensions; DYNAMIC unless they are known and fit.
int64_t scf_get_trip_count(Op *loop, int dim);
// The region that an scf.if or scf.index_switch runs for this value of its operand.
int scf_get_taken_region(Op *op, Scalar selector);
