// Merging a cast with the cast before it.
#include "ir/dialects/arith/simplify.h"
#include <float.h>

static int get_width(Value *value) { return type_get_element_or_self(value->type)->width; }
static bool is_index(Type *type) { return type_get_element_or_self(type)->kind == TYPE_INDEX; }
static bool extends_sign(Op *op) {
  return op_is(op, &arith_extsi) || op_is(op, &arith_index_cast) || op_is(op, &arith_sitofp);
}

static bool resizes_integer(Op *op) {
  return op_is(op, &arith_extsi) || op_is(op, &arith_extui) || op_is(op, &arith_trunci) ||
         op_is(op, &arith_index_cast) || op_is(op, &arith_index_castui);
}

Value *build_integer_cast(Builder *b, Value *value, Type *type, bool is_signed) {
  if (value->type == type) return value;
  const OpDef *def = is_signed ? &arith_extsi : &arith_extui;
  if (type_get_element_or_self(type)->width < get_width(value)) def = &arith_trunci;
  if (is_index(type) || is_index(value->type))
    def = is_signed ? &arith_index_cast : &arith_index_castui;
  return build_value(b, def, VALUES(value), type);
}

static Value *merge_integer_casts(Builder *b, Op *inner, Op *outer) {
  Value *source = op_get_operand(inner, 0), *result = op_get_result(outer);
  bool to_float = !resizes_integer(outer),
       outer_widens = to_float || get_width(result) > get_width(op_get_result(inner));
  int growth = get_width(op_get_result(inner)) - get_width(source);
  bool is_signed = extends_sign(growth > 0 ? inner : outer);
  if (outer_widens && (growth < 0 || (is_signed && !extends_sign(outer)))) return nullptr;
  if (!to_float) return build_integer_cast(b, source, result->type, is_signed);
  return is_index(source->type) ? nullptr
                                : build_value(b, is_signed ? &arith_sitofp : &arith_uitofp,
                                              VALUES(source), result->type);
}

// Widening a float is exact, so the cast after it may start from the narrow one.
static Value *skip_float_extension(Builder *b, Op *inner, Op *outer) {
  Value *source = op_get_operand(inner, 0), *result = op_get_result(outer);
  if (source->type == result->type) return source;
  if (get_width(source) < get_width(result))
    return build_value(b, &arith_extf, VALUES(source), result->type);
  return get_width(source) > get_width(result)
             ? op_get_result(build_like(b, outer, VALUES(source), TYPES(result->type)))
             : nullptr;
}

// An f64 holds an integer of up to 53 bits exactly, so rounding that to f32 rounds once.
static Value *skip_exact_conversion(Builder *b, Op *inner, Op *outer) {
  bool is_exact =
      get_width(op_get_result(inner)) == 64 && get_width(op_get_operand(inner, 0)) <= DBL_MANT_DIG;
  if (!is_exact || get_width(op_get_result(outer)) != 32 || op_get_attr(outer, "roundingmode"))
    return nullptr;
  return build_value(b, inner->def, inner->operands, op_get_result(outer)->type);
}

// The high half of a product of two widened integers, as one op on the narrow ones.
static Value *match_high_product(Builder *b, Op *shift, Type *type) {
  Op *product = op_get_operand(shift, 0)->op;
  int width = type_get_element_or_self(type)->width;
  if (!op_is(product, &arith_muli) || !value_is_number(op_get_operand(shift, 1), width) ||
      get_width(op_get_result(shift)) < 2 * width)
    return nullptr;
  for (int is_signed = 0; is_signed < 2; is_signed++) {
    const OpDef *widen = is_signed ? &arith_extsi : &arith_extui;
    Value *x = get_defining_operand(op_get_operand(product, 0), widen, 0),
          *y = get_defining_operand(op_get_operand(product, 1), widen, 0);
    if (x && y && x->type == type && y->type == type)
      return BUILD(b, is_signed ? &arith_mulsi_extended : &arith_mului_extended,
                   .operands = VALUES(x, y), .results = TYPES(type, type))
          ->results.items[1];
  }
  return nullptr;
}

bool arith_simplify_cast(Builder *b, Op *op) {
  Value *operand = op_get_operand(op, 0);
  Op *inner = operand->op;
  if (operand->type == op_get_result(op)->type) return replace_with(op, operand);
  if (operand->type->kind == TYPE_MEMREF) return false;
  if (op_is(op, &arith_bitcast) && op_is(inner, &arith_bitcast))
    return replace_with(op,
                        build_value(b, &arith_bitcast, inner->operands, op_get_result(op)->type));
  if (op_is(inner, &arith_extf) && (op_is(op, &arith_extf) || op_is(op, &arith_truncf)))
    return replace_with(op, skip_float_extension(b, inner, op));
  if (op_is(op, &arith_extf) && op_is(inner, &arith_truncf) &&
      op_get_int(op, "fastmath") & op_get_int(inner, "fastmath") & FASTMATH_CONTRACT)
    return op_get_operand(inner, 0)->type == op_get_result(op)->type &&
           replace_with(op, op_get_operand(inner, 0));
  if (op_is(op, &arith_truncf) && (op_is(inner, &arith_sitofp) || op_is(inner, &arith_uitofp)))
    return replace_with(op, skip_exact_conversion(b, inner, op));
  if (op_is(op, &arith_trunci) && (op_is(inner, &arith_shrui) || op_is(inner, &arith_shrsi)))
    return replace_with(op, match_high_product(b, inner, op_get_result(op)->type));
  return resizes_integer(inner) &&
         (resizes_integer(op) || op_is(op, &arith_sitofp) || op_is(op, &arith_uitofp)) &&
         replace_with(op, merge_integer_casts(b, inner, op));
}
