#include "ir/dialects/constraints.h"

static Type *i1(Context *ctx) { return type_get_int(ctx, 1); }
static Type *i32(Context *ctx) { return type_get_int(ctx, 32); }
static Type *i64(Context *ctx) { return type_get_int(ctx, 64); }

static bool is_integer(Type *t) { return t->kind == TYPE_INT && t->signedness == SIGNLESS; }
static Type *get_elementwise_type(Type *t) {
  return t->kind == TYPE_VECTOR || t->kind == TYPE_TENSOR ? t->element : t;
}

#define TYPE_CONSTRAINT(name, description, only, condition) \
  static bool accepts_##name(Type *t) { return condition; } \
  const TypeConstraint name = {description, accepts_##name, only};
#define LIKE(name, scalar, description) \
  TYPE_CONSTRAINT(name, description ", or a vector or tensor of such", nullptr, \
                  accepts_##scalar(get_elementwise_type(t)))

// clang-format off
TYPE_CONSTRAINT(any_type, "any type", nullptr, true)
TYPE_CONSTRAINT(index_type, "an index", type_get_index, t->kind == TYPE_INDEX)
TYPE_CONSTRAINT(bool_type, "an i1", i1, is_integer(t) && t->width == 1)
TYPE_CONSTRAINT(i32_type, "an i32", i32, is_integer(t) && t->width == 32)
TYPE_CONSTRAINT(integer_type, "a signless integer", nullptr, is_integer(t))
TYPE_CONSTRAINT(integer_or_index, "a signless integer or index", nullptr,
                is_integer(t) || t->kind == TYPE_INDEX)
TYPE_CONSTRAINT(float_type, "a float", nullptr, type_is_float(t))
LIKE(bool_like, bool_type, "an i1")
LIKE(integer_like, integer_type, "a signless integer")
LIKE(integer_or_index_like, integer_or_index, "a signless integer or index")
LIKE(float_like, float_type, "a float")
TYPE_CONSTRAINT(any_vector, "a vector", nullptr, t->kind == TYPE_VECTOR)
TYPE_CONSTRAINT(any_memref, "a memref", nullptr, t->kind == TYPE_MEMREF)
TYPE_CONSTRAINT(ranked_memref, "a ranked memref", nullptr, t->kind == TYPE_MEMREF && !t->unranked)
TYPE_CONSTRAINT(any_tensor, "a tensor", nullptr, t->kind == TYPE_TENSOR)
TYPE_CONSTRAINT(ranked_tensor, "a ranked tensor", nullptr, t->kind == TYPE_TENSOR && !t->unranked)
TYPE_CONSTRAINT(any_shaped, "a vector, tensor or memref", nullptr, type_is_shaped(t))
// clang-format on

static bool is_power_of_two(Attr *attr) {
  return attr->scalar > 0 && !(attr->scalar & (attr->scalar - 1));
}
static bool is_alignment(Attr *a) { return attr_satisfies(a, &i64_attr) && is_power_of_two(a); }
static bool is_alignment32(Attr *a) { return attr_satisfies(a, &i32_attr) && is_power_of_two(a); }
static bool is_locality(Attr *a) { return attr_satisfies(a, &i32_attr) && !(a->scalar & ~3); }

const AttrConstraint any_attr = {"any attribute", nullptr, -1};
const AttrConstraint unit_attr = {"a unit attribute", nullptr, ATTR_UNIT};
const AttrConstraint bool_attr = {"a boolean", nullptr, ATTR_INT, i1};
const AttrConstraint i32_attr = {"an i32", nullptr, ATTR_INT, i32};
const AttrConstraint i64_attr = {"an i64", nullptr, ATTR_INT, i64};
const AttrConstraint index_attr = {"an index", nullptr, ATTR_INT, type_get_index};
const AttrConstraint string_attr = {"a string", nullptr, ATTR_STRING};
const AttrConstraint symbol_attr = {"a symbol reference", nullptr, ATTR_SYMBOL};
const AttrConstraint type_attr = {"a type", nullptr, ATTR_TYPE};
const AttrConstraint array_attr = {"an array", nullptr, ATTR_ARRAY};
const AttrConstraint dict_attr = {"a dictionary", nullptr, ATTR_DICT};
const AttrConstraint map_attr = {"an affine map", nullptr, ATTR_MAP};
const AttrConstraint set_attr = {"an integer set", nullptr, ATTR_SET};
const AttrConstraint i32_list_attr = {"an array<i32>", nullptr, ATTR_LIST, i32};
const AttrConstraint i64_list_attr = {"an array<i64>", nullptr, ATTR_LIST, i64};
const AttrConstraint bool_list_attr = {"an array<i1>", nullptr, ATTR_LIST, i1};
const AttrConstraint i64_array_attr = {"an array of i64", .kind = ATTR_ARRAY, .element = &i64_attr};
const AttrConstraint map_array_attr = {"an array of affine maps", .kind = ATTR_ARRAY,
                                       .element = &map_attr};
const AttrConstraint alignment_attr = {"an i64 power of two", is_alignment, ATTR_INT};
const AttrConstraint alignment32_attr = {"an i32 power of two", is_alignment32, ATTR_INT, i32};
const AttrConstraint locality_attr = {"an i32 from 0 to 3", is_locality, ATTR_INT, i32};

Type *derive_element(Type *shaped) { return shaped->element; }

Type *derive_bool_like(Type *type) {
  return get_elementwise_type(type) == type ? i1(type->ctx)
                                            : type_with_element(type, i1(type->ctx));
}

Attr *get_false_attr(Context *ctx) { return attr_get_bool(ctx, false); }

static bool is_case_of(Attr *attr, const EnumDef *enumeration) {
  if (!enumeration->int_width) return attr->kind == ATTR_ENUM && attr->enumeration == enumeration;
  if (attr->kind != ATTR_INT || attr->type != type_get_int(attr->ctx, enumeration->int_width))
    return false;
  int64_t flags = 0;
  for (const EnumCase *known = enumeration->cases; known->name; known++) {
    if (known->value == attr->scalar) return true;
    flags |= known->value;
  }
  return enumeration->separator && !(attr->scalar & ~flags);
}

bool attr_satisfies(Attr *attr, const AttrConstraint *constraint) {
  if (constraint->accepts) return constraint->accepts(attr);
  if (constraint->enumeration) return is_case_of(attr, constraint->enumeration);
  if (constraint->element)
    FOR_EACH (element, attr->elements)
      if (!attr_satisfies(element, constraint->element)) return false;
  return (constraint->kind < 0 || (int)attr->kind == constraint->kind) &&
         (!constraint->type || attr->type == constraint->type(attr->ctx));
}
