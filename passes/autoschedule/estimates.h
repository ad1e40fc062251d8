// Estimates of what a problem needs under any schedule.
#pragma once
#include "ir/core/target.h"
#include "passes/autoschedule/parameters.h"
#include "passes/schedule/problem.h"

// In simple ops.
int64_t get_op_cost(const TuningParameters *parameters, Op *op);
double count_operations(const TuningParameters *parameters, SchedulingProblem problem);
// The same if vectors are used, except for math functions and loads at data-dependent indices.
double count_vector_operations(const Target *target, const TuningParameters *parameters,
                               SchedulingProblem problem);
// Whether it divides, or takes as long for another op.
bool problem_has_slow_op(const TuningParameters *parameters, SchedulingProblem problem);
bool problem_has_reduction(SchedulingProblem problem);
// The bytes of `memref`, or of all memrefs if that is null, that it accesses.
double estimate_footprint(SchedulingProblem problem, Value *memref);
// How many of its widest values fit a vector.
int count_lanes(const Target *target, SchedulingProblem problem);

// The coefficient of a dimension in a subscript of an exact access, or DYNAMIC.
int64_t get_coefficient(const Access *access, int subscript, int dim);
// A bit for each subscript of an exact access that depends on the dimension; the last is bit 0.
uint64_t get_dependent_subscripts(const Access *access, int dim);
typedef enum { STRIDE_NONE, STRIDE_UNIT, STRIDE_SHORT, STRIDE_LONG } Stride;
// How far the accessed element moves in memory as a dimension grows.
Stride get_stride(const Access *access, int dim);
// By how much a subscript of `b` exceeds that of `a`; DYNAMIC unless that is constant.
int64_t get_subscript_offset(Scop *scop, const Access *a, const Access *b, int subscript);
