// The test of whether run-time values lie in one of isl's sets. It is evaluated in 64 bits, which
// is exact while no input's magnitude exceeds MAX_ELEMENT_COUNT.
#include "passes/lower/bounds.h"
#include <isl/constraint.h>
#include <isl/id.h>
#include <isl/space.h>
#include <isl/val.h>
#include <math.h>

static const Unknown *get_set_parameter(isl_set *set, int position) {
  isl_id *id = isl_set_get_dim_id(set, isl_dim_param, position);
  const Unknown *found = isl_id_get_user(id);
  isl_id_free(id);
  return found;
}

isl_set *project_to_outer_values(const BoundsModel *model, isl_set *set) {
  for (int i = isl_set_dim(set, isl_dim_param) - 1; set && i >= 0; i--) {
    Value *value = get_set_parameter(set, i)->value;
    if (!value || !is_outer_value(model, value))
      set = isl_set_project_out(set, isl_dim_param, i, 1);
  }
  return isl_set_remove_divs(set);
}

Value *build_is_large(Builder *b, RangeAnalysis *ranges, Value *integer) {
  ValueRange small = {-MAX_ELEMENT_COUNT, MAX_ELEMENT_COUNT};
  if (range_contains(small, get_value_range(ranges, integer))) return nullptr;
  Value *shifted = OP(addi, integer, build_int_like(b, integer, MAX_ELEMENT_COUNT));
  return CMPI(UGT, shifted, build_int_like(b, integer, 2 * MAX_ELEMENT_COUNT));
}

typedef struct {
  Builder *b;
  isl_set *set;
  Value *any, *all; // of the convex parts so far, and of the constraints of this one
} Membership;

static double take_double(isl_val *value) {
  double number = isl_val_get_d(value);
  isl_val_free(value);
  return number;
}

static Value *build_number(Builder *b, isl_val *value) {
  Value *number = build_index(b, isl_val_get_num_si(value));
  isl_val_free(value);
  return number;
}

static Value *build_constraint(Builder *b, isl_set *set, isl_constraint *constraint) {
  Value *sum = build_number(b, isl_constraint_get_constant_val(constraint));
  for (int i = 0; i < isl_constraint_dim(constraint, isl_dim_param); i++) {
    if (!isl_constraint_involves_dims(constraint, isl_dim_param, i, 1)) continue;
    const Unknown *term = get_set_parameter(set, i);
    Value *value = term->dim < 0 ? resize_integer(b, term->value, sum->type, true)
                                 : build_dim(b, term->value, (int)term->dim);
    Value *factor =
        build_number(b, isl_constraint_get_coefficient_val(constraint, isl_dim_param, i));
    sum = OP(addi, sum, OP(muli, value, factor));
  }
  return build_cmpi(b, isl_constraint_is_equality(constraint) ? CMPI_EQ : CMPI_SGE, sum,
                    build_index(b, 0));
}

// A constraint that small inputs cannot satisfy is false. One that could wrap is left out, which
// only enlarges the set.
static isl_stat add_constraint(isl_constraint *constraint, void *user) {
  Membership *membership = user;
  Builder *b = membership->b;
  double constant = take_double(isl_constraint_get_constant_val(constraint)), reach = 0;
  for (int i = 0; i < isl_constraint_dim(constraint, isl_dim_param); i++)
    reach += fabs(take_double(isl_constraint_get_coefficient_val(constraint, isl_dim_param, i))) *
             MAX_ELEMENT_COUNT;
  if (constant < -2 * reach)
    membership->all = nullptr;
  else if (membership->all && constant < reach && fabs(constant) + reach < 0x1p62)
    membership->all = OP(andi, membership->all, build_constraint(b, membership->set, constraint));
  isl_constraint_free(constraint);
  return isl_stat_ok;
}

static isl_stat add_convex_part(isl_basic_set *part, void *user) {
  Membership *membership = user;
  Builder *b = membership->b;
  membership->all = build_constant(b, attr_get_bool(b->ctx, true));
  isl_stat status = isl_basic_set_foreach_constraint(part, add_constraint, user);
  if (membership->all) membership->any = OP(ori, membership->any, membership->all);
  isl_basic_set_free(part);
  return status;
}

Value *build_membership(Builder *b, isl_set *set, Map *inputs) {
  Membership membership = {b, isl_set_coalesce(set),
                           build_constant(b, attr_get_bool(b->ctx, false))};
  for (int i = 0; i < isl_set_dim(membership.set, isl_dim_param); i++) {
    const Unknown *input = get_set_parameter(membership.set, i);
    if (input->dim < 0 && isl_set_involves_dims(membership.set, isl_dim_param, i, 1))
      map_add(inputs, input->value);
  }
  if (isl_set_foreach_basic_set(membership.set, add_convex_part, &membership) != isl_stat_ok)
    membership.any = build_constant(b, attr_get_bool(b->ctx, true));
  isl_set_free(membership.set);
  return membership.any;
}
