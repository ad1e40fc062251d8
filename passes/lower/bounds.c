// isl computes exactly, and machines wrap. Sums and products with constants agree modulo 2^width,
// so they are translated freely. Wherever a value is compared, divided or extended, the parameters
// for which it does not fit its type count as violations.
#include "passes/lower/bounds.h"
#include "ir/dialects/arith/simplify.h"
#include <isl/aff.h>
#include <isl/id.h>
#include <isl/ilp.h>
#include <isl/space.h>
#include <isl/val.h>

enum { MAX_DEPTH = 12 };

void bounds_model_free(BoundsModel *model) {
  map_free(&model->members);
  map_free(&model->bound_counters);
  isl_set_free(model->domain);
  isl_set_free(model->domain_wraps);
  isl_set_free(model->wraps);
}

bool is_outer_value(const BoundsModel *model, Value *value) {
  Op *op = value->op ? value->op : block_get_parent(value->block);
  return !map_get(&model->members, op_find_ancestor_in(op, model->block));
}

static isl_set *make_universe(BoundsModel *m) {
  return isl_set_universe(isl_space_params_alloc(m->isl, 0));
}

static isl_set *make_empty(BoundsModel *m) {
  return isl_set_empty(isl_space_params_alloc(m->isl, 0));
}

static isl_pw_aff *make_constant(BoundsModel *m, int64_t value) {
  return isl_pw_aff_val_on_domain(make_universe(m), isl_val_int_from_si(m->isl, value));
}

static isl_pw_aff *make_unknown(BoundsModel *m, Value *value, int64_t dim) {
  m->free_count += !value || (!is_outer_value(m, value) && !map_get(&m->bound_counters, value));
  const Unknown *key = intern_bytes(m->block->module->ctx, &(Unknown){value, dim}, sizeof(Unknown));
  return isl_pw_aff_param_on_domain_id(make_universe(m), isl_id_alloc(m->isl, "v", (void *)key));
}

// `function` is congruent to a machine value of `width` bits, which is `value` unless that is null.
// Returns a function that equals the machine value outside `m->wraps`. A free parameter could make
// it wrap anywhere, so it then becomes a parameter itself.
static isl_pw_aff *make_exact(BoundsModel *m, isl_pw_aff *function, Value *value, int width,
                              ValueRange range, bool has_free_parameter) {
  ValueRange full = get_full_range(width);
  if (!range_contains(range, full)) return function;
  if (has_free_parameter) {
    isl_pw_aff_free(function);
    return make_unknown(m, value, value ? -1 : m->free_count);
  }
  isl_set *wraps =
      isl_set_union(isl_pw_aff_lt_set(isl_pw_aff_copy(function), make_constant(m, full.min)),
                    isl_pw_aff_gt_set(isl_pw_aff_copy(function), make_constant(m, full.max)));
  m->wraps = isl_set_union(m->wraps, isl_set_intersect(wraps, isl_set_copy(m->domain)));
  return function;
}

// Congruent to `value` modulo 2^width. Clears `*is_exact` unless it is equal.
static isl_pw_aff *translate_value(BoundsModel *m, Value *value, int depth, bool *is_exact);

static isl_pw_aff *translate_exactly(BoundsModel *m, Value *value, int depth) {
  int64_t free_count = m->free_count;
  bool is_exact = true;
  isl_pw_aff *function = translate_value(m, value, depth, &is_exact);
  return is_exact ? function
                  : make_exact(m, function, value, value->type->width,
                               get_value_range(m->ranges, value), m->free_count > free_count);
}

static isl_pw_aff *translate_mixed(BoundsModel *m, Mixed mixed, int depth) {
  return mixed.value ? translate_exactly(m, mixed.value, depth) : make_constant(m, mixed.constant);
}

static isl_pw_aff *translate_size(BoundsModel *m, Value *memref, int dim, int depth) {
  Mixed size;
  memref = strip_widening_casts(memref);
  return memref_find_size(memref, dim, &size) ? translate_mixed(m, size, depth)
                                              : make_unknown(m, memref, dim);
}

// The right operand of all but a sum is a constant.
static isl_pw_aff *combine_piecewise(ExprKind kind, isl_pw_aff *left, isl_pw_aff *right) {
  if (kind == EXPR_ADD) return isl_pw_aff_add(left, right);
  if (kind == EXPR_MUL) return isl_pw_aff_mul(left, right);
  if (kind == EXPR_MOD) return isl_pw_aff_mod_val(left, isl_pw_aff_max_val(right));
  isl_pw_aff *quotient = isl_pw_aff_div(left, right);
  return kind == EXPR_FLOORDIV ? isl_pw_aff_floor(quotient) : isl_pw_aff_ceil(quotient);
}

static isl_pw_aff *translate_expr_exactly(BoundsModel *m, AppliedMap applied, AffineExpr *expr,
                                          int depth);

static isl_pw_aff *translate_expr(BoundsModel *m, AppliedMap applied, AffineExpr *expr, int depth) {
  if (expr->kind == EXPR_CONSTANT) return make_constant(m, expr->value);
  if (!expr->left)
    return translate_value(m, applied_map_get_operand(applied, expr), depth, &(bool){});
  auto translate_left = expr->kind > EXPR_MUL ? translate_expr_exactly : translate_expr;
  isl_pw_aff *left = translate_left(m, applied, expr->left, depth);
  return combine_piecewise(expr->kind, left, translate_expr(m, applied, expr->right, depth));
}

static isl_pw_aff *translate_expr_exactly(BoundsModel *m, AppliedMap applied, AffineExpr *expr,
                                          int depth) {
  if (expr->kind > EXPR_CONSTANT)
    return translate_exactly(m, applied_map_get_operand(applied, expr), depth);
  int64_t free_count = m->free_count;
  isl_pw_aff *function = translate_expr(m, applied, expr, depth);
  if (expr->kind > EXPR_MUL) return function;
  return make_exact(m, function, nullptr, 64, get_expr_range(m->ranges, applied, expr),
                    m->free_count > free_count);
}

static bool is_pure_affine(AppliedMap applied) {
  FOR_EACH (result, applied.map->results)
    if (!expr_is_pure_affine(result)) return false;
  return true;
}

static isl_pw_aff *translate_extremum(BoundsModel *m, AppliedMap applied, bool is_max, int depth) {
  isl_pw_aff *extremum = nullptr;
  FOR_EACH (result, applied.map->results) {
    isl_pw_aff *next = translate_expr_exactly(m, applied, result, depth);
    extremum = !result_index ? next : (is_max ? isl_pw_aff_max : isl_pw_aff_min)(extremum, next);
  }
  return extremum;
}

static isl_pw_aff *floor_divide(isl_pw_aff *left, isl_pw_aff *right) {
  return combine_piecewise(EXPR_FLOORDIV, left, right);
}

static isl_pw_aff *translate_binary(BoundsModel *m, Op *op, int depth, bool *is_exact) {
  const OpDef *def = op->def;
  Value *left = op_get_operand(op, 0), *right = op_get_operand(op, 1);
  int64_t number;
  bool by_constant = value_get_int(right, &number), by_positive = by_constant && number > 0;
  if (def == &memref_dim && by_constant && number >= 0 && number < type_get_rank(left->type))
    return translate_size(m, left, (int)number, depth);
  bool multiplies = def == &arith_muli && (by_constant || value_get_int(left, &number));
  if (def == &arith_addi || def == &arith_subi || multiplies) {
    *is_exact = false;
    auto operation = multiplies           ? isl_pw_aff_mul
                     : def == &arith_addi ? isl_pw_aff_add
                                          : isl_pw_aff_sub;
    isl_pw_aff *first = translate_value(m, left, depth, is_exact);
    return operation(first, translate_value(m, right, depth, is_exact));
  }
  auto operation = def == &arith_minsi                       ? isl_pw_aff_min
                   : def == &arith_maxsi                     ? isl_pw_aff_max
                   : def == &arith_floordivsi && by_positive ? floor_divide
                   : def == &arith_divsi && by_positive      ? isl_pw_aff_tdiv_q
                   : def == &arith_remsi && by_positive      ? isl_pw_aff_tdiv_r
                                                             : nullptr;
  if (!operation) return make_unknown(m, op_get_result(op), -1);
  isl_pw_aff *first = translate_exactly(m, left, depth);
  return operation(first, translate_exactly(m, right, depth));
}

static isl_pw_aff *translate_value(BoundsModel *m, Value *value, int depth, bool *is_exact) {
  Op *op = value->op;
  int64_t number;
  if (value_get_int(value, &number)) return make_constant(m, number);
  if (!op || depth++ == MAX_DEPTH || op->results.count != 1) return make_unknown(m, value, -1);
  const OpDef *def = op->def;
  if (def == &arith_index_cast || def == &arith_extsi) {
    if (op_get_operand(op, 0)->type->width < value->type->width)
      return translate_exactly(m, op_get_operand(op, 0), depth);
    if (op_get_operand(op, 0)->type->width > value->type->width) *is_exact = false;
    return translate_value(m, op_get_operand(op, 0), depth, is_exact);
  }
  if (def == &affine_apply && is_pure_affine(affine_op_get_map(op))) {
    *is_exact = false;
    return translate_expr(m, affine_op_get_map(op), affine_op_get_map(op).map->results.items[0],
                          depth);
  }
  if ((def == &affine_min || def == &affine_max) && is_pure_affine(affine_op_get_map(op)))
    return translate_extremum(m, affine_op_get_map(op), def == &affine_max, depth);
  return op->operands.count == 2 ? translate_binary(m, op, depth, is_exact)
                                 : make_unknown(m, value, -1);
}

// Consumes the bounds, which were translated from `free_count` on. A step of DYNAMIC is some
// positive one.
static void enter_iterations(BoundsModel *m, Value *counter, isl_pw_aff *lower, isl_pw_aff *upper,
                             int64_t step, int64_t free_count) {
  if (m->free_count == free_count) map_add(&m->bound_counters, counter);
  isl_set *set = isl_pw_aff_lt_set(make_unknown(m, counter, -1), upper);
  isl_pw_aff *distance = isl_pw_aff_sub(make_unknown(m, counter, -1), lower);
  if (step > 1)
    set = isl_set_intersect(set, isl_pw_aff_zero_set(combine_piecewise(
                                     EXPR_MOD, isl_pw_aff_copy(distance), make_constant(m, step))));
  m->domain = isl_set_intersect(m->domain, isl_set_intersect(set, isl_pw_aff_nonneg_set(distance)));
}

static void enter_affine_loop(BoundsModel *m, Op *loop) {
  for (int dim = 0; dim < affine_loop_get_rank(loop); dim++) {
    AffineRange range = affine_loop_get_range(loop, dim);
    if (!is_pure_affine(range.lower) || !is_pure_affine(range.upper)) continue;
    int64_t free_count = m->free_count;
    isl_pw_aff *lower = translate_extremum(m, range.lower, true, 0);
    enter_iterations(m, op_get_body(loop)->args.items[dim], lower,
                     translate_extremum(m, range.upper, false, 0), range.step, free_count);
  }
}

static void enter_scf_loop(BoundsModel *m, Op *loop) {
  LoopRanges ranges = scf_get_loop_ranges(loop);
  FOR_EACH (step, op_get_attr(loop, "unsignedCmp") ? (Mixeds){} : ranges.step) {
    int64_t free_count = m->free_count;
    isl_pw_aff *lower = translate_mixed(m, ranges.lower.items[step_index], 0);
    enter_iterations(m, op_get_body(loop)->args.items[step_index], lower,
                     translate_mixed(m, ranges.upper.items[step_index], 0),
                     mixed_fold(step).constant, free_count);
  }
}

// At least where `condition` has the value `holds`.
static isl_set *translate_condition(BoundsModel *m, Value *condition, bool holds, int depth) {
  static isl_set *(*const relations[])(isl_pw_aff *, isl_pw_aff *) = {
      isl_pw_aff_eq_set, isl_pw_aff_ne_set, isl_pw_aff_lt_set,
      isl_pw_aff_le_set, isl_pw_aff_gt_set, isl_pw_aff_ge_set};
  enum { MAX_CONDITION_DEPTH = 40 };
  Op *op = condition->op;
  ValueRange range = get_value_range(m->ranges, condition);
  if (range.min == range.max) return (range.min != 0) == holds ? make_universe(m) : make_empty(m);
  if (depth < MAX_CONDITION_DEPTH && (op_is(op, &arith_andi) || op_is(op, &arith_ori))) {
    isl_set *first = translate_condition(m, op_get_operand(op, 0), holds, depth + 1);
    // The right operand gets little depth, which bounds the size of the tree.
    isl_set *second = translate_condition(m, op_get_operand(op, 1), holds, depth + 8);
    return (holds == op_is(op, &arith_andi) ? isl_set_intersect : isl_set_union)(first, second);
  }
  int64_t predicate = op_is(op, &arith_cmpi) ? op_get_int(op, "predicate") : COUNT_OF(relations);
  if (predicate < COUNT_OF(relations)) {
    isl_pw_aff *left = translate_exactly(m, op_get_operand(op, 0), 0);
    return relations[holds ? predicate : cmpi_negate(predicate)](
        left, translate_exactly(m, op_get_operand(op, 1), 0));
  }
  if (!is_outer_value(m, condition)) return make_universe(m);
  return relations[holds ? CMPI_SLT : CMPI_SGE](make_unknown(m, condition, -1),
                                                make_constant(m, 0));
}

static isl_set *translate_affine_condition(BoundsModel *m, Op *op, bool holds) {
  AppliedMap constraints = affine_op_get_map(op);
  isl_set *set = make_universe(m);
  if (!is_pure_affine(constraints)) return set;
  FOR_EACH (is_equality, op_get_attr(op, "condition")->set->is_equality) {
    isl_pw_aff *value = translate_expr_exactly(
        m, constraints, constraints.map->results.items[is_equality_index], 0);
    set = isl_set_intersect(set, is_equality ? isl_pw_aff_zero_set(value)
                                             : isl_pw_aff_nonneg_set(value));
  }
  return holds ? set : isl_set_complement(set);
}

// Outer ops go first, so that each can wrap only where it runs.
static void enter_block(BoundsModel *m, Block *block) {
  if (block == m->block) return;
  Op *parent = block_get_parent(block);
  const OpDef *def = parent->def;
  enter_block(m, parent->block);
  if (def == &scf_if || def == &affine_if) {
    bool holds = block == op_get_body(parent);
    isl_set *taken = def == &scf_if ? translate_condition(m, op_get_operand(parent, 0), holds, 0)
                                    : translate_affine_condition(m, parent, holds);
    m->domain = isl_set_intersect(m->domain, taken);
  }
  if (def == &affine_for || def == &affine_parallel) enter_affine_loop(m, parent);
  if (def == &scf_for || def == &scf_parallel || def == &scf_forall) enter_scf_loop(m, parent);
}

// An index that lies in a dimension has not wrapped.
static isl_set *translate_violation(BoundsModel *m, Bound bound) {
  if (!is_pure_affine(bound.index)) return make_universe(m);
  isl_pw_aff *index = translate_expr(m, bound.index, bound.index.map->results.items[0], 0);
  isl_pw_aff *end = isl_pw_aff_add(isl_pw_aff_copy(index), make_constant(m, bound.extent));
  return isl_set_union(isl_pw_aff_lt_set(index, make_constant(m, 0)),
                       isl_pw_aff_gt_set(end, translate_size(m, bound.shaped, bound.dim, 0)));
}

isl_set *compute_violation_set(BoundsModel *m, Op *op, const BoundVec *bounds) {
  if (m->entered != op->block || !m->domain || !m->domain_wraps) {
    isl_set_free(m->domain);
    isl_set_free(m->domain_wraps);
    m->entered = op->block;
    m->domain = make_universe(m);
    m->wraps = make_empty(m);
    enter_block(m, op->block);
    m->domain_wraps = m->wraps;
  }
  m->wraps = isl_set_copy(m->domain_wraps);
  isl_set *violations = op->def == &weft_assert
                            ? translate_condition(m, op_get_operand(op, 0), false, 0)
                            : make_empty(m);
  FOR_EACH (bound, *bounds) violations = isl_set_union(violations, translate_violation(m, bound));
  violations = isl_set_union(isl_set_intersect(violations, isl_set_copy(m->domain)), m->wraps);
  m->wraps = nullptr;
  return violations;
}
