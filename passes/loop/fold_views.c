// Makes accesses see through casts and views.
//
//   %v = memref.subview %A[%o] [4] [2]
//   %x = affine.load %v[%i]              =>   %x = affine.load %A[%i * 2 + symbol(%o)]
//
// Always legal for an element. A vector is moved only if the view keeps its dims as they are, and
// an affine access only if its new indices are affine.
#include "ir/dialects/dialects.h"
#include "ir/dialects/reshape.h"
#include "passes/loop/passes.h"

// For one access, so that a long chain of views costs linear time.
enum { MAX_FOLDED_VIEWS = 32 };

// Whether the last `count` dims of the view are those of its source, with nothing skipped.
static bool keeps_last_dims(Op *view, int count) {
  int rank = type_get_rank(op_get_operand(view, 0)->type);
  if (!count || op_is(view, &memref_cast)) return true;
  if (!op_is(view, &memref_subview)) return false;
  Ints kept = subview_get_kept_dims(view), strides = op_get_ints(view, "static_strides");
  for (int i = 1; i <= count; i++)
    if (i > kept.count || kept.items[kept.count - i] != rank - i || strides.items[rank - i] != 1)
      return false;
  return true;
}

static bool is_foldable(Pass *pass, Op *view, int vector_rank) {
  bool is_known = op_is(view, &memref_subview) || op_is(view, &memref_expand_shape) ||
                  op_is(view, &memref_transpose) ||
                  (op_is(view, &memref_collapse_shape) && !pass_flag(pass, "keep-linear")) ||
                  (op_is(view, &memref_cast) &&
                   strip_widening_casts(op_get_result(view)) != op_get_result(view));
  return is_known && keeps_last_dims(view, vector_rank);
}

static void build_source_indices(Builder *b, Op *view, Values indices, ValueVec *source) {
  if (op_is(view, &memref_subview)) {
    build_slice_indices(b, op_get_slice(view), subview_get_kept_dims(view), indices, source);
  } else if (op_get_attr(view, "reassociation")) {
    build_reshape_indices(b, view, indices, source);
  } else {
    vec_append(source, indices);
    Attr *permutation = op_get_attr(view, "permutation");
    FOR_EACH (dim, permutation ? permutation->map->results : (AffineExprs){})
      source->items[dim->value] = indices.items[dim_index];
  }
}

static bool fold_into_affine(Pass *pass, Builder *b, Op *op, Op *view) {
  AppliedMap index = affine_get_address(op, 0).index;
  SCOPED ValueVec indices = {}, source = {};
  for (int i = 0; i < index.map->results.count; i++)
    vec_push(&indices, build_affine_folded(b, &affine_apply, applied_map_slice(index, i, 1)));
  build_source_indices(b, view, indices.span, &source);
  index = applied_map_simplify(op->module, applied_map_from_values(op->module, source.span));
  FOR_EACH (expr, index.map->results)
    if (pass_flag(pass, "keep-linear") && !expr_is_pure_affine(expr)) return false;
  if (!applied_map_is_valid(index)) return false;
  affine_address_set(op, 0, op_get_operand(view, 0), index);
  return true;
}

static bool fold_into_plain(Builder *b, Op *op, int position, Op *view) {
  SCOPED ValueVec operands = {};
  vec_append(&operands, SLICE(op->operands, 0, position));
  vec_push(&operands, op_get_operand(view, 0));
  SCOPED ValueVec source = {};
  build_source_indices(b, view, DROP(op->operands, position + 1), &source);
  vec_append(&operands, source.span);
  op_set_operands(op, operands.span);
  return true;
}

static bool fold_into_subview(Builder *b, Op *op, Op *view) {
  if (!op_is(view, &memref_subview)) return false;
  Ints outer_kept = subview_get_kept_dims(view);
  Slice slice = build_composed_slice(b, op_get_slice(view), outer_kept, op_get_slice(op));
  SCOPED IntVec kept = {};
  FOR_EACH (dim, subview_get_kept_dims(op)) vec_push(&kept, outer_kept.items[dim]);
  Value *source = op_get_operand(view, 0);
  Type *type = op_get_result(op)->type;
  if (!slice_fits(slice, source->type->shape) ||
      !memref_cast_is_valid(infer_subview_type(source->type, slice, kept.span), type))
    return false;
  op_replace(op, VALUES(build_memref_cast(b, build_subview(b, source, slice, kept.span), type)));
  return true;
}

// The position of the memref among the operands of an op that can be folded into, or -1.
static int get_memref_operand_index(Op *op) {
  AffineAccess access;
  if (affine_get_access(op, &access)) return access.is_store;
  if (op_is(op, &memref_store) || op_is(op, &vector_store) || op_is(op, &memref_atomic_rmw))
    return 1;
  return op_is(op, &memref_load) || op_is(op, &vector_load) || op_is(op, &memref_subview) ? 0 : -1;
}

static bool fold_one_view(Pass *pass, Op *op, int position) {
  Value *memref = op_get_operand(op, position);
  Builder b = builder_before(op);
  if (op_is(op, &memref_subview)) return fold_into_subview(&b, op, memref->op);
  // A pending check is against the sizes of the view.
  if (op_get_attr(op, "weft.checked") && !op_is(memref->op, &memref_cast)) return false;
  Type *accessed = (position ? op_get_operand(op, 0) : op_get_result(op))->type;
  if (!is_foldable(pass, memref->op,
                   accessed == memref->type->element ? 0 : type_get_rank(accessed)))
    return false;
  return affine_count_addresses(op) ? fold_into_affine(pass, &b, op, memref->op)
                                    : fold_into_plain(&b, op, position, memref->op);
}

static bool run_pass(Pass *pass, Op *function) {
  SCOPED OpVec ops = {};
  SCOPED_MAP was_dead = {};
  collect_preorder(function, nullptr, &ops);
  FOR_EACH (op, ops)
    if (op_is_unused(op)) map_add(&was_dead, op);
  FOR_EACH (op, ops) {
    int position = get_memref_operand_index(op);
    for (int i = 0; position >= 0 && i < MAX_FOLDED_VIEWS; i++) {
      if (op->erased || !fold_one_view(pass, op, position)) break;
      pass_count(pass, "views folded");
    }
  }
  ops.count = 0;
  collect_preorder(function, nullptr, &ops);
  while (ops.count) {
    Op *op = vec_pop(&ops);
    if (op_has(op, TRAIT_PURE) && !map_get(&was_dead, op) && op_is_dead(op)) op_erase(op);
  }
  return true;
}

const PassDef fold_views_pass = {
    "fold-memref-alias-ops", "Makes accesses and subviews see through casts and views.",
    OPTIONS({"keep-linear", OPTION_FLAG, nullptr,
             "Bring no division or product of values into an affine index"}),
    .per_function = true, .run = run_pass};
