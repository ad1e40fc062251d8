// Loads and stores of vectors: plain, masked, indexed and compressed.
#include "ir/dialects/vector/rows.h"

static bool is_index_vector(Type *type) {
  return proper_vector.accepts(type) && type_is_int_or_index(type->element);
}
static const TypeConstraint index_vector = {"a vector of integers or indices", is_index_vector};

static bool is_indexable(Type *type) { return type_is_memref_or_tensor(type) && !type->unranked; }
static const TypeConstraint indexable = {"a ranked memref or tensor", is_indexable};

static Value *get_accessed_vector(Op *op) {
  return parts_find(op->def->operands, "valueToStore") < 0 ? op_get_result(op)
                                                           : op_get_part(op, "valueToStore");
}

static bool has_contiguous_rows(Type *memref) {
  SCOPED IntVec strides = {};
  int64_t offset;
  return type_get_strides(memref, &strides, &offset) && (!strides.count || LAST(strides) == 1);
}

static bool verify_plain_access(Op *op) {
  Value *base = op_get_part(op, "base"), *vector = get_accessed_vector(op);
  if (type_count_elements(vector->type) != 1 && !has_contiguous_rows(base->type))
    return op_report_error(op, "most minor memref dim must have unit stride");
  if (type_get_rank(base->type) < type_get_rank(vector->type))
    return op_report_error(op, "needs a memref of at least the vector's rank");
  Type *element = base->type->element;
  bool fits = element->kind == TYPE_VECTOR ? verify_vector_type(op, "vector", vector, element)
                                           : verify_same_element(op, base, vector);
  return fits && verify_index_count(op, "indices");
}

static bool verify_shape_of(Op *op, const char *group, Type *vector) {
  return ints_equal(op_get_part(op, group)->type->shape, vector->shape) ||
         op_report_error(op, "expected '%s' to have the shape of '%s'", group,
                         type_to_text(vector));
}

static bool verify_masked_access(Op *op) {
  Value *vector = get_accessed_vector(op);
  return verify_same_element(op, op_get_part(op, "base"), vector) &&
         verify_index_count(op, "indices") && verify_shape_of(op, "mask", vector->type);
}

static bool verify_indexed_access(Op *op) {
  Value *base = op_get_part(op, "base"), *vector = get_accessed_vector(op);
  if (op_is(op, &vector_scatter) && op->results.count && base->type != op_get_result(op)->type)
    return op_report_error(op, "must give a result of its base's type");
  return verify_same_element(op, base, vector) && verify_index_count(op, "offsets") &&
         verify_shape_of(op, "indices", vector->type) && verify_shape_of(op, "mask", vector->type);
}

#define BASE(effect) \
  {"base", &ranked_memref, ONE, effect}, { "indices", &index_type, VARIADIC }
#define INDEXED_BASE(effect) \
  {"base", &indexable, ONE, effect}, {"offsets", &index_type, VARIADIC}, \
      {"indices", &index_vector}, { \
    "mask", &proper_mask \
  }

static const AttrPart plain_attrs[] = {
    {"nontemporal", &bool_attr, OPTIONAL}, {"alignment", &alignment_attr, OPTIONAL}, {}};
static const AttrPart masked_attrs[] = {{"alignment", &alignment_attr, OPTIONAL}, {}};

const OpDef vector_load = {"vector.load",
                           "Reads a slice of a memref.",
                           .operands = PARTS(BASE(EFFECT_READ)),
                           .results = PARTS({"result", &any_vector}),
                           .attrs = plain_attrs,
                           .format = " $base[$indices]@attrs : @type(base), @type(result)",
                           .verify = verify_plain_access};

const OpDef vector_store = {
    "vector.store",
    "Writes a slice of a memref.",
    .operands = PARTS({"valueToStore", &any_vector}, BASE(EFFECT_WRITE)),
    .attrs = plain_attrs,
    .format = " $valueToStore, $base[$indices]@attrs : @type(base), @type(valueToStore)",
    .verify = verify_plain_access};

#define MASKED_LOAD(name, summary) \
  const OpDef vector_##name = { \
      "vector." #name, \
      summary, \
      .operands = PARTS(BASE(EFFECT_READ), {"mask", &proper_mask}, {"pass_thru", &proper_vector}), \
      .results = PARTS({"result", &proper_vector}), \
      .attrs = masked_attrs, \
      .rules = RULES({"result", "pass_thru"}), \
      .format = " $base[$indices], $mask, $pass_thru@attrs : @type(base), @type(mask), " \
                "@type(pass_thru) into @type(result)", \
      .verify = verify_masked_access}

#define MASKED_STORE(name, summary) \
  const OpDef vector_##name = { \
      "vector." #name, \
      summary, \
      .operands = \
          PARTS(BASE(EFFECT_WRITE), {"mask", &proper_mask}, {"valueToStore", &proper_vector}), \
      .attrs = masked_attrs, \
      .format = " $base[$indices], $mask, $valueToStore@attrs : @type(base), @type(mask), " \
                "@type(valueToStore)", \
      .verify = verify_masked_access}

MASKED_LOAD(maskedload, "Reads the lanes that a mask selects.");
MASKED_LOAD(expandload, "Reads consecutive elements into the lanes that a mask selects.");
MASKED_STORE(maskedstore, "Writes the lanes that a mask selects.");
MASKED_STORE(compressstore, "Writes the lanes that a mask selects to consecutive elements.");

const OpDef vector_gather = {
    "vector.gather",
    "Reads each selected lane at its own offset.",
    .operands = PARTS(INDEXED_BASE(EFFECT_READ), {"pass_thru", &proper_vector}),
    .results = PARTS({"result", &proper_vector}),
    .attrs = masked_attrs,
    .rules = RULES({"result", "pass_thru"}),
    .format = " $base[$offsets] [$indices], $mask, $pass_thru@attrs : @type(base), "
              "@type(indices), @type(mask), @type(pass_thru) into @type(result)",
    .verify = verify_indexed_access};

const OpDef vector_scatter = {
    "vector.scatter",
    "Writes each selected lane at its own offset.",
    .operands = PARTS(INDEXED_BASE(EFFECT_WRITE), {"valueToStore", &proper_vector}),
    .results = PARTS({"result", &ranked_tensor, OPTIONAL}),
    .attrs = masked_attrs,
    .format = " $base[$offsets] [$indices], $mask, $valueToStore@attrs : @type(base), "
              "@type(indices), @type(mask), @type(valueToStore){ -> @type(result)}",
    .verify = verify_indexed_access};

// The dimensions of a memref followed by those of its vector elements.
static void append_full_shape(IntVec *shape, Type *memref) {
  vec_append(shape, memref->shape);
  if (memref->element->kind == TYPE_VECTOR) vec_append(shape, memref->element->shape);
}

static bool is_row_major(Type *memref) {
  SCOPED IntVec strides = {}, plain = {};
  int64_t offset, plain_offset;
  type_get_strides(type_with_shape(memref, memref->shape), &plain, &plain_offset);
  return type_get_strides(memref, &strides, &offset) && offset == plain_offset &&
         ints_equal(strides.span, plain.span);
}

static bool verify_type_cast(Op *op) {
  Type *source = op_get_operand(op, 0)->type, *result = op_get_result(op)->type;
  if (!type_has_static_shape(source)) return op_report_error(op, "needs a memref of static shape");
  if (!is_row_major(source) || result->layout)
    return op_report_error(op, "expects memrefs with the identity layout");
  if (source->space != result->space) return op_report_error(op, "cannot change the memory space");
  if (type_get_element_or_self(source->element) != type_get_element_or_self(result->element))
    return op_report_error(op, "cannot change the scalar type");
  SCOPED IntVec from = {}, to = {};
  append_full_shape(&from, source);
  append_full_shape(&to, result);
  return ints_equal(from.span, to.span) ||
         op_report_error(op,
                         "expects the memref's and the vector's shapes, joined, to stay the same");
}

const OpDef vector_type_cast = {"vector.type_cast",
                                "Views trailing dimensions of a memref as a vector element.",
                                .operands = PARTS({"memref", &ranked_memref}),
                                .results = PARTS({"result", &ranked_memref}),
                                .traits = TRAIT_PURE | TRAIT_VIEW,
                                .format = " $memref@attrs : @type(memref) to @type(result)",
                                .verify = verify_type_cast};

Value *build_vector_load(Builder *b, Type *type, Value *memref, Values indices) {
  OpState state = {&vector_load, .results = TYPES(type)};
  return op_get_result(build_grouped(b, state, GROUPS(VALUES(memref), indices)));
}

Op *build_vector_store(Builder *b, Value *vector, Value *memref, Values indices) {
  return build_grouped(b, (OpState){&vector_store},
                       GROUPS(VALUES(vector), VALUES(memref), indices));
}
