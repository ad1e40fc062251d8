// Masks and guards.
//
//   %m = vector.create_mask %n : vector<4xi1>
//     =>
//   %m = arith.cmpi slt, dense<[0, 1, 2, 3]>, broadcast(%n)
#include "passes/vector/lowering.h"

Value *build_both(Builder *b, Value *first, Value *second) {
  return first && second ? build_binary(b, &arith_andi, first, second) : first ?: second;
}

Value *build_offset_index(Builder *b, Value *index, Value *offset) {
  int64_t constant;
  return value_get_int(offset, &constant) && !constant
             ? index
             : build_binary(b, &arith_addi, index, offset);
}

Value *build_in_bounds(Builder *b, Value *base, int dim, Value *first, int64_t count) {
  Value *last_start = build_offset_index(b, build_dim(b, base, dim), build_index(b, -count));
  Value *is_after_start = build_cmpi(b, CMPI_SGE, first, build_index(b, 0));
  return build_both(b, is_after_start, build_cmpi(b, CMPI_SLE, first, last_start));
}

Op *begin_guard(Builder *b, Value *condition, Value *otherwise) {
  if (!condition) return nullptr;
  Op *guard = build_scf_if(b, condition, otherwise ? TYPES(otherwise->type) : NO_TYPES, otherwise);
  if (otherwise) op_set_operands(op_get_block(guard, 1)->last, VALUES(otherwise));
  *b = builder_at_end(op_get_body(guard));
  return guard;
}

Value *end_guard(Builder *b, Op *guard, Value *result) {
  if (!guard) return result;
  *b = builder_after(guard);
  if (!guard->results.count) return nullptr;
  op_set_operands(op_get_body(guard)->last, VALUES(result));
  return op_get_result(guard);
}

// The sizes of a vector.create_mask or constant_mask. Returns false for another op.
static bool build_mask_sizes(Builder *b, Op *op, ValueVec *sizes) {
  if (!op_is(op, &vector_create_mask) && !op_is(op, &vector_constant_mask)) return false;
  vec_append(sizes, op->operands);
  FOR_EACH (size, op_get_ints(op, "mask_dim_sizes")) vec_push(sizes, build_index(b, size));
  return true;
}

Value *build_all_set(Builder *b, Value *mask) {
  SCOPED ValueVec sizes = {};
  Value *row = build_shape_cast(b, mask, INTS(vector_count_lanes(mask)));
  if (!build_mask_sizes(b, row->op, &sizes)) return build_reduction(b, COMBINE_AND, row, nullptr);
  return build_cmpi(b, CMPI_SGE, sizes.items[0], build_index(b, vector_count_lanes(mask)));
}

static Value *build_iota(Builder *b, Type *row) {
  SCOPED IntVec lanes = {};
  while (lanes.count < row->shape.items[0]) vec_push(&lanes, lanes.count);
  return build_constant(b, attr_get_dense(row, lanes.span));
}

// A row whose first `size` lanes are set. Compares 32-bit lanes, twice as many of which fit in a
// register.
static Value *build_prefix_mask(Builder *b, Value *size, int64_t lanes) {
  Type *row = type_get_vector(INTS(lanes), type_get_int(b->ctx, 32));
  size = build_binary(b, &arith_maxsi, size, build_index(b, 0));
  size = build_binary(b, &arith_minsi, size, build_index(b, lanes));
  size = build_broadcast(b, build_value(b, &arith_index_cast, VALUES(size), row->element), row);
  return build_cmpi(b, CMPI_SLT, build_iota(b, row), size);
}

bool lower_mask_maker(const Lowering *lowering, Builder *b, Op *op) {
  if (op_is(op, &vector_step)) return replace_with_mask(op, build_iota(b, op_get_result(op)->type));
  SCOPED ValueVec sizes = {};
  if (!build_mask_sizes(b, op, &sizes)) return false;
  Type *type = op_get_result(op)->type,
       *box = type_get_rank(type) ? type : type_with_shape(type, INTS(1));
  SCOPED IntVec dims = {};
  while (dims.count < sizes.count) vec_push(&dims, dims.count);
  Value *mask = nullptr;
  FOR_EACH (size, sizes) {
    Value *row = build_prefix_mask(b, size, box->shape.items[size_index]);
    mask = build_both(b, mask,
                      build_broadcast(b, build_arranged(b, row, INTS(size_index), dims.span), box));
  }
  return replace_with_mask(op, build_shape_cast(b, mask, type->shape));
}
