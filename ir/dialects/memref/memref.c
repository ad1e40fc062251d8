#include "ir/dialects/memref/memref.h"
#include "ir/dialects/arith/arith.h"
#include "ir/dialects/tensor/tensor.h"

Value *build_alloc(Builder *b, const OpDef *def, Type *type, Values dynamic_sizes) {
  return op_get_result(
      build_grouped(b, (OpState){def, .results = TYPES(type)}, GROUPS(dynamic_sizes, NO_VALUES)));
}

Value *build_load(Builder *b, Value *memref, Values indices) {
  OpState state = {&memref_load, .results = TYPES(memref->type->element)};
  return op_get_result(build_grouped(b, state, GROUPS(VALUES(memref), indices)));
}

Op *build_store(Builder *b, Value *value, Value *memref, Values indices) {
  return build_grouped(b, (OpState){&memref_store}, GROUPS(VALUES(value), VALUES(memref), indices));
}

Value *build_dim(Builder *b, Value *shaped, int dim) {
  Type *type = shaped->type;
  if (!type->unranked && type->shape.items[dim] != DYNAMIC)
    return build_index(b, type->shape.items[dim]);
  return build_value(b, type->kind == TYPE_MEMREF ? &memref_dim : &tensor_dim,
                     VALUES(shaped, build_index(b, dim)), type_get_index(b->ctx));
}

Value *build_memref_cast(Builder *b, Value *memref, Type *type) {
  return memref->type == type ? memref : build_value(b, &memref_cast, VALUES(memref), type);
}

Value *build_subview(Builder *b, Value *source, Slice slice, Ints kept) {
  Type *type = infer_subview_type(source->type, slice, kept);
  return op_get_result(build_slice_op(b, &memref_subview, VALUES(source), slice, TYPES(type)));
}

// Takes a memref and its indices off the front of the operands.
static Value *take_address(Values *operands, Values *indices) {
  Value *memref = operands->items[0];
  *indices = SLICE(*operands, 1, type_get_rank(memref->type));
  *operands = DROP(*operands, 1 + indices->count);
  return memref;
}

DmaOperands get_dma_operands(Op *start) {
  DmaOperands dma = {};
  Values rest = start->operands;
  dma.source = take_address(&rest, &dma.source_indices);
  dma.destination = take_address(&rest, &dma.destination_indices);
  dma.num_elements = rest.items[0];
  rest = DROP(rest, 1);
  dma.tag = take_address(&rest, &dma.tag_indices);
  if (rest.count) {
    dma.stride = rest.items[0];
    dma.run_length = rest.items[1];
  }
  return dma;
}

bool rmw_accepts(int64_t kind, Type *type) {
  switch (kind) {
  case RMW_ASSIGN: return true;
  case RMW_ADDF:
  case RMW_MULF:
  case RMW_MAXIMUMF:
  case RMW_MAXNUMF:
  case RMW_MINIMUMF:
  case RMW_MINNUMF: return type_is_float(type);
  default: return type->kind == TYPE_INT;
  }
}

Value *strip_memref_casts(Value *memref) {
  while (op_is(memref->op, &memref_cast)) memref = op_get_operand(memref->op, 0);
  return memref;
}
