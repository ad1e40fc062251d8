#include "passes/lower/lower.h"

bool replace_op_by(Op *op, Value *value) {
  op_replace(op, VALUES(value));
  return true;
}

Value *build_int_like(Builder *b, Value *like, int64_t value) {
  return build_constant(
      b, attr_get_splat(like->type, scalar_wrap(type_get_element_or_self(like->type), value)));
}

Value *build_float_like(Builder *b, Value *like, double value) {
  return build_constant(
      b,
      attr_get_splat(like->type, scalar_from_double(type_get_element_or_self(like->type), value)));
}

Value *build_cast(Builder *b, const OpDef *def, Value *value, Type *element) {
  Type *type = type_with_element(value->type, element);
  return type == value->type ? value : build_value(b, def, VALUES(value), type);
}

Value *build_float_bits(Builder *b, Value *value) {
  return build_cast(b, &arith_bitcast, value,
                    type_get_int(b->ctx, type_get_element_or_self(value->type)->width));
}

Value *resize_integer(Builder *b, Value *value, Type *element, bool is_signed) {
  Type *from = type_get_element_or_self(value->type);
  if (from->kind == TYPE_INDEX || element->kind == TYPE_INDEX)
    return build_cast(b, is_signed ? &arith_index_cast : &arith_index_castui, value, element);
  if (element->width < from->width) return build_cast(b, &arith_trunci, value, element);
  return build_cast(b, is_signed ? &arith_extsi : &arith_extui, value, element);
}

Value *enter_loop(Builder *b, Value *count) {
  Op *loop = build_scf_for(b, build_index(b, 0), count, build_index(b, 1), NO_VALUES);
  *b = builder_at_end(op_get_body(loop));
  return loop_get_induction(loop);
}

Metadata build_metadata(Builder *b, Value *memref) {
  Type *type = memref->type;
  int rank = type_get_rank(type);
  SCOPED TypeVec types = {};
  vec_push(&types, type_get_memref(NO_INTS, type->element, nullptr, type->space));
  for (int i = 0; i <= 2 * rank; i++) vec_push(&types, type_get_index(b->ctx));
  Values fields =
      BUILD(b, &memref_extract_strided_metadata, .operands = VALUES(memref), .results = types.span)
          ->results;
  return (Metadata){fields.items[1], SLICE(fields, 2, rank), DROP(fields, 2 + rank)};
}
