// The ops that move many elements or update one, as loops of loads and stores.
//
//   memref.dma_start %a[%i], %b[%j], %n, %tag[%c0]    ->    scf.for %k = %c0 to %n step %c1 {...}
//   memref.dma_wait %tag[%c0], %n
//
// A DMA may finish at any time up to its wait, so it may finish at once.
#include "ir/dialects/weft/tracking.h"
#include "passes/analysis/alias.h"
#include "passes/lower/lower.h"

// Shorter rows are quicker to copy by element than by a call.
enum { MIN_ROW_FOR_CALL = 16 };

// The first of the trailing dims that the type shows to be one block of memory.
static int find_first_contiguous_dim(Type *type) {
  if (!type->layout) return 0;
  SCOPED IntVec strides = {};
  int64_t offset, expected = 1;
  int dim = type_get_rank(type);
  if (!type_get_strides(type, &strides, &offset)) return dim;
  for (; dim && expected != DYNAMIC; dim--) {
    if (type->shape.items[dim - 1] != 1 && strides.items[dim - 1] != expected) break;
    expected = size_mul(expected, type->shape.items[dim - 1]);
  }
  return dim;
}

static Value *build_block_view(Builder *b, Value *memref, Values indices) {
  SCOPED MixedVec offsets = {}, sizes = {}, strides = {};
  SCOPED IntVec kept = {};
  for (int dim = 0; dim < type_get_rank(memref->type); dim++) {
    bool is_kept = dim >= indices.count;
    vec_push(&offsets, is_kept ? mixed_from_constant(0) : mixed_from_value(indices.items[dim]));
    vec_push(&sizes, is_kept ? mixed_fold(mixed_from_value(build_dim(b, memref, dim)))
                             : mixed_from_constant(1));
    vec_push(&strides, mixed_from_constant(1));
    vec_push(&kept, dim);
  }
  return build_subview(b, memref, (Slice){offsets.span, sizes.span, strides.span}, kept.span);
}

Type *get_dynamic_strided_type(Type *memref, int rank) {
  SCOPED IntVec unknown = {};
  for (int i = 0; i < rank; i++) vec_push(&unknown, DYNAMIC);
  return type_get_memref(unknown.span, memref->element,
                         attr_get_strided(memref->ctx, unknown.span, DYNAMIC), memref->space);
}

// Leaves the copies of one block to the emitter.
static void build_copy(Builder *outer, Value *from, Value *to) {
  Builder *b = (Builder[]){*outer};
  int rank = type_get_rank(from->type);
  int depth = MAX(find_first_contiguous_dim(from->type), find_first_contiguous_dim(to->type));
  int64_t row = 1;
  FOR_EACH (size, DROP(from->type->shape, depth)) row = size_mul(row, size);
  if (row != DYNAMIC && row < MIN_ROW_FOR_CALL) depth = rank;
  SCOPED ValueVec indices = {};
  for (int dim = 0; dim < depth; dim++) vec_push(&indices, enter_loop(b, build_dim(b, from, dim)));
  if (depth == rank) {
    build_store(b, build_load(b, from, indices.span), to, indices.span);
    return;
  }
  Value *block = build_block_view(b, from, indices.span);
  BUILD(b, &memref_copy, .operands = VALUES(block, build_block_view(b, to, indices.span)),
        .attrs = NAMED_ATTRS({"weft.contiguous", attr_get_unit(b->ctx)}));
}

static bool is_distinct_buffer(Value *base) {
  return op_is_allocation(base->op) || op_is(base->op, &memref_get_global) ||
         (!base->op && !base->block->prev && op_is(block_get_parent(base->block), &func_func));
}

static bool may_overlap(Value *first, Value *second) {
  first = memref_get_base(first);
  second = memref_get_base(second);
  return first == second || !(op_is_allocation(first->op) || op_is_allocation(second->op)) ||
         !is_distinct_buffer(first) || !is_distinct_buffer(second);
}

// All of the source is read before the target is written, as by memmove.
static void build_overlapping_copy(Builder *b, Value *from, Value *to) {
  if (!may_overlap(from, to) || !type_get_rank(from->type)) return build_copy(b, from, to);
  if (!find_first_contiguous_dim(from->type) && !find_first_contiguous_dim(to->type)) {
    BUILD(b, &memref_copy, .operands = VALUES(from, to),
          .attrs = NAMED_ATTRS({"weft.contiguous", attr_get_unit(b->ctx)}));
    return;
  }
  Op *overlap = BUILD(b, &weft_overlap, .operands = VALUES(to, from),
                      .results = TYPES(type_get_int(b->ctx, 1)),
                      .attrs = NAMED_ATTRS({"written", attr_get_i64(b->ctx, 1)}));
  Op *choice = build_scf_if(b, op_get_result(overlap), NO_TYPES, true);
  build_copy((Builder[]){builder_at_end(op_get_block(choice, 1))}, from, to);
  b = (Builder[]){builder_at_end(op_get_body(choice))};
  SCOPED ValueVec sizes = {};
  FOR_EACH (size, from->type->shape)
    if (size == DYNAMIC) vec_push(&sizes, build_dim(b, from, size_index));
  Value *temporary =
      build_alloc(b, &memref_alloc, type_with_shape(from->type, from->type->shape), sizes.span);
  build_copy(b, from, temporary);
  build_copy(b, temporary, to);
  BUILD(b, &memref_dealloc, .operands = VALUES(temporary));
}

static void build_copy_of_rank(Builder *b, Op *op, int rank) {
  Value *sides[2];
  FOR_EACH (side, op->operands)
    sides[side_index] = side->type->unranked
                            ? build_memref_cast(b, side, get_dynamic_strided_type(side->type, rank))
                            : side;
  build_overlapping_copy(b, sides[0], sides[1]);
}

static bool lower_copy(Builder *b, Op *op) {
  enum { MAX_UNRANKED_COPY = 8 };
  Type *from = op_get_operand(op, 0)->type, *to = op_get_operand(op, 1)->type;
  if (op_get_attr(op, "weft.contiguous")) return false;
  if (from->unranked && to->unranked) {
    Value *rank = build_value(b, &memref_rank, SLICE(op->operands, 0, 1), type_get_index(b->ctx));
    build_weft_assert(b, CMPI(ULE, rank, build_index(b, MAX_UNRANKED_COPY)),
                      "cannot copy between unranked memrefs of rank {}", VALUES(rank));
    for (int i = 0; i <= MAX_UNRANKED_COPY; i++) {
      Op *branch = build_scf_if(b, CMPI(EQ, rank, build_index(b, i)), NO_TYPES, false);
      build_copy_of_rank((Builder[]){builder_at_end(op_get_body(branch))}, op, i);
    }
  } else {
    build_copy_of_rank(b, op, MAX(type_get_rank(from), type_get_rank(to)));
  }
  op_erase(op);
  return true;
}

static bool lower_realloc(Builder *b, Op *op) {
  Value *old = op_get_operand(op, 0);
  Value *new = build_alloc(b, &memref_alloc, op_get_result(op)->type, DROP(op->operands, 1));
  op_set_attr(new->op, TRACKED, op_get_attr(op, TRACKED));
  op_set_attr(new->op, "alignment", op_get_attr(op, "alignment"));
  Value *old_size = build_dim(b, old, 0), *kept = OP(minsi, old_size, build_dim(b, new, 0));
  Slice start = {{(Mixed[]){mixed_from_constant(0)}, 1},
                 {(Mixed[]){mixed_from_value(kept)}, 1},
                 {(Mixed[]){mixed_from_constant(1)}, 1}};
  Value *from = build_subview(b, old, start, INTS(0));
  build_copy(b, from, build_subview(b, new, start, INTS(0)));
  op_set_attr(BUILD(b, &memref_dealloc, .operands = VALUES(old)), TRACKED,
              op_get_attr(op, TRACKED));
  return replace_op_by(op, new);
}

// Appends the indices of the element that is `distance` after `start` in row-major order.
static void append_indices_after(Builder *b, Value *memref, Values start, Value *distance,
                                 ValueVec *indices) {
  vec_append(indices, start);
  for (int dim = start.count - 1; dim >= 0; dim--) {
    Value *sum = OP(addi, start.items[dim], distance), *size = build_dim(b, memref, dim);
    indices->items[dim] = dim ? OP(remui, sum, size) : sum;
    if (dim) distance = OP(divui, sum, size);
  }
}

// The side in the slower memory is the strided one.
static bool lower_dma_start(Builder *b, Op *op) {
  DmaOperands dma = get_dma_operands(op);
  Value *count = enter_loop(b, dma.num_elements), *strided = count;
  if (dma.stride) {
    Value *runs = OP(muli, OP(divui, count, dma.run_length), dma.stride);
    strided = OP(addi, runs, OP(remui, count, dma.run_length));
  }
  bool is_outward =
      type_get_space_number(dma.source->type) > type_get_space_number(dma.destination->type);
  SCOPED ValueVec from = {}, to = {};
  append_indices_after(b, dma.source, dma.source_indices, is_outward ? count : strided, &from);
  append_indices_after(b, dma.destination, dma.destination_indices, is_outward ? strided : count,
                       &to);
  // Carries would hide a start outside its row. These loads exist only to be checked.
  op_set_attr(build_load(b, dma.source, dma.source_indices)->op, CHECKED, op_get_attr(op, CHECKED));
  op_set_attr(build_load(b, dma.destination, dma.destination_indices)->op, CHECKED,
              op_get_attr(op, CHECKED));
  Value *element = build_load(b, dma.source, from.span);
  op_set_attr(element->op, CHECKED, op_get_attr(op, CHECKED));
  op_set_attr(build_store(b, element, dma.destination, to.span), CHECKED, op_get_attr(op, CHECKED));
  op_erase(op);
  return true;
}

static bool lower_dma_wait(Builder *b, Op *op) {
  op_erase(op);
  return true;
}

static Value *build_bitcast_to_int(Builder *b, Value *value) {
  if (type_is_float(value->type)) return build_float_bits(b, value);
  return resize_integer(b, value, type_get_int(b->ctx, value->type->width), false);
}

// Retries the compare-and-exchange until no other thread has written in between.
static bool lower_atomic(Builder *b, Op *op) {
  Value *operand = op_get_operand(op, 0);
  Type *type = operand->type;
  Value *first = build_load(b, op_get_operand(op, 1), DROP(op->operands, 2));
  op_set_attr(first->op, CHECKED, op_get_attr(op, CHECKED));
  Op *loop = BUILD(b, &scf_while, .operands = VALUES(first), .results = TYPES(type));
  Block *attempt = region_add_block(loop->regions.items[0], TYPES(type));
  Block *retry = region_add_block(loop->regions.items[1], TYPES(type));
  *b = builder_at_end(retry);
  BUILD(b, &scf_yield, .operands = retry->args);
  *b = builder_at_end(attempt);
  const OpDef *combiner = get_rmw_op((RmwKind)op_get_int(op, "kind"));
  Value *old = attempt->args.items[0], *expected = build_bitcast_to_int(b, old);
  SCOPED ValueVec operands = {};
  vec_append(&operands, VALUES(expected, build_bitcast_to_int(
                                             b, combiner ? build_binary(b, combiner, old, operand)
                                                         : operand)));
  vec_append(&operands, DROP(op->operands, 1));
  Value *found = build_value(b, &weft_compare_exchange, operands.span, expected->type);
  Value *failed = CMPI(NE, found, expected);
  found = type_is_float(type) ? build_cast(b, &arith_bitcast, found, type)
                              : resize_integer(b, found, type, false);
  BUILD(b, &scf_condition, .operands = VALUES(failed, found));
  return replace_op_by(op, op_get_result(loop));
}

const PatternRow transfer_patterns[] = {
    {&memref_copy, lower_copy},           {&memref_realloc, lower_realloc},
    {&memref_dma_start, lower_dma_start}, {&memref_dma_wait, lower_dma_wait},
    {&memref_atomic_rmw, lower_atomic},   {}};
