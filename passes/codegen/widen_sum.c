// Integer sums of narrow terms. Any lane of the accumulator may take any term, so adjacent terms
// are summed as they are extended, which targets do in one instruction.
//
//   %sum += extsi(%a) * extsi(%b)   =>   %sums[:4] += vector.multi_reduction <add> of 4 x 2
//   products
#include "passes/codegen/strided.h"
#include "passes/codegen/widener.h"

static bool is_extension(Op *op) { return op_is(op, &arith_extsi) || op_is(op, &arith_extui); }

// Whether `value` is an iter_arg of `loop` plus terms, and only further additions use it.
static bool is_plain_sum(Op *loop, Value *value) {
  for (Value *sum = value; !CONTAINS(loop_get_iter_args(loop), sum);
       sum = op_get_operand(sum->op, 0))
    if (!op_is(sum->op, &arith_addi) || sum->op->block != op_get_body(loop) ||
        !value_has_one_use(op_get_operand(sum->op, 0)))
      return false;
  for (; value_has_one_use(value); value = op_get_result(value->first_use->user)) {
    if (value->first_use->user == op_get_body(loop)->last) return true;
    if (!op_is(value->first_use->user, &arith_addi)) break;
  }
  return false;
}

static bool fits_i16(RangeAnalysis *ranges, Value *value) {
  return range_contains(get_full_range(16), get_value_range(ranges, value));
}

// `value`, which fits an i16, as an extension of that.
static Value *build_from_i16(const Widener *w, Builder *b, Value *value) {
  Type *narrow = get_widened_type(w, type_get_int(b->ctx, 16));
  bool is_signed = !op_is(value->op, &arith_extui);
  if (is_extension(value->op)) value = op_get_operand(value->op, 0);
  return build_integer_cast(b, build_integer_cast(b, build_lanes(w, b, value), narrow, is_signed),
                            get_widened_type(w, type_get_int(b->ctx, 32)), true);
}

// The product that the i32 `term` equals, if both its factors are i16; else null.
static Op *match_product(RangeAnalysis *ranges, Value *term) {
  Op *product = is_extension(term->op) ? op_get_operand(term->op, 0)->op : term->op;
  if (!op_is(product, &arith_muli)) return nullptr;
  FOR_EACH (factor, product->operands)
    if (!fits_i16(ranges, factor) ||
        (factor->type->width > 16 && !is_extension(factor->op) && !value_get_constant(factor)))
      return nullptr;
  if (product == term->op) return product;
  // A narrower product must not wrap.
  int64_t count = INT64_C(1) << MIN(op_get_result(product)->type->width, 32);
  ValueRange allowed = op_is(term->op, &arith_extui) ? (ValueRange){0, count - 1}
                                                     : (ValueRange){-count / 2, count / 2 - 1};
  ValueRange x = get_value_range(ranges, op_get_operand(product, 0));
  ValueRange y = get_value_range(ranges, op_get_operand(product, 1));
  FOR_EACH (corner, INTS(x.min * y.min, x.min * y.max, x.max * y.min, x.max * y.max))
    if (!range_contains(allowed, (ValueRange){corner, corner})) return nullptr;
  return product;
}

static Value *get_unsigned_byte(Value *value) {
  Value *source = op_is(value->op, &arith_extui) ? op_get_operand(value->op, 0) : nullptr;
  return source && source->type->width == 8 ? source : nullptr;
}

// `term` as unsigned bytes, if it is one or the distance of two; else null.
static Value *build_byte_terms(const Widener *w, Builder *b, Value *term) {
  if (get_unsigned_byte(term)) return build_lanes(w, b, get_unsigned_byte(term));
  Op *magnitude = is_extension(term->op) ? op_get_operand(term->op, 0)->op : term->op;
  Op *difference = op_is(magnitude, &math_absi) ? op_get_operand(magnitude, 0)->op : nullptr;
  if (!op_is(difference, &arith_subi) || op_get_result(difference)->type->width < 16)
    return nullptr;
  Value *x = get_unsigned_byte(op_get_operand(difference, 0));
  Value *y = get_unsigned_byte(op_get_operand(difference, 1));
  if (!x || !y) return nullptr;
  x = build_lanes(w, b, x), y = build_lanes(w, b, y);
  Value *max = build_binary(b, &arith_maxui, x, y);
  return build_binary(b, &arith_subi, max, build_binary(b, &arith_minui, x, y));
}

Value *build_group_sums(Builder *b, Value *terms, int64_t group_size) {
  Type *type = type_with_shape(terms->type, INTS(vector_count_lanes(terms) / group_size));
  Value *rows = build_shape_cast(b, terms, INTS(type_count_elements(type), group_size));
  return op_get_result(
      BUILD(b, &vector_multi_reduction, .results = TYPES(type),
            .operands = VALUES(rows, build_constant(b, attr_get_splat(type, 0))),
            .attrs = NAMED_ATTRS({"kind", attr_get_enum(b->ctx, &combining_kind_enum, COMBINE_ADD)},
                                 {"reduction_dims", attr_get_list(b->ctx, 64, INTS(1))})));
}

// A shorter vector with the same total as the lanes of `term`; null if there is no quick way.
static Value *build_partial_sums(const Widener *w, Builder *b, Value *term) {
  int width = term->type->width;
  Value *bytes = width == 32 || width == 64 ? build_byte_terms(w, b, term) : nullptr;
  if (bytes) {
    Type *wide = get_widened_type(w, type_get_int(b->ctx, 64));
    Value *sums = build_group_sums(b, build_integer_cast(b, bytes, wide, false), 8);
    return build_value(b, &vector_bitcast, VALUES(sums),
                       type_get_vector(INTS(w->how.lanes * 8 / width), term->type));
  }
  if (width != 32) return nullptr;
  Op *product = match_product(w->ranges, term);
  if (product) {
    Value *left = build_from_i16(w, b, op_get_operand(product, 0));
    Value *right = build_from_i16(w, b, op_get_operand(product, 1));
    return build_group_sums(b, build_binary(b, &arith_muli, left, right), 2);
  }
  return is_extension(term->op) && fits_i16(w->ranges, term)
             ? build_group_sums(b, build_from_i16(w, b, term), 2)
             : nullptr;
}

bool widen_narrow_sum(const Widener *w, Builder *b, Op *op) {
  if (!w->how.has_permutes || w->how.lanes % 16 || !op_is(op, &arith_addi) ||
      op_get_result(op)->type->kind != TYPE_INT ||
      !is_plain_sum(w->uniformity->loop, op_get_result(op)))
    return false;
  Value *sums = build_partial_sums(w, b, op_get_operand(op, 1));
  if (!sums) return false;
  SCOPED ValueVec parts = {};
  vec_push(&parts, sums);
  while (parts.count * vector_count_lanes(sums) < w->how.lanes)
    vec_push(&parts, build_constant(b, attr_get_splat(sums->type, 0)));
  map_set(w->copies.items, op_get_result(op),
          build_binary(b, &arith_addi, build_lanes(w, b, op_get_operand(op, 0)),
                       build_concatenation(b, parts.span)));
  return true;
}
