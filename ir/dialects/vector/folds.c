// Folds and canonical forms of the ops that only move lanes around.
#include "ir/dialects/vector/rows.h"

// The scalar that a broadcast put in every lane, or null.
static Value *get_splat_source(Value *vector) {
  Value *source = op_is(vector->op, &vector_broadcast) ? op_get_operand(vector->op, 0) : nullptr;
  return source && source->type->kind != TYPE_VECTOR ? source : nullptr;
}

// The result of a rearranging op as a constant, if all its operands are.
Folded fold_vector_constants(Op *op) {
  enum { MAX_LANES = 1 << 10 };
  Type *type = op_get_result(op)->type;
  Scalar splat;
  if (op->operands.count == 1 && value_get_splat(op_get_operand(op, 0), &splat))
    return (Folded){.constant = attr_get_splat(type, splat)};
  SCOPED IntVec given = {}, lanes = {};
  FOR_EACH (operand, op->operands) {
    Attr *constant = value_get_constant(operand);
    if (!constant || constant->kind == ATTR_RESOURCE || vector_count_lanes(operand) > MAX_LANES)
      return (Folded){};
    for (int i = 0; i < vector_count_lanes(operand); i++)
      vec_push(&given, attr_read_element(constant, i));
  }
  if (type_count_elements(type) > MAX_LANES || !vector_get_lane_sources(op, &lanes))
    return (Folded){};
  FOR_EACH (source, lanes) lanes.items[source_index] = source < 0 ? 0 : given.items[source];
  return (Folded){.constant = lanes.count == 1 ? attr_get_splat(type, lanes.items[0])
                                               : attr_get_dense(type, lanes.span)};
}

static bool keeps_type(Op *op) { return op_get_operand(op, 0)->type == op_get_result(op)->type; }

// The row-major number of the first lane at an op's position, or -1 if that is not a constant.
static int64_t get_first_lane(Op *op, Type *vector) {
  Ints position = op_get_ints(op, "static_position");
  int64_t lane = 0;
  if (type_count_elements(vector) == DYNAMIC) return -1;
  FOR_EACH (size, vector->shape) {
    int64_t at = size_index < position.count ? position.items[size_index] : 0;
    if (at < 0) return -1;
    lane = lane * size + at;
  }
  return lane;
}

// The value that a short chain of inserts wrote at the position that `op` extracts, or null.
static Value *find_inserted_value(Op *op, int64_t lane) {
  enum { MAX_CHAIN = 64 };
  Op *insert = op_get_operand(op, 0)->op;
  for (int n = 0; n < MAX_CHAIN && op_is(insert, &vector_insert); n++) {
    int64_t at = get_first_lane(insert, op_get_result(insert)->type);
    if (at < 0 || op_get_operand(insert, 0)->type != op_get_result(op)->type) return nullptr;
    if (at == lane) return op_get_operand(insert, 0);
    insert = op_get_operand(insert, 1)->op;
  }
  return nullptr;
}

Folded fold_vector_extract(Op *op) {
  Value *source = op_get_operand(op, 0);
  Type *type = op_get_result(op)->type;
  if (keeps_type(op)) return (Folded){source};
  if (op_is(source->op, &vector_broadcast) && op_get_operand(source->op, 0)->type == type)
    return (Folded){op_get_operand(source->op, 0)};
  int64_t lane = get_first_lane(op, source->type);
  if (lane < 0) return (Folded){};
  if (op_is(source->op, &vector_from_elements) && type->kind != TYPE_VECTOR)
    return (Folded){op_get_operand(source->op, (int)lane)};
  Value *inserted = find_inserted_value(op, lane);
  return inserted ? (Folded){inserted} : fold_vector_constants(op);
}

Folded fold_vector_insert(Op *op) {
  Value *part = op_get_operand(op, 0), *whole = op_get_operand(op, 1);
  if (keeps_type(op)) return (Folded){part};
  if (get_splat_source(whole) == part) return (Folded){whole};
  bool reinserts = op_is(part->op, &vector_extract) && op_get_operand(part->op, 0) == whole &&
                   get_first_lane(op, whole->type) >= 0 &&
                   get_first_lane(op, whole->type) == get_first_lane(part->op, whole->type);
  return reinserts ? (Folded){whole} : fold_vector_constants(op);
}

// Whether the list is first, first + 1 and so on.
static bool is_consecutive_from(Ints list, int64_t first) {
  FOR_EACH (n, list)
    if (n != first + n_index) return false;
  return true;
}

Folded fold_vector_shuffle(Op *op) {
  Ints mask = op_get_ints(op, "mask");
  Value *first = op_get_operand(op, 0), *second = op_get_operand(op, 1);
  if (keeps_type(op) && is_consecutive_from(mask, 0)) return (Folded){first};
  if (second->type == op_get_result(op)->type &&
      is_consecutive_from(mask, first->type->shape.items[0]))
    return (Folded){second};
  return fold_vector_constants(op);
}

Folded fold_vector_rearrangement(Op *op) {
  Value *source = op_get_operand(op, 0);
  if (keeps_type(op) && is_consecutive_from(op_get_ints(op, "permutation"), 0))
    return (Folded){source};
  return fold_vector_constants(op);
}

Folded fold_vector_bitcast(Op *op) {
  return (Folded){keeps_type(op) ? op_get_operand(op, 0) : nullptr};
}

// Two broadcasts, transposes, shape casts or bitcasts in a row are one, and a rearranged splat is
// a splat.
bool merge_vector_casts(Builder *b, Op *op) {
  Value *source = op_get_operand(op, 0);
  if (get_splat_source(source) && !op_is(op, &vector_bitcast)) {
    op_replace(op, VALUES(build_broadcast(b, get_splat_source(source), op_get_result(op)->type)));
    return true;
  }
  if (!op_is(source->op, op->def)) return false;
  if (op_is(op, &vector_transpose)) {
    SCOPED IntVec composed = {};
    FOR_EACH (dim, op_get_ints(op, "permutation"))
      vec_push(&composed, op_get_ints(source->op, "permutation").items[dim]);
    op_set_attr(op, "permutation", attr_get_list(b->ctx, 64, composed.span));
  }
  op_set_operand(op, 0, op_get_operand(source->op, 0));
  return true;
}

bool make_vector_position_static(Builder *b, Op *op) {
  Ints shape = op_get_operand(op, op_is(op, &vector_insert))->type->shape;
  SCOPED MixedVec position = {};
  bool changed = false;
  FOR_EACH (at, op_get_mixed(op, "dynamic_position", "static_position")) {
    Mixed folded = mixed_fold(at);
    bool is_new = at.value && folded.constant >= 0 && folded.constant < shape.items[at_index];
    vec_push(&position, is_new ? folded : at);
    changed |= is_new;
  }
  if (changed) op_set_mixed(op, "dynamic_position", "static_position", position.span);
  return changed;
}
