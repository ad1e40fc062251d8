#include "ir/ir.h"
#include <stdckdint.h>
#include <string.h>

// MLIR drops an identity layout and memory space 0, so that equal types are spelled one way.
static void drop_defaults(struct Type *type) {
  Attr *layout = type->layout, *space = type->space;
  if (layout && layout->kind == ATTR_MAP && affine_map_is_identity(layout->map))
    type->layout = nullptr;
  if (space && space->kind == ATTR_INT && space->scalar == 0) type->space = nullptr;
}

Type *type_get(struct Type fields) {
  Context *ctx = fields.ctx ? fields.ctx : fields.element->ctx;
  struct Type key;
  memset(&key, 0, sizeof key);
  key.ctx = ctx;
  key.kind = fields.kind;
  key.width = fields.width;
  key.signedness = fields.signedness;
  key.unranked = fields.unranked;
  key.element = fields.element;
  key.layout = fields.layout;
  key.space = fields.space;
  key.text = fields.text ? intern(ctx, fields.text) : nullptr;
  INTERN_INTO(ctx, key.shape, fields.shape);
  INTERN_INTO(ctx, key.inputs, fields.inputs);
  INTERN_INTO(ctx, key.results, fields.results);
  if (key.kind == TYPE_MEMREF) drop_defaults(&key);
  return intern_bytes(ctx, &key, sizeof key);
}

Type *type_get_index(Context *ctx) { return type_get((struct Type){ctx, TYPE_INDEX, 64}); }

Type *type_get_int(Context *ctx, int width) {
  return type_get((struct Type){ctx, TYPE_INT, width});
}

Type *type_get_float(Context *ctx, TypeKind kind) {
  return type_get((struct Type){ctx, kind, kind == TYPE_F64 ? 64 : kind == TYPE_F32 ? 32 : 16});
}

Type *type_get_vector(Ints shape, Type *element) {
  return type_get((struct Type){.kind = TYPE_VECTOR, .shape = shape, .element = element});
}

Type *type_get_tensor(Ints shape, Type *element) {
  return type_get((struct Type){.kind = TYPE_TENSOR, .shape = shape, .element = element});
}

Type *type_get_memref(Ints shape, Type *element, Attr *layout, Attr *space) {
  return type_get((struct Type){
      .kind = TYPE_MEMREF, .shape = shape, .element = element, .layout = layout, .space = space});
}

Type *type_get_function(Context *ctx, Types inputs, Types results) {
  return type_get((struct Type){ctx, TYPE_FUNCTION, .inputs = inputs, .results = results});
}

Type *type_with_element(Type *type, Type *element) {
  if (!type->element) return element;
  struct Type changed = *type;
  changed.element = element;
  return type_get(changed);
}

Type *type_with_shape(Type *type, Ints shape) {
  return type_get((struct Type){
      .kind = type->kind, .shape = shape, .element = type->element, .space = type->space});
}

int type_count_dynamic_dims(Type *type) {
  int count = 0;
  FOR_EACH (size, type->shape) count += size == DYNAMIC;
  return count;
}

bool type_has_static_shape(Type *type) { return !type->unranked && !type_count_dynamic_dims(type); }

int64_t type_count_elements(Type *type) {
  int64_t count = type->unranked ? DYNAMIC : 1;
  FOR_EACH (size, type->shape) count = size_mul(count, size);
  return count;
}

static int64_t round_up_to_power_of_two(int64_t n) {
  return n <= 1 ? 1 : (int64_t)1 << (64 - __builtin_clzll((uint64_t)n - 1));
}

const Dialect *type_get_dialect(Type *type) {
  if (!type->text) return nullptr;
  const char *name = type->text + (type->kind == TYPE_OPAQUE);
  return map_get_bytes(&type->ctx->dialects, name, strcspn(name, ".<"));
}

int64_t type_get_storage_size(Type *type) {
  if (type_is_scalar(type) || type->kind == TYPE_COMPLEX)
    return round_up_to_power_of_two((type->width + 7) / 8);
  if (type->kind == TYPE_MEMREF)
    return type->unranked ? 16 : 8 * (3 + 2 * (int64_t)type_get_rank(type));
  if (type->kind != TYPE_VECTOR) return sizeof(void *);
  int64_t row = type_get_rank(type) ? LAST(type->shape) : 1;
  int64_t rows = type_count_elements(type) / MAX(row, 1);
  return size_mul(rows, round_up_to_power_of_two(row) * type_get_storage_size(type->element));
}

// The value of an expression without dims: its constant, or DYNAMIC.
static int64_t get_constant_or_dynamic(AffineExpr *expr) {
  return expr->kind == EXPR_CONSTANT ? expr->value : DYNAMIC;
}

static bool has_dims(AffineExpr *expr) {
  return expr->left ? has_dims(expr->left) || has_dims(expr->right) : expr->kind == EXPR_DIM;
}

// Adds the strides and offset of `scale * expr`.
static bool add_strides(AffineExpr *expr, int64_t scale, int64_t *strides, int64_t *offset) {
  if (!has_dims(expr)) {
    *offset = size_add(*offset, size_mul(scale, get_constant_or_dynamic(expr)));
    return true;
  }
  if (expr->kind == EXPR_DIM) {
    strides[expr->value] = size_add(strides[expr->value], scale);
    return true;
  }
  if (expr->kind == EXPR_ADD)
    return add_strides(expr->left, scale, strides, offset) &&
           add_strides(expr->right, scale, strides, offset);
  if (expr->kind != EXPR_MUL || (has_dims(expr->left) && has_dims(expr->right))) return false;
  AffineExpr *varying = has_dims(expr->left) ? expr->left : expr->right;
  AffineExpr *factor = varying == expr->left ? expr->right : expr->left;
  return add_strides(varying, size_mul(scale, get_constant_or_dynamic(factor)), strides, offset);
}

bool type_get_strides(Type *memref, IntVec *strides, int64_t *offset) {
  Attr *layout = memref->layout;
  if (layout && layout->kind == ATTR_STRIDED) {
    vec_append(strides, layout->ints);
    *offset = layout->scalar;
    return true;
  }
  int first = strides->count, rank = type_get_rank(memref);
  for (int i = 0; i < rank; i++) vec_push(strides, 0);
  int64_t *added = rank ? strides->items + first : nullptr;
  *offset = 0;
  if (layout)
    return layout->kind == ATTR_MAP && layout->map->num_dims == rank &&
           layout->map->results.count == 1 &&
           add_strides(layout->map->results.items[0], 1, added, offset);
  for (int64_t i = rank - 1, stride = 1; i >= 0; i--) {
    added[i] = stride;
    stride = size_mul(stride, memref->shape.items[i]);
  }
  return true;
}

int64_t size_add(int64_t a, int64_t b) {
  int64_t sum;
  return a == DYNAMIC || b == DYNAMIC || ckd_add(&sum, a, b) ? DYNAMIC : sum;
}

int64_t size_mul(int64_t a, int64_t b) {
  int64_t product;
  return a == DYNAMIC || b == DYNAMIC || ckd_mul(&product, a, b) ? DYNAMIC : product;
}

bool sizes_may_be_equal(int64_t a, int64_t b) { return a == b || a == DYNAMIC || b == DYNAMIC; }

bool shapes_may_be_equal(Type *a, Type *b) {
  if (a->unranked || b->unranked) return true;
  if (type_get_rank(a) != type_get_rank(b)) return false;
  FOR_EACH (size, a->shape)
    if (!sizes_may_be_equal(size, b->shape.items[size_index])) return false;
  return true;
}

int64_t type_get_space_number(Type *memref) {
  return memref->space && memref->space->kind == ATTR_INT ? memref->space->scalar : 0;
}
