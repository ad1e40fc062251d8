// Reading constants, building common arith ops, and the ops that reductions combine with.
#include "ir/dialects/arith/arith.h"
#include "ir/dialects/constraints.h"
#include <math.h>

const OpDef *get_rmw_op(RmwKind kind) {
  static const OpDef *const ops[] = {
      [RMW_ADDF] = &arith_addf,       [RMW_ADDI] = &arith_addi,
      [RMW_ANDI] = &arith_andi,       [RMW_MAXIMUMF] = &arith_maximumf,
      [RMW_MAXNUMF] = &arith_maxnumf, [RMW_MAXS] = &arith_maxsi,
      [RMW_MAXU] = &arith_maxui,      [RMW_MINIMUMF] = &arith_minimumf,
      [RMW_MINNUMF] = &arith_minnumf, [RMW_MINS] = &arith_minsi,
      [RMW_MINU] = &arith_minui,      [RMW_MULF] = &arith_mulf,
      [RMW_MULI] = &arith_muli,       [RMW_ORI] = &arith_ori,
      [RMW_XORI] = &arith_xori};
  return ops[kind];
}

Scalar get_combiner_identity(const OpDef *combiner, Type *type) {
  type = type_get_element_or_self(type);
  if (combiner == &arith_addf || combiner == &arith_maxsi) return scalar_get_sign_bit(type);
  if (combiner == &arith_minsi) return ~scalar_get_sign_bit(type);
  if (combiner == &arith_muli) return scalar_wrap(type, 1);
  if (combiner == &arith_andi || combiner == &arith_minui) return -1;
  if (combiner == &arith_mulf) return scalar_from_double(type, 1);
  if (combiner == &arith_maximumf) return scalar_from_double(type, -INFINITY);
  if (combiner == &arith_minimumf) return scalar_from_double(type, INFINITY);
  if (combiner == &arith_maxnumf || combiner == &arith_minnumf)
    return scalar_from_double(type, NAN);
  return 0;
}

Attr *value_get_constant(Value *value) {
  return op_is(value->op, &arith_constant) ? op_get_attr(value->op, "value") : nullptr;
}

bool value_get_splat(Value *value, Scalar *constant) {
  Attr *attr = value_get_constant(value);
  if (!attr || !attr_is_splat(attr)) return false;
  *constant = attr_read_element(attr, 0);
  return true;
}

bool value_get_int(Value *value, int64_t *constant) {
  return type_is_int_or_index(value->type) && value_get_splat(value, constant);
}

Value *build_constant(Builder *b, Attr *value) {
  return op_get_result(BUILD(b, &arith_constant, .results = TYPES(value->type),
                             .attrs = NAMED_ATTRS({intern(b->ctx, "value"), value})));
}

Value *build_index(Builder *b, int64_t value) {
  return build_constant(b, attr_get_index(b->ctx, value));
}

static Value *build_comparison(Builder *b, const OpDef *def, int predicate, Value *left,
                               Value *right) {
  return op_get_result(
      BUILD(b, def, .operands = VALUES(left, right), .results = TYPES(derive_bool_like(left->type)),
            .attrs = NAMED_ATTRS({intern(b->ctx, "predicate"), attr_get_i64(b->ctx, predicate)})));
}

Value *build_cmpi(Builder *b, CmpiPredicate predicate, Value *left, Value *right) {
  return build_comparison(b, &arith_cmpi, predicate, left, right);
}

Value *build_cmpf(Builder *b, CmpfPredicate predicate, Value *left, Value *right) {
  return build_comparison(b, &arith_cmpf, predicate, left, right);
}

Value *build_select(Builder *b, Value *condition, Value *if_true, Value *if_false) {
  return build_value(b, &arith_select, VALUES(condition, if_true, if_false), if_true->type);
}
