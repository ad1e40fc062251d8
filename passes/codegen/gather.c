#include "passes/codegen/gather.h"
#include "passes/codegen/address.h"
#include "passes/codegen/strided.h"

// Whether `op` builds a vector from loads in its own block that come after `barrier`, if any.
static bool is_gather(Op *op, Op *barrier) {
  if (!op_is(op, &vector_from_elements) || type_get_rank(op_get_result(op)->type) != 1)
    return false;
  FOR_EACH (element, op->operands) {
    Op *load = element->op;
    if (!op_is(load, &affine_load) || load->block != op->block ||
        op_get_attr(load, "weft.checked") || (barrier && op_is_before(load, barrier)) ||
        !get_access_address(load) || !rows_hold_vectors(op_get_operand(load, 0)->type))
      return false;
  }
  return true;
}

// The same pointer for gathers of the same elements, after moving `distance` along their rows.
static const void *get_gather_key(Op *gather, int64_t distance) {
  SCOPED VEC(Address *) addresses = {};
  FOR_EACH (element, gather->operands)
    vec_push(&addresses, shift_address(get_access_address(element->op), distance));
  return intern_bytes(op_get_context(gather), addresses.items, sizeof(Address *) * addresses.count);
}

static Value *build_bitcast(Builder *b, Value *vector, int64_t count, Type *element) {
  return build_value(b, &vector_bitcast, VALUES(vector), type_get_vector(INTS(count), element));
}

// Each of `rows` holds the `columns` elements of one lane, and fits a 64-bit integer.
static void transpose_short_rows(Builder *b, Values rows, ValueVec *columns) {
  Type *element = rows.items[0]->type->element;
  int count = vector_count_lanes(rows.items[0]), lanes = rows.count;
  Type *bits = type_get_int(b->ctx, count * element->width);
  SCOPED ValueVec integers = {};
  FOR_EACH (row, rows)
    vec_push(&integers, build_extract(b, build_bitcast(b, row, 1, bits), INTS(0)));
  if (element->width < 32) {
    Value *all = build_from_elements(b, integers.span, type_get_vector(INTS(lanes), bits));
    Type *narrow = type_get_vector(INTS(lanes), type_get_int(b->ctx, element->width));
    for (int64_t shift = 0; shift < bits->width; shift += element->width) {
      Value *shifted =
          build_binary(b, &arith_shrui, all, build_constant(b, attr_get_splat(all->type, shift)));
      vec_push(columns,
               build_bitcast(b, build_integer_cast(b, shifted, narrow, false), lanes, element));
    }
    return;
  }
  // Pairs of lanes alternate between two vectors, so that no shuffle leaves its 16 bytes.
  Value *halves[2];
  for (int half = 0; half < 2; half++) {
    SCOPED ValueVec part = {};
    FOR_EACH (integer, integers)
      if (integer_index / 2 % 2 == half) vec_push(&part, integer);
    Value *vector = build_from_elements(b, part.span, type_get_vector(INTS(lanes / 2), bits));
    halves[half] = build_bitcast(b, vector, lanes, element);
  }
  for (int column = 0; column < 2; column++) {
    SCOPED IntVec mask = {};
    for (int lane = 0; lane < lanes; lane++)
      vec_push(&mask, lane / 2 % 2 * lanes + lane / 4 * 4 + lane % 2 * 2 + column);
    vec_push(columns, build_shuffle(b, halves[0], halves[1], mask.span));
  }
}

// `run` holds the gathers of adjacent columns, from the left.
static void coalesce_run(Ops run) {
  Op *first = run.items[0];
  FOR_EACH (gather, run)
    if (op_is_before(gather, first)) first = gather;
  Builder b = builder_before(first);
  Type *type = type_get_vector(INTS(run.count), op_get_result(first)->type->element);
  SCOPED ValueVec rows = {}, columns = {};
  FOR_EACH (element, first->operands) {
    AffineAddress address = affine_get_address(element->op, 0);
    vec_push(&rows, build_affine_load(&b, type, address.memref,
                                      shift_last_subscript(address.index, -INDEX_OF(run, first))));
  }
  if (type_get_storage_size(type) == SUBVECTOR_BYTES)
    build_columns(&b, rows.span, &columns);
  else
    transpose_short_rows(&b, rows.span, &columns);
  FOR_EACH (gather, run) op_replace(gather, VALUES(columns.items[gather_index]));
}

static bool can_coalesce(Op *gather, int count) {
  int64_t element_bytes = type_get_storage_size(op_get_result(gather)->type->element);
  int64_t bytes = count * element_bytes, lanes = gather->operands.count;
  if (element_bytes < 4) return bytes <= 4;
  return bytes == SUBVECTOR_BYTES ? lanes % count == 0 : bytes == 8 && lanes % 4 == 0;
}

// No write or assertion stands between the gathers.
static void coalesce_segment(OpVec *gathers) {
  SCOPED_MAP by_key = {};
  FOR_EACH (gather, *gathers) map_set(&by_key, get_gather_key(gather, 0), gather);
  FOR_EACH (gather, *gathers) {
    if (gather->erased) continue;
    SCOPED OpVec run = {};
    int64_t distance = 0;
    for (Op *left;
         (left = map_get(&by_key, get_gather_key(gather, distance - 1))) && !left->erased;)
      distance--;
    for (Op *next; (next = map_get(&by_key, get_gather_key(gather, distance++))) && !next->erased;)
      vec_push(&run, next);
    for (Ops rest = run.span; rest.count > 1;) {
      int count = rest.count >= 4 && can_coalesce(rest.items[0], 4) ? 4 : 2;
      if (can_coalesce(rest.items[0], count)) coalesce_run(SLICE(rest, 0, count));
      rest = DROP(rest, count);
    }
  }
  gathers->count = 0;
}

static void coalesce_in_block(Block *block) {
  SCOPED OpVec gathers = {};
  Op *barrier = nullptr;
  FOR_OPS (op, block) {
    if (is_gather(op, barrier)) vec_push(&gathers, op);
    if (op->next && !(op_get_effect_kinds(op) & ~EFFECT_READ)) continue;
    coalesce_segment(&gathers);
    barrier = op;
  }
}

void coalesce_gathers(Op *root) {
  SCOPED OpVec ops = {};
  collect_postorder(root, nullptr, &ops);
  FOR_EACH (op, ops)
    FOR_EACH (region, op->regions)
      FOR_BLOCKS (block, region) coalesce_in_block(block);
}
