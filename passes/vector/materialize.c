// Type legalization: splits virtual vectors, n-D or too long, into subvectors that fit in
// registers.
//
//   %c = arith.addf %a, %b : vector<2x16xf32>
//     =>
//   %c0 = arith.addf %a0, %b0 : vector<8xf32>      and likewise %c1, %c2, %c3
//
// The subvectors are concatenated again for an op that needs the whole vector, such as a call.
#include "passes/vector/lowering.h"

typedef struct {
  Value *subvector; // a scalar or a vector
  int lane;
} Lane;
typedef SPAN(const Lane) Lanes;
typedef VEC_OF(Lane, Lanes) LaneVec;

typedef struct {
  int vector_bytes;
  Arena arena;
  Map subvectors; // value -> Values
  OpVec split;    // ops whose results now have subvectors
} Splitter;

int get_register_lanes(Type *vector, int vector_bytes) {
  enum { MASK_LANE_BYTES = 4 };
  return MAX(vector_bytes / (type_is_bool(vector->element)
                                 ? MASK_LANE_BYTES
                                 : (int)type_get_storage_size(vector->element)),
             1);
}

bool is_virtual_vector(Type *type, int vector_bytes) {
  return type->kind == TYPE_VECTOR && type_get_rank(type) &&
         (type_get_rank(type) > 1 || LAST(type->shape) > get_register_lanes(type, vector_bytes));
}

static bool has_virtual_vector(Splitter *s, Values values) {
  FOR_EACH (value, values)
    if (is_virtual_vector(value->type, s->vector_bytes)) return true;
  return false;
}

// Appends the subvector types of a vector whose rows are split every `lanes_per_subvector` lanes.
static void split_rows(Type *vector, int lanes_per_subvector, TypeVec *types) {
  int64_t row = LAST(vector->shape), lanes = type_count_elements(vector);
  for (int64_t at = 0; at < lanes; at += LAST(*types)->shape.items[0])
    vec_push(types, type_with_shape(vector, INTS(MIN(lanes_per_subvector, row - at % row))));
}

static void append_subvector_types(Splitter *s, Type *type, TypeVec *types) {
  if (is_virtual_vector(type, s->vector_bytes))
    split_rows(type, get_register_lanes(type, s->vector_bytes), types);
  else
    vec_push(types, type);
}

static void append_lanes(LaneVec *lanes, Values subvectors) {
  FOR_EACH (subvector, subvectors)
    for (int i = 0; i < vector_count_lanes(subvector); i++) vec_push(lanes, (Lane){subvector, i});
}

static Value *build_lane(Builder *b, Lane lane) {
  Type *type = lane.subvector->type;
  return type_is_scalar(type)
             ? lane.subvector
             : build_extract(b, lane.subvector, type_get_rank(type) ? INTS(lane.lane) : NO_INTS);
}

// A scalar or a row of these lanes, by the cheapest op that makes it.
static Value *build_from_lanes(Builder *b, Lanes lanes, Type *type) {
  Value *first = lanes.items[0].subvector, *second = first;
  bool is_whole = first->type == type, is_splat = true, is_shuffle = true;
  SCOPED IntVec mask = {};
  FOR_EACH (lane, lanes) {
    if (second == first) second = lane.subvector;
    is_whole &= lane.subvector == first && lane.lane == lane_index;
    is_splat &= lane.subvector == first && lane.lane == lanes.items[0].lane;
    is_shuffle &= (lane.subvector == first || lane.subvector == second) &&
                  type_get_rank(lane.subvector->type) == 1;
    vec_push(&mask, lane.lane + (lane.subvector == first ? 0 : vector_count_lanes(first)));
  }
  if (is_whole) return first;
  if (is_splat) return build_broadcast(b, build_lane(b, lanes.items[0]), type);
  if (is_shuffle)
    return build_shape_cast(b, build_shuffle(b, first, second, mask.span), type->shape);
  SCOPED ValueVec elements = {};
  FOR_EACH (lane, lanes) vec_push(&elements, build_lane(b, lane));
  return build_from_elements(b, elements.span, type);
}

// Appends values of the given types that hold the lanes in turn.
static void regroup_lanes(Builder *b, Lanes lanes, Types types, ValueVec *subvectors) {
  FOR_EACH (type, types) {
    int count = (int)type_count_elements(type);
    vec_push(subvectors, build_from_lanes(b, SLICE(lanes, 0, count), type));
    lanes = DROP(lanes, count);
  }
}

static void set_subvectors(Splitter *s, Value *whole, Values subvectors) {
  Values *kept = ARENA_NEW(&s->arena, Values, 1);
  *kept = (Values){arena_copy(&s->arena, subvectors.items, sizeof(Value *) * subvectors.count),
                   subvectors.count};
  map_set(&s->subvectors, whole, kept);
}

static void set_lanes(Splitter *s, Builder *b, Value *whole, Lanes lanes) {
  SCOPED TypeVec types = {};
  SCOPED ValueVec subvectors = {};
  append_subvector_types(s, whole->type, &types);
  regroup_lanes(b, lanes, types.span, &subvectors);
  set_subvectors(s, whole, subvectors.span);
}

// Splits a value at its definition, unless its op has been split.
static Values get_subvectors(Splitter *s, Value *value) {
  if (map_get(&s->subvectors, value)) return *(Values *)map_get(&s->subvectors, value);
  if (is_virtual_vector(value->type, s->vector_bytes)) {
    Builder b = value->op ? builder_after(value->op) : builder_at_start(value->block);
    SCOPED LaneVec lanes = {};
    append_lanes(&lanes, VALUES(build_shape_cast(&b, value, INTS(vector_count_lanes(value)))));
    set_lanes(s, &b, value, lanes.span);
  } else {
    set_subvectors(s, value, VALUES(value));
  }
  return get_subvectors(s, value);
}

static bool split_rearrangement(Splitter *s, Builder *b, Op *op) {
  SCOPED IntVec sources = {};
  if (!vector_get_lane_sources(op, &sources)) return false;
  SCOPED LaneVec given = {}, lanes = {};
  FOR_EACH (operand, op->operands) append_lanes(&given, get_subvectors(s, operand));
  FOR_EACH (source, sources) vec_push(&lanes, given.items[MAX(source, 0)]);
  set_lanes(s, b, op_get_result(op), lanes.span);
  return true;
}

static bool split_constant(Splitter *s, Builder *b, Op *op) {
  Attr *constant = op_is(op, &arith_constant) ? value_get_constant(op_get_result(op)) : nullptr;
  if (!constant || constant->kind != ATTR_DENSE) return false;
  SCOPED TypeVec types = {};
  SCOPED ValueVec subvectors = {};
  append_subvector_types(s, constant->type, &types);
  int64_t next = 0;
  FOR_EACH (type, types) {
    SCOPED IntVec lanes = {};
    while (lanes.count < type->shape.items[0])
      vec_push(&lanes, attr_read_element(constant, next++));
    vec_push(&subvectors, build_constant(b, attr_get_dense(type, lanes.span)));
  }
  set_subvectors(s, op_get_result(op), subvectors.span);
  return true;
}

// The maximum lane count that fits in a register for the element types of all the values.
static int get_common_lane_count(Splitter *s, Values values, int max_lanes) {
  FOR_EACH (value, values)
    if (value->type->kind == TYPE_VECTOR)
      max_lanes = MIN(max_lanes, get_register_lanes(value->type, s->vector_bytes));
  return max_lanes;
}

static bool split_elementwise(Splitter *s, Builder *b, Op *op) {
  enum { MAX_VALUES = 3 };
  if (!op_has(op, TRAIT_ELEMENTWISE) || op->operands.count > MAX_VALUES ||
      op->results.count > MAX_VALUES || op_get_result(op)->type->kind != TYPE_VECTOR)
    return false;
  SCOPED TypeVec parts = {};
  split_rows(
      op_get_result(op)->type,
      get_common_lane_count(s, op->operands, get_common_lane_count(s, op->results, INT32_MAX)),
      &parts);
  LaneVec given[MAX_VALUES] = {}, made[MAX_VALUES] = {};
  FOR_EACH (operand, op->operands) append_lanes(&given[operand_index], get_subvectors(s, operand));
  int first = 0;
  FOR_EACH (part, parts) {
    int count = (int)type_count_elements(part);
    SCOPED ValueVec operands = {};
    SCOPED TypeVec results = {};
    FOR_EACH (operand, op->operands) {
      if (type_is_scalar(operand->type))
        vec_push(&operands, operand);
      else
        regroup_lanes(b, SLICE(given[operand_index].span, first, count),
                      TYPES(type_with_shape(operand->type, part->shape)), &operands);
    }
    FOR_EACH (result, op->results) vec_push(&results, type_with_shape(result->type, part->shape));
    FOR_EACH (result, build_like(b, op, operands.span, results.span)->results)
      append_lanes(&made[result_index], VALUES(result));
    first += count;
  }
  FOR_EACH (result, op->results) set_lanes(s, b, result, made[result_index].span);
  for (int i = 0; i < MAX_VALUES; i++) {
    vec_free(&given[i]);
    vec_free(&made[i]);
  }
  return true;
}

static bool carries_values(Op *op) {
  return op_is(op, &scf_for) || op_is(op, &affine_for) || op_is(op, &scf_if) ||
         op_is(op, &affine_if);
}

static void append_subvectors(Splitter *s, Values values, ValueVec *subvectors) {
  FOR_EACH (value, values) vec_append(subvectors, get_subvectors(s, value));
}

// Replaces the uses of the values by placeholders that are built from `subvectors`.
static void bind_placeholders(Splitter *s, Builder *b, Values values, Values subvectors) {
  FOR_EACH (value, values) {
    SCOPED TypeVec types = {};
    append_subvector_types(s, value->type, &types);
    Value *placeholder = build_value(b, &ub_poison, NO_VALUES, value->type);
    value_replace_uses(value, placeholder);
    set_subvectors(s, placeholder, SLICE(subvectors, 0, types.count));
    vec_push(&s->split, placeholder->op);
    subvectors = DROP(subvectors, types.count);
  }
}

static void split_iter_args(Splitter *s, Op *loop, Values inits) {
  SCOPED ValueVec subvectors = {};
  append_subvectors(s, inits, &subvectors);
  op_set_group(loop, loop->def->operands[count_parts(loop->def->operands) - 1].name,
               subvectors.span);
  Block *body = op_get_body(loop);
  FOR_EACH (subvector, subvectors) block_add_arg(body, subvector->type);
  Builder b = builder_at_start(body);
  bind_placeholders(s, &b, SLICE(body->args, 1, inits.count), DROP(body->args, 1 + inits.count));
  for (int i = inits.count; i > 0; i--) block_erase_arg(body, i);
}

// Gives a loop or conditional a result for each subvector. Its yields are split when they are
// visited.
static void split_region_op(Splitter *s, Builder *b, Op *op) {
  SCOPED TypeVec types = {};
  FOR_EACH (result, op->results) append_subvector_types(s, result->type, &types);
  Op *copy = build_like(b, op, op->operands, types.span);
  if (op_has(op, TRAIT_LOOP)) split_iter_args(s, copy, loop_get_inits(op));
  bind_placeholders(s, b, op->results, copy->results);
  op_erase(op);
}

static void split_op(Splitter *s, Op *op) {
  if (!has_virtual_vector(s, op->operands) && !has_virtual_vector(s, op->results)) return;
  Builder b = builder_before(op);
  if (carries_values(op)) {
    split_region_op(s, &b, op);
  } else if (op_has(op, TRAIT_TERMINATOR) && carries_values(op_get_parent(op))) {
    SCOPED ValueVec subvectors = {};
    append_subvectors(s, op->operands, &subvectors);
    op_set_operands(op, subvectors.span);
  } else if (split_rearrangement(s, &b, op) || split_constant(s, &b, op) ||
             split_elementwise(s, &b, op)) {
    vec_push(&s->split, op);
  }
}

static void join_for_users(Splitter *s, Value *whole) {
  Builder b = builder_before(whole->op);
  Values subvectors = get_subvectors(s, whole);
  if (subvectors.items[0]->type == whole->type)
    return value_replace_uses(whole, subvectors.items[0]);
  SCOPED LaneVec lanes = {};
  append_lanes(&lanes, subvectors);
  value_replace_uses(whole, build_from_lanes(&b, lanes.span, whole->type));
}

void materialize_vectors(Op *function, int vector_bytes) {
  Splitter s = {vector_bytes};
  SCOPED OpVec ops = {};
  collect_preorder(function, nullptr, &ops);
  FOR_EACH (op, ops) split_op(&s, op);
  while (s.split.count) {
    Op *op = vec_pop(&s.split);
    FOR_EACH (result, op->results)
      if (result->first_use) join_for_users(&s, result);
    op_erase(op);
  }
  vec_free(&s.split);
  map_free(&s.subvectors);
  arena_free(&s.arena);
}
