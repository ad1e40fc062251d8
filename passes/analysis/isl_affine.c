#include "passes/analysis/isl_affine.h"

isl_aff *translate_to_isl(Scop *scop, AffineExpr *expr, LeafTranslator *translate_leaf,
                          const void *data) {
  if (!expr->left) return translate_leaf(expr, data);
  isl_aff *left = KEEP(scop, translate_to_isl(scop, expr->left, translate_leaf, data));
  isl_aff *right = KEEP(scop, translate_to_isl(scop, expr->right, translate_leaf, data));
  if (!left || !right) return nullptr;
  if (expr->kind == EXPR_ADD) return aff_combine(COPY(left), 1, COPY(right));
  int64_t constant =
      isl_aff_is_cst(right) == isl_bool_true ? take_int(isl_aff_get_constant_val(right)) : DYNAMIC;
  if (constant == DYNAMIC || (expr->kind != EXPR_MUL && constant <= 0)) return nullptr;
  isl_val *value = isl_val_int_from_si(scop->isl, constant);
  if (expr->kind == EXPR_MUL) return isl_aff_scale_val(COPY(left), value);
  if (expr->kind == EXPR_MOD) return isl_aff_mod_val(COPY(left), value);
  isl_aff *quotient = isl_aff_scale_down_val(COPY(left), value);
  return expr->kind == EXPR_FLOORDIV ? isl_aff_floor(quotient) : isl_aff_ceil(quotient);
}

int64_t take_coefficient(Scop *scop, isl_val *value) {
  int64_t n = take_int(value);
  if (n == DYNAMIC) scop_set_error(scop);
  return n == DYNAMIC ? 1 : n;
}

AffineExpr *translate_from_isl(Scop *scop, isl_aff *aff, ParameterTranslator *translate_parameter,
                               void *data) {
  static const enum isl_dim_type types[] = {isl_dim_in, isl_dim_param, isl_dim_div};
  Context *ctx = op_get_context(scop->first);
  int64_t denominator = take_coefficient(scop, isl_aff_get_denominator_val(aff));
  aff = KEEP(scop, isl_aff_scale_val(aff, isl_val_int_from_si(scop->isl, denominator)));
  isl_space *space = KEEP(scop, isl_aff_get_space(aff));
  AffineExpr *sum = expr_get_constant(ctx, 0);
  for (const enum isl_dim_type *type = types; type < types + COUNT_OF(types); type++)
    for (int i = 0; i < isl_aff_dim(aff, *type); i++) {
      int64_t factor = take_coefficient(scop, isl_aff_get_coefficient_val(aff, *type, i));
      if (!factor || scop_has_failed(scop)) continue;
      AffineExpr *term =
          *type == isl_dim_in ? expr_get_dim(ctx, i)
          : *type == isl_dim_div
              ? translate_from_isl(scop, isl_aff_get_div(aff, i), translate_parameter, data)
              : translate_parameter(KEEP(scop, isl_space_get_dim_id(space, *type, i)), data);
      sum = expr_add(sum, expr_apply_constant(EXPR_MUL, term, factor));
    }
  sum = expr_apply_constant(EXPR_ADD, sum, take_coefficient(scop, isl_aff_get_constant_val(aff)));
  return expr_apply_constant(EXPR_FLOORDIV, sum, denominator);
}
