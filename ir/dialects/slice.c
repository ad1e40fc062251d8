#include "ir/dialects/slice.h"

Slice op_get_slice(Op *op) {
  return (Slice){op_get_mixed(op, "offsets", "static_offsets"),
                 op_get_mixed(op, "sizes", "static_sizes"),
                 op_get_mixed(op, "strides", "static_strides")};
}

void op_set_slice(Op *op, Slice slice) {
  op_set_mixed(op, "offsets", "static_offsets", slice.offsets);
  op_set_mixed(op, "sizes", "static_sizes", slice.sizes);
  op_set_mixed(op, "strides", "static_strides", slice.strides);
}

Op *build_slice_op(Builder *b, const OpDef *def, Values leading, Slice slice, Types results) {
  Values groups[leading.count + 3];
  for (int i = 0; i < leading.count + 3; i++)
    groups[i] = i < leading.count ? SLICE(leading, i, 1) : NO_VALUES;
  Op *op = build_grouped(b, (OpState){def, .results = results}, groups);
  op_set_slice(op, slice);
  return op;
}

static bool verify_list(Op *op, const char *group, const char *attr, int count, int64_t min) {
  Ints constants = op_get_ints(op, attr);
  if (constants.count != count)
    return op_report_error(op, "needs %d %s, but has %d", count, group, constants.count);
  FOR_EACH (constant, constants)
    if (constant != DYNAMIC && constant < min)
      return op_report_error(op, "cannot have negative %s, but has %lld", group,
                             (long long)constant);
  return verify_mixed(op, group, attr);
}

bool verify_slice_lists(Op *op, int num_offsets, int rank) {
  return verify_list(op, "offsets", "static_offsets", num_offsets, 0) &&
         verify_list(op, "sizes", "static_sizes", rank, 0) &&
         verify_list(op, "strides", "static_strides", rank, INT64_MIN);
}

// The first dim in which constants put the slice outside the shape, or -1.
static int find_out_of_bounds_dim(Slice slice, Ints shape) {
  FOR_EACH (extent, shape) {
    int64_t first = slice.offsets.items[extent_index].constant;
    int64_t size = slice.sizes.items[extent_index].constant;
    int64_t stride = slice.strides.items[extent_index].constant;
    if (extent == DYNAMIC || first == DYNAMIC) continue;
    if (first >= extent) return extent_index;
    if (size == DYNAMIC || stride == DYNAMIC) continue;
    if (size_add(first, size_mul(size - 1, stride)) >= extent) return extent_index;
  }
  return -1;
}

bool slice_fits(Slice slice, Ints shape) { return find_out_of_bounds_dim(slice, shape) < 0; }

bool verify_slice(Op *op, Type *whole, Type *part) {
  if (!verify_slice_lists(op, type_get_rank(whole), type_get_rank(whole))) return false;
  if (whole->element != part->element)
    return op_report_error(op, "needs one element type, but has '%s' and '%s'",
                           type_to_text(whole->element), type_to_text(part->element));
  SCOPED IntVec kept = {};
  Ints sizes = op_get_ints(op, "static_sizes");
  if (!slice_kept_dims(sizes, part->shape, &kept))
    return op_report_error(op, "needs the shape of '%s', maybe without unit dims, but has '%s'",
                           type_to_text(type_with_shape(part, sizes)), type_to_text(part));
  int dim = find_out_of_bounds_dim(op_get_slice(op), whole->shape);
  return dim < 0 ||
         op_report_error(op, "runs out of the bounds of '%s' in dim %d", type_to_text(whole), dim);
}

bool slice_kept_dims(Ints sizes, Ints shape, IntVec *kept) {
  int matched = 0;
  FOR_EACH (size, sizes) {
    if (matched < shape.count && shape.items[matched] == size) {
      vec_push(kept, size_index);
      matched++;
    } else if (size != 1) {
      return false;
    }
  }
  return matched == shape.count;
}

Ints slice_shape(Context *ctx, Slice slice, Ints kept) {
  SCOPED MixedVec sizes = {};
  FOR_EACH (dim, kept) vec_push(&sizes, slice.sizes.items[dim]);
  return mixeds_get_constants(ctx, sizes.span);
}

bool slice_equal(Slice a, Slice b) {
  return mixeds_equal(a.offsets, b.offsets) && mixeds_equal(a.sizes, b.sizes) &&
         mixeds_equal(a.strides, b.strides);
}

bool slice_is_whole(Slice slice, Ints shape) {
  FOR_EACH (extent, shape)
    if (!mixed_equal(slice.offsets.items[extent_index], mixed_from_constant(0)) ||
        !mixed_equal(slice.sizes.items[extent_index], mixed_from_constant(extent)) ||
        !mixed_equal(slice.strides.items[extent_index], mixed_from_constant(1)))
      return false;
  return true;
}

bool slice_fold_constants(Module *module, Slice *slice, Ints shape) {
  Slice folded = {mixeds_fold(module, slice->offsets, 0), mixeds_fold(module, slice->sizes, 0),
                  mixeds_fold(module, slice->strides, INT64_MIN)};
  if ((folded.offsets.items == slice->offsets.items && folded.sizes.items == slice->sizes.items &&
       folded.strides.items == slice->strides.items) ||
      !slice_fits(folded, shape))
    return false;
  *slice = folded;
  return true;
}

static Mixed build_source_index(Builder *b, Slice slice, int64_t dim, Mixed index) {
  Mixed scaled = build_mixed_binary(b, EXPR_MUL, index, slice.strides.items[dim]);
  return build_mixed_binary(b, EXPR_ADD, slice.offsets.items[dim], scaled);
}

static Mixed *copy_list(Builder *b, Mixeds list) {
  return arena_copy(&b->block->module->arena, list.items, sizeof(Mixed) * list.count);
}

Slice build_composed_slice(Builder *b, Slice outer, Ints kept, Slice inner) {
  Mixed *offsets = copy_list(b, outer.offsets), *sizes = copy_list(b, outer.sizes);
  Mixed *strides = copy_list(b, outer.strides);
  FOR_EACH (dim, kept) {
    offsets[dim] = build_source_index(b, outer, dim, inner.offsets.items[dim_index]);
    sizes[dim] = inner.sizes.items[dim_index];
    strides[dim] = build_mixed_binary(b, EXPR_MUL, strides[dim], inner.strides.items[dim_index]);
  }
  int rank = outer.sizes.count;
  return (Slice){{offsets, rank}, {sizes, rank}, {strides, rank}};
}

void build_slice_indices(Builder *b, Slice slice, Ints kept, Values indices, ValueVec *source) {
  FOR_EACH (offset, slice.offsets) {
    int at = INDEX_OF(kept, offset_index);
    if (at >= 0)
      offset = build_source_index(b, slice, offset_index, mixed_from_value(indices.items[at]));
    vec_push(source, build_mixed(b, offset));
  }
}
