// Vector ops that the target has special instructions for.
//
//   vector.gather from a small table          =>  loads of the table, and weft.permute
//   vector.compressstore that may overwrite   =>  weft.permute by a table of indices, and a store
//   vector.multi_reduction of short rows      =>  weft.multiply_pairs or weft.sum_differences
#include "ir/dialects/weft/weft.h"
#include "passes/codegen/strided.h"
#include "passes/vector/lowering.h"

// A permute selects among 16 bytes, or among 8 words of 32 bits.
enum { BYTE_GROUP = 16, WORD_GROUP = 8, MAX_TABLE_SIZE = 256 };

static Value *build_splat(Builder *b, Type *type, int64_t value) {
  return build_constant(b, attr_get_splat(type, scalar_wrap(type->element, value)));
}

static Type *get_int_vector(Context *ctx, int64_t lanes, int width) {
  return type_get_vector(INTS(lanes), type_get_int(ctx, width));
}

static bool has_hint(Op *op, const char *name) {
  SCOPED IntVec strides = {};
  int64_t offset;
  Type *base = op_get_attr(op, name) ? op_get_part(op, "base")->type : nullptr;
  return base && !op_get_attr(op, "weft.checked") && base->kind == TYPE_MEMREF &&
         type_get_rank(LAST(op->operands)->type) == 1 &&
         type_get_strides(base, &strides, &offset) && strides.count && LAST(strides) == 1;
}

// Selects among the `count` elements of the table from `first` on, by the low bits of `offsets`.
static Value *build_lookup(Builder *b, Op *gather, Value *offsets, int64_t first, int64_t count) {
  Type *type = type_with_element(offsets->type, op_get_result(gather)->type->element);
  int width = type->element->width, group = width == 8 ? BYTE_GROUP : WORD_GROUP;
  if (count > group) {
    int bit = 63 - __builtin_clzll(count - 1);
    int64_t half = INT64_C(1) << bit;
    Value *low = build_lookup(b, gather, offsets, first, half);
    Value *high = build_lookup(b, gather, offsets, first + half, count - half);
    // Doubling moves the bit into the sign. Few targets shift bytes.
    Value *shifted = offsets;
    for (int i = bit; i < width - 1 && width == 8; i++)
      shifted = build_binary(b, &arith_addi, shifted, shifted);
    Value *is_high = width == 8 ? build_cmpi(b, CMPI_SLT, shifted, build_splat(b, offsets->type, 0))
                                : build_cmpi(b, CMPI_SGT, offsets,
                                             build_splat(b, offsets->type, first + half - 1));
    return build_select(b, is_high, high, low);
  }
  SCOPED ValueVec indices = {};
  vec_append(&indices, op_get_operand_group(gather, 1));
  LAST(indices) = build_offset_index(b, LAST(indices), build_index(b, first));
  Value *table = build_vector_load(b, type_with_shape(type, INTS(count)),
                                   op_get_part(gather, "base"), indices.span);
  SCOPED IntVec mask = {};
  while (mask.count < vector_count_lanes(offsets))
    vec_push(&mask, MIN(mask.count % group, count - 1));
  if (width == 8)
    offsets = build_binary(b, &arith_andi, offsets, build_splat(b, offsets->type, group - 1));
  return build_value(b, &weft_permute, VALUES(build_shuffle(b, table, table, mask.span), offsets),
                     type);
}

bool lower_table_lookup(const Lowering *lowering, Builder *b, Op *op) {
  if (!op_is(op, &vector_gather) || !has_hint(op, TABLE_SIZE)) return false;
  Value *offsets = op_get_part(op, "indices");
  int width = op_get_result(op)->type->element->width, lanes = vector_count_lanes(offsets);
  int64_t size = op_get_int(op, TABLE_SIZE);
  if ((width != 8 && width != 32) || lanes % (width == 8 ? BYTE_GROUP : WORD_GROUP) || size < 1 ||
      size > MAX_TABLE_SIZE)
    return false;
  if (op_is(offsets->op, &arith_extui)) offsets = op_get_operand(offsets->op, 0);
  offsets = build_integer_cast(b, offsets, get_int_vector(b->ctx, lanes, width), false);
  SCOPED ValueVec parts = {};
  for (int first = 0, step = width == 8 ? lanes : WORD_GROUP; first < lanes; first += step)
    vec_push(&parts, build_lookup(b, op, build_extract_lanes(b, offsets, first, step), 0, size));
  return replace_with_mask(op, build_concatenation(b, parts.span));
}

// For each mask of `lanes` bits, the indices of the words in its set lanes, as WORD_GROUP bytes.
static Attr *get_compress_table(Context *ctx, int lanes) {
  char table[WORD_GROUP << WORD_GROUP] = {};
  for (int mask = 0; mask < 1 << lanes; mask++)
    for (int word = 0, next = mask * WORD_GROUP; word < WORD_GROUP; word++)
      if (mask >> word * lanes / WORD_GROUP & 1) table[next++] = (char)word;
  return attr_get((struct Attr){ctx, ATTR_STRING, .bytes = table, .size = WORD_GROUP << lanes});
}

bool lower_overwriting_compress(const Lowering *lowering, Builder *b, Op *op) {
  if (!op_is(op, &vector_compressstore) || !has_hint(op, MAY_OVERWRITE)) return false;
  Value *vector = LAST(op->operands);
  int lanes = vector_count_lanes(vector);
  if (lanes > WORD_GROUP || lanes * vector->type->element->width != WORD_GROUP * 32 ||
      vector->type->element->kind == TYPE_INDEX)
    return false;
  Type *words = get_int_vector(b->ctx, WORD_GROUP, 32);
  Value *bits = build_value(b, &vector_bitcast, VALUES(op_get_part(op, "mask")),
                            get_int_vector(b->ctx, 1, lanes));
  Value *row =
      build_integer_cast(b, build_extract(b, bits, INTS(0)), type_get_index(b->ctx), false);
  Value *indices = build_table_row(b, get_compress_table(b->ctx, lanes),
                                   build_binary(b, &arith_muli, row, build_index(b, WORD_GROUP)),
                                   get_int_vector(b->ctx, WORD_GROUP, 8));
  Value *permuted = build_value(b, &weft_permute,
                                VALUES(build_value(b, &vector_bitcast, VALUES(vector), words),
                                       build_integer_cast(b, indices, words, false)),
                                words);
  build_vector_store(b, build_value(b, &vector_bitcast, VALUES(permuted), vector->type),
                     op_get_part(op, "base"), op_get_operand_group(op, 1));
  return replace_with_mask(op, nullptr);
}

// `value` as signed i16 lanes; null unless it is a constant or an extension that fits them.
static Value *narrow_to_i16(Builder *b, Value *value) {
  Type *type = type_with_element(value->type, type_get_int(b->ctx, 16));
  Scalar constant;
  if (value_get_splat(value, &constant))
    return constant == (int16_t)constant ? build_splat(b, type, constant) : nullptr;
  bool is_signed = op_is(value->op, &arith_extsi);
  Value *source =
      is_signed || op_is(value->op, &arith_extui) ? op_get_operand(value->op, 0) : nullptr;
  return source && source->type->element->width < 16 + is_signed
             ? build_integer_cast(b, source, type, is_signed)
             : nullptr;
}

static Value *build_pair_sums(Builder *b, Value *terms, Type *type) {
  bool is_product = op_is(terms->op, &arith_muli);
  Value *x = narrow_to_i16(b, is_product ? op_get_operand(terms->op, 0) : terms);
  Value *y =
      narrow_to_i16(b, is_product ? op_get_operand(terms->op, 1) : build_splat(b, terms->type, 1));
  return x && y ? build_value(b, &weft_multiply_pairs, VALUES(x, y), type) : nullptr;
}

// The terms must be unsigned bytes, such as `max(x, y) - min(x, y)`.
static Value *build_byte_sums(Builder *b, Value *terms, Type *type) {
  Value *bytes = op_is(terms->op, &arith_extui) ? op_get_operand(terms->op, 0) : nullptr;
  if (!bytes || bytes->type->element->width != 8) return nullptr;
  Op *max = op_is(bytes->op, &arith_subi) ? op_get_operand(bytes->op, 0)->op : nullptr;
  Op *min = max ? op_get_operand(bytes->op, 1)->op : nullptr;
  bool is_distance = op_is(max, &arith_maxui) && op_is(min, &arith_minui) &&
                     values_equal(max->operands, min->operands);
  return build_value(b, &weft_sum_differences,
                     is_distance ? max->operands : VALUES(bytes, build_splat(b, bytes->type, 0)),
                     type);
}

bool lower_grouped_sum(const Lowering *lowering, Builder *b, Op *op) {
  if (!op_is(op, &vector_multi_reduction) || op_get_int(op, "kind") != COMBINE_ADD) return false;
  Value *rows = op_get_operand(op, 0);
  Type *type = op_get_result(op)->type;
  Ints dims = op_get_ints(op, "reduction_dims");
  if (!op_is(rows->op, &vector_shape_cast) || type_get_rank(rows->type) != 2 || dims.count != 1 ||
      dims.items[0] != 1 || type->element->kind != TYPE_INT ||
      type_get_storage_size(type) % BYTE_GROUP)
    return false;
  Value *terms = op_get_operand(rows->op, 0), *sums = nullptr;
  if (type_get_rank(terms->type) != 1) return false;
  if (LAST(rows->type->shape) == 2 && type->element->width == 32)
    sums = build_pair_sums(b, terms, type);
  if (LAST(rows->type->shape) == 8 && type->element->width == 64)
    sums = build_byte_sums(b, terms, type);
  return sums && replace_with_mask(op, build_binary(b, &arith_addi, op_get_part(op, "acc"), sums));
}
