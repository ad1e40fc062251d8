#include "ir/ir.h"
#include <stdlib.h>
#include <string.h>

static int compare_names(const void *a, const void *b) {
  return strcmp(((const NamedAttr *)a)->name, ((const NamedAttr *)b)->name);
}

static size_t get_dense_size(struct Attr *fields) {
  size_t element = type_get_storage_size(fields->type->element);
  bool all_equal = fields->size > element &&
                   !memcmp(fields->bytes, fields->bytes + element, fields->size - element);
  return all_equal ? element : fields->size;
}

Attr *attr_get(struct Attr fields) {
  Context *ctx = fields.ctx ? fields.ctx : fields.type->ctx;
  SCOPED NamedAttrVec entries = {};
  FOR_EACH (entry, fields.entries)
    vec_push(&entries, (NamedAttr){intern(ctx, entry.name), entry.value});
  if (entries.count > 1) qsort(entries.items, entries.count, sizeof *entries.items, compare_names);
  bool has_bytes = fields.bytes || fields.kind == ATTR_STRING || fields.kind == ATTR_DENSE;

  struct Attr key;
  memset(&key, 0, sizeof key);
  key.ctx = ctx;
  key.kind = fields.kind;
  key.type = fields.type;
  key.scalar = fields.scalar;
  key.size = fields.kind == ATTR_DENSE ? get_dense_size(&fields) : fields.size;
  key.bytes = has_bytes ? intern_bytes(ctx, fields.bytes, key.size) : nullptr;
  INTERN_INTO(ctx, key.ints, fields.ints);
  INTERN_INTO(ctx, key.elements, fields.elements);
  INTERN_INTO(ctx, key.entries, entries);
  key.map = fields.map;
  key.set = fields.set;
  key.enumeration = fields.enumeration;
  return intern_bytes(ctx, &key, sizeof key);
}

Attr *attr_get_unit(Context *ctx) { return attr_get((struct Attr){ctx, ATTR_UNIT}); }

Attr *attr_get_bool(Context *ctx, bool value) {
  return attr_get_scalar(type_get_int(ctx, 1), value);
}

Attr *attr_get_scalar(Type *type, Scalar value) {
  return attr_get((struct Attr){type->ctx, type_is_float(type) ? ATTR_FLOAT : ATTR_INT, type,
                                scalar_wrap(type, value)});
}

Attr *attr_get_index(Context *ctx, int64_t value) {
  return attr_get_scalar(type_get_index(ctx), value);
}

Attr *attr_get_i64(Context *ctx, int64_t value) {
  return attr_get_scalar(type_get_int(ctx, 64), value);
}

Attr *attr_get_string(Context *ctx, const char *string) {
  return attr_get((struct Attr){ctx, ATTR_STRING, .bytes = string, .size = strlen(string)});
}

Attr *attr_get_symbol(Context *ctx, const char *name) {
  return attr_get((struct Attr){ctx, ATTR_SYMBOL, .bytes = name, .size = strlen(name)});
}

Attr *attr_get_type(Type *type) { return attr_get((struct Attr){type->ctx, ATTR_TYPE, type}); }

Attr *attr_get_array(Context *ctx, Attrs elements) {
  return attr_get((struct Attr){ctx, ATTR_ARRAY, .elements = elements});
}

Attr *attr_get_dict(Context *ctx, NamedAttrs entries) {
  return attr_get((struct Attr){ctx, ATTR_DICT, .entries = entries});
}

Attr *attr_get_map(AffineMap *map) {
  return attr_get((struct Attr){map->ctx, ATTR_MAP, .map = map});
}

Attr *attr_get_set(IntegerSet *set) {
  return attr_get((struct Attr){set->constraints->ctx, ATTR_SET, .set = set});
}

Attr *attr_get_list(Context *ctx, int width, Ints values) {
  Type *element = type_get_int(ctx, width);
  SCOPED IntVec wrapped = {};
  FOR_EACH (value, values) vec_push(&wrapped, scalar_wrap(element, value));
  return attr_get((struct Attr){ctx, ATTR_LIST, element, .ints = wrapped.span});
}

Attr *attr_get_i64_array(Context *ctx, Ints values) {
  SCOPED AttrVec elements = {};
  FOR_EACH (value, values) vec_push(&elements, attr_get_i64(ctx, value));
  return attr_get_array(ctx, elements.span);
}

Attr *attr_get_strided(Context *ctx, Ints strides, int64_t offset) {
  return attr_get((struct Attr){ctx, ATTR_STRIDED, .scalar = offset, .ints = strides});
}

Attr *attr_get_enum(Context *ctx, const EnumDef *enumeration, int64_t value) {
  if (enumeration->int_width)
    return attr_get_scalar(type_get_int(ctx, enumeration->int_width), value);
  return attr_get((struct Attr){ctx, ATTR_ENUM, .scalar = value, .enumeration = enumeration});
}

Attr *attr_get_dense(Type *type, Ints scalars) {
  SCOPED_ARENA scratch = {};
  size_t element = type_get_storage_size(type->element), size = element * scalars.count;
  char *bytes = arena_alloc(&scratch, size);
  FOR_EACH (scalar, scalars) scalar_store(type->element, bytes + element * scalar_index, scalar);
  return attr_get((struct Attr){type->ctx, ATTR_DENSE, type, .bytes = bytes, .size = size});
}

Attr *attr_get_splat(Type *type, Scalar value) {
  return type_is_shaped(type) ? attr_get_dense(type, INTS(value)) : attr_get_scalar(type, value);
}

bool attr_is_splat(Attr *attr) {
  if (attr->kind == ATTR_DENSE)
    return (int64_t)attr->size == type_get_storage_size(attr->type->element);
  return attr->kind == ATTR_INT || attr->kind == ATTR_FLOAT;
}

Scalar attr_read_element(Attr *attr, int64_t position) {
  if (attr->kind != ATTR_DENSE) return attr->scalar;
  Type *element = attr->type->element;
  return scalar_load(
      element, attr->bytes + (attr_is_splat(attr) ? 0 : position * type_get_storage_size(element)));
}

Ints attr_read_ints(Attr *attr) {
  if (!attr) return NO_INTS;
  if (attr->kind != ATTR_ARRAY && attr->kind != ATTR_DENSE) return attr->ints;
  SCOPED IntVec ints = {};
  FOR_EACH (element, attr->elements) vec_push(&ints, element->scalar);
  for (int64_t i = 0; attr->kind == ATTR_DENSE && i < type_count_elements(attr->type); i++)
    vec_push(&ints, attr_read_element(attr, i));
  return INTERN_SPAN(attr->ctx, ints.span);
}

Attr *attrs_find(NamedAttrs attrs, const char *name) {
  FOR_EACH (attr, attrs)
    if (attr.name[0] == name[0] && !strcmp(attr.name, name)) return attr.value;
  return nullptr;
}
