// affine-super-vectorize: runs blocks of iterations of 1, 2 or 3 nested loops in virtual vectors,
// as passes/codegen/widen_band.h shows.
//
// Legal if none of the loops carries a dependence, but for reductions that may be reordered.
#include "ir/core/limits.h"
#include "passes/analysis/recurrence.h"
#include "passes/codegen/widen_band.h"
#include "passes/loop/band.h"
#include "passes/vector/loops.h"

static int find_band_dim(const VectorBand *band, Op *loop) {
  for (int dim = 0; dim < band->shape.count; dim++)
    if (band->dims[dim].loop == loop) return dim;
  return -1;
}

static bool can_transfer(Pass *pass, const VectorBand *band, AffineAccess access) {
  Type *element = access.memref->type->element;
  if (!type_is_scalar(access.value->type) || element->width != 8 * type_get_storage_size(element))
    return false;
  Ints expected = pass_ints(pass, "test-fastest-varying");
  SCOPED IntVec dims = {};
  for (int i = 0; i < band->shape.count; i++) {
    int64_t dim = vector_band_find_memref_dim(band, i, access.index);
    if (dim < 0 ? dim == DYNAMIC || access.is_store : CONTAINS(dims, dim)) return false;
    if (dim >= 0 && expected.count &&
        expected.items[i] != type_get_rank(access.memref->type) - 1 - dim)
      return false;
    vec_push(&dims, dim);
  }
  return true;
}

// These return why the op cannot be vectorized, or null.
static const char *check_loop(Pass *pass, const VectorBand *band, Op *loop) {
  if (!are_uniform(&band->uniformity,
                   SLICE(loop->operands, 0, loop->operands.count - loop->results.count)))
    return "has bounds that differ between lanes";
  if (find_band_dim(band, loop) < 0 || !loop->results.count) return nullptr;
  if (!pass_flag(pass, "vectorize-reductions") || band->shape.count > 1)
    return "has iter_args, which need vectorize-reductions and one dimension";
  SCOPED RecurrenceVec recurrences = {};
  classify_recurrences(loop, pass->settings->fast_math, &recurrences);
  FOR_EACH (recurrence, recurrences)
    if (recurrence.kind != RECURRENCE_REDUCTION ||
        !get_combining_kind(recurrence.combiner, &(CombiningKind){}))
      return "carries a value that is not a reorderable reduction";
  return nullptr;
}

static const char *check_op(Pass *pass, const VectorBand *band, Op *op) {
  bool is_uniform = are_uniform(&band->uniformity, op->operands);
  AffineAccess access;
  FOR_EACH (result, op->results)
    if (!type_is_scalar(result->type)) return "has a result that is not a scalar";
  if (op_is(op, &affine_for)) return check_loop(pass, band, op);
  if (op_is(op, &affine_if)) return is_uniform ? nullptr : "has a divergent condition";
  if (op_is(op, &affine_yield)) return nullptr;
  if (affine_get_access(op, &access) && (!is_uniform || access.is_store))
    return can_transfer(pass, band, access) ? nullptr : "does not have unit stride";
  if (op->regions.count || (op_get_effect_kinds(op) & ~EFFECT_READ))
    return "must run once in each iteration";
  if (is_uniform ||
      (op->results.count && get_lane_stride(&band->uniformity, op_get_result(op)) != VARYING))
    return nullptr;
  if (!op_has(op, TRAIT_ELEMENTWISE)) return "has no vector form";
  for (int dim = 0; dim < band->shape.count; dim++)
    if (band->dims[dim].has_tail && !op_is_speculatable(op)) return "may trap in inactive lanes";
  return nullptr;
}

static bool can_vectorize(Pass *pass, Aliases *aliases, const VectorBand *band) {
  Op *root = band->dims[0].loop;
  WALK (op, root) {
    const char *reason = check_op(pass, band, op);
    if (reason)
      return pass_decline(pass, root, "the '%s' at line %d %s", op->def->name, op->loc.line,
                          reason);
  }
  for (int dim = 0; dim < band->shape.count; dim++) {
    const char *reason;
    find_carried_dependences(aliases, OPS(band->dims[dim].loop), &reason);
    if (reason) return pass_decline(pass, root, "%s", reason);
  }
  return true;
}

// Fills `loops` with `loop` and the loops around it, outermost first. Returns false if there are
// too few.
static bool find_band(Op *loop, Ints shape, Op **loops) {
  for (int dim = shape.count - 1; dim >= 0; dim--, loop = op_find_enclosing(loop, &affine_for)) {
    if (!loop || size_mul(affine_for_get_step(loop), shape.items[dim]) == DYNAMIC) return false;
    loops[dim] = loop;
  }
  return true;
}

static bool check_options(Pass *pass, Op *function, Ints shape) {
  int64_t lanes = 1, order_count = pass_ints(pass, "test-fastest-varying").count;
  FOR_EACH (size, shape) lanes = size > 0 ? size_mul(lanes, size) : DYNAMIC;
  if (shape.count > MAX_BAND_RANK || lanes == DYNAMIC || lanes > MAX_LOWERED_LANES)
    return report_error_at(
        pass->ctx, function->loc,
        "virtual-vector-size takes up to %d positive sizes, of at most %d lanes in all",
        MAX_BAND_RANK, MAX_LOWERED_LANES);
  return !order_count || order_count == shape.count ||
         report_error_at(pass->ctx, function->loc,
                         "test-fastest-varying needs an entry for each vector size");
}

static bool run_super_vectorize(Pass *pass, Op *function) {
  Ints shape = pass_ints(pass, "virtual-vector-size");
  int64_t register_lanes = MAX(pass->settings->target.vector_bytes / (int)sizeof(float), 1);
  if (!shape.count) shape = (Ints){&register_lanes, 1};
  if (!check_options(pass, function, shape)) return false;
  SCOPED_ALIASES *aliases = aliases_new(pass, function);
  SCOPED OpVec loops = {};
  SCOPED_MAP done = {};
  collect_postorder(function, &affine_for, &loops);
  FOR_EACH (loop, loops) {
    Op *nested[MAX_BAND_RANK];
    if (loop->erased || !find_band(loop, shape, nested) || !pass_selects_loop(pass, nested[0]) ||
        map_get(&done, nested[0]))
      continue;
    SCOPED_VECTOR_BAND band = vector_band_analyze((Ops){nested, shape.count}, shape);
    if (!can_vectorize(pass, aliases, &band)) continue;
    pass_remark(pass, nested[0], "vectorized this loop");
    pass_count(pass, "nests vectorized");
    for (Op *ancestor = loop; ancestor; ancestor = op_get_parent(ancestor))
      map_add(&done, ancestor);
    vector_band_widen(&band);
  }
  return true;
}

const PassDef super_vectorize_pass = {
    "affine-super-vectorize",
    "Runs blocks of independent iterations in 1-D to 3-D virtual vectors.",
    OPTIONS({"virtual-vector-size", OPTION_INTS, nullptr,
             "The vectors' shape; by default a register of f32"},
            {"test-fastest-varying", OPTION_INTS, nullptr,
             "For each size, the memref dimension that its loop must index, counted from the last"},
            {"vectorize-reductions", OPTION_FLAG, nullptr,
             "Also take 1-D loops whose iter_args are reductions"},
            LOOP_SELECTION_OPTION),
    .per_function = true, .run = run_super_vectorize};
