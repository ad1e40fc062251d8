#include "passes/codegen/strided.h"
#include "passes/codegen/address.h"

static int count_access_lanes(AffineAccess access) {
  return (int)type_count_elements(access.value->type);
}

// Interleaves runs of `run` lanes of two vectors, within each subvector of `subvector` lanes.
// `half` picks the first or second half of each subvector.
static Value *build_interleave(Builder *b, Value *x, Value *y, int run, int subvector, int half) {
  int lanes = (int)type_count_elements(x->type);
  SCOPED IntVec mask = {};
  for (int lane = 0; lane < lanes; lane++) {
    int within = lane % subvector, from_second = within / run % 2;
    vec_push(&mask, from_second * lanes + lane - within + half * subvector / 2 +
                        within / (2 * run) * run + within % run);
  }
  return build_shuffle(b, x, y, mask.span);
}

// Transposes each square of `side` lanes of `side` vectors, which are `distance` apart in `rows`,
// taking runs of `run` lanes as its elements.
static void transpose_squares(Builder *b, Value **rows, int distance, int side, int run) {
  for (int round = 1; round < side; round *= 2) {
    SCOPED ValueVec next = {};
    for (int i = 0; i < side; i++)
      vec_push(&next, build_interleave(b, rows[(ptrdiff_t)(i / 2) * distance],
                                       rows[(ptrdiff_t)(i / 2 + side / 2) * distance], run,
                                       side * run, i % 2));
    FOR_EACH (row, next) rows[(ptrdiff_t)row_index * distance] = row;
  }
}

static void transpose_rows(Builder *b, ValueVec *rows) {
  int lanes = rows->count,
      subvector =
          (int)MIN(lanes, SUBVECTOR_BYTES / type_get_storage_size(rows->items[0]->type->element));
  for (int first = 0; first < subvector; first++)
    transpose_squares(b, rows->items + first, subvector, lanes / subvector, subvector);
  for (int first = 0; first < lanes; first += subvector)
    transpose_squares(b, rows->items + first, 1, subvector, 1);
}

Value *build_concatenation(Builder *b, Values parts) {
  if (parts.count == 1) return parts.items[0];
  int half = 1;
  while (2 * half < parts.count) half *= 2;
  Value *low = build_concatenation(b, SLICE(parts, 0, half));
  Value *high = build_concatenation(b, DROP(parts, half));
  SCOPED IntVec lanes = {};
  while (lanes.count < vector_count_lanes(low) + vector_count_lanes(high))
    vec_push(&lanes, lanes.count);
  return build_shuffle(b, low, high, lanes.span);
}

void build_columns(Builder *b, Values rows, ValueVec *columns) {
  int side = vector_count_lanes(rows.items[0]);
  for (int first = 0; first < side; first++) {
    SCOPED ValueVec subvectors = {};
    for (int row = first; row < rows.count; row += side) vec_push(&subvectors, rows.items[row]);
    vec_push(columns, build_concatenation(b, subvectors.span));
  }
  transpose_squares(b, columns->items + columns->count - side, 1, side, 1);
}

// `square` holds the accesses to adjacent columns, from the left. Loads happen at `anchor`, the
// first of them, and stores at the last.
static void expand_square(Ops square, Op *anchor) {
  AffineAccess corner, access;
  affine_get_access(square.items[0], &corner);
  affine_get_access(anchor, &access);
  Ints steps = op_get_ints(anchor, LANE_STEP);
  AppliedMap index = shift_last_subscript(access.index, -INDEX_OF(square, anchor));
  Builder b = builder_before(anchor);
  SCOPED ValueVec vectors = {};
  FOR_EACH (op, square)
    vec_push(&vectors, corner.is_store ? op_get_operand(op, 0)
                                       : build_affine_load(&b, corner.value->type, corner.memref,
                                                           shift_index(index, steps, op_index)));
  transpose_rows(&b, &vectors);
  FOR_EACH (vector, vectors)
    if (corner.is_store)
      build_affine_store(&b, vector, corner.memref, shift_index(index, steps, vector_index));
  FOR_EACH (op, square) op_replace(op, VALUES(vectors.items[op_index]));
}

// Gathers the accesses of the same kind as `first` that follow it, as far as all may be moved
// together, by address.
static void collect_access_group(Op *first, AffineAccess access, Map *group) {
  SCOPED VEC(Address *) passed = {};
  SCOPED EffectVec effects = {};
  for (Op *op = first; op; op = op->next) {
    Address *address = get_access_address(op);
    effects.count = 0;
    op_collect_effects(op, &effects);
    FOR_EACH (effect, effects) {
      if (effect.memref && !share_elements(effect.memref, access.memref)) continue;
      bool is_group_member =
          op->def == first->def && address && address->type == access.value->type;
      if (!address && (access.is_store || effect.kinds != EFFECT_READ)) return;
      if (!address) continue;
      // Loads move up past the stores seen so far; stores move down past all that follows them.
      bool is_blocked = false;
      FOR_EACH (other, passed) is_blocked |= addresses_may_overlap(other, address);
      if (is_blocked && access.is_store) return;
      if (is_group_member && !is_blocked && !map_get(group, address)) map_set(group, address, op);
      if (access.is_store ? is_group_member : effect.kinds != EFFECT_READ)
        vec_push(&passed, address);
    }
  }
}

// Finds `count` such accesses to adjacent columns, `first` among them, and orders them from the
// left. Returns where they can all happen: at the first for loads, at the last for stores. Returns
// null if there are too few.
static Op *find_adjacent_accesses(Op *first, AffineAccess access, int count, OpVec *run) {
  Address *address = get_access_address(first);
  SCOPED_MAP group = {};
  if (address) collect_access_group(first, access, &group);
  for (int left = 0; address && left < count; left++) {
    Op *last = first;
    run->count = 0;
    for (Op *op;
         run->count < count && (op = map_get(&group, shift_address(address, run->count - left)));) {
      vec_push(run, op);
      if (op_is_before(last, op)) last = op;
    }
    if (run->count == count) return access.is_store ? last : first;
  }
  return nullptr;
}

static void try_square(Op *first, AffineAccess access) {
  int lanes = count_access_lanes(access);
  SCOPED OpVec square = {};
  Op *anchor =
      lanes_change_rows(first) && !(lanes & (lanes - 1)) && rows_hold_vectors(access.memref->type)
          ? find_adjacent_accesses(first, access, lanes, &square)
          : nullptr;
  if (anchor) expand_square(square.span, anchor);
}

// How many elements apart the lanes are, if they are in one row or in short adjacent ones, as
// the channels of pixels are; else 0.
static int64_t get_lane_distance(Op *op, Type *memref) {
  Ints steps = op_get_ints(op, LANE_STEP);
  if (!steps.count || !rows_hold_vectors(memref)) return 0;
  if (!lanes_change_rows(op)) return LAST(steps);
  FOR_EACH (step, SLICE(steps, 0, steps.count - 2))
    if (step) return 0;
  return !can_join_rows(memref) || LAST(steps) || steps.items[steps.count - 2] != 1
             ? 0
             : LAST(memref->shape);
}

// The same access, to a view in which all its lanes are in one row.
static AffineAccess linearize_access(Builder *b, Op *op, AffineAccess access) {
  if (!lanes_change_rows(op)) return access;
  access.index = collapse_row_index(b->block->module, access.index, access.memref->type);
  access.memref = build_joined_rows(b, access.memref);
  return access;
}

// Loads two vectors that together span the lanes, and no more, since more may not exist.
static void load_interleaved(Op *op, AffineAccess access, int64_t distance) {
  Builder b = builder_before(op);
  access = linearize_access(&b, op, access);
  int64_t lanes = count_access_lanes(access), width = distance > 2 ? 2 * lanes : lanes,
          second = (lanes - 1) * distance + 1 - width;
  SCOPED IntVec mask = {};
  for (int64_t at = 0; mask.count < lanes; at += distance)
    vec_push(&mask, at < width ? at : width + at - second);
  Type *type = type_get_vector(INTS(width), access.value->type->element);
  Value *low = build_affine_load(&b, type, access.memref, access.index),
        *high =
            build_affine_load(&b, type, access.memref, shift_last_subscript(access.index, second));
  op_replace(op, VALUES(build_shuffle(&b, low, high, mask.span)));
}

// The vector of integers that each hold `distance` lanes' elements, such as the channels of a
// pixel; null unless they are narrow integers that fill one of up to 32 bits.
static Type *get_packed_type(Type *vector, int distance) {
  int width = vector->element->width * distance;
  return vector->element->kind == TYPE_INT && (width == 16 || width == 32)
             ? type_with_element(vector, type_get_int(vector->ctx, width))
             : nullptr;
}

static Value *build_shift(Builder *b, const OpDef *shift, Value *vector, int64_t bits) {
  return build_binary(b, shift, vector, build_constant(b, attr_get_splat(vector->type, bits)));
}

// `trunci(wide)`, zero-extended to `type`, by a mask instead of shuffles.
static Value *build_masked_extension(Builder *b, Value *wide, int width, Type *type) {
  Value *ones = build_constant(b, attr_get_splat(wide->type, (INT64_C(1) << width) - 1));
  return build_integer_cast(b, build_binary(b, &arith_andi, wide, ones), type, false);
}

static void unpack_channels(Builder *b, Ops loads, AffineAccess access, Type *packed_type) {
  Type *type = access.value->type;
  Type *whole =
      type_get_vector(INTS((int64_t)count_access_lanes(access) * loads.count), type->element);
  Value *packed =
      build_value(b, &vector_bitcast,
                  VALUES(build_affine_load(b, whole, access.memref, access.index)), packed_type);
  FOR_EACH (load, loads) {
    Value *shifted =
        build_shift(b, &arith_shrui, packed, (int64_t)load_index * type->element->width);
    FOR_USES (use, op_get_result(load))
      if (op_is(use->user, &arith_extui))
        value_replace_uses(op_get_result(use->user),
                           build_masked_extension(b, shifted, type->element->width,
                                                  op_get_result(use->user)->type));
    value_replace_uses(op_get_result(load), build_integer_cast(b, shifted, type, false));
  }
  FOR_EACH (load, loads) op_erase(load);
}

static Value *pack_channels(Builder *b, Ops stores, Type *packed_type) {
  Value *packed = nullptr;
  Type *type = op_get_operand(stores.items[0], 0)->type;
  FOR_EACH (store, stores) {
    Value *channel = op_get_operand(store, 0);
    Value *wide = op_is(channel->op, &arith_trunci) ? op_get_operand(channel->op, 0) : nullptr;
    channel = wide ? build_masked_extension(b, wide, type->element->width, packed_type)
                   : build_integer_cast(b, channel, packed_type, false);
    channel = build_shift(b, &arith_shli, channel, (int64_t)store_index * type->element->width);
    packed = packed ? build_binary(b, &arith_ori, packed, channel) : channel;
  }
  return build_value(
      b, &vector_bitcast, VALUES(packed),
      type_get_vector(INTS(type_count_elements(type) * stores.count), type->element));
}

// Loads that together cover the gaps between their narrow lanes share their loads. Each subvector
// of a vector takes its lanes from the same subvector of those, so no shuffle leaves its subvector.
static bool load_deinterleaved(Op *first, AffineAccess access, int distance) {
  Type *element = access.value->type->element;
  int lanes = count_access_lanes(access),
      subvector = SUBVECTOR_BYTES / (int)type_get_storage_size(element);
  SCOPED OpVec run = {};
  Type *packed_type = get_packed_type(access.value->type, distance);
  if ((!packed_type && (lanes <= subvector || lanes % subvector)) ||
      !find_adjacent_accesses(first, access, distance, &run))
    return false;
  Builder b = builder_before(first);
  access.index = shift_last_subscript(access.index, -INDEX_OF(run, first));
  access = linearize_access(&b, first, access);
  if (packed_type) {
    unpack_channels(&b, run.span, access, packed_type);
    return true;
  }
  SCOPED ValueVec sources = {};
  for (int source = 0; source < distance; source++) {
    SCOPED ValueVec subvectors = {};
    for (int start = source * subvector; start < lanes * distance; start += distance * subvector)
      vec_push(&subvectors,
               build_affine_load(&b, type_get_vector(INTS(subvector), element), access.memref,
                                 shift_last_subscript(access.index, start)));
    vec_push(&sources, build_concatenation(&b, subvectors.span));
  }
  Value *all = build_concatenation(&b, sources.span);
  FOR_EACH (load, run) {
    SCOPED IntVec mask = {};
    for (int lane = 0; lane < lanes; lane++) {
      int position = lane % subvector * distance + load_index;
      vec_push(&mask,
               position / subvector * lanes + lane / subvector * subvector + position % subvector);
    }
    value_replace_uses(op_get_result(load), build_shuffle(&b, all, all, mask.span));
  }
  FOR_EACH (load, run) op_erase(load);
  return true;
}

static Value *interleave_channels(Builder *b, Ops stores) {
  int distance = stores.count;
  int64_t lanes = vector_count_lanes(op_get_operand(stores.items[0], 0));
  SCOPED ValueVec channels = {};
  SCOPED IntVec mask = {};
  FOR_EACH (store, stores) vec_push(&channels, op_get_operand(store, 0));
  for (int at = 0; at < distance * lanes; at++)
    vec_push(&mask, at % distance * lanes + at / distance);
  Value *all = build_concatenation(b, channels.span);
  return build_shuffle(b, all, all, mask.span);
}

// Stores that together fill the gaps between their lanes become one.
static bool store_interleaved(Op *first, AffineAccess access, int distance) {
  SCOPED OpVec run = {};
  Op *last = find_adjacent_accesses(first, access, distance, &run);
  if (!last) return false;
  Builder b = builder_before(last);
  Type *packed_type = get_packed_type(access.value->type, distance);
  Value *whole =
      packed_type ? pack_channels(&b, run.span, packed_type) : interleave_channels(&b, run.span);
  affine_get_access(last, &access);
  access.index = shift_last_subscript(access.index, -INDEX_OF(run, last));
  access = linearize_access(&b, last, access);
  build_affine_store(&b, whole, access.memref, access.index);
  FOR_EACH (store, run) op_erase(store);
  return true;
}

static void expand_reversed(Op *op, AffineAccess access) {
  Builder b = builder_before(op);
  SCOPED IntVec mask = {};
  for (int lane = count_access_lanes(access) - 1; lane >= 0; lane--) vec_push(&mask, lane);
  AppliedMap start = shift_last_subscript(access.index, 1 - mask.count);
  Value *value = access.is_store ? access.value
                                 : build_affine_load(&b, access.value->type, access.memref, start);
  value = build_shuffle(&b, value, value, mask.span);
  if (access.is_store) build_affine_store(&b, value, access.memref, start);
  op_replace(op, access.is_store ? NO_VALUES : VALUES(value));
}

static bool try_shuffle(Op *op, AffineAccess access) {
  int64_t distance = get_lane_distance(op, access.memref->type);
  bool is_short = distance > 1 && distance <= MAX_INTERLEAVED;
  if (is_short && access.is_store) return store_interleaved(op, access, (int)distance);
  if (is_short && !load_deinterleaved(op, access, (int)distance))
    load_interleaved(op, access, distance);
  if (distance == -1) expand_reversed(op, access);
  return is_short || distance == -1;
}

static void expand_lanes(Op *op, AffineAccess access) {
  Builder b = builder_before(op);
  SCOPED ValueVec lanes = {};
  for (int lane = 0; lane < count_access_lanes(access); lane++) {
    AppliedMap index = shift_index(access.index, op_get_ints(op, LANE_STEP), lane);
    if (access.is_store)
      build_affine_store(&b, build_extract(&b, access.value, INTS(lane)), access.memref, index);
    else
      vec_push(&lanes, build_affine_load(&b, access.value->type->element, access.memref, index));
  }
  op_replace(op, access.is_store ? NO_VALUES
                                 : VALUES(build_from_elements(&b, lanes.span, access.value->type)));
}

void expand_strided_accesses(Op *root) {
  SCOPED OpVec marked = {};
  WALK (op, root)
    if (op_get_attr(op, LANE_STEP)) vec_push(&marked, op);
  AffineAccess access;
  FOR_EACH (op, marked)
    if (!op->erased && affine_get_access(op, &access)) try_square(op, access);
  FOR_EACH (op, marked)
    if (!op->erased && affine_get_access(op, &access) && !try_shuffle(op, access))
      expand_lanes(op, access);
}
