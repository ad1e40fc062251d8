// Ops that create views of the same elements, for memrefs, tensors and vectors alike.
#include "backend/interpret/machine.h"
#include "ir/core/limits.h"
#include "ir/syntax/printer.h"
#include <stdlib.h>
#include <string.h>

// The limits that compiled code has. They keep arithmetic on offsets and counts from overflowing.
static void require_addressable(Machine *m, const View *view) {
  FOR_EACH (size, view_shape(view))
    if (size < 0) fault(m, "the shape %s has a negative size", format_shape(m, view));
  if (!is_shape_within_limit(view_shape(view)))
    fault(m, "a view of shape %s is out of bounds of any memory", format_shape(m, view));
}

static bool is_distance_within_limit(int64_t count, int64_t stride) {
  int64_t distance = count > 1 ? size_mul(count - 1, stride) : 0;
  return distance != DYNAMIC && llabs(distance) <= MAX_ELEMENT_COUNT;
}

// The offset and strides of an empty box, and the stride of a single element, may wrap.
static View *make_strided_box(Machine *m, const View *view, const int64_t *offsets,
                              const int64_t *sizes, const int64_t *strides) {
  View *box = view_alias(m, view);
  bool is_inside = true, has_valid_sizes = true;
  for (int d = 0; d < view->d.rank; d++) {
    int64_t step = strides ? strides[d] : 1;
    int64_t last = size_add(offsets[d], sizes[d] > 1 ? size_mul(sizes[d] - 1, step) : 0);
    is_inside &= MIN(offsets[d], last) >= 0 && MAX(offsets[d], last) < view->d.sizes[d];
    has_valid_sizes &=
        (sizes[d] <= view->d.sizes[d] || !step) && is_distance_within_limit(sizes[d], step);
    box->d.offset = (int64_t)(box->d.offset + (uint64_t)offsets[d] * view->d.strides[d]);
    box->d.sizes[d] = sizes[d];
    box->d.strides[d] = (int64_t)((uint64_t)step * view->d.strides[d]);
  }
  require_addressable(m, box);
  if (!has_valid_sizes || (!is_inside && view_count(box)))
    fault(m, "the slice of shape %s at index %s is out of bounds for shape %s",
          format_shape(m, box), format_index(m, (Ints){offsets, view->d.rank}),
          format_shape(m, view));
  return box;
}

View *view_box(Machine *m, const View *view, const int64_t *offsets, const int64_t *sizes) {
  return make_strided_box(m, view, offsets, sizes, nullptr);
}

typedef struct {
  Index offsets, sizes, strides;
} SliceValues;

static void get_slice(Machine *m, Op *op, int after, SliceValues *slice) {
  Values rest = DROP(op->operands, after + 1);
  get_mixed(m, op_get_ints(op, "static_offsets"), &rest, slice->offsets);
  get_mixed(m, op_get_ints(op, "static_sizes"), &rest, slice->sizes);
  get_mixed(m, op_get_ints(op, "static_strides"), &rest, slice->strides);
}

View *view_slice(Machine *m, Op *op, int after, const View *view, Type *slice_type) {
  SliceValues slice;
  get_slice(m, op, after, &slice);
  View *box = make_strided_box(m, view, slice.offsets, slice.sizes, slice.strides);
  int rank = 0, to_drop = box->d.rank - type_get_rank(slice_type);
  FOR_EACH (size, op_get_ints(op, "static_sizes")) {
    bool is_kept = rank < type_get_rank(slice_type) && slice_type->shape.items[rank] == size;
    if (size == 1 && to_drop && !is_kept) {
      to_drop--;
      continue;
    }
    box->d.sizes[rank] = box->d.sizes[size_index];
    box->d.strides[rank++] = box->d.strides[size_index];
  }
  box->d.rank = rank;
  return box;
}

View *view_permuted(Machine *m, const View *view, Ints permutation) {
  View *permuted = view_alias(m, view);
  FOR_EACH (d, permutation) {
    permuted->d.sizes[d_index] = view->d.sizes[d];
    permuted->d.strides[d_index] = view->d.strides[d];
  }
  return permuted;
}

View *view_reshaped(Machine *m, View *view, Ints sizes) {
  if (!datum_is_dense(&view->d)) view = view_clone(m, view);
  View *reshaped = view_alias(m, view);
  if (datum_set_shape(&reshaped->d, sizes) == DYNAMIC || view_count(reshaped) != view_count(view))
    fault(m, "cannot reshape %s to %s", format_shape(m, view), format_index(m, sizes));
  reshaped->d.offset = view->d.offset;
  return reshaped;
}

static int64_t get_part_offset(Machine *m, const View *view, Ints position) {
  Index index;
  for (int d = 0; d < view->d.rank; d++) index[d] = d < position.count ? position.items[d] : 0;
  return view_offset(m, view, index);
}

static View *get_view_part(Machine *m, const View *view, Ints position) {
  View *part = view_alias(m, view);
  part->d.offset = get_part_offset(m, view, position);
  part->d.rank -= position.count;
  memcpy(part->d.sizes, view->d.sizes + position.count, sizeof(int64_t) * part->d.rank);
  memcpy(part->d.strides, view->d.strides + position.count, sizeof(int64_t) * part->d.rank);
  return part;
}

RuntimeValue view_get_part(Machine *m, const View *view, Ints position, Type *type) {
  return type_is_scalar(type) ? view_load(m, view, position.items)
                              : wrap_view(get_view_part(m, view, position));
}

void view_set_part(Machine *m, const View *view, Ints position, RuntimeValue part) {
  if (part.is_view)
    view_copy(m, get_view_part(m, view, position), part.view);
  else
    view_store(m, view, position.items, part);
}

static bool has_layout(const Datum *datum, Type *type) {
  SCOPED IntVec strides = {};
  int64_t offset = 0;
  if (type->kind != TYPE_MEMREF || !datum_count_elements(datum) ||
      !type_get_strides(type, &strides, &offset))
    return true;
  if (!type->layout && !datum_is_dense(datum)) return false;
  FOR_EACH (stride, strides)
    if (stride != DYNAMIC && datum->sizes[stride_index] > 1 &&
        stride != datum->strides[stride_index])
      return false;
  return offset == DYNAMIC || offset == datum->offset;
}

static bool has_type(const Datum *datum, Type *type) {
  if (type->unranked) return true;
  if (datum->rank != type_get_rank(type)) return false;
  FOR_EACH (size, type->shape)
    if (size != DYNAMIC && size != datum->sizes[size_index]) return false;
  return has_layout(datum, type);
}

void set_checked_result(Machine *m, Op *op, View *view) {
  if (!has_type(&view->d, op_get_result(op)->type))
    fault(m, "shape %s is not that of %s", format_shape(m, view),
          type_to_text(op_get_result(op)->type));
  set_result(m, op, wrap_view(view));
}

static void run_cast(Machine *m, Op *op, Instruction *decoded) {
  View *view = get_operand_view(m, op, 0);
  if (!has_type(&view->d, op_get_result(op)->type))
    fault(m, "cannot cast shape %s with strides %s and offset %lld to %s", format_shape(m, view),
          format_index(m, (Ints){view->d.strides, view->d.rank}), (long long)view->d.offset,
          type_to_text(op_get_result(op)->type));
  set_result(m, op, wrap_view(view));
}

static void run_identity_view(Machine *m, Op *op, Instruction *decoded) {
  set_result(m, op, get_value(m, op_get_operand(op, 0)));
}

// Addresses are made up on demand: distinct for each buffer, and aligned as it asked.
static void run_extract_pointer(Machine *m, Op *op, Instruction *decoded) {
  enum { MIN_ALIGNMENT = 64 };
  const View *view = get_operand_view(m, op, 0);
  Buffer *buffer = view->buffer;
  if (!buffer->address) {
    uint64_t alignment = MAX(op_get_int(buffer->made_by, "alignment"), MIN_ALIGNMENT);
    buffer->address = (m->end_address / alignment + 1) * alignment;
    m->end_address = buffer->address + buffer->size;
  }
  set_result(m, op, wrap_scalar((int64_t)(buffer->address + (view->d.data - buffer->bytes))));
}

static void run_rank(Machine *m, Op *op, Instruction *decoded) {
  set_result(m, op, wrap_scalar(get_operand_view(m, op, 0)->d.rank));
}

static void run_dim(Machine *m, Op *op, Instruction *decoded) {
  View *view = get_operand_view(m, op, 0);
  int64_t dim = get_int(m, op_get_operand(op, 1));
  if (dim < 0 || dim >= view->d.rank)
    fault(m, "dimension %lld is out of bounds for shape %s", (long long)dim, format_shape(m, view));
  set_result(m, op, wrap_scalar(view->d.sizes[dim]));
}

static void run_slice(Machine *m, Op *op, Instruction *decoded) {
  set_result(m, op,
             wrap_view(view_slice(m, op, 0, get_operand_view(m, op, 0), op_get_result(op)->type)));
}

static void run_reinterpret_cast(Machine *m, Op *op, Instruction *decoded) {
  SliceValues slice;
  get_slice(m, op, 0, &slice);
  View *view = view_alias(m, get_operand_view(m, op, 0));
  view->d.rank = type_get_rank(op_get_result(op)->type);
  view->d.offset = slice.offsets[0];
  memcpy(view->d.sizes, slice.sizes, sizeof(int64_t) * view->d.rank);
  memcpy(view->d.strides, slice.strides, sizeof(int64_t) * view->d.rank);
  require_addressable(m, view);
  bool is_near = is_distance_within_limit(2, view->d.offset);
  FOR_EACH (size, view_shape(view))
    is_near &= is_distance_within_limit(size, slice.strides[size_index]);
  if (!is_near)
    fault(m, "a view of shape %s is out of bounds of any memory", format_shape(m, view));
  set_result(m, op, wrap_view(view));
}

// memref.view and vector.type_cast read the bytes as elements of another type.
static void run_retype(Machine *m, Op *op, Instruction *decoded) {
  View *source = get_operand_view(m, op, 0);
  Type *type = op_get_result(op)->type;
  bool has_shift = op_is(op, &memref_view);
  Values dynamic = DROP(op->operands, 1 + has_shift);
  Index sizes;
  get_mixed(m, type->shape, &dynamic, sizes);
  int64_t shift = has_shift ? get_int(m, op_get_operand(op, 1)) : 0;
  if (shift < 0 || shift > view_count(source))
    fault(m, "index [%lld] is out of bounds for shape %s", (long long)shift,
          format_shape(m, source));
  Datum datum = {type, type->element,
                 source->d.data + source->d.offset * source->element_size + shift};
  datum_set_shape(&datum, (Ints){sizes, type_get_rank(type)});
  View *view = view_of_buffer(m, source->buffer, &datum);
  require_addressable(m, view);
  if (has_shift && view_count(view) > (view_count(source) - shift) / view->element_size)
    fault(m, "a view of shape %s at byte %lld is out of bounds for shape %s", format_shape(m, view),
          (long long)shift, format_shape(m, source));
  set_result(m, op, wrap_view(view));
}

static void run_transpose(Machine *m, Op *op, Instruction *decoded) {
  AffineExprs dims = op_get_attr(op, "permutation")->map->results;
  Index permutation;
  FOR_EACH (dim, dims) permutation[dim_index] = dim->value;
  set_result(
      m, op,
      wrap_view(view_permuted(m, get_operand_view(m, op, 0), (Ints){permutation, dims.count})));
}

static void run_expand_shape(Machine *m, Op *op, Instruction *decoded) {
  View *source = get_operand_view(m, op, 0), *view = view_alias(m, source);
  Values dynamic = DROP(op->operands, 1);
  view->d.rank = type_get_rank(op_get_result(op)->type);
  get_mixed(m, op_get_ints(op, "static_output_shape"), &dynamic, view->d.sizes);
  for (int d = 0; d < view->d.rank; d++) view->d.strides[d] = 1;
  FOR_EACH (group, op_get_attr(op, "reassociation")->elements) {
    int64_t count = 1;
    for (int i = group->elements.count - 1; i >= 0; i--) {
      int64_t d = group->elements.items[i]->scalar;
      view->d.strides[d] = size_mul(count, source->d.strides[group_index]);
      count = size_mul(count, view->d.sizes[d]);
    }
    if (count != source->d.sizes[group_index])
      fault(m, "cannot expand shape %s to %s", format_shape(m, source), format_shape(m, view));
  }
  require_addressable(m, view);
  set_result(m, op, wrap_view(view));
}

static void run_collapse_shape(Machine *m, Op *op, Instruction *decoded) {
  View *source = get_operand_view(m, op, 0);
  if (op_is(op, &tensor_collapse_shape)) source = view_reshaped(m, source, view_shape(source));
  View *view = view_alias(m, source);
  view->d.rank = type_get_rank(op_get_result(op)->type);
  FOR_EACH (group, op_get_attr(op, "reassociation")->elements) {
    int64_t count = 1, stride = source->d.strides[LAST(group->elements)->scalar];
    for (int i = group->elements.count - 1; i >= 0; i--) {
      int64_t d = group->elements.items[i]->scalar;
      if (source->d.sizes[d] == 1) continue;
      if (count == 1) stride = source->d.strides[d];
      if (source->d.strides[d] != size_mul(stride, count) && view_count(source))
        fault(m, "cannot collapse dimensions that are not contiguous");
      count = size_mul(count, source->d.sizes[d]);
    }
    view->d.sizes[group_index] = count;
    view->d.strides[group_index] = stride;
  }
  require_addressable(m, view);
  set_result(m, op, wrap_view(view));
}

static void run_reshape(Machine *m, Op *op, Instruction *decoded) {
  View *shape = get_operand_view(m, op, 1);
  int rank = (int)MIN(view_count(shape), DATUM_MAX_RANK + 1);
  require_rank(m, rank);
  Index sizes;
  for (int d = 0; d < rank; d++) sizes[d] = get_defined_bits(m, view_get(m, shape, d), "a size");
  View *view = view_reshaped(m, get_operand_view(m, op, 0), (Ints){sizes, rank});
  set_checked_result(m, op, view);
}

static void run_extract_strided_metadata(Machine *m, Op *op, Instruction *decoded) {
  View *view = get_operand_view(m, op, 0), *base = view_alias(m, view);
  datum_set_shape(&base->d, NO_INTS);
  Value *const *results = op->results.items;
  set_value(m, results[0], wrap_view(base));
  set_value(m, results[1], wrap_scalar(view->d.offset));
  for (int d = 0; d < view->d.rank; d++) {
    set_value(m, results[2 + d], wrap_scalar(view->d.sizes[d]));
    set_value(m, results[2 + view->d.rank + d], wrap_scalar(view->d.strides[d]));
  }
}

const OpSemantics view_semantics[] = {
    {&memref_cast, run_cast},
    {&tensor_cast, run_cast},
    {&memref_memory_space_cast, run_identity_view},
    {&memref_assume_alignment, run_identity_view},
    {&memref_extract_aligned_pointer_as_index, run_extract_pointer},
    {&memref_rank, run_rank},
    {&tensor_rank, run_rank},
    {&memref_dim, run_dim},
    {&tensor_dim, run_dim},
    {&memref_subview, run_slice},
    {&tensor_extract_slice, run_slice},
    {&memref_reinterpret_cast, run_reinterpret_cast},
    {&memref_view, run_retype},
    {&vector_type_cast, run_retype},
    {&memref_transpose, run_transpose},
    {&memref_expand_shape, run_expand_shape},
    {&tensor_expand_shape, run_expand_shape},
    {&memref_collapse_shape, run_collapse_shape},
    {&tensor_collapse_shape, run_collapse_shape},
    {&memref_reshape, run_reshape},
    {&tensor_reshape, run_reshape},
    {&memref_extract_strided_metadata, run_extract_strided_metadata},
    {},
};
