// Types. Constructors do not validate: the parser and the C API check what users give them.
#pragma once
#include "ir/core/handles.h"

typedef enum {
  TYPE_INDEX,
  TYPE_INT,
  TYPE_F16,
  TYPE_BF16,
  TYPE_F32,
  TYPE_F64,
  TYPE_VECTOR,
  TYPE_TENSOR,
  TYPE_MEMREF,
  TYPE_FUNCTION,
  TYPE_TUPLE,
  TYPE_NONE,
  TYPE_OPAQUE,  // of another dialect, kept as text
  TYPE_COMPLEX, // with its text, and the width of both parts together
} TypeKind;

typedef enum { SIGNLESS, SIGNED, UNSIGNED } Signedness;

struct Type {
  Context *ctx;
  TypeKind kind;
  int width;             // of a scalar, in bits; 64 for index
  Signedness signedness; // of an integer
  bool unranked;         // tensor<*x...> or memref<*x...>
  Ints shape;            // its count is the rank; sizes may be DYNAMIC
  Type *element;         // of a vector, tensor or memref
  Attr *layout;          // of a memref: strided or an affine map; null for the identity
  Attr *space;           // a memref's memory space or a tensor's encoding; null for the default
  Types inputs, results; // of a function; a tuple's members are its inputs
  const char *text;      // of an opaque type, as written: `!llvm.ptr`
};

// Interns a type, whose lists may be temporary. To vary a type: copy it, change it, and call this.
Type *type_get(struct Type fields);

Type *type_get_index(Context *ctx);
Type *type_get_int(Context *ctx, int width);
Type *type_get_float(Context *ctx, TypeKind kind);
Type *type_get_vector(Ints shape, Type *element);
Type *type_get_tensor(Ints shape, Type *element);
Type *type_get_memref(Ints shape, Type *element, Attr *layout, Attr *space);
Type *type_get_function(Context *ctx, Types inputs, Types results);
// The same kind and shape with another element; for a scalar, `element` itself.
Type *type_with_element(Type *type, Type *element);
// The same kind, element and space, ranked, with another shape and the identity layout.
Type *type_with_shape(Type *type, Ints shape);

static inline bool type_is_float(Type *t) { return t->kind >= TYPE_F16 && t->kind <= TYPE_F64; }
static inline bool type_is_int_or_index(Type *t) { return t->kind <= TYPE_INT; }
static inline bool type_is_bool(Type *t) { return t->kind == TYPE_INT && t->width == 1; }
static inline bool type_is_scalar(Type *t) { return t->kind <= TYPE_F64; }
static inline bool type_is_shaped(Type *t) { return t->element != nullptr; }
static inline bool type_is_memref_or_tensor(Type *t) {
  return t->kind == TYPE_MEMREF || t->kind == TYPE_TENSOR;
}
static inline int type_get_rank(Type *t) { return t->shape.count; }
// A shaped type's element, or else the type itself.
static inline Type *type_get_element_or_self(Type *t) { return t->element ? t->element : t; }

// The registered dialect that an opaque or complex type belongs to, or null.
const Dialect *type_get_dialect(Type *type);
bool type_has_static_shape(Type *type);
int type_count_dynamic_dims(Type *type);
// Whether nothing in the types says that their shapes differ.
bool shapes_may_be_equal(Type *a, Type *b);
// The number of a memref's memory space; 0 for the default, and for one that is no integer.
int64_t type_get_space_number(Type *memref);
// 1 for a scalar; DYNAMIC if the shape is not static or the product overflows.
int64_t type_count_elements(Type *type);
// Bytes that a scalar (1, 2, 4 or 8), a vector (rows padded to a power of two, as LLVM does) or a
// memref descriptor takes as the element of a memref.
int64_t type_get_storage_size(Type *type);
// Appends a ranked memref's strides and gives its offset, in elements, each maybe DYNAMIC. Returns
// false if its layout is not strided.
bool type_get_strides(Type *memref, IntVec *strides, int64_t *offset);

// Arithmetic on sizes: DYNAMIC if an operand is or the result overflows.
int64_t size_add(int64_t a, int64_t b);
int64_t size_mul(int64_t a, int64_t b);
bool sizes_may_be_equal(int64_t a, int64_t b);
