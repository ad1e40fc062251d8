// Attributes.
#pragma once
#include "ir/core/handles.h"
#include "ir/scalar/scalar.h"

typedef enum {
  ATTR_UNIT,
  ATTR_INT,      // type, scalar; `true` is the i1 -1
  ATTR_FLOAT,    // type, scalar
  ATTR_STRING,   // bytes, size, maybe a type
  ATTR_TYPE,     // type
  ATTR_ARRAY,    // elements
  ATTR_DICT,     // entries, sorted by name
  ATTR_SYMBOL,   // bytes: the first name; elements: the nested ones, as symbols
  ATTR_MAP,      // map
  ATTR_SET,      // set
  ATTR_DENSE,    // shaped type; bytes: row-major elements as in memory, just one if all are equal
  ATTR_LIST,     // `array<i32: 1, 2>`: element type, ints (each a Scalar)
  ATTR_RESOURCE, // `dense_resource<name>`: shaped type; bytes: a name in the module's resources
  ATTR_STRIDED,  // ints: strides; scalar: offset
  ATTR_ENUM,     // enumeration, scalar
  ATTR_LOCATION, // see LocationKind, which is in scalar
  ATTR_OPAQUE,   // of another dialect; bytes: as written, `#foo.bar<1>`; maybe a type
} AttrKind;

typedef enum {
  LOCATION_UNKNOWN,
  LOCATION_FILE,     // bytes; ints: line, then as written: column, end line, end column
  LOCATION_NAME,     // bytes; elements: the child, if any
  LOCATION_CALLSITE, // elements: callee, caller
  LOCATION_FUSED,    // elements: the parts; entries: "metadata", if any
} LocationKind;

struct Attr {
  Context *ctx;
  AttrKind kind;
  Type *type;
  Scalar scalar;
  const char *bytes; // a NUL follows them
  size_t size;
  Ints ints;
  Attrs elements;
  NamedAttrs entries;
  AffineMap *map;
  IntegerSet *set;
  const EnumDef *enumeration;
};

typedef struct {
  const char *name;
  int64_t value;
} EnumCase;

// The values of an attribute such as `#arith.fastmath<nnan,ninf>`.
struct EnumDef {
  const char *name;      // "arith.fastmath"
  const EnumCase *cases; // ends with a null name
  const char *separator; // what joins the cases if they are bit flags, else null
  int int_width;         // nonzero if MLIR stores it as a plain ATTR_INT, as `predicate = 2 : i64`
};

// Interns an attribute, whose lists and bytes may be temporary. Sorts a dictionary's entries and
// shrinks dense elements that are all equal.
Attr *attr_get(struct Attr fields);

Attr *attr_get_unit(Context *ctx);
Attr *attr_get_bool(Context *ctx, bool value);
// An integer or float of a scalar type; an integer is wrapped to the type's width.
Attr *attr_get_scalar(Type *type, Scalar value);
Attr *attr_get_index(Context *ctx, int64_t value);
Attr *attr_get_i64(Context *ctx, int64_t value);
Attr *attr_get_string(Context *ctx, const char *string);
Attr *attr_get_symbol(Context *ctx, const char *name);
Attr *attr_get_type(Type *type);
Attr *attr_get_array(Context *ctx, Attrs elements);
Attr *attr_get_dict(Context *ctx, NamedAttrs entries);
Attr *attr_get_map(AffineMap *map);
Attr *attr_get_set(IntegerSet *set);
// `array<iN: ...>`
Attr *attr_get_list(Context *ctx, int width, Ints values);
// `[1, 2]`, an array of i64 attributes.
Attr *attr_get_i64_array(Context *ctx, Ints values);
Attr *attr_get_strided(Context *ctx, Ints strides, int64_t offset);
Attr *attr_get_enum(Context *ctx, const EnumDef *enumeration, int64_t value);
// Dense elements from one value for each element, or one for all.
Attr *attr_get_dense(Type *type, Ints scalars);
// `value` in every element of a shaped type, or as a scalar type's attribute.
Attr *attr_get_splat(Type *type, Scalar value);

// Whether it is a scalar, or dense with all elements equal.
bool attr_is_splat(Attr *attr);
// The element at a row-major position of a dense attribute, or a scalar's value.
Scalar attr_read_element(Attr *attr, int64_t position);
// The integers of a list, of an array of integers or of dense elements; none for null.
Ints attr_read_ints(Attr *attr);
// The value under `name`, or null.
Attr *attrs_find(NamedAttrs attrs, const char *name);
