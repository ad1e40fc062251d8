// Decomposing vector transfers into rows.
//
//   %v = vector.transfer_read %m[%i, %j], %pad : memref<?x?xf32>, vector<2x4xf32>
//     =>  for each row r
//   %row = scf.if (%i + r is in bounds) { vector.transfer_read %m[%i + r, %j], %pad } else { pad }
//   %v = vector.insert %row, %v [r]
#include "passes/vector/lowering.h"

static Value *get_result_or_null(Op *op) { return op->results.count ? op_get_result(op) : nullptr; }

// The transfer again, on the part of `type` that `t` describes.
static Value *build_transfer(Builder *b, Transfer t, Type *type) {
  return t.padding ? build_transfer_read(b, t, type)
                   : get_result_or_null(build_transfer_write(b, t));
}

// A transfer's mask with a lane for each lane of its vector.
static Value *build_lane_mask(Builder *b, Transfer t, Value *mask) {
  SCOPED IntVec loops = {}, order = {};
  while (loops.count < type_get_rank(mask->type)) vec_push(&loops, loops.count);
  while (order.count < t.map->results.count)
    vec_push(&order, transfer_mask_dim(t.map, order.count));
  mask = vector_count_lanes(mask) == 1 ? build_shape_cast(b, mask, NO_INTS)
                                       : build_arranged(b, mask, loops.span, order.span);
  return build_broadcast(b, mask, type_with_element(t.vector->type, mask->type->element));
}

bool unmask_memory_op(const Lowering *lowering, Builder *b, Op *op) {
  if (!op_is(op, &vector_mask)) return false;
  Op *masked = op_get_body(op)->first;
  Value *mask = op_get_operand(op, 0), *passthru = op_get_part(op, "passthru");
  Transfer t = {};
  if (op_is(masked, &vector_yield)) {
    if (passthru && masked->operands.count == 1 && passthru->type->kind == TYPE_VECTOR)
      return replace_with_mask(op, build_select(b, mask, op_get_operand(masked, 0), passthru));
    op_replace(op, masked->operands);
    return true;
  }
  if (!transfer_of(masked, &t) && !op_is(masked, &vector_gather)) return false;
  Value *both = build_both(b, mask, op_get_part(masked, "mask"));
  Op *unmasked = build_clone(b, masked, nullptr);
  op_set_group(unmasked, "mask", VALUES(both));
  Value *result = get_result_or_null(unmasked);
  return replace_with_mask(
      op, passthru ? build_select(b, build_lane_mask(b, t, mask), result, passthru) : result);
}

// Turns a plain or masked load or store that is no plain row into a transfer.
bool access_to_transfer(const Lowering *lowering, Builder *b, Op *op) {
  bool is_masked = op_is(op, &vector_maskedload) || op_is(op, &vector_maskedstore);
  if (!is_masked && !op_is(op, &vector_load) && !op_is(op, &vector_store)) return false;
  Transfer t = {op_get_part(op, "base"), op_get_group(op, "indices"),
                .mask = is_masked ? op_get_part(op, "mask") : nullptr,
                .vector = get_result_or_null(op) ?: op_get_part(op, "valueToStore")};
  Type *type = t.vector->type, *element = t.base->type->element;
  bool fits = lowering->vector_bytes ? !is_virtual_vector(type, lowering->vector_bytes)
                                     : type_get_rank(type) <= 1;
  t.map = transfer_default_map(t.base->type, type);
  if (!t.map || (fits && !is_masked && element != type)) return false;
  SCOPED IntVec in_bounds = {};
  while (in_bounds.count < t.map->results.count) vec_push(&in_bounds, true);
  t.in_bounds = in_bounds.span;
  if (op->results.count) t.padding = build_constant(b, attr_get_splat(element, 0));
  Value *result = build_transfer(b, t, type);
  return replace_with_mask(op, result && is_masked
                                   ? build_select(b, t.mask, result, op_get_part(op, "pass_thru"))
                                   : result);
}

// The mask of the rest of a transfer at `row` of its first dimension.
static Value *build_row_mask(Builder *b, Transfer t, Value *row) {
  int dim = transfer_mask_dim(t.map, 0);
  if (!t.mask || dim < 0) return t.mask;
  SCOPED IntVec permutation = {};
  vec_push(&permutation, dim);
  for (int i = 0; i < type_get_rank(t.mask->type); i++)
    if (i != dim) vec_push(&permutation, i);
  Value *part =
      build_extract_at(b, dim ? build_transpose(b, t.mask, permutation.span) : t.mask, row);
  return part->type->kind == TYPE_VECTOR
             ? part
             : build_broadcast(b, part, type_get_vector(INTS(1), part->type));
}

static Type *get_row_type(Type *vector) { return type_with_shape(vector, DROP(vector->shape, 1)); }

// Transfers one row. `carried` is the vector read so far, the tensor written so far, or null.
static Value *build_row(Builder *b, Transfer t, Value *row, Value *carried) {
  Type *type = get_row_type(t.vector->type);
  AffineExpr *along = t.map->results.items[0];
  SCOPED ValueVec indices = {};
  vec_append(&indices, t.indices);
  Value *exists = nullptr;
  if (along->kind == EXPR_DIM) {
    Value **index = &indices.items[along->value];
    *index = build_offset_index(b, *index, row);
    if (!t.in_bounds.items[0]) exists = build_in_bounds(b, t.base, (int)along->value, *index, 1);
  }
  Transfer rest = {t.padding || !carried ? t.base : carried,
                   indices.span,
                   affine_map_get(b->ctx, t.map->num_dims, 0, DROP(t.map->results, 1)),
                   DROP(t.in_bounds, 1),
                   build_row_mask(b, t, row),
                   t.padding};
  if (!t.padding) rest.vector = build_extract_at(b, t.vector, row);
  Op *guard = begin_guard(b, exists, t.padding ? build_broadcast(b, t.padding, type) : carried);
  Value *result = end_guard(b, guard, build_transfer(b, rest, type));
  return t.padding ? build_insert_at(b, result, carried, row) : result;
}

// What the first part of a transfer starts from; see build_row.
static Value *build_start(Builder *b, Transfer t) {
  if (t.padding) return build_constant(b, attr_get_splat(t.vector->type, 0));
  return t.base->type->kind == TYPE_TENSOR ? t.base : nullptr;
}

static bool can_decompose(const Lowering *lowering, Op *op, Transfer *t) {
  return transfer_of(op, t) && (lowering->on_tensors || t->base->type->kind == TYPE_MEMREF) &&
         type_get_element_or_self(t->base->type->element) == t->vector->type->element;
}

bool peel_transfer(const Lowering *lowering, Builder *b, Op *op) {
  Transfer t;
  if (!can_decompose(lowering, op, &t) || !t.map->results.count ||
      type_get_rank(t.vector->type) <= MAX(lowering->target_rank, 1))
    return false;
  int64_t rows = t.vector->type->shape.items[0];
  Value *carried = build_start(b, t);
  if (lowering->unrolls) {
    for (int64_t row = 0; row < rows; row++)
      carried = build_row(b, t, build_index(b, row), carried);
    return replace_with_mask(op, carried);
  }
  Value *zero = build_index(b, 0), *end = build_index(b, rows);
  Op *loop = build_scf_for(b, zero, end, build_index(b, 1), (Values){&carried, carried != nullptr});
  Builder body = builder_at_end(op_get_body(loop));
  Value *next = build_row(&body, t, loop_get_induction(loop),
                          carried ? loop_get_iter_args(loop).items[0] : nullptr);
  if (next) op_set_operands(op_get_body(loop)->last, VALUES(next));
  return replace_with_mask(op, get_result_or_null(loop));
}

static Value *build_insert_lanes(Builder *b, Value *part, Value *vector, int64_t first) {
  return op_get_result(
      BUILD(b, &vector_insert_strided_slice, .operands = VALUES(part, vector),
            .results = TYPES(vector->type),
            .attrs = NAMED_ATTRS({"offsets", attr_get_i64_array(b->ctx, INTS(first))},
                                 {"strides", attr_get_i64_array(b->ctx, INTS(1))})));
}

// Splits a row that is too long for a register.
bool split_transfer(const Lowering *lowering, Builder *b, Op *op) {
  Transfer t;
  if (!can_decompose(lowering, op, &t) || t.map->results.count != 1 ||
      type_get_rank(t.vector->type) != 1 ||
      !is_virtual_vector(t.vector->type, lowering->vector_bytes))
    return false;
  int lanes = vector_count_lanes(t.vector),
      lanes_per_register = get_register_lanes(t.vector->type, lowering->vector_bytes);
  AffineExpr *along = t.map->results.items[0];
  Value *carried = build_start(b, t);
  for (int first = 0; first < lanes; first += lanes_per_register) {
    int count = MIN(lanes_per_register, lanes - first);
    SCOPED ValueVec indices = {};
    vec_append(&indices, t.indices);
    Transfer part = t;
    part.indices = indices.span;
    if (along->kind == EXPR_DIM) {
      indices.items[along->value] =
          build_offset_index(b, indices.items[along->value], build_index(b, first));
      if (t.mask) part.mask = build_extract_lanes(b, t.mask, first, count);
    }
    if (!t.padding) {
      part.vector = build_extract_lanes(b, t.vector, first, count);
      part.base = carried ?: t.base;
    }
    Value *result = build_transfer(b, part, type_with_shape(t.vector->type, INTS(count)));
    carried = t.padding ? build_insert_lanes(b, result, carried, first) : result;
  }
  return replace_with_mask(op, carried);
}
