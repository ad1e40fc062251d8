// Canonicalizations of tensor ops. Most move what is known of a shape into the types, and leave a
// cast for the users that expect the old type.
#include "ir/dialects/tensor/simplify.h"
#include "ir/dialects/arith/arith.h"
#include "ir/dialects/linalg/linalg.h"
#include "ir/dialects/memref/memref.h"
#include "ir/dialects/reshape.h"
#include "ir/dialects/scf/scf.h"
#include "ir/dialects/slice.h"

// Whether every static size of `general` is also static in `exact`.
static bool is_refinement(Type *exact, Type *general) {
  if (exact->unranked || general->unranked || exact->space != general->space) return false;
  FOR_EACH (size, general->shape)
    if (size != DYNAMIC && exact->shape.items[size_index] == DYNAMIC) return false;
  return true;
}

Value *skip_widening_cast(Value *value) {
  return op_is(value->op, &tensor_cast) &&
                 is_refinement(op_get_operand(value->op, 0)->type, value->type)
             ? op_get_operand(value->op, 0)
             : value;
}

// The type with its `?` filled in from `shape`.
static Type *refine_type(Type *type, Ints shape) {
  SCOPED IntVec sizes = {};
  FOR_EACH (size, type->shape)
    vec_push(&sizes,
             size == DYNAMIC && shape.items[size_index] >= 0 ? shape.items[size_index] : size);
  return type_with_shape(type, sizes.span);
}

static bool replace_by(Builder *b, Op *op, Value *value) {
  op_replace(op, VALUES(build_tensor_cast(b, value, op_get_result(op)->type)));
  return true;
}

static bool rebuild_op(Builder *b, Op *op, Values operands, Type *type) {
  return replace_by(b, op, op_get_result(build_like(b, op, operands, TYPES(type))));
}

static bool set_operand(Op *op, int index, Value *value) {
  if (op_get_operand(op, index) == value) return false;
  op_set_operand(op, index, value);
  return true;
}

// Of a tensor.empty or tensor.generate.
static Mixeds get_size_operands(Op *op) {
  return mixeds_join(op->module, op_get_result(op)->type->shape, op->operands);
}

// Makes `op` again as `type`, without the size operands that this makes static.
static Value *build_with_sizes_of(Builder *b, Op *op, Type *type) {
  SCOPED ValueVec sizes = {};
  FOR_EACH (size, get_size_operands(op))
    if (type->shape.items[size_index] == DYNAMIC) vec_push(&sizes, size.value);
  return op_get_result(build_like(b, op, sizes.span, TYPES(type)));
}

bool simplify_dynamic_sizes(Builder *b, Op *op) {
  Ints shape = mixeds_get_constants(b->ctx, mixeds_fold(op->module, get_size_operands(op), 0));
  Type *type = refine_type(op_get_result(op)->type, shape);
  return type != op_get_result(op)->type && replace_by(b, op, build_with_sizes_of(b, op, type));
}

static Ints get_kept_dims(Op *op, Type *part) {
  SCOPED IntVec kept = {};
  slice_kept_dims(op_get_ints(op, "static_sizes"), part->shape, &kept);
  return INTERN_SPAN(op_get_context(op), kept.span);
}

// The op's slice, with the sizes that `exact`, a refinement of the type `part`, knows.
static Slice get_refined_slice(Op *op, Type *part, Type *exact) {
  Slice slice = op_get_slice(op);
  Mixed *sizes =
      arena_copy(&op->module->arena, slice.sizes.items, sizeof *sizes * slice.sizes.count);
  FOR_EACH (dim, get_kept_dims(op, part))
    if (exact->shape.items[dim_index] != DYNAMIC)
      sizes[dim] = mixed_from_constant(exact->shape.items[dim_index]);
  slice.sizes.items = sizes;
  return slice;
}

static Value *build_extract_slice(Builder *b, Value *source, Slice slice, Type *type) {
  return op_get_result(
      build_slice_op(b, &tensor_extract_slice, VALUES(source), slice, TYPES(type)));
}

// The middle type of two casts may go if it asserts no size that the other two do not.
static bool merge_casts(Builder *b, Op *op, Op *inner) {
  Type *from = op_get_operand(inner, 0)->type, *middle = op_get_result(inner)->type;
  Type *to = op_get_result(op)->type;
  if (from->unranked && to->unranked && !middle->unranked) return false;
  if (!shapes_may_be_equal(from, to)) return false;
  FOR_EACH (size, middle->shape)
    if (size != DYNAMIC && (from->unranked || from->shape.items[size_index] != size) &&
        (to->unranked || to->shape.items[size_index] != size))
      return false;
  return set_operand(op, 0, op_get_operand(inner, 0));
}

bool simplify_tensor_cast(Builder *b, Op *op) {
  Value *source = op_get_operand(op, 0);
  Op *producer = source->op;
  Type *type = op_get_result(op)->type;
  if (op_is(producer, &tensor_cast)) return merge_casts(b, op, producer);
  if (!is_refinement(type, source->type)) return false;
  if (op_is(producer, &tensor_empty))
    return replace_by(b, op, build_with_sizes_of(b, producer, type));
  if (op_is(producer, &tensor_extract_slice)) {
    Slice slice = get_refined_slice(producer, source->type, type);
    return slice_fits(slice, op_get_operand(producer, 0)->type->shape) &&
           replace_by(b, op, build_extract_slice(b, op_get_operand(producer, 0), slice, type));
  }
  if (!op_is(producer, &tensor_pad) || !value_has_one_use(source)) return false;
  value_set_type(source, type);
  return replace_by(b, op, source);
}

Value *tensor_get_shape_source(Value *result) {
  Op *op = result->op;
  if (op_is(op, &tensor_insert) || op_is(op, &tensor_insert_slice)) return op_get_operand(op, 1);
  if (op_is(op, &scf_forall)) return op_get_group(op, "outputs").items[result->index];
  if (op_is_structured(op) || op_is(op, &linalg_softmax))
    return op_get_operand_group(op, 1).items[result->index];
  return op_is(op, &tensor_cast) && type_get_rank(op_get_operand(op, 0)->type)
             ? op_get_operand(op, 0)
             : nullptr;
}

bool simplify_tensor_dim(Builder *b, Op *op) {
  Value *source = op_get_operand(op, 0);
  if (tensor_get_shape_source(source)) return set_operand(op, 0, tensor_get_shape_source(source));
  if (!op_is(source->op, &tensor_reshape)) return false;
  Value *shape = op_get_operand(source->op, 1);
  Value *size =
      build_value(b, &tensor_extract, VALUES(shape, op_get_operand(op, 1)), shape->type->element);
  if (size->type->kind != TYPE_INDEX)
    size = build_value(b, &arith_index_cast, VALUES(size), type_get_index(b->ctx));
  return replace_by(b, op, size);
}

bool simplify_tensor_extract(Builder *b, Op *op) {
  Op *producer = op_get_operand(op, 0)->op;
  if (op_is(producer, &tensor_cast))
    return !op_get_operand(producer, 0)->type->unranked &&
           set_operand(op, 0, op_get_operand(producer, 0));
  SCOPED_MAP mapping = {};
  if (op_is(producer, &arith_index_cast)) {
    Value *source = op_get_operand(producer, 0);
    Value *element = op_get_result(build_like(b, op, op->operands, TYPES(source->type->element)));
    op_set_operand(element->op, 0, source);
    return replace_by(b, op,
                      build_value(b, producer->def, VALUES(element), op_get_result(op)->type));
  }
  if (!op_is(producer, &tensor_generate) || op_get_effect_kinds(producer)) return false;
  map_values(&mapping, op_get_body(producer)->args, DROP(op->operands, 1));
  build_clone_body(b, op_get_body(producer), &mapping);
  return replace_by(b, op, remap_value(&mapping, op_get_operand(op_get_body(producer)->last, 0)));
}

bool simplify_extract_slice(Builder *b, Op *op) {
  Value *source = skip_widening_cast(op_get_operand(op, 0));
  Slice slice = op_get_slice(op);
  if (slice_fits(slice, source->type->shape) && set_operand(op, 0, source)) return true;
  source = op_get_operand(op, 0);
  Type *type = op_get_result(op)->type;
  if (!slice_fold_constants(op->module, &slice, source->type->shape)) return false;
  type = type_with_shape(type, slice_shape(b->ctx, slice, get_kept_dims(op, type)));
  return replace_by(b, op, build_extract_slice(b, source, slice, type));
}

// Makes the insertion take `slice`, which is its own with more constants.
static bool narrow_insertion(Builder *b, Op *op, Slice slice) {
  Value *source = op_get_operand(op, 0);
  Type *type =
      type_with_shape(source->type, slice_shape(b->ctx, slice, get_kept_dims(op, source->type)));
  Builder outside = op->results.count ? *b : builder_before(op_get_parent(op));
  op_set_operand(op, 0, build_tensor_cast(&outside, source, type));
  op_set_slice(op, slice);
  return true;
}

bool simplify_insert_slice(Builder *b, Op *op) {
  Value *source = op_get_operand(op, 0), *dest = op_get_operand(op, 1);
  Slice slice = op_get_slice(op);
  if (slice_fold_constants(op->module, &slice, dest->type->shape))
    return narrow_insertion(b, op, slice);
  Value *exact = skip_widening_cast(source);
  slice = get_refined_slice(op, source->type, exact->type);
  if (exact != source && slice_fits(slice, dest->type->shape)) {
    op_set_slice(op, slice);
    return set_operand(op, 0, exact);
  }
  if (!op->results.count) return false;
  if (op_is(dest->op, &tensor_insert_slice) &&
      slice_equal(op_get_slice(op), op_get_slice(dest->op)))
    return set_operand(op, 1, op_get_operand(dest->op, 1));
  exact = skip_widening_cast(dest);
  return slice_fits(op_get_slice(op), exact->type->shape) && set_operand(op, 1, exact) &&
         rebuild_op(b, op, op->operands, exact->type);
}

// An expansion takes constant sizes into its type, and a source that has been cast as it was.
static bool refine_expansion(Builder *b, Op *op) {
  Value *source = op_get_operand(op, 0);
  Mixeds sizes = mixeds_fold(op->module, reshape_output_shape(op), 0);
  Type *type = refine_type(op_get_result(op)->type, mixeds_get_constants(b->ctx, sizes));
  Ints collapsed = infer_collapsed_shape(b->ctx, type->shape, reshape_groups(op));
  if (!op_is(source->op, &tensor_cast) || type == op_get_result(op)->type ||
      !shapes_may_be_equal(type_with_shape(type, collapsed), source->type))
    return false;
  source = build_tensor_cast(b, source, type_with_shape(source->type, collapsed));
  return replace_by(b, op, build_expand(b, source, reshape_groups(op), sizes, type));
}

bool simplify_reassociation(Builder *b, Op *op) {
  Value *source = op_get_operand(op, 0);
  Type *type = op_get_result(op)->type;
  if (type_has_static_shape(type) && type_has_static_shape(source->type) &&
      (op_is(source->op, &tensor_from_elements) || op_is(source->op, &tensor_splat)))
    return replace_by(b, op, build_value(b, source->op->def, source->op->operands, type));
  if (merge_reshapes(b, op)) return true;
  if (reshape_expands(op)) return refine_expansion(b, op);
  Value *exact = skip_widening_cast(source);
  Ints shape = infer_collapsed_shape(b->ctx, exact->type->shape, reshape_groups(op));
  return exact != source && rebuild_op(b, op, VALUES(exact), type_with_shape(type, shape));
}

bool simplify_tensor_reshape(Builder *b, Op *op) {
  Op *producer = op_get_operand(op, 0)->op;
  return op_is(producer, &tensor_reshape) && set_operand(op, 0, op_get_operand(producer, 0));
}

bool simplify_tensor_concat(Builder *b, Op *op) {
  if (op->operands.count == 1) return replace_by(b, op, op_get_operand(op, 0));
  Type *type = refine_type(op_get_result(op)->type, infer_concatenated_shape(op));
  return type != op_get_result(op)->type && rebuild_op(b, op, op->operands, type);
}

static bool is_all_zero(Ints list) {
  FOR_EACH (item, list)
    if (item) return false;
  return true;
}

// Adds the padding of `inner` on one side to that of `op`, and folds constants.
static bool add_padding(Builder *b, Op *op, Op *inner, const char *group, const char *attr) {
  Mixeds old = op_get_mixed(op, group, attr);
  SCOPED MixedVec sums = {};
  FOR_EACH (amount, mixeds_fold(op->module, old, 0))
    vec_push(&sums, inner ? build_mixed_binary(b, EXPR_ADD, amount,
                                               op_get_mixed(inner, group, attr).items[amount_index])
                          : amount);
  if (!inner && ints_equal(op_get_ints(op, attr), mixeds_get_constants(b->ctx, sums.span)))
    return false;
  op_set_mixed(op, group, attr, sums.span);
  return true;
}

bool simplify_tensor_pad(Builder *b, Op *op) {
  Value *source = op_get_operand(op, 0);
  bool is_removable = !op_get_attr(op, "nofold");
  if (is_removable && is_all_zero(op_get_ints(op, "static_low")) &&
      is_all_zero(op_get_ints(op, "static_high")))
    return replace_by(b, op, source);
  bool merges = is_removable && op_is(source->op, &tensor_pad) &&
                !op_get_attr(source->op, "nofold") && pad_value(op) &&
                pad_value(op) == pad_value(source->op);
  Op *inner = merges ? source->op : nullptr;
  bool changed = add_padding(b, op, inner, "low", "static_low");
  changed |= add_padding(b, op, inner, "high", "static_high");
  changed |= set_operand(op, 0, merges ? op_get_operand(inner, 0) : skip_widening_cast(source));
  Type *type = refine_type(op_get_result(op)->type, infer_padded_shape(op));
  return type == op_get_result(op)->type ? changed : rebuild_op(b, op, op->operands, type);
}
