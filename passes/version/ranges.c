#include "passes/version/ranges.h"
#include "passes/analysis/isl_affine.h"
#include "passes/version/subscripts.h"
#include "passes/version/version.h"
#include <isl/ast.h>
#include <isl/ast_build.h>

// Parameters are tested to fit 32 bits. With constants up to this limit, no test overflows.
enum { MAX_SUBSCRIPT = 1 << 29 };

// Loop counters are parameters too, until they are projected out.
typedef struct {
  Scop *scop;
  isl_aff *subscript; // the only dimension of the set
  AppliedMap applied;
} Translator;

static isl_aff *translate_value(Translator t, Value *value) {
  return aff_from_parameter(t.subscript, scop_get_parameter(t.scop, strip_index_casts(value)));
}

static isl_aff *translate_leaf(AffineExpr *leaf, const void *data) {
  const Translator *t = data;
  if (leaf->kind != EXPR_CONSTANT)
    return translate_value(*t, applied_map_get_operand(t->applied, leaf));
  return aff_add_constant(aff_combine(COPY(t->subscript), -1, COPY(t->subscript)), leaf->value);
}

// Null if the result is not affine.
static isl_aff *translate_result(Translator t, AppliedMap applied, int result) {
  t.applied = applied;
  return translate_to_isl(t.scop, applied.map->results.items[result], translate_leaf, &t);
}

static isl_set *intersect_loop(Translator t, isl_set *set, Value *counter, AffineRange range) {
  for (int i = 0; i < range.lower.map->results.count; i++) {
    isl_aff *lower = translate_result(t, range.lower, i);
    if (!lower) continue;
    isl_aff *distance = aff_combine(lower, -1, translate_value(t, counter));
    if (range.step > 1 && range.lower.map->results.count == 1)
      set = isl_set_intersect(
          set,
          aff_get_range_set(
              isl_aff_mod_val(COPY(distance), isl_val_int_from_si(t.scop->isl, range.step)), 1));
    set = isl_set_intersect(set, aff_get_nonnegative_set(distance));
  }
  for (int i = 0; i < range.upper.map->results.count; i++) {
    isl_aff *upper = translate_result(t, range.upper, i);
    if (upper)
      set = isl_set_intersect(set, aff_get_nonnegative_set(aff_add_constant(
                                       aff_combine(translate_value(t, counter), -1, upper), -1)));
  }
  return set;
}

static isl_set *intersect_branch(Translator t, isl_set *set, Op *branch, bool is_then) {
  AppliedMap constraints = affine_op_get_map(branch);
  isl_set *holds = isl_set_universe(isl_set_get_space(set));
  FOR_EACH (is_equality, op_get_attr(branch, "condition")->set->is_equality) {
    isl_aff *value = translate_result(t, constraints, is_equality_index);
    if (!value) {
      isl_set_free(holds);
      return set;
    }
    holds = isl_set_intersect(holds, is_equality ? aff_get_range_set(value, 1)
                                                 : aff_get_nonnegative_set(value));
  }
  return is_then ? isl_set_intersect(set, holds) : isl_set_subtract(set, holds);
}

isl_set *compute_subscript_range(Scop *scop, Op *function, Op *op, AppliedMap index) {
  isl_local_space *space = isl_local_space_from_space(isl_space_set_alloc(scop->isl, 0, 1));
  Translator t = {scop, KEEP(scop, isl_aff_var_on_domain(space, isl_dim_set, 0))};
  isl_set *range =
      aff_get_range_set(aff_combine(translate_result(t, index, 0), -1, COPY(t.subscript)), 1);
  for (Op *parent; (parent = op_get_parent(op)) != function; op = parent) {
    if (op_is(parent, &affine_if))
      range = intersect_branch(t, range, parent, op->block == op_get_body(parent));
    if (op_is(parent, &affine_for) || op_is(parent, &affine_parallel))
      for (int dim = 0; dim < affine_loop_get_rank(parent); dim++)
        range = intersect_loop(t, range, op_get_body(parent)->args.items[dim],
                               affine_loop_get_range(parent, dim));
  }
  for (int i = isl_set_dim(range, isl_dim_param) - 1; range && i >= 0; i--) {
    isl_id *parameter = KEEP(scop, isl_set_get_dim_id(range, isl_dim_param, i));
    if (!is_entry_value(function, *parameter_get_value(parameter)))
      range = isl_set_project_out(range, isl_dim_param, i, 1);
  }
  return isl_set_is_bounded(range) == isl_bool_true ? range : isl_set_free(range);
}

// Consumes `parameter`.
static Value *build_parameter(Builder *b, isl_id *parameter) {
  Value *value = *parameter_get_value(parameter);
  isl_id_free(parameter);
  hoist_entry_value(b, value);
  return resize_integer(b, value, type_get_index(b->ctx), true);
}

// Returns null for an operation that has no translation.
static Value *build_operation(Builder *b, enum isl_ast_expr_op_type type, Value *x, Value *y) {
  switch (type) {
  case isl_ast_expr_op_and:
  case isl_ast_expr_op_and_then: return OP(andi, x, y);
  case isl_ast_expr_op_or:
  case isl_ast_expr_op_or_else: return OP(ori, x, y);
  case isl_ast_expr_op_max: return OP(maxsi, x, y);
  case isl_ast_expr_op_min: return OP(minsi, x, y);
  case isl_ast_expr_op_add: return OP(addi, x, y);
  case isl_ast_expr_op_sub: return OP(subi, x, y);
  case isl_ast_expr_op_mul: return OP(muli, x, y);
  case isl_ast_expr_op_div:
  case isl_ast_expr_op_pdiv_q:
  case isl_ast_expr_op_fdiv_q: return OP(floordivsi, x, y);
  case isl_ast_expr_op_pdiv_r:
  case isl_ast_expr_op_zdiv_r: return OP(remsi, x, y);
  case isl_ast_expr_op_eq: return CMPI(EQ, x, y);
  case isl_ast_expr_op_le: return CMPI(SLE, x, y);
  case isl_ast_expr_op_lt: return CMPI(SLT, x, y);
  case isl_ast_expr_op_ge: return CMPI(SGE, x, y);
  case isl_ast_expr_op_gt: return CMPI(SGT, x, y);
  default: return nullptr;
  }
}

static Value *build_number(Builder *b, isl_val *value) {
  int64_t number = take_int(value);
  return number >= -MAX_SUBSCRIPT && number <= MAX_SUBSCRIPT ? build_index(b, number) : nullptr;
}

// Consumes `expr`. Returns null if it is null or has a constant above MAX_SUBSCRIPT.
static Value *build_expr(Builder *b, isl_ast_expr *expr) {
  Value *result = nullptr;
  enum isl_ast_expr_type kind = isl_ast_expr_get_type(expr);
  if (kind == isl_ast_expr_id) result = build_parameter(b, isl_ast_expr_id_get_id(expr));
  if (kind == isl_ast_expr_int) result = build_number(b, isl_ast_expr_int_get_val(expr));
  SCOPED ValueVec operands = {};
  for (int i = 0; kind == isl_ast_expr_op && i < isl_ast_expr_op_get_n_arg(expr); i++)
    vec_push(&operands, build_expr(b, isl_ast_expr_op_get_arg(expr, i)));
  if (operands.count && !CONTAINS(operands, nullptr)) {
    enum isl_ast_expr_op_type type = isl_ast_expr_op_get_type(expr);
    result = operands.items[0];
    if (type == isl_ast_expr_op_minus)
      result = OP(subi, build_index(b, 0), result);
    else if (type == isl_ast_expr_op_select || type == isl_ast_expr_op_cond)
      result = SELECT(result, operands.items[1], operands.items[2]);
    else
      FOR_EACH (operand, DROP(operands.span, 1))
        result = result ? build_operation(b, type, result, operand) : nullptr;
  }
  isl_ast_expr_free(expr);
  return result;
}

// The maximum of the range and -1.
static Value *build_max(Builder *b, isl_set *range, isl_ast_build *build) {
  isl_set *universe = isl_set_params(isl_set_universe(isl_set_get_space(range)));
  isl_val *if_empty = range ? isl_val_negone(isl_set_get_ctx(range)) : nullptr;
  isl_pw_aff *max = isl_pw_aff_union_max(isl_set_dim_max(COPY(range), 0),
                                         isl_pw_aff_val_on_domain(universe, if_empty));
  return build_expr(b, isl_ast_build_expr_from_pw_aff(build, isl_pw_aff_coalesce(max)));
}

static Value *build_has_negative(Builder *b, isl_set *range, isl_ast_build *build) {
  isl_set *negative = isl_set_upper_bound_si(COPY(range), isl_dim_set, 0, -1);
  Value *holds =
      build_expr(b, isl_ast_build_expr_from_set(build, isl_set_coalesce(isl_set_params(negative))));
  // isl writes a constant condition as a number.
  return holds && !type_is_bool(holds->type) ? CMPI(NE, holds, build_index(b, 0)) : holds;
}

RangeTest build_range_test(Builder *b, isl_set *range) {
  isl_ast_build *build =
      isl_ast_build_from_context(isl_set_params(isl_set_universe(isl_set_get_space(range))));
  Value *max = build_max(b, range, build), *has_negative = build_has_negative(b, range, build);
  isl_ast_build_free(build);
  Value *is_valid = build_constant(b, attr_get_bool(b->ctx, false));
  if (!max || !has_negative) return (RangeTest){build_index(b, -1), is_valid};
  is_valid = SELECT(has_negative, is_valid, CMPI(SLT, max, build_index(b, MAX_SUBSCRIPT)));
  for (int i = 0; i < isl_set_dim(range, isl_dim_param); i++) {
    Value *parameter = build_parameter(b, isl_set_get_dim_id(range, isl_dim_param, i));
    Value *biased = OP(addi, parameter, build_index(b, INT32_MAX));
    is_valid = OP(andi, is_valid, CMPI(ULT, biased, build_index(b, UINT32_MAX)));
  }
  return (RangeTest){max, is_valid};
}
