// Folds and patterns of the memref ops that make strided views.
#include "ir/dialects/memref/hooks.h"
#include "ir/dialects/reshape.h"

// The replacement may have a more static type.
static bool replace_view(Builder *b, Op *op, Value *replacement) {
  op_replace(op, VALUES(build_memref_cast(b, replacement, op_get_result(op)->type)));
  return true;
}

static bool can_replace(Op *op, Type *type) {
  return type && memref_cast_is_valid(type, op_get_result(op)->type);
}

static bool all_are(Mixeds list, int64_t constant) {
  FOR_EACH (mixed, list)
    if (!mixed_equal(mixed, mixed_from_constant(constant))) return false;
  return true;
}

static bool takes_whole_source(Op *subview) {
  Value *source = op_get_operand(subview, 0);
  Slice slice = op_get_slice(subview);
  Mixed whole;
  FOR_EACH (size, slice.sizes)
    if (!memref_find_size(source, size_index, &whole) || !mixed_equal(size, whole)) return false;
  return type_get_rank(source->type) == type_get_rank(op_get_result(subview)->type) &&
         all_are(slice.offsets, 0) && all_are(slice.strides, 1);
}

Folded fold_subview(Op *op) {
  Value *source = op_get_operand(op, 0);
  return (Folded){source->type == op_get_result(op)->type && takes_whole_source(op) ? source
                                                                                    : nullptr};
}

bool canonicalize_subview(Builder *b, Op *op) {
  Value *source = op_get_operand(op, 0), *precise = strip_widening_casts(source);
  if (takes_whole_source(op) && can_replace(op, source->type)) return replace_view(b, op, source);
  Slice slice = op_get_slice(op);
  if (!slice_fits(slice, precise->type->shape)) precise = source;
  if (!slice_fold_constants(op->module, &slice, precise->type->shape) && precise == source)
    return false;
  Ints kept = subview_get_kept_dims(op);
  return can_replace(op, infer_subview_type(precise->type, slice, kept)) &&
         replace_view(b, op, build_subview(b, precise, slice, kept));
}

// Whether the op states just the offset, sizes and strides that the memref has.
static bool restates_layout(Op *op, Value *memref, Op *metadata) {
  SCOPED IntVec known = {};
  int64_t offset;
  if (memref->type->unranked || !can_replace(op, memref->type) ||
      !type_get_strides(memref->type, &known, &offset))
    return false;
  Slice slice = op_get_slice(op);
  Mixeds stated[] = {slice.offsets, slice.sizes, slice.strides};
  Ints constants[] = {INTS(offset), memref->type->shape, known.span};
  for (int i = 0; i < 3; i++)
    FOR_EACH (mixed, stated[i]) {
      Value *extracted =
          metadata ? op_get_result_group(metadata, i + 1).items[mixed_index] : nullptr;
      if (!mixed_equal(mixed, mixed_from_constant(constants[i].items[mixed_index])) &&
          !(extracted && mixed.value == extracted))
        return false;
    }
  return true;
}

bool canonicalize_reinterpret_cast(Builder *b, Op *op) {
  Value *source = op_get_operand(op, 0);
  Op *producer = source->op,
     *metadata = op_is(producer, &memref_extract_strided_metadata) ? producer : nullptr;
  Value *described = metadata ? op_get_operand(metadata, 0) : source;
  Attr *distinct = op_get_attr(op, "weft.distinct");
  if (!distinct && restates_layout(op, described, metadata)) return replace_view(b, op, described);
  // Only the storage of the source matters.
  if (metadata || op_is(producer, op->def) || op_is(producer, &memref_cast) ||
      (op_is(producer, &memref_subview) && all_are(op_get_slice(producer).offsets, 0))) {
    op_set_operand(op, 0, op_get_operand(producer, 0));
    return true;
  }
  Slice slice = op_get_slice(op);
  if (!slice_fold_constants(op->module, &slice, NO_INTS)) return false;
  Attr *layout = attr_get_strided(b->ctx, mixeds_get_constants(b->ctx, slice.strides),
                                  slice.offsets.items[0].constant);
  Type *type = type_get_memref(mixeds_get_constants(b->ctx, slice.sizes), source->type->element,
                               layout, source->type->space);
  Op *folded = build_slice_op(b, op->def, VALUES(source), slice, TYPES(type));
  op_set_attr(folded, "weft.distinct", distinct);
  return replace_view(b, op, op_get_result(folded));
}

static bool refine_collapse(Builder *b, Op *op, Value *source) {
  Type *type = infer_collapsed_type(source->type, reshape_groups(op), false);
  return source != op_get_operand(op, 0) && can_replace(op, type) &&
         replace_view(b, op, build_collapse(b, source, reshape_groups(op), type));
}

// The source and the output shape must agree on which groups are dynamic.
static bool refine_expansion(Builder *b, Op *op, Value *source) {
  Mixeds sizes = mixeds_fold(op->module, reshape_output_shape(op), 0);
  Ints shape = mixeds_get_constants(b->ctx, sizes), groups = reshape_groups(op);
  if (source == op_get_operand(op, 0) ||
      !ints_equal(infer_collapsed_shape(b->ctx, shape, groups), source->type->shape))
    return false;
  Type *type = infer_expanded_type(source->type, groups, shape);
  return can_replace(op, type) && replace_view(b, op, build_expand(b, source, groups, sizes, type));
}

bool canonicalize_memref_reshape(Builder *b, Op *op) {
  Value *source = strip_widening_casts(op_get_operand(op, 0));
  return merge_reshapes(b, op) ||
         (reshape_expands(op) ? refine_expansion : refine_collapse)(b, op, source);
}

Folded fold_memref_transpose(Op *op) {
  Value *source = op_get_operand(op, 0);
  bool is_same = affine_map_is_identity(op_get_attr(op, "permutation")->map) &&
                 source->type == op_get_result(op)->type;
  return (Folded){is_same ? source : nullptr};
}

bool canonicalize_memref_transpose(Builder *b, Op *op) {
  Op *inner = op_get_operand(op, 0)->op;
  if (!op_is(inner, op->def)) return false;
  AffineMap *both = affine_map_compose(op_get_attr(op, "permutation")->map,
                                       op_get_attr(inner, "permutation")->map);
  op_set_attr(op, "permutation", attr_get_map(both));
  op_set_operand(op, 0, op_get_operand(inner, 0));
  return true;
}
