// --split-pairs. Complex numbers are lowered to vectors of two floats, which the loop vectorizer
// cannot widen. As scalars in an array with a last dimension of 2, they are ordinary to it.
//
//   %z = affine.load %m[%i]   =>   %parts = weft.lanes %m : memref<?x2xf32>
//                                  %re = affine.load %parts[%i, 0]
//                                  %im = affine.load %parts[%i, 1]
//                                  %z = vector.from_elements %re, %im
//
// Always legal: the same bytes are accessed, and the same values are passed on.
#include "passes/lower/complex.h"
#include "passes/lower/lower.h"

enum { PAIR_SIZE = 2 };

static bool is_pair(Type *type) {
  return type->kind == TYPE_VECTOR && ints_equal(type->shape, INTS(PAIR_SIZE)) &&
         type_is_float(type->element) && type->element->width >= 32;
}

static Type *get_lanes_type(Type *memref) {
  SCOPED IntVec shape = {}, strides = {};
  int64_t offset;
  if (!type_get_strides(memref, &strides, &offset)) return nullptr;
  vec_append(&shape, memref->shape);
  vec_push(&shape, PAIR_SIZE);
  FOR_EACH (stride, strides) strides.items[stride_index] = size_mul(stride, PAIR_SIZE);
  vec_push(&strides, 1);
  Attr *layout = attr_get_strided(memref->ctx, strides.span, size_mul(offset, PAIR_SIZE));
  return type_get_memref(shape.span, memref->element->element, memref->layout ? layout : nullptr,
                         memref->space);
}

// All accesses share one view, so that the dependence check can compare their indices.
static Value *get_lanes_view(Map *views, Value *memref) {
  Value *view = map_get(views, memref);
  Type *type = view ? nullptr : get_lanes_type(memref->type);
  if (!type) return view;
  Builder b = memref->op ? builder_after(memref->op) : builder_at_start(memref->block);
  view = build_value(&b, &weft_lanes, VALUES(memref), type);
  map_set(views, memref, view);
  return view;
}

// Loads one part or, given `stored`, stores it.
static Value *access_part(Builder *b, Op *op, Value *view, int part, Value *stored) {
  AffineAccess access;
  if (affine_get_access(op, &access)) {
    AppliedMap index =
        applied_map_join(op->module, access.index, applied_map_from_constant(b->ctx, part));
    if (!stored) return build_affine_load(b, view->type->element, view, index);
    build_affine_store(b, stored, view, index);
    return stored;
  }
  SCOPED ValueVec indices = {};
  vec_append(&indices, DROP(op->operands, stored ? 2 : 1));
  vec_push(&indices, build_index(b, part));
  if (!stored) return build_load(b, view, indices.span);
  build_store(b, stored, view, indices.span);
  return stored;
}

// An access that is still checked keeps its memref, whose shape the fault would show.
static void split_access(Map *views, Op *op, bool is_store) {
  Value *memref = op_get_operand(op, is_store);
  Value *view = is_pair(memref->type->element) && !op_get_attr(op, CHECKED)
                    ? get_lanes_view(views, memref)
                    : nullptr;
  if (!view) return;
  Builder b = builder_before(op);
  Value *parts[PAIR_SIZE];
  for (int part = 0; part < PAIR_SIZE; part++) {
    Value *stored = is_store ? build_extract(&b, op_get_operand(op, 0), INTS(part)) : nullptr;
    parts[part] = access_part(&b, op, view, part, stored);
  }
  if (is_store)
    op_erase(op);
  else
    replace_op_by(op, build_from_elements(&b, (Values){parts, PAIR_SIZE}, memref->type->element));
}

static void append_split_values(Builder *b, Values values, ValueVec *split) {
  FOR_EACH (value, values)
    for (int part = 0; part < (is_pair(value->type) ? PAIR_SIZE : 1); part++)
      vec_push(split, is_pair(value->type) ? build_extract(b, value, INTS(part)) : value);
}

static void append_split_types(Values values, TypeVec *types) {
  FOR_EACH (value, values)
    for (int part = 0; part < (is_pair(value->type) ? PAIR_SIZE : 1); part++)
      vec_push(types, is_pair(value->type) ? value->type->element : value->type);
}

static void replace_by_split_values(Builder *b, Values values, Values split) {
  FOR_EACH (value, values) {
    int count = is_pair(value->type) ? PAIR_SIZE : 1;
    value_replace_uses(value, count == 1
                                  ? split.items[0]
                                  : build_from_elements(b, SLICE(split, 0, count), value->type));
    split = DROP(split, count);
  }
}

static void split_block(Block *block) {
  SCOPED TypeVec types = {};
  SCOPED ValueVec yielded = {};
  int count = block->args.count;
  append_split_types(block->args, &types);
  FOR_EACH (type, types) block_add_arg(block, type);
  Builder b = builder_at_start(block);
  replace_by_split_values(&b, SLICE(block->args, 0, count), DROP(block->args, count));
  while (count) block_erase_arg(block, --count);
  b = builder_at_end(block);
  append_split_values(&b, block->last->operands, &yielded);
  op_set_operands(block->last, yielded.span);
}

// In these ops the operands, block arguments, yielded values and results correspond by order.
static void split_region_op(Op *op) {
  bool has_pair = false;
  FOR_EACH (value, op->operands) has_pair |= is_pair(value->type);
  FOR_EACH (value, op->results) has_pair |= is_pair(value->type);
  if (!has_pair) return;
  Builder b = builder_before(op);
  SCOPED ValueVec operands = {};
  SCOPED TypeVec types = {};
  append_split_values(&b, op->operands, &operands);
  append_split_types(op->results, &types);
  Op *split = build_like(&b, op, op->def == &affine_for ? op->operands : operands.span, types.span);
  if (op->def == &affine_for)
    op_set_group(split, "inits", DROP(operands.span, op->operands.count - op->results.count));
  FOR_EACH (region, split->regions)
    if (region->first) split_block(region->first);
  replace_by_split_values(&b, op->results, split->results);
  op_erase(op);
}

static void split_select(Op *op) {
  if (!is_pair(op_get_result(op)->type) || !type_is_bool(op_get_operand(op, 0)->type)) return;
  Builder b = builder_before(op);
  SCOPED ValueVec parts = {};
  append_split_values(&b, DROP(op->operands, 1), &parts);
  for (int part = 0; part < PAIR_SIZE; part++)
    parts.items[part] =
        build_select(&b, op_get_operand(op, 0), parts.items[part], parts.items[PAIR_SIZE + part]);
  replace_op_by(op,
                build_from_elements(&b, SLICE(parts.span, 0, PAIR_SIZE), op_get_result(op)->type));
}

// Code that computes on the pairs as vectors is left as its author wrote it.
static bool has_only_scalar_arithmetic(Op *function) {
  bool has_pairs = false;
  WALK (op, function)
    FOR_EACH (result, op->results) {
      if (!is_pair(result->type)) continue;
      if (op_has(op, TRAIT_ELEMENTWISE) && op->def != &arith_select) return false;
      has_pairs = true;
    }
  return has_pairs;
}

static bool split_pairs(Pass *pass, Op *function) {
  if (!has_only_scalar_arithmetic(function)) return true;
  SCOPED_MAP views = {};
  SCOPED OpVec ops = {};
  collect_postorder(function, nullptr, &ops);
  FOR_EACH (op, ops)
    if (op->def == &scf_for || op->def == &scf_if || op->def == &scf_while ||
        op->def == &affine_for || op->def == &affine_if)
      split_region_op(op);
    else if (op->def == &arith_select)
      split_select(op);
  FOR_EACH (op, ops)
    if (op->def == &memref_load || op->def == &affine_load)
      split_access(&views, op, false);
    else if (op->def == &memref_store || op->def == &affine_store)
      split_access(&views, op, true);
  rewrite_greedily(function, nullptr, false);
  return true;
}

const PassDef split_pairs_pass = {
    "split-pairs", "Splits vectors of two floats, such as complex numbers, into scalars.",
    .per_function = true, .run = split_pairs};
