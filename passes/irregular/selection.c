// Which nests the optimizer for irregular nests takes, and which it leaves to the polyhedral one.
#include "passes/analysis/mod_ref.h"
#include "passes/analysis/scop.h"
#include "passes/codegen/address.h"
#include "passes/irregular/nest.h"

static bool has_remainder(AffineExpr *expr) {
  return expr->kind == EXPR_MOD ||
         (expr->left && (has_remainder(expr->left) || has_remainder(expr->right)));
}

// Whether two iter_args are selected by one condition, as the value and index of an argmin are.
static bool has_selection_group(Op *loop) {
  SCOPED_MAP conditions = {};
  FOR_EACH (next, op_get_body(loop)->last->operands)
    if (op_is(next->op, &arith_select) && !map_add(&conditions, op_get_operand(next->op, 0)))
      return true;
  return false;
}

static const char *describe_irregularity(Op *op) {
  AffineAccess access;
  if (op_is(op, &scf_while)) return "a while loop";
  if (op_is(op, &scf_for) || op_is(op, &scf_parallel)) return "a non-affine bound";
  if (op_is(op, &scf_if)) return "a data-dependent branch";
  if (op_is(op, &memref_load) || op_is(op, &memref_store)) return "a non-affine subscript";
  if (op_is(op, &affine_for) && has_selection_group(op)) return "a conditional update";
  if (affine_get_access(op, &access))
    FOR_EACH (subscript, access.index.map->results)
      if (has_remainder(subscript)) return "a periodic subscript";
  return nullptr;
}

const char *find_irregularity(Op *nest) {
  WALK (op, nest)
    if (describe_irregularity(op)) return describe_irregularity(op);
  return nullptr;
}

static bool varies_in(Op *load, Op *loop) {
  return CONTAINS(load->operands, loop_get_induction(loop));
}

// Whether each of two loads is reused along a long loop in which the other one varies.
static bool are_contracted(Op *nest, Op *first, Op *second) {
  bool reuses_first = false, reuses_second = false;
  double depth = 1;
  for (Op *loop = first; loop != nest;) {
    loop = op_get_parent(loop);
    if (!op_is(loop, &affine_for)) continue;
    bool is_long = estimate_trip_count(loop) >= MIN_REUSE_TRIPS;
    bool moves_first = varies_in(first, loop), moves_second = varies_in(second, loop);
    reuses_first |= is_long && !moves_first && moves_second;
    reuses_second |= is_long && moves_first && !moves_second;
    if (moves_first && moves_second) depth *= estimate_trip_count(loop);
  }
  return reuses_first && reuses_second && depth >= MIN_CONTRACTION_DEPTH;
}

bool has_contraction(Op *nest) {
  WALK (first, nest) {
    if (!op_is(first, &affine_load) || find_irregularity(op_get_parent(first))) continue;
    for (Op *second = first->next; second; second = second->next)
      if (op_is(second, &affine_load) && are_contracted(nest, first, second)) return true;
  }
  return false;
}

bool has_dense_inner_nest(Op *nest) {
  WALK (loop, nest) {
    if (loop == nest || !op_is(loop, &affine_for) || find_irregularity(loop)) continue;
    SCOPED OpVec inner_loops = {};
    collect_inner_loops(loop, &inner_loops);
    FOR_EACH (inner, inner_loops)
      if (estimate_trip_count(loop) * estimate_trip_count(inner) >= MIN_DENSE_ITERATIONS)
        return true;
  }
  return false;
}

bool may_be_fused(Op *nest) {
  WALK (op, nest)
    if (affine_count_addresses(op) &&
        op_is_allocation(memref_get_base(affine_get_address(op, 0).memref)->op))
      return true;
  return false;
}

static const char *find_unsupported_op(Op *nest) {
  WALK (op, nest) {
    SCOPED EffectVec effects = {};
    op_collect_own_effects(op, &effects);
    bool is_supported = !op->successors.count && !op_has(op, TRAIT_ISOLATED | TRAIT_ALLOCA_SCOPE);
    is_supported |= op_has(op, TRAIT_LOOP);
    FOR_EACH (effect, effects)
      is_supported &= op_is(op, &weft_assert) ||
                      (effect.memref && !(effect.kinds & EFFECT_OUTSIDE) &&
                       !op_is(op, &memref_atomic_rmw) && !op_is(op, &memref_realloc));
    if (!is_supported || op_get_attr(op, "weft.may_wrap") || op_get_attr(op, "weft.scheduled"))
      return intern_printf(op_get_context(op), "the '%s' at line %d cannot be reordered",
                           op->def->name, op->loc.line);
  }
  return nullptr;
}

static const char *find_overlap(Aliases *aliases, Op *nest) {
  SCOPED_MOD_REF accesses = mod_ref_compute(nest);
  if (accesses.num_accesses > MAX_NEST_ACCESSES) return "it has too many accesses";
  FOR_EACH (written, accesses.list) {
    if (!written.memref || !written.writes) continue;
    if (!memref_has_distinct_elements(written.memref)) return "a layout may not be injective";
    FOR_EACH (other, accesses.list)
      if (other.memref && other.memref != written.memref &&
          may_alias(aliases, written.memref, other.memref))
        return "its memrefs may alias";
  }
  return nullptr;
}

const char *find_obstacle(Aliases *aliases, Op *nest) {
  if (op_count_tree(nest) > MAX_NEST_OPS) return "it is too large";
  return find_unsupported_op(nest) ?: find_overlap(aliases, nest);
}

// Whether all accesses to each memref that `loop` writes name one element by one affine map. The
// polyhedral optimizer then finds the loop's independence by itself.
static bool has_evident_independence(Op *loop) {
  SCOPED_MOD_REF mod_ref = mod_ref_compute(loop);
  FOR_EACH (entry, mod_ref.list) {
    SCOPED OpVec accesses = {};
    if (!entry.writes || !entry.memref || value_is_inside(entry.memref, loop)) continue;
    if (!collect_accesses(loop, entry.memref, &accesses)) return false;
    FOR_EACH (op, accesses) {
      AffineMap *map = affine_get_address(op, 0).index.map;
      if (map != affine_get_address(accesses.items[0], 0).index.map) return false;
      FOR_EACH (subscript, map->results)
        if (!expr_is_pure_affine(subscript)) return false;
    }
  }
  return true;
}

// Whether each iteration of `loop` works on a small problem of its own: blocks that unroll fully,
// or a long sequence of nests on local buffers.
static bool is_batch_loop(Op *loop) {
  SCOPED OpVec inner_loops = {}, nested_loops = {};
  bool has_buffer = false, is_short = true;
  if (!op_is(loop, &affine_for) || estimate_trip_count(loop) < MIN_BATCH_TRIPS) return false;
  FOR_OPS (op, op_get_body(loop)) has_buffer |= op_is_allocation(op);
  collect_inner_loops(loop, &inner_loops);
  FOR_EACH (inner, inner_loops) {
    is_short &=
        affine_for_get_trip_count(inner) > 0 && affine_for_get_trip_count(inner) <= MAX_BATCH_BLOCK;
    collect_inner_loops(inner, &nested_loops);
  }
  FOR_EACH (nested, nested_loops) is_short &= is_short_loop(nested);
  if (has_buffer && inner_loops.count >= MIN_BATCH_STAGES) return true;
  WALK (op, loop) {
    AffineAccess access;
    if (!affine_get_access(op, &access) || !varies_in(op, loop)) continue;
    AffineExpr *leading = access.index.map->results.items[0];
    is_short &= leading->kind == EXPR_DIM && type_get_rank(access.memref->type) > 1 &&
                applied_map_get_operand(access.index, leading) == loop_get_induction(loop);
  }
  return is_short && nested_loops.count;
}

// Whether an iter_arg is multiplied or divided, which takes longer than a sum.
static bool has_long_recurrence(Op *loop) {
  FOR_EACH (carried, loop_get_iter_args(loop))
    FOR_USES (use, carried)
      if (op_is(use->user, &arith_mulf) || op_is(use->user, &arith_divf)) return true;
  return false;
}

// Whether the nest runs many short recurrences along rows, such as tridiagonal solves.
static bool has_short_recurrences(Op *nest) {
  bool has_recurrence = false;
  WALK (loop, nest) {
    SCOPED OpVec inner_loops = {};
    if (!op_is(loop, &affine_for)) continue;
    collect_inner_loops(loop, &inner_loops);
    if (inner_loops.count) continue;
    if (loop == nest || estimate_trip_count(loop) > MAX_BATCH_ROW) return false;
    has_recurrence |= has_long_recurrence(loop);
  }
  return has_recurrence;
}

// Whether `loop` runs over the pixels of a row, with an inner loop over their byte channels.
static bool has_channel_loop(Op *loop) {
  Op *outer = op_get_parent(loop);
  if (!op_is(loop, &affine_for) || !op_is(outer, &affine_for) ||
      affine_for_get_trip_count(loop) < 2 || affine_for_get_trip_count(loop) > MAX_INTERLEAVED ||
      estimate_trip_count(outer) < MIN_BATCH_TRIPS)
    return false;
  FOR_OPS (op, op_get_body(loop))
    if (op_is(op, &affine_store) && op_get_operand(op, 0)->type->width == 8 &&
        varies_in(op, loop) &&
        LAST(op_get_operand(op, 1)->type->shape) == affine_for_get_trip_count(loop))
      return true;
  return false;
}

const char *find_other_reason(Aliases *aliases, Op *nest) {
  WALK (op, nest)
    if (op_is(op, &affine_parallel) && !op->results.count &&
        (!has_evident_independence(op) || find_overlap(aliases, op)))
      return "an explicit parallel loop";
  int function_count = 0;
  if (op_is(nest, &affine_for))
    FOR_OPS (op, op_get_body(nest)) function_count += is_math_function(op);
  if (function_count && !may_be_fused(nest)) return "math functions";
  if (has_running_extremum(nest)) return "a running extremum";
  WALK (op, nest)
    if (has_scan(op)) return "a prefix sum";
  WALK (op, nest)
    if (has_channel_loop(op) && !may_be_fused(nest)) return "interleaved channels";
  return is_batch_loop(nest) || has_short_recurrences(nest) ? "a batch of small problems" : nullptr;
}
