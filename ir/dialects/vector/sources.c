// Where each lane of a rearranging op's result comes from.
#include "ir/core/limits.h"
#include "ir/dialects/vector/rows.h"
#include "ir/support/index.h"

// The row-major position of an index, which may leave out inner dimensions.
static int64_t linearize_index(Ints shape, Ints index) {
  int64_t position = 0;
  FOR_EACH (size, shape)
    position = position * size + (size_index < index.count ? MAX(index.items[size_index], 0) : 0);
  return position;
}

static Ints get_operand_shape(Op *op, int operand) {
  return op_get_operand(op, operand)->type->shape;
}

static int64_t map_identity_lane(Op *op, Ints index) {
  return linearize_index(op_get_result(op)->type->shape, index);
}

static int64_t map_broadcast_lane(Op *op, Ints index) {
  Ints shape = get_operand_shape(op, 0);
  int64_t position = 0;
  FOR_EACH (size, shape)
    position = position * size + index.items[index.count - shape.count + size_index] % size;
  return position;
}

static int64_t map_transposed_lane(Op *op, Ints index) {
  Ints permutation = op_get_ints(op, "permutation");
  int64_t position = 0;
  FOR_EACH (size, get_operand_shape(op, 0))
    position = position * size + index.items[INDEX_OF(permutation, size_index)];
  return position;
}

static int64_t map_shuffled_lane(Op *op, Ints index) {
  Ints shape = DROP(op_get_result(op)->type->shape, 1);
  int64_t row = op_get_ints(op, "mask").items[index.items[0]];
  FOR_EACH (size, shape) row *= size;
  return row < 0 ? POISON_POSITION : row + linearize_index(shape, DROP(index, 1));
}

static Ints get_offsets(Op *op) {
  return op_get_ints(op, op_def_find_attr(op->def, "offsets") ? "offsets" : "static_position");
}

static int64_t map_extracted_lane(Op *op, Ints index) {
  Ints shape = get_operand_shape(op, 0);
  if (CONTAINS(get_offsets(op), POISON_POSITION)) return POISON_POSITION;
  int inner = MIN(index.count, shape.count);
  return linearize_index(shape, get_offsets(op)) +
         linearize_index(DROP(shape, shape.count - inner), index);
}

static int64_t map_inserted_lane(Op *op, Ints index) {
  Ints part = get_operand_shape(op, 0), offsets = get_offsets(op);
  if (CONTAINS(offsets, POISON_POSITION)) return POISON_POSITION;
  int64_t position = 0;
  FOR_EACH (at, index) {
    int dim = at_index - (index.count - part.count);
    int64_t size = dim < 0 ? 1 : part.items[dim];
    int64_t within = at - (at_index < offsets.count ? offsets.items[at_index] : 0);
    if (within < 0 || within >= size)
      return vector_count_lanes(op_get_operand(op, 0)) + map_identity_lane(op, index);
    position = position * size + within;
  }
  return position;
}

static const struct {
  const OpDef *def;
  int64_t (*source)(Op *op, Ints index);
} rearrangements[] = {
    {&vector_broadcast, map_broadcast_lane},
    {&vector_transpose, map_transposed_lane},
    {&vector_shuffle, map_shuffled_lane},
    {&vector_extract, map_extracted_lane},
    {&vector_extract_strided_slice, map_extracted_lane},
    {&vector_insert, map_inserted_lane},
    {&vector_insert_strided_slice, map_inserted_lane},
    {&vector_shape_cast, map_identity_lane},
    {&vector_from_elements, map_identity_lane},
};

bool vector_get_lane_sources(Op *op, IntVec *lanes) {
  for (int i = 0; i < COUNT_OF(rearrangements); i++) {
    if (op->def != rearrangements[i].def || CONTAINS(get_offsets(op), DYNAMIC)) continue;
    Ints shape = op_get_result(op)->type->shape;
    int64_t index[MAX_RANK] = {};
    do vec_push(lanes, rearrangements[i].source(op, (Ints){index, shape.count}));
    while (index_increment(index, shape));
    return true;
  }
  return false;
}
