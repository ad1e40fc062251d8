#include "passes/autoschedule/estimates.h"
#include "passes/codegen/address.h"
#include <string.h>

int64_t get_op_cost(const TuningParameters *parameters, Op *op) {
  if (op_is(op, &arith_divf) || op_is(op, &math_sqrt) || op_has(op, TRAIT_MAY_TRAP))
    return parameters->division_cost;
  return op->regions.count || !strncmp(op->def->name, "math.", 5) ? parameters->call_cost : 1;
}

double count_operations(const TuningParameters *parameters, SchedulingProblem problem) {
  double count = 0;
  FOR_EACH (domain, problem.domains)
    FOR_EACH (op, domain.statement->ops)
      count += get_volume(&domain) * (double)get_op_cost(parameters, op);
  return count;
}

double count_vector_operations(const Target *target, const TuningParameters *parameters,
                               SchedulingProblem problem) {
  double count = 0, lanes = count_lanes(target, problem);
  FOR_EACH (domain, problem.domains)
    FOR_EACH (op, domain.statement->ops) {
      int64_t cost = get_op_cost(parameters, op);
      bool is_scalar = cost == parameters->call_cost || op_is(op, &memref_load);
      count += get_volume(&domain) * (double)cost / (is_scalar ? 1 : lanes);
    }
  return count;
}

bool problem_has_slow_op(const TuningParameters *parameters, SchedulingProblem problem) {
  FOR_EACH (domain, problem.domains)
    FOR_EACH (op, domain.statement->ops)
      if (get_op_cost(parameters, op) > 1) return true;
  return false;
}

bool problem_has_reduction(SchedulingProblem problem) {
  FOR_EACH (domain, problem.domains)
    if (get_reduction_dims(&domain)) return true;
  return false;
}

static double estimate_access_footprint(const StatementDomain *domain, const Access *access) {
  if (!access->index) return 0;
  double elements = 1;
  for (int i = 0; i < isl_multi_aff_size(access->index); i++) {
    isl_aff *subscript = isl_multi_aff_get_at(access->index, i);
    int64_t span = 1;
    FOR_DIMS (dim, get_free_dims(domain))
      if (isl_aff_involves_dims(subscript, isl_dim_in, dim, 1) == isl_bool_true)
        span += get_extent(domain, dim) - 1;
    isl_aff_free(subscript);
    elements *= (double)span;
  }
  // The block and the offset of a packed operand share a dimension.
  double instances = multiply_extents(domain, get_dims_in(access->index));
  return (is_packed(access->memref) ? MIN(elements, instances) : elements) *
         (double)type_get_storage_size(access->memref->type->element);
}

double estimate_footprint(SchedulingProblem problem, Value *memref) {
  SCOPED_MAP seen = {};
  double bytes = 0;
  FOR_EACH (domain, problem.domains)
    FOR_EACH (access, domain.statement->accesses) {
      double own = access.memref == memref ? estimate_access_footprint(&domain, &access) : 0;
      bytes = MAX(bytes, own);
      if (!memref && map_add(&seen, access.memref))
        bytes += estimate_footprint(problem, access.memref);
    }
  return bytes;
}

int count_lanes(const Target *target, SchedulingProblem problem) {
  int64_t widest = 1;
  FOR_EACH (domain, problem.domains) {
    FOR_EACH (access, domain.statement->accesses)
      widest = MAX(widest, type_get_storage_size(access.memref->type->element));
    FOR_EACH (op, domain.statement->ops)
      FOR_EACH (result, op->results)
        if (result->type->kind != TYPE_INDEX)
          widest = MAX(widest, type_get_storage_size(result->type));
  }
  return 1 << (63 - __builtin_clzll(MAX(target->vector_bytes / widest, 1)));
}

int64_t get_coefficient(const Access *access, int subscript, int dim) {
  isl_aff *index = isl_multi_aff_get_at(access->index, subscript);
  int64_t coefficient = take_int(isl_aff_get_coefficient_val(index, isl_dim_in, dim));
  isl_aff_free(index);
  return coefficient;
}

uint64_t get_dependent_subscripts(const Access *access, int dim) {
  uint64_t subscripts = 0;
  for (int i = 0; i < isl_multi_aff_size(access->index); i++) {
    isl_aff *subscript = isl_multi_aff_get_at(access->index, i);
    subscripts =
        2 * subscripts + (isl_aff_involves_dims(subscript, isl_dim_in, dim, 1) != isl_bool_false);
    isl_aff_free(subscript);
  }
  return subscripts;
}

Stride get_stride(const Access *access, int dim) {
  if (!access->index) return STRIDE_LONG;
  uint64_t subscripts = get_dependent_subscripts(access, dim);
  if (subscripts != 1) return subscripts ? STRIDE_LONG : STRIDE_NONE;
  int64_t step = get_coefficient(access, isl_multi_aff_size(access->index) - 1, dim);
  return step == 1                                             ? STRIDE_UNIT
         : step == -1 || (step > 1 && step <= MAX_INTERLEAVED) ? STRIDE_SHORT
                                                               : STRIDE_LONG;
}

int64_t get_subscript_offset(Scop *scop, const Access *a, const Access *b, int subscript) {
  isl_aff *offset = KEEP(scop, aff_combine(isl_multi_aff_get_at(a->index, subscript), -1,
                                           isl_multi_aff_get_at(b->index, subscript)));
  return isl_aff_is_cst(offset) == isl_bool_true ? take_int(isl_aff_get_constant_val(offset))
                                                 : DYNAMIC;
}
