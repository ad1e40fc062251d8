// Rows that are masked, padded, strided, indexed or compressed, as plain accesses.
//
//   %v = vector.transfer_read %m[%i], %pad, %mask : memref<?xf32>, vector<8xf32>
//     =>
//   %v = scf.if (all lanes are set and in bounds) { vector.load %m[%i] }
//        else { scf.for over the lanes { scf.if (this one is) { memref.load } } }
#include "passes/vector/lowering.h"

typedef struct {
  Value *base;
  Values indices;
  int dim;        // of `base`, which the lanes run along; -1 if they share one element
  Value *offsets; // null if they are consecutive
  Value *mask;    // or null
  Value *vector;  // stored, or what the lanes that are not read hold
  bool is_store, checks_bounds, is_compressed;
} LaneAccess;

static bool is_contiguous(const LaneAccess *a) {
  SCOPED IntVec strides = {};
  int64_t offset;
  return !a->offsets && a->dim >= 0 && a->dim == a->indices.count - 1 &&
         type_get_strides(a->base->type, &strides, &offset) && LAST(strides) == 1;
}

// Loads the element that is `distance` from the first, or stores `stored` there.
static Value *build_element_access(Builder *b, const LaneAccess *a, Value *distance,
                                   Value *stored) {
  SCOPED ValueVec indices = {};
  vec_append(&indices, a->indices);
  if (a->dim >= 0) indices.items[a->dim] = build_offset_index(b, indices.items[a->dim], distance);
  if (!stored) return build_load(b, a->base, indices.span);
  build_store(b, stored, a->base, indices.span);
  return nullptr;
}

static Value *build_distance(Builder *b, const LaneAccess *a, Value *lane) {
  if (!a->offsets) return lane;
  Value *offset = build_extract_at(b, a->offsets, lane);
  return offset->type == lane->type ? offset
                                    : build_value(b, &arith_index_cast, VALUES(offset), lane->type);
}

static Value *build_all_lanes(Builder *b, const LaneAccess *a) {
  Type *type = a->vector->type;
  if (is_contiguous(a)) {
    if (!a->is_store) return build_vector_load(b, type, a->base, a->indices);
    build_vector_store(b, a->vector, a->base, a->indices);
    return nullptr;
  }
  if (a->dim < 0 && !a->is_store)
    return build_broadcast(b, build_load(b, a->base, a->indices), type);
  SCOPED ValueVec loaded = {};
  for (int i = 0; i < vector_count_lanes(a->vector); i++) {
    Value *lane = build_index(b, i),
          *stored = a->is_store ? build_extract_at(b, a->vector, lane) : nullptr;
    vec_push(&loaded, build_element_access(b, a, build_distance(b, a, lane), stored));
  }
  return a->is_store ? nullptr : build_from_elements(b, loaded.span, type);
}

// Accesses a lane if it is enabled, and updates `carried`: for a load the vector, and if the access
// is compressed the count of lanes so far.
static void build_one_lane(Builder *b, const LaneAccess *a, Value *lane, ValueVec *carried) {
  Value *enabled = a->mask ? build_extract_at(b, a->mask, lane) : nullptr;
  Value *distance = a->is_compressed ? LAST(*carried) : build_distance(b, a, lane);
  if (a->is_compressed)
    LAST(*carried) = build_offset_index(
        b, distance, build_value(b, &arith_index_castui, VALUES(enabled), lane->type));
  if (a->checks_bounds) {
    Value *index = build_offset_index(b, a->indices.items[a->dim], distance);
    enabled = build_both(b, enabled, build_in_bounds(b, a->base, a->dim, index, 1));
  }
  Value *lane_value = build_extract_at(b, a->vector, lane);
  Op *guard = begin_guard(b, enabled, a->is_store ? nullptr : lane_value);
  Value *loaded =
      end_guard(b, guard, build_element_access(b, a, distance, a->is_store ? lane_value : nullptr));
  if (loaded) carried->items[0] = build_insert_at(b, loaded, carried->items[0], lane);
}

static Value *build_lane_loop(Builder *b, const LaneAccess *a) {
  Value *zero = build_index(b, 0), *end = build_index(b, vector_count_lanes(a->vector));
  SCOPED ValueVec carried = {};
  if (!a->is_store) vec_push(&carried, a->vector);
  if (a->is_compressed) vec_push(&carried, zero);
  Op *loop = build_scf_for(b, zero, end, build_index(b, 1), carried.span);
  FOR_EACH (arg, loop_get_iter_args(loop)) carried.items[arg_index] = arg;
  Builder body = builder_at_end(op_get_body(loop));
  build_one_lane(&body, a, loop_get_induction(loop), &carried);
  op_set_operands(op_get_body(loop)->last, carried.span);
  return a->is_store ? nullptr : op_get_result(loop);
}

static Value *build_flat(Builder *b, Value *vector) {
  return vector ? build_shape_cast(b, vector, INTS(vector_count_lanes(vector))) : nullptr;
}

static bool replace_by_lanes(Builder *b, Op *op, LaneAccess a) {
  Ints shape = a.vector->type->shape;
  a.vector = build_flat(b, a.vector);
  a.offsets = build_flat(b, a.offsets);
  a.mask = build_flat(b, a.mask);
  int lanes = vector_count_lanes(a.vector);
  Value *is_whole = a.mask ? build_all_set(b, a.mask) : nullptr;
  if (a.mask) a.mask = build_broadcast(b, a.mask, type_with_shape(a.mask->type, INTS(lanes)));
  if (a.checks_bounds)
    is_whole =
        build_both(b, is_whole, build_in_bounds(b, a.base, a.dim, a.indices.items[a.dim], lanes));
  Op *guard = is_whole
                  ? build_scf_if(b, is_whole, a.is_store ? NO_TYPES : TYPES(a.vector->type), true)
                  : nullptr;
  if (guard) {
    Builder slow_path = builder_at_end(op_get_block(guard, 1));
    Value *gathered = build_lane_loop(&slow_path, &a);
    if (gathered) op_set_operands(slow_path.before, VALUES(gathered));
    *b = builder_at_end(op_get_body(guard));
  }
  Value *result = end_guard(b, guard, build_all_lanes(b, &a));
  return replace_with_mask(op, result ? build_shape_cast(b, result, shape) : nullptr);
}

// Returns false unless `op` transfers at most one row of a memref of its own scalars.
static bool match_row_access(Op *op, Transfer *t, LaneAccess *a) {
  if (!transfer_of(op, t) || t->base->type->kind != TYPE_MEMREF ||
      type_get_rank(t->vector->type) > 1 || t->base->type->element != t->vector->type->element)
    return false;
  bool moves = t->map->results.count && t->map->results.items[0]->kind == EXPR_DIM;
  *a = (LaneAccess){t->base,
                    t->indices,
                    moves ? (int)t->map->results.items[0]->value : -1,
                    .mask = t->mask,
                    .vector = t->vector,
                    .is_store = !t->padding,
                    .checks_bounds = moves && !t->in_bounds.items[0]};
  return true;
}

// Lowers a transfer of one element that is itself a vector.
static bool lower_element_transfer(Builder *b, Op *op) {
  Transfer t;
  if (!transfer_of(op, &t) || t.base->type->kind != TYPE_MEMREF ||
      t.base->type->element != t.vector->type)
    return false;
  LaneAccess a = {t.base, t.indices, -1};
  return replace_with_mask(op,
                           build_element_access(b, &a, nullptr, t.padding ? nullptr : t.vector));
}

bool lower_row_transfer(const Lowering *lowering, Builder *b, Op *op) {
  Transfer t;
  LaneAccess a;
  if (!match_row_access(op, &t, &a)) return lower_element_transfer(b, op);
  if (t.padding) a.vector = build_broadcast(b, t.padding, t.vector->type);
  return replace_by_lanes(b, op, a);
}

bool lower_strided_transfer(const Lowering *lowering, Builder *b, Op *op) {
  Transfer t;
  LaneAccess a;
  return match_row_access(op, &t, &a) && !is_contiguous(&a) && lower_row_transfer(lowering, b, op);
}

bool lower_indexed_access(const Lowering *lowering, Builder *b, Op *op) {
  bool is_compressed = op_is(op, &vector_expandload) || op_is(op, &vector_compressstore);
  if (!is_compressed && !op_is(op, &vector_gather) && !op_is(op, &vector_scatter)) return false;
  Value *base = op_get_part(op, "base");
  if (base->type->kind != TYPE_MEMREF) return false;
  return replace_by_lanes(
      b, op,
      (LaneAccess){base, op_get_operand_group(op, 1), type_get_rank(base->type) - 1,
                   .offsets = is_compressed ? nullptr : op_get_part(op, "indices"),
                   .mask = op_get_part(op, "mask"), .vector = LAST(op->operands),
                   .is_store = !op->results.count, .is_compressed = is_compressed});
}
