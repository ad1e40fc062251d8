// C's conversions and operators on numbers.
#include "frontend/c/translator.h"

CType c_int_type = {C_TYPE_INTEGER, "int", 4, .is_signed = true};
CType c_long_type = {C_TYPE_INTEGER, "long", 8, .is_signed = true};

static Type *get_bool_type(Translator *t) { return type_get_int(t->ctx, 1); }

Operand make_scalar(Translator *t, CType *type, Value *value, AffineForm form) {
  int64_t constant;
  if (type->kind != C_TYPE_INTEGER) return (Operand){type, value};
  bool is_unsigned_long = !type->is_signed && type->size == 8;
  if (value_get_int(value, &constant)) {
    if (!type->is_signed) constant = (int64_t)scalar_to_unsigned(value->type, constant);
    form = make_affine_form(t, expr_get_constant(t->ctx, constant));
    form.may_wrap = is_unsigned_long && constant < 0;
  } else if (!form.exprs.count && map_get(&t->entry_values, value)) {
    form = make_affine_form(t, get_symbol(t, value, type->is_signed));
    form.may_wrap = is_unsigned_long;
  }
  return (Operand){type, value, form};
}

Operand make_integer(Translator *t, CType *type, int64_t value) {
  return make_scalar(t, type, get_constant(t, get_ir_type(t, type), value), (AffineForm){});
}

Value *get_scalar_value(Translator *t, Operand operand) {
  Type *type = get_ir_type(t, operand.type);
  if (!type_is_bool(operand.value->type)) return operand.value;
  return build_scalar_op(t, &arith_extui, VALUES(operand.value), type, 0);
}

static Operand extend_truth_value(Translator *t, Operand operand) {
  if (operand.value && !type_is_bool(operand.value->type)) return operand;
  return make_scalar(t, operand.type, get_scalar_value(t, operand), (AffineForm){});
}

Operand make_truth_value(Translator *t, Operand operand) {
  if (c_is_pointer_or_array(operand.type))
    return apply_pointer_operation(t, C_NOT_EQUAL, operand, (Operand){operand.type});
  Operand zero = make_integer(t, operand.type, 0);
  if (type_is_bool(operand.value->type))
    return (Operand){&c_int_type, operand.value, .condition = operand.condition};
  return apply_binary_operation(t, C_NOT_EQUAL, operand, zero);
}

Operand negate_truth_value(Translator *t, Operand truth) {
  Value *all_ones = get_constant(t, get_bool_type(t), -1);
  return (Operand){
      &c_int_type,
      build_scalar_op(t, &arith_xori, VALUES(truth.value, all_ones), get_bool_type(t), 0),
      .condition = negate_affine_condition(t, truth.condition)};
}

static const OpDef *select_conversion(CType *from, CType *to) {
  bool widens = to->size > from->size;
  if (from->kind == to->kind && from->size == to->size) return nullptr;
  if (from->kind == C_TYPE_FLOAT && to->kind == C_TYPE_FLOAT)
    return widens ? &arith_extf : &arith_truncf;
  if (from->kind == C_TYPE_FLOAT) return to->is_signed ? &arith_fptosi : &arith_fptoui;
  if (to->kind == C_TYPE_FLOAT) return from->is_signed ? &arith_sitofp : &arith_uitofp;
  return !widens ? &arith_trunci : from->is_signed ? &arith_extsi : &arith_extui;
}

Operand convert_operand(Translator *t, Operand operand, CType *type) {
  if (type->kind == C_TYPE_VOID) return (Operand){type};
  if (type->kind == C_TYPE_STRUCT && operand.type->identity == type->identity) return operand;
  if (c_is_pointer_or_array(type)) return convert_pointer(t, operand, type);
  Type *ir_type = get_ir_type(t, type);
  if (type->is_bool && !operand.type->is_bool) operand = make_truth_value(t, operand);
  get_ir_type(t, operand.type);
  if (type_is_bool(operand.value->type) && type->kind == C_TYPE_INTEGER)
    return (Operand){type, operand.value, .condition = operand.condition};
  // Both compilers convert a float to a narrow integer through `int`.
  if (operand.type->kind == C_TYPE_FLOAT && type->size < c_int_type.size)
    operand = convert_operand(t, operand, &c_int_type);
  const OpDef *def = select_conversion(operand.type, type);
  Value *value = get_scalar_value(t, operand);
  if (def) value = build_scalar_op(t, def, VALUES(value), ir_type, 0);
  return make_scalar(t, type, value,
                     operand.form.exprs.count ? convert_form(t, operand.form, operand.type, type)
                                              : operand.form);
}

static Operand apply_comparison(Translator *t, COperation operation, Operand left, Operand right) {
  static const int predicates[][3] = {[C_EQUAL] = {CMPF_OEQ, CMPI_EQ, CMPI_EQ},
                                      [C_NOT_EQUAL] = {CMPF_UNE, CMPI_NE, CMPI_NE},
                                      [C_LESS] = {CMPF_OLT, CMPI_SLT, CMPI_ULT},
                                      [C_LESS_EQUAL] = {CMPF_OLE, CMPI_SLE, CMPI_ULE},
                                      [C_GREATER] = {CMPF_OGT, CMPI_SGT, CMPI_UGT},
                                      [C_GREATER_EQUAL] = {CMPF_OGE, CMPI_SGE, CMPI_UGE}};
  bool is_float = left.type->kind == C_TYPE_FLOAT;
  Value *value = build_scalar_op(t, is_float ? &arith_cmpf : &arith_cmpi,
                                 VALUES(left.value, right.value), get_bool_type(t),
                                 predicates[operation][is_float ? 0 : 2 - left.type->is_signed]);
  return (Operand){&c_int_type, value, .condition = compare_forms(t, operation, left, right)};
}

Operand apply_binary_operation(Translator *t, COperation operation, Operand left, Operand right) {
  static const OpDef *const defs[][3] = {// for floats, signed and unsigned integers
                                         [C_ADD] = {&arith_addf, &arith_addi, &arith_addi},
                                         [C_SUBTRACT] = {&arith_subf, &arith_subi, &arith_subi},
                                         [C_MULTIPLY] = {&arith_mulf, &arith_muli, &arith_muli},
                                         [C_DIVIDE] = {&arith_divf, &arith_divsi, &arith_divui},
                                         [C_REMAINDER] = {nullptr, &arith_remsi, &arith_remui},
                                         [C_SHIFT_LEFT] = {nullptr, &arith_shli, &arith_shli},
                                         [C_SHIFT_RIGHT] = {nullptr, &arith_shrsi, &arith_shrui},
                                         [C_BIT_AND] = {nullptr, &arith_andi, &arith_andi},
                                         [C_BIT_OR] = {nullptr, &arith_ori, &arith_ori},
                                         [C_BIT_XOR] = {nullptr, &arith_xori, &arith_xori}};
  if (c_is_pointer_or_array(left.type) || c_is_pointer_or_array(right.type))
    return apply_pointer_operation(t, operation, left, right);
  left = extend_truth_value(t, left);
  right = extend_truth_value(t, convert_operand(t, right, left.type));
  if (operation >= C_EQUAL) return apply_comparison(t, operation, left, right);
  int column = left.type->kind == C_TYPE_FLOAT ? 0 : 2 - left.type->is_signed;
  Value *value = build_scalar_op(t, defs[operation][column], VALUES(left.value, right.value),
                                 left.value->type, 0);
  return make_scalar(t, left.type, value, combine_forms(t, operation, left, right));
}

Operand apply_unary_operation(Translator *t, COperation operation, Operand operand) {
  if (operation == C_NO_OPERATION) return operand;
  if (operation == C_LOGICAL_NOT) return negate_truth_value(t, make_truth_value(t, operand));
  if (operand.type->kind == C_TYPE_FLOAT)
    return (Operand){operand.type, build_scalar_op(t, &arith_negf, VALUES(operand.value),
                                                   operand.value->type, 0)};
  if (operation == C_BIT_NOT)
    return apply_binary_operation(t, C_BIT_XOR, operand, make_integer(t, operand.type, -1));
  return apply_binary_operation(t, C_SUBTRACT, make_integer(t, operand.type, 0), operand);
}
