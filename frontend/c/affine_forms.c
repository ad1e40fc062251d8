// The affine forms of integers and conditions. C's arithmetic wraps and theirs does not, so each
// operation that depends on more than the residue modulo 2^width adds an assumption.
#include "frontend/c/translator.h"

enum { MAX_FORM_SIZE = 200, MAX_EXPR_COUNT = 8 };
constexpr int64_t MAX_FORM_CONSTANT = (int64_t)1 << 40;
constexpr int64_t MAX_LONG_FORM = (int64_t)1 << 62;

static bool has_large_constant(AffineExpr *expr) {
  if (expr->left) return has_large_constant(expr->left) || has_large_constant(expr->right);
  return expr->value > MAX_FORM_CONSTANT || expr->value < -MAX_FORM_CONSTANT;
}

static AffineExprs copy_exprs(Translator *t, AffineExprs exprs) {
  return INTERN_SPAN(t->ctx, exprs);
}

AffineExprs concatenate_exprs(Translator *t, AffineExprs first, AffineExprs second) {
  SCOPED AffineExprVec all = {};
  vec_append(&all, first);
  vec_append(&all, second);
  return all.count ? copy_exprs(t, all.span) : (AffineExprs){};
}

AffineForm make_affine_form(Translator *t, AffineExpr *expr) {
  expr = expr_simplify(expr, 0, 0);
  if (expr->size > MAX_FORM_SIZE || has_large_constant(expr)) return (AffineForm){};
  return (AffineForm){copy_exprs(t, EXPRS(expr))};
}

Assumption *add_assumption(Translator *t, Assumption *list, AffineExpr *expr, int64_t min,
                           int64_t max) {
  if (expr->kind == EXPR_CONSTANT && min <= expr->value && expr->value <= max) return list;
  for (Assumption *known = list; known; known = known->next)
    if (known->expr == expr && known->min >= min && known->max <= max) return list;
  return arena_copy(&t->arena, &(struct Assumption){expr, min, max, list}, sizeof(Assumption));
}

Assumption *join_assumptions(Translator *t, Assumption *first, Assumption *second) {
  if (!first || first == second) return second;
  for (; second; second = second->next)
    first = add_assumption(t, first, second->expr, second->min, second->max);
  return first;
}

AffineForm make_form_exact(Translator *t, AffineForm form, CType *type) {
  if (!form.may_wrap) return form;
  int64_t max =
      type->size == 8 ? MAX_LONG_FORM : ((int64_t)1 << (8 * type->size - type->is_signed)) - 1;
  FOR_EACH (expr, form.exprs)
    form.assumptions =
        add_assumption(t, form.assumptions, expr, type->is_signed ? -max - 1 : 0, max);
  form.may_wrap = false;
  return form;
}

AffineForm convert_form(Translator *t, AffineForm form, CType *from, CType *to) {
  if (to->size > from->size) form = make_form_exact(t, form, from);
  bool preserves_values = to->size > from->size
                              ? to->is_signed || !from->is_signed
                              : to->size == from->size && to->is_signed == from->is_signed;
  form.may_wrap |= !preserves_values;
  return form.exprs.count > 1 ? make_form_exact(t, form, to) : form;
}

// `left` divided by a positive constant, or its remainder.
static AffineForm divide_form(Translator *t, COperation operation, Operand left, int64_t constant) {
  AffineExpr *x = get_single_expr(left.form);
  if (!x->has_dims || !expr_is_pure_affine(x) || constant < 0 || constant > INT32_MAX)
    return (AffineForm){};
  if (operation == C_BIT_AND) { // it depends only on the residue
    AffineForm low_bits = constant & (constant + 1)
                              ? (AffineForm){}
                              : make_affine_form(t, expr_apply_constant(EXPR_MOD, x, constant + 1));
    low_bits.assumptions = left.form.assumptions;
    return low_bits;
  }
  if (operation == C_SHIFT_RIGHT) constant = constant < 31 ? (int64_t)1 << constant : 0;
  if (!constant) return (AffineForm){};
  AffineForm form = make_affine_form(
      t, expr_apply_constant(operation == C_REMAINDER ? EXPR_MOD : EXPR_FLOORDIV, x, constant));
  form.assumptions = make_form_exact(t, left.form, left.type).assumptions;
  if (operation != C_SHIFT_RIGHT)
    form.assumptions = add_assumption(t, form.assumptions, x, 0, MAX_LONG_FORM);
  return form;
}

// Returns null if the result is not affine, or is better off as one symbol.
static AffineExpr *combine_exprs(COperation operation, AffineExpr *x, AffineExpr *y,
                                 bool may_wrap) {
  bool has_constant = x->kind == EXPR_CONSTANT || y->kind == EXPR_CONSTANT;
  switch (operation) {
  case C_ADD: return expr_add(x, y);
  case C_SUBTRACT: return expr_sub(x, y);
  case C_MULTIPLY:
    return x->has_dims != y->has_dims || (has_constant && !may_wrap)
               ? expr_get_binary(EXPR_MUL, x, y)
               : nullptr;
  case C_SHIFT_LEFT:
    return y->kind == EXPR_CONSTANT && y->value >= 0 && y->value < 31 && x->has_dims
               ? expr_apply_constant(EXPR_MUL, x, (int64_t)1 << y->value)
               : nullptr;
  default: return nullptr;
  }
}

AffineForm combine_forms(Translator *t, COperation operation, Operand left, Operand right) {
  AffineExpr *y = get_single_expr(right.form);
  if (!y || !left.form.exprs.count) return (AffineForm){};
  bool may_wrap = !left.type->is_signed || t->options->wraps_signed_overflow ||
                  operation == C_SHIFT_LEFT || left.form.may_wrap || right.form.may_wrap;
  AffineForm result = {};
  if (left.form.exprs.count > 1 && operation != C_ADD && operation != C_SUBTRACT) return result;
  if (operation == C_DIVIDE || operation == C_REMAINDER || operation == C_SHIFT_RIGHT ||
      operation == C_BIT_AND) {
    int64_t constant;
    return value_get_int(right.value, &constant) ? divide_form(t, operation, left, constant)
                                                 : result;
  }
  if (operation == C_SHIFT_LEFT && !value_get_constant(right.value)) return result;
  FOR_EACH (x, left.form.exprs) {
    AffineExpr *expr = combine_exprs(operation, x, y, may_wrap);
    AffineExprs part = expr ? make_affine_form(t, expr).exprs : (AffineExprs){};
    if (!part.count) return (AffineForm){};
    result.exprs = concatenate_exprs(t, result.exprs, part);
  }
  result.is_max = left.form.is_max;
  result.may_wrap = may_wrap;
  result.assumptions = join_assumptions(t, left.form.assumptions, right.form.assumptions);
  return result.exprs.count > 1 ? make_form_exact(t, result, left.type) : result;
}

AffineCondition compare_forms(Translator *t, COperation comparison, Operand left, Operand right) {
  bool is_less = comparison == C_LESS || comparison == C_LESS_EQUAL;
  bool is_equality = comparison == C_EQUAL || comparison == C_NOT_EQUAL;
  bool is_strict = comparison == C_LESS || comparison == C_GREATER;
  AffineForm lesser = make_form_exact(t, is_less ? left.form : right.form, left.type);
  AffineForm greater = make_form_exact(t, is_less ? right.form : left.form, left.type);
  int count = lesser.exprs.count * greater.exprs.count;
  AffineCondition condition = {.equality_mask = is_equality,
                               .is_negated = comparison == C_NOT_EQUAL};
  if (!count || count > (is_equality ? 1 : MAX_EXPR_COUNT) ||
      (lesser.exprs.count > 1 && !lesser.is_max) || (greater.exprs.count > 1 && greater.is_max))
    return (AffineCondition){};
  FOR_EACH (x, greater.exprs)
    FOR_EACH (y, lesser.exprs) {
      AffineExpr *excess =
          expr_simplify(expr_apply_constant(EXPR_ADD, expr_sub(x, y), -is_strict), 0, 0);
      if (!expr_is_pure_affine(excess)) return (AffineCondition){};
      condition.exprs = concatenate_exprs(t, condition.exprs, EXPRS(excess));
    }
  condition.assumptions = join_assumptions(t, lesser.assumptions, greater.assumptions);
  return condition;
}

static AffineExpr *negate_inequality(AffineExpr *expr) {
  return expr_simplify(expr_apply_constant(EXPR_ADD, expr_apply_constant(EXPR_MUL, expr, -1), -1),
                       0, 0);
}

static bool is_single_inequality(AffineCondition condition) {
  return condition.exprs.count == 1 && !condition.equality_mask && !condition.is_negated &&
         !condition.is_partial;
}

AffineCondition negate_affine_condition(Translator *t, AffineCondition condition) {
  if (condition.is_partial || !condition.exprs.count) return (AffineCondition){};
  if (is_single_inequality(condition))
    condition.exprs = copy_exprs(t, EXPRS(negate_inequality(condition.exprs.items[0])));
  else
    condition.is_negated = !condition.is_negated;
  return condition;
}

AffineCondition conjoin_affine_conditions(Translator *t, AffineCondition a, AffineCondition b) {
  if (a.is_negated) a = (AffineCondition){};
  if (b.is_negated || a.exprs.count + b.exprs.count > 2 * MAX_EXPR_COUNT) b = (AffineCondition){};
  return (AffineCondition){concatenate_exprs(t, a.exprs, b.exprs),
                           a.equality_mask | b.equality_mask << a.exprs.count, false,
                           a.is_partial || b.is_partial || !a.exprs.count || !b.exprs.count,
                           join_assumptions(t, a.assumptions, b.assumptions)};
}

AffineForm select_forms(Translator *t, AffineCondition condition, Operand yes, Operand no) {
  if (yes.type->kind != C_TYPE_INTEGER || condition.is_partial || condition.is_negated ||
      !condition.exprs.count || yes.form.exprs.count + no.form.exprs.count > MAX_EXPR_COUNT)
    return (AffineForm){};
  for (COperation comparison = C_LESS; comparison <= C_GREATER_EQUAL; comparison++) {
    AffineCondition expected = compare_forms(t, comparison, yes, no);
    bool is_max = comparison >= C_GREATER;
    if (expected.exprs.items == condition.exprs.items && !condition.equality_mask &&
        (yes.form.exprs.count == 1 || yes.form.is_max == is_max) &&
        (no.form.exprs.count == 1 || no.form.is_max == is_max))
      return (AffineForm){concatenate_exprs(t, yes.form.exprs, no.form.exprs), is_max, false,
                          join_assumptions(t, expected.assumptions, condition.assumptions)};
  }
  return (AffineForm){};
}

typedef struct {
  Translator *translator;
  ValueVec dims, symbols;
  bool is_affine;
} OperandList;

// Renumbers the dims and symbols of `expr` by their positions in `list`.
static AffineExpr *collect_operands(OperandList *list, AffineExpr *expr) {
  Translator *t = list->translator;
  if (expr->left) {
    AffineExpr *left = collect_operands(list, expr->left);
    return expr_get_binary(expr->kind, left, collect_operands(list, expr->right));
  }
  if (expr->kind == EXPR_CONSTANT) return expr;
  if (expr->kind == EXPR_SYMBOL) {
    EntryValue *entry = t->symbols.items[expr->value];
    entry->is_affine_operand |= !t->is_probing;
    if (!CONTAINS(list->symbols, entry->symbol)) vec_push(&list->symbols, entry->symbol);
    return expr_get_symbol(t->ctx, INDEX_OF(list->symbols, entry->symbol));
  }
  Counter *counter = t->domain.counter;
  while (counter->position != expr->value) counter = counter->outer;
  list->is_affine &= counter->is_affine;
  if (!CONTAINS(list->dims, counter->value)) vec_push(&list->dims, counter->value);
  return expr_get_dim(t->ctx, INDEX_OF(list->dims, counter->value));
}

bool apply_exprs(Translator *t, AffineExprs exprs, AppliedMap *applied) {
  OperandList list = {t, .is_affine = true};
  SCOPED AffineExprVec results = {};
  FOR_EACH (expr, exprs) vec_push(&results, collect_operands(&list, expr));
  AffineMap *map = affine_map_get(t->ctx, list.dims.count, list.symbols.count, results.span);
  vec_append(&list.dims, list.symbols);
  *applied = applied_map_new(t->function->module, map, list.dims.span);
  vec_free(&list.dims);
  vec_free(&list.symbols);
  return list.is_affine;
}

Value *build_expr(Translator *t, AffineExpr *expr) {
  if (expr->kind == EXPR_CONSTANT) return get_constant(t, type_get_index(t->ctx), expr->value);
  AppliedMap applied;
  apply_exprs(t, EXPRS(expr), &applied);
  Value *value =
      expr->left ? build_affine(&t->b, &affine_apply, applied) : applied.operands.items[0];
  map_set(&t->exprs, value, expr);
  return value;
}
