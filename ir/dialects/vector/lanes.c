// The ops that make vectors, take them apart and rearrange their lanes.
#include "ir/dialects/vector/rows.h"

#define CAST_FORMAT " $source@attrs : @type(source) to @type(result)"
// A pure op from one vector to another.
#define VECTOR_CAST \
  .operands = PARTS({"source", &any_vector}), .results = PARTS({"result", &any_vector}), \
  .traits = TRAIT_PURE

Type *vector_get_part_type(Type *vector, int depth) {
  if (depth >= type_get_rank(vector)) return vector->element;
  return type_get_vector(DROP(vector->shape, depth), vector->element);
}

static bool verify_broadcast(Op *op) {
  Type *from = op_get_operand(op, 0)->type, *to = op_get_result(op)->type;
  if (from == to->element) return true;
  if (from->kind != TYPE_VECTOR)
    return op_report_error(op, "needs a vector or the result's element");
  int added = type_get_rank(to) - type_get_rank(from);
  if (added < 0) return op_report_error(op, "source rank higher than destination rank");
  FOR_EACH (size, from->shape)
    if (size != 1 && size != to->shape.items[added + size_index])
      return op_report_error(op, "cannot stretch dimension %d, whose size is not 1", size_index);
  return verify_same_element(op, op_get_operand(op, 0), op_get_result(op));
}

const OpDef vector_broadcast = {"vector.broadcast",
                                "Repeats a scalar or a vector along new or unit dimensions.",
                                .operands = PARTS({"source", &any_type}),
                                .results = PARTS({"result", &any_vector}),
                                .traits = TRAIT_PURE,
                                .format = CAST_FORMAT,
                                .verify = verify_broadcast,
                                .fold = fold_vector_rearrangement,
                                .canonicalize = merge_vector_casts};

static bool verify_position(Op *op, Value *vector, Value *part) {
  Ints position = op_get_ints(op, "static_position"), shape = vector->type->shape;
  if (!verify_mixed(op, "dynamic_position", "static_position")) return false;
  if (position.count > shape.count) return op_report_error(op, "has more indices than dimensions");
  FOR_EACH (at, position)
    if (at != DYNAMIC && (at < POISON_POSITION || at >= shape.items[at_index]))
      return op_report_error(op, "position %d lies outside the vector", at_index + 1);
  Type *expected = vector_get_part_type(vector->type, position.count);
  // A lone element may also be given as a vector.
  if (position.count == shape.count && part->type->kind == TYPE_VECTOR)
    expected = type_get_vector(op_is(op, &vector_extract) ? INTS(1) : NO_INTS, expected);
  return verify_vector_type(op, "part", part, expected);
}

static bool verify_extract(Op *op) {
  return verify_position(op, op_get_operand(op, 0), op_get_result(op));
}
static bool verify_insert(Op *op) {
  return verify_position(op, op_get_result(op), op_get_operand(op, 0));
}

static const AttrPart position_attrs[] = {{"static_position", &i64_list_attr}, {}};

const OpDef vector_extract = {
    "vector.extract",
    "Takes an element or a part of lower rank.",
    .operands = PARTS({"source", &any_vector}, {"dynamic_position", &index_type, VARIADIC}),
    .results = PARTS({"result", &any_type}),
    .attrs = position_attrs,
    .traits = TRAIT_PURE,
    .format = " $source[@mixed(dynamic_position, static_position)]@attrs : @type(result) from "
              "@type(source)",
    .directives = DIRECTIVES(&mixed_directive),
    .verify = verify_extract,
    .fold = fold_vector_extract,
    .canonicalize = make_vector_position_static};

const OpDef vector_insert = {
    "vector.insert",
    "Replaces an element or a part of lower rank.",
    .operands = PARTS({"valueToStore", &any_type}, {"dest", &any_vector},
                      {"dynamic_position", &index_type, VARIADIC}),
    .results = PARTS({"result", &any_vector}),
    .attrs = position_attrs,
    .rules = RULES({"result", "dest"}),
    .traits = TRAIT_PURE,
    .format = " $valueToStore, $dest [@mixed(dynamic_position, static_position)]@attrs : "
              "@type(valueToStore) into @type(dest)",
    .directives = DIRECTIVES(&mixed_directive),
    .verify = verify_insert,
    .fold = fold_vector_insert,
    .canonicalize = make_vector_position_static};

// Checks that a block of `sizes` at `offsets` lies within `shape`, and that the strides are 1.
static bool verify_block(Op *op, Ints offsets, Ints sizes, Ints shape) {
  FOR_EACH (stride, op_get_ints(op, "strides"))
    if (stride != 1) return op_report_error(op, "supports only strides of 1");
  FOR_EACH (offset, offsets) {
    int64_t size = sizes.items[offset_index];
    if (offset < 0 || size < 1 || offset > shape.items[offset_index] - size)
      return op_report_error(op, "reaches outside dimension %d", offset_index);
  }
  return true;
}

static bool verify_extract_strided_slice(Op *op) {
  Type *source = op_get_operand(op, 0)->type;
  Ints offsets = op_get_ints(op, "offsets"), sizes = op_get_ints(op, "sizes");
  if (sizes.count != offsets.count || op_get_ints(op, "strides").count != offsets.count)
    return op_report_error(op, "expected as many offsets as sizes and strides");
  if (offsets.count > type_get_rank(source))
    return op_report_error(op, "has more offsets than dimensions");
  SCOPED IntVec shape = {};
  vec_append(&shape, sizes);
  vec_append(&shape, DROP(source->shape, sizes.count));
  return verify_block(op, offsets, sizes, source->shape) &&
         verify_vector_type(op, "result", op_get_result(op), type_with_shape(source, shape.span));
}

const OpDef vector_extract_strided_slice = {"vector.extract_strided_slice",
                                            "Takes a block of the same rank.",
                                            .operands = PARTS({"source", &proper_vector}),
                                            .results = PARTS({"result", &proper_vector}),
                                            .attrs = ATTR_PARTS({"offsets", &i64_array_attr},
                                                                {"sizes", &i64_array_attr},
                                                                {"strides", &i64_array_attr}),
                                            .traits = TRAIT_PURE,
                                            .format = CAST_FORMAT,
                                            .verify = verify_extract_strided_slice,
                                            .fold = fold_vector_rearrangement};

static bool verify_insert_strided_slice(Op *op) {
  Ints part = op_get_operand(op, 0)->type->shape, whole = op_get_result(op)->type->shape;
  Ints offsets = op_get_ints(op, "offsets");
  if (offsets.count != whole.count || op_get_ints(op, "strides").count != part.count)
    return op_report_error(op,
                           "expected an offset for each dimension of the destination and a stride "
                           "for each of the source");
  if (part.count > whole.count)
    return op_report_error(op, "source rank higher than destination rank");
  SCOPED IntVec sizes = {};
  while (sizes.count < whole.count - part.count) vec_push(&sizes, 1);
  vec_append(&sizes, part);
  return verify_block(op, offsets, sizes.span, whole) &&
         verify_same_element(op, op_get_operand(op, 0), op_get_result(op));
}

const OpDef vector_insert_strided_slice = {
    "vector.insert_strided_slice",
    "Replaces a block.",
    .operands = PARTS({"valueToStore", &proper_vector}, {"dest", &proper_vector}),
    .results = PARTS({"result", &proper_vector}),
    .attrs = ATTR_PARTS({"offsets", &i64_array_attr}, {"strides", &i64_array_attr}),
    .rules = RULES({"result", "dest"}),
    .traits = TRAIT_PURE,
    .format = " $valueToStore, $dest@attrs : @type(valueToStore) into @type(dest)",
    .verify = verify_insert_strided_slice,
    .fold = fold_vector_rearrangement};

static bool verify_element_count(Op *op, Values elements, Value *vector) {
  return elements.count == type_count_elements(vector->type) ||
         op_report_error(op, "has %d elements for '%s'", elements.count,
                         type_to_text(vector->type));
}
static bool verify_from_elements(Op *op) {
  return verify_element_count(op, op->operands, op_get_result(op));
}
static bool verify_to_elements(Op *op) {
  return verify_element_count(op, op->results, op_get_operand(op, 0));
}

const OpDef vector_from_elements = {"vector.from_elements",
                                    "Makes a vector of scalars, in row-major order.",
                                    .operands = PARTS({"elements", &any_type, VARIADIC}),
                                    .results = PARTS({"dest", &any_vector}),
                                    .rules = RULES({"elements", "dest", derive_element}),
                                    .traits = TRAIT_PURE,
                                    .format = " $elements@attrs : @type(dest)",
                                    .verify = verify_from_elements,
                                    .fold = fold_vector_constants};

static bool infer_elements(Parser *p, ParsedOp *op, const char *const *args) {
  enum { MAX_RESULTS = 1 << 16 };
  Type *source = parsed_get_types(op, "source")->items[0];
  int64_t count = type_count_elements(source);
  if (source->kind != TYPE_VECTOR || count < 0 || count > MAX_RESULTS)
    return report_error_at(source->ctx, parsed_get_location(op),
                           "expected a vector of at most %d elements", MAX_RESULTS);
  while (count--) vec_push(parsed_get_types(op, "elements"), source->element);
  return true;
}

const OpDef vector_to_elements = {
    "vector.to_elements",
    "Gives all elements, in row-major order.",
    .operands = PARTS({"source", &any_vector}),
    .results = PARTS({"elements", &any_type, VARIADIC}),
    .rules = RULES({"elements", "source", derive_element}),
    .traits = TRAIT_PURE,
    .format = " $source@attrs : @type(source)@infer(elements)",
    .directives = DIRECTIVES(&(const Directive){"infer", infer_elements, print_no_text}),
    .verify = verify_to_elements};

static Type *get_shuffled_type(Type *source, int count) {
  SCOPED IntVec shape = {};
  vec_push(&shape, count);
  if (type_get_rank(source)) vec_append(&shape, DROP(source->shape, 1));
  return type_with_shape(source, shape.span);
}

static bool infer_shuffle(Parser *p, ParsedOp *op, const char *const *args) {
  Type *first = parsed_get_types(op, "v1")->items[0];
  int count = attr_read_ints(attrs_find(parsed_get_attrs(op)->span, "mask")).count;
  if (first->kind != TYPE_VECTOR || !count)
    return report_error_at(first->ctx, parsed_get_location(op),
                           "expected vectors and at least one position");
  vec_push(parsed_get_types(op, "result"), get_shuffled_type(first, count));
  return true;
}

static bool verify_shuffle(Op *op) {
  Type *first = op_get_operand(op, 0)->type, *second = op_get_operand(op, 1)->type;
  if (type_get_rank(first) != type_get_rank(second) ||
      vector_get_part_type(first, 1) != vector_get_part_type(second, 1))
    return op_report_error(op, "needs vectors that differ at most in their first dimension");
  int64_t limit =
      type_get_rank(first) ? size_add(first->shape.items[0], second->shape.items[0]) : 2;
  Ints mask = op_get_ints(op, "mask");
  FOR_EACH (at, mask)
    if (at < POISON_POSITION || at >= limit)
      return op_report_error(op, "mask index #%d out of range", at_index + 1);
  return verify_vector_type(op, "result", op_get_result(op), get_shuffled_type(first, mask.count));
}

const OpDef vector_shuffle = {
    "vector.shuffle",
    "Picks from two vectors along their first dimension.",
    .operands = PARTS({"v1", &any_vector}, {"v2", &any_vector}),
    .results = PARTS({"result", &proper_vector}),
    .attrs = ATTR_PARTS({"mask", &i64_list_attr}),
    .traits = TRAIT_PURE,
    .format = " $v1, $v2 $mask@attrs : @type(v1), @type(v2)@infer(result)",
    .directives = DIRECTIVES(&(const Directive){"infer", infer_shuffle, print_no_text}),
    .verify = verify_shuffle,
    .fold = fold_vector_shuffle};

static Type *get_transposed_type(Type *source, Ints permutation) {
  SCOPED IntVec shape = {};
  FOR_EACH (dim, permutation) vec_push(&shape, source->shape.items[dim]);
  return type_with_shape(source, shape.span);
}

static bool verify_transpose(Op *op) {
  Type *source = op_get_operand(op, 0)->type;
  Ints permutation = op_get_ints(op, "permutation");
  bool permutes = permutation.count == type_get_rank(source);
  for (int dim = 0; dim < type_get_rank(source); dim++) permutes &= CONTAINS(permutation, dim);
  if (!permutes) return op_report_error(op, "needs a permutation of the vector's dimensions");
  return verify_vector_type(op, "result", op_get_result(op),
                            get_transposed_type(source, permutation));
}

const OpDef vector_transpose = {"vector.transpose",
                                "Permutes dimensions.",
                                VECTOR_CAST,
                                .attrs = ATTR_PARTS({"permutation", &i64_list_attr}),
                                .format =
                                    " $source, $permutation@attrs : @type(source) to @type(result)",
                                .verify = verify_transpose,
                                .fold = fold_vector_rearrangement,
                                .canonicalize = merge_vector_casts};

static bool verify_shape_cast(Op *op) {
  if (type_count_elements(op_get_operand(op, 0)->type) !=
      type_count_elements(op_get_result(op)->type))
    return op_report_error(op, "cannot change the number of elements");
  return verify_same_element(op, op_get_operand(op, 0), op_get_result(op));
}

const OpDef vector_shape_cast = {"vector.shape_cast",
                                 "Gives the same elements another shape.",
                                 VECTOR_CAST,
                                 .format = CAST_FORMAT,
                                 .verify = verify_shape_cast,
                                 .fold = fold_vector_rearrangement,
                                 .canonicalize = merge_vector_casts};

static bool verify_bitcast(Op *op) {
  Type *from = op_get_operand(op, 0)->type, *to = op_get_result(op)->type;
  int outer = MAX(type_get_rank(from) - 1, 0);
  if (type_get_rank(from) != type_get_rank(to) ||
      !ints_equal(SLICE(from->shape, 0, outer), SLICE(to->shape, 0, outer)))
    return op_report_error(op, "can change only the last dimension");
  return size_mul(type_count_elements(from), from->element->width) ==
             size_mul(type_count_elements(to), to->element->width) ||
         op_report_error(op, "cannot change the number of bits");
}

const OpDef vector_bitcast = {"vector.bitcast",
                              "Reads the bits of each row as other elements.",
                              VECTOR_CAST,
                              .format = CAST_FORMAT,
                              .verify = verify_bitcast,
                              .fold = fold_vector_bitcast,
                              .canonicalize = merge_vector_casts};

static bool is_index_row(Type *type) {
  return type->kind == TYPE_VECTOR && type_get_rank(type) == 1 && type->element->kind == TYPE_INDEX;
}
static const TypeConstraint index_row = {"a 1-D vector of indices", is_index_row};

const OpDef vector_step = {"vector.step", "Gives 0, 1, 2 and so on.",
                           .results = PARTS({"result", &index_row}), .traits = TRAIT_PURE,
                           .format = "@attrs : @type(result)"};

static Value *build_with_list(Builder *b, const OpDef *def, Values operands, Type *type,
                              Ints list) {
  NamedAttr attr = {def->attrs->name, attr_get_list(b->ctx, 64, list)};
  return op_get_result(
      BUILD(b, def, .operands = operands, .results = TYPES(type), .attrs = {&attr, 1}));
}

Value *build_broadcast(Builder *b, Value *source, Type *type) {
  return source->type == type ? source : build_value(b, &vector_broadcast, VALUES(source), type);
}

Value *build_extract(Builder *b, Value *vector, Ints position) {
  Type *type = vector_get_part_type(vector->type, position.count);
  return build_with_list(b, &vector_extract, VALUES(vector), type, position);
}

Value *build_insert(Builder *b, Value *part, Value *vector, Ints position) {
  return build_with_list(b, &vector_insert, VALUES(part, vector), vector->type, position);
}

Value *build_extract_at(Builder *b, Value *vector, Value *index) {
  int64_t constant;
  if (value_get_int(index, &constant)) return build_extract(b, vector, INTS(constant));
  return build_with_list(b, &vector_extract, VALUES(vector, index),
                         vector_get_part_type(vector->type, 1), INTS(DYNAMIC));
}

Value *build_insert_at(Builder *b, Value *part, Value *vector, Value *index) {
  int64_t constant;
  if (value_get_int(index, &constant)) return build_insert(b, part, vector, INTS(constant));
  return build_with_list(b, &vector_insert, VALUES(part, vector, index), vector->type,
                         INTS(DYNAMIC));
}

Value *build_shuffle(Builder *b, Value *first, Value *second, Ints mask) {
  Type *type = get_shuffled_type(first->type, mask.count);
  return build_with_list(b, &vector_shuffle, VALUES(first, second), type, mask);
}

Value *build_extract_lanes(Builder *b, Value *vector, int64_t first, int64_t count) {
  SCOPED IntVec mask = {};
  while (mask.count < count) vec_push(&mask, first + mask.count);
  return build_shuffle(b, vector, vector, mask.span);
}

Value *build_transpose(Builder *b, Value *vector, Ints permutation) {
  Type *type = get_transposed_type(vector->type, permutation);
  return build_with_list(b, &vector_transpose, VALUES(vector), type, permutation);
}

Value *build_from_elements(Builder *b, Values elements, Type *type) {
  return build_value(b, &vector_from_elements, elements, type);
}

Value *build_shape_cast(Builder *b, Value *vector, Ints shape) {
  Type *type = type_with_shape(vector->type, shape);
  return type == vector->type ? vector : build_value(b, &vector_shape_cast, VALUES(vector), type);
}
