// The types of views and casts.
#include "ir/dialects/memref/memref.h"
#include "ir/dialects/reshape.h"

bool memref_is_strided(Type *type) {
  SCOPED IntVec strides = {};
  int64_t offset;
  return type->kind == TYPE_MEMREF && !type->unranked && type_get_strides(type, &strides, &offset);
}

bool has_identity_layout(Type *memref) {
  Attr *layout = memref->layout;
  return !layout || layout == attr_get_strided(memref->ctx, INTS(1), 0) ||
         (layout->map && affine_map_is_identity(layout->map));
}

// Zero even if the other is not known.
static int64_t stride_mul(int64_t a, int64_t b) { return a && b ? size_mul(a, b) : 0; }

static Type *make_strided_type(Type *source, Ints shape, Ints strides, int64_t offset) {
  return type_get_memref(shape, source->element, attr_get_strided(source->ctx, strides, offset),
                         source->space);
}

// Whether the shapes, and the offsets and strides, of two types of one rank are all related so.
static bool layouts_satisfy(Type *a, Type *b, bool (*related)(int64_t, int64_t),
                            bool skip_unit_strides) {
  SCOPED IntVec a_strides = {}, b_strides = {};
  int64_t a_offset, b_offset;
  FOR_EACH (size, a->shape)
    if (!related(size, b->shape.items[size_index])) return false;
  if (!type_get_strides(a, &a_strides, &a_offset) || !type_get_strides(b, &b_strides, &b_offset))
    return a->layout == b->layout;
  FOR_EACH (stride, a_strides) {
    bool is_unit = a->shape.items[stride_index] == 1 || b->shape.items[stride_index] == 1;
    if (!(skip_unit_strides && is_unit) && !related(stride, b_strides.items[stride_index]))
      return false;
  }
  return related(a_offset, b_offset);
}

static bool is_at_least_as_static(int64_t a, int64_t b) { return a == b || b == DYNAMIC; }

bool memref_cast_is_valid(Type *from, Type *to) {
  if (from->element != to->element || from->space != to->space) return false;
  if (from->unranked || to->unranked) return from->unranked != to->unranked;
  return shapes_may_be_equal(from, to) && layouts_satisfy(from, to, sizes_may_be_equal, true);
}

Value *strip_memref_cast(Value *memref) {
  Value *source = op_is(memref->op, &memref_cast) ? op_get_operand(memref->op, 0) : memref;
  return source->type->unranked ? memref : source;
}

Value *strip_widening_casts(Value *memref) {
  Value *source = strip_memref_cast(memref);
  bool widens = source != memref && !memref->type->unranked &&
                layouts_satisfy(source->type, memref->type, is_at_least_as_static, false);
  return widens ? source : memref;
}

Type *infer_subview_type(Type *source, Slice slice, Ints kept) {
  SCOPED IntVec whole = {}, strides = {};
  int64_t offset;
  type_get_strides(source, &whole, &offset);
  FOR_EACH (start, slice.offsets)
    offset = size_add(offset, stride_mul(start.constant, whole.items[start_index]));
  FOR_EACH (dim, kept)
    vec_push(&strides, stride_mul(slice.strides.items[dim].constant, whole.items[dim]));
  return make_strided_type(source, slice_shape(source->ctx, slice, kept), strides.span, offset);
}

// The strides tell which of several unit dims are meant. Too few dims if the type does not fit.
Ints subview_get_kept_dims(Op *subview) {
  Type *result = op_get_result(subview)->type;
  Ints sizes = op_get_ints(subview, "static_sizes"), steps = op_get_ints(subview, "static_strides");
  SCOPED IntVec whole = {}, strides = {}, kept = {};
  int64_t offset;
  type_get_strides(op_get_operand(subview, 0)->type, &whole, &offset);
  type_get_strides(result, &strides, &offset);
  FOR_EACH (size, sizes) {
    if (kept.count < strides.count && size == result->shape.items[kept.count] &&
        stride_mul(steps.items[size_index], whole.items[size_index]) == strides.items[kept.count])
      vec_push(&kept, size_index);
  }
  return INTERN_SPAN(result->ctx, kept.span);
}

Type *infer_transposed_type(Type *source, AffineMap *permutation) {
  SCOPED IntVec before = {}, shape = {}, strides = {};
  int64_t offset;
  type_get_strides(source, &before, &offset);
  FOR_EACH (dim, permutation->results) {
    vec_push(&shape, source->shape.items[dim->value]);
    vec_push(&strides, before.items[dim->value]);
  }
  return make_strided_type(source, shape.span, strides.span, offset);
}

Type *infer_expanded_type(Type *source, Ints groups, Ints shape) {
  if (has_identity_layout(source)) return type_with_shape(source, shape);
  SCOPED IntVec before = {}, strides = {};
  int64_t offset;
  type_get_strides(source, &before, &offset);
  for (int i = 0; i < shape.count; i++) vec_push(&strides, 1);
  for (int group = groups.count - 1, dim = shape.count - 1; group >= 0; group--)
    for (int64_t i = 0, stride = before.items[group]; i < groups.items[group]; i++, dim--) {
      strides.items[dim] = stride;
      stride = stride_mul(stride, shape.items[dim]);
    }
  return make_strided_type(source, shape, strides.span, offset);
}

// Gives the stride of the merged dims, and returns whether they are contiguous. The stride of a
// unit dim means nothing.
static bool merge_strides(Ints sizes, Ints strides, bool certain, int64_t *merged) {
  int last = sizes.count - 1;
  while (last > 0 && sizes.items[last] == 1) last--;
  *merged = last > 0 && sizes.items[last] == DYNAMIC ? DYNAMIC : strides.items[last];
  for (int64_t i = last - 1, expected = *merged; i >= 0; i--) {
    expected = stride_mul(expected, sizes.items[i + 1]);
    if (sizes.items[i] == 1) continue;
    if (expected == DYNAMIC || strides.items[i] == DYNAMIC ? certain : expected != strides.items[i])
      return false;
  }
  return true;
}

Type *infer_collapsed_type(Type *source, Ints groups, bool certain) {
  Ints shape = infer_collapsed_shape(source->ctx, source->shape, groups);
  if (has_identity_layout(source)) return type_with_shape(source, shape);
  SCOPED IntVec before = {}, strides = {};
  int64_t offset;
  type_get_strides(source, &before, &offset);
  int dim = 0;
  FOR_EACH (length, groups) {
    vec_push(&strides, 0);
    if (!merge_strides(SLICE(source->shape, dim, (int)length), SLICE(before.span, dim, (int)length),
                       certain, &LAST(strides)))
      return nullptr;
    dim += (int)length;
  }
  return make_strided_type(source, shape, strides.span, offset);
}
