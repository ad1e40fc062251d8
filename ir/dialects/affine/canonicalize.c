// Folds and patterns of the affine ops that hold maps.
#include "ir/dialects/affine/hooks.h"
#include "ir/dialects/arith/arith.h"
#include "ir/dialects/memref/memref.h"

// Appends the results of a map whose operands are all constants.
static bool evaluate_constant_map(AppliedMap applied, IntVec *results) {
  SCOPED IntVec inputs = {};
  int64_t value;
  FOR_EACH (operand, applied.operands) {
    if (!value_get_int(operand, &value)) return false;
    vec_push(&inputs, value);
  }
  FOR_EACH (expr, applied.map->results) {
    if (!expr_evaluate(expr, applied.map->num_dims, inputs.items, &value)) return false;
    vec_push(results, value);
  }
  return true;
}

Folded fold_affine_apply(Op *op) {
  AppliedMap applied = affine_op_get_map(op);
  AffineExpr *first = applied.map->results.items[0];
  if (applied.map->results.count == 1 && first->kind >= EXPR_DIM)
    return (Folded){applied_map_get_operand(applied, first)};
  SCOPED IntVec results = {};
  if (!evaluate_constant_map(applied, &results)) return (Folded){};
  int64_t best = results.items[0];
  FOR_EACH (result, results) best = op_is(op, &affine_max) ? MAX(best, result) : MIN(best, result);
  return (Folded){.constant = attr_get_index(op_get_context(op), best)};
}

Folded fold_affine_load(Op *op) {
  AffineAddress address = affine_get_address(op, 0);
  if (!op_is(address.memref->op, &memref_get_global)) return (Folded){};
  SCOPED MixedVec indices = {};
  FOR_EACH (expr, address.index.map->results)
    vec_push(&indices, mixed_from_constant(expr->kind == EXPR_CONSTANT ? expr->value : DYNAMIC));
  return (Folded){.constant = get_constant_element(address.memref, indices.span)};
}

// Where composing would multiply two dims, an affine.min of one result takes any operand.
bool affine_apply_legalize(Op *op) {
  if (affine_apply_is_valid(affine_op_get_map(op))) return false;
  affine_op_compose(op);
  Builder b = builder_before(op);
  if (!affine_apply_is_valid(affine_op_get_map(op)))
    op_replace(op, VALUES(build_affine(&b, &affine_min, affine_op_get_map(op))));
  return true;
}

bool canonicalize_affine_maps(Builder *b, Op *op) {
  return affine_op_simplify(op) || (op_is(op, &affine_apply) && affine_apply_legalize(op));
}

bool canonicalize_affine_access(Builder *b, Op *op) {
  return absorb_memref_casts(b, op) || affine_op_simplify(op);
}

static AppliedMap simplify_max(Module *module, AppliedMap applied) {
  return applied_extremum_simplify(module, applied, true);
}

static AppliedMap simplify_min(Module *module, AppliedMap applied) {
  return applied_extremum_simplify(module, applied, false);
}

bool canonicalize_affine_extremum(Builder *b, Op *op) {
  if (affine_op_update(op, op_is(op, &affine_max) ? simplify_max : simplify_min)) return true;
  AppliedMap applied = affine_op_get_map(op);
  if (applied.map->results.count > 1 || !affine_apply_is_valid(applied)) return false;
  op_replace(op, VALUES(build_affine(b, &affine_apply, applied)));
  return true;
}

// What a loop whose body only yields gives at `position`, or null if that is not known.
static Value *get_empty_loop_result(Op *loop, int position, int64_t trips) {
  Value *yielded = op_get_operand(op_get_body(loop)->last, position);
  int carried = INDEX_OF(loop_get_iter_args(loop), yielded);
  if (carried == position || (carried >= 0 && trips == 1))
    return loop_get_inits(loop).items[carried];
  return trips != DYNAMIC && !value_is_inside(yielded, loop) ? yielded : nullptr;
}

static bool fold_loop(Op *loop) {
  // The trip count is that of exact arithmetic.
  if (op_get_attr(loop, "weft.may_wrap") && loop->operands.count > loop->results.count)
    return false;
  int64_t trips = affine_for_get_trip_count(loop);
  if (trips && op_get_body(loop)->first != op_get_body(loop)->last) return false;
  SCOPED ValueVec results = {};
  FOR_EACH (init, loop_get_inits(loop)) {
    vec_push(&results, trips ? get_empty_loop_result(loop, init_index, trips) : init);
    if (!LAST(results)) return false;
  }
  op_replace(loop, results.span);
  return true;
}

bool canonicalize_affine_for(Builder *b, Op *op) {
  AppliedMap lower = simplify_max(op->module, affine_for_get_lower(op));
  AppliedMap upper = simplify_min(op->module, affine_for_get_upper(op));
  if (applied_map_equal(lower, affine_for_get_lower(op)) &&
      applied_map_equal(upper, affine_for_get_upper(op)))
    return fold_loop(op);
  affine_for_set_bounds(op, lower, upper, affine_for_get_step(op));
  return true;
}

void affine_if_decide(Op *op, bool holds) {
  Block *taken = op_get_block(op, !holds);
  if (taken) block_inline(taken, op, NO_VALUES);
  op_replace(op, taken ? taken->last->operands : NO_VALUES);
}

// Drops the constraints that always hold, and decides the op if one never does or none is left.
static bool prune_condition(Op *op) {
  AppliedMap applied = affine_op_get_map(op);
  SCOPED AffineExprVec undecided = {};
  SCOPED IntVec equalities = {};
  FOR_EACH (is_equality, op_get_attr(op, "condition")->set->is_equality) {
    Interval range = applied_map_get_interval(applied, is_equality_index);
    if (range.high < 0 || (is_equality && range.low > 0)) {
      affine_if_decide(op, false);
      return true;
    }
    if (range.low >= 0 && (!is_equality || range.high == 0)) continue;
    vec_push(&undecided, applied.map->results.items[is_equality_index]);
    vec_push(&equalities, is_equality);
  }
  if (!undecided.count) {
    affine_if_decide(op, true);
    return true;
  }
  if (undecided.count == applied.map->results.count) return false;
  AffineMap *constraints = affine_map_with_results(applied.map, undecided.span);
  op_set_attr(op, "condition", attr_get_set(integer_set_get(constraints, equalities.span)));
  return true;
}

bool canonicalize_affine_if(Builder *b, Op *op) {
  Block *otherwise = op_get_block(op, 1);
  if (!otherwise || op->results.count || otherwise->first != otherwise->last)
    return affine_op_simplify(op) || prune_condition(op);
  block_erase(otherwise);
  return true;
}
