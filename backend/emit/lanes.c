// Vectors as registers, and the ops that only move their lanes. libgccjit has no shuffle, but GCC
// finds one in a vector that is built from the lanes of two others of its size.
#include "backend/emit/emitter.h"

int get_lane_count(Type *vector) { return (int)type_count_elements(vector); }

int get_default_lane_bytes(Type *vector) {
  return type_is_bool(vector->element) ? MASK_LANE_BYTES
                                       : (int)type_get_storage_size(vector->element);
}

int register_bytes(Emitter *e, LoweredValue vector) {
  int bytes = MIN_VECTOR_BYTES, needed = get_lane_count(vector.type) * vector.lane_bytes;
  while (bytes < needed && bytes < e->options->target.vector_bytes) bytes *= 2;
  return bytes;
}

LoweredValue new_vector(Emitter *e, Type *type, int lane_bytes) {
  int bytes = register_bytes(e, (LoweredValue){type, .lane_bytes = lane_bytes});
  LoweredValue lowered =
      new_lowered(e, type, (int)ceil_div((int64_t)get_lane_count(type) * lane_bytes, bytes));
  lowered.lane_bytes = lane_bytes;
  return lowered;
}

static GccType *get_repeated_type(Emitter *e, GccType *element, int count, bool is_array) {
  const void *key =
      intern_bytes(e->ctx, (intptr_t[]){(intptr_t)element, count, is_array}, 3 * sizeof(intptr_t));
  GccType *type = map_get(&e->named, key);
  if (!type) {
    type = is_array ? NEW(array_type, element, count) : GCC(type_get_vector, element, count);
    map_set(&e->named, key, type);
  }
  return type;
}

GccType *register_type(Emitter *e, GccType *lane, int lane_bytes, int bytes) {
  return get_repeated_type(e, lane, bytes / lane_bytes, false);
}

static GccType *get_lane_type(Emitter *e, LoweredValue vector) {
  Type *element = vector.type->element;
  return type_is_bool(element) ? get_unsigned_type(e, vector.lane_bytes)
                               : get_scalar_type(e, element);
}

GccType *get_part_type(Emitter *e, LoweredValue vector) {
  return register_type(e, get_lane_type(e, vector), vector.lane_bytes, register_bytes(e, vector));
}

Rvalue *extract_subregister(Emitter *e, Rvalue *whole, GccType *subregister_type, int count,
                            int position) {
  Rvalue *subregisters = NEW(bitcast, whole, get_repeated_type(e, subregister_type, count, true));
  return read_lvalue(e, NEW(array_access, subregisters, new_word(e, position)));
}

Rvalue *emit_lane(Emitter *e, LoweredValue vector, int lane) {
  int each = register_bytes(e, vector) / vector.lane_bytes;
  Rvalue *bits = extract_subregister(e, vector.parts.items[lane / each], get_lane_type(e, vector),
                                     each, lane % each);
  return type_is_bool(vector.type->element) ? wrap_to_width(e, vector.type->element, bits) : bits;
}

LoweredValue vector_from_lanes(Emitter *e, Type *type, int lane_bytes, Rvalues lanes) {
  LoweredValue lowered = new_vector(e, type, lane_bytes);
  int each = register_bytes(e, lowered) / lane_bytes;
  GccType *lane = get_lane_type(e, lowered);
  Rvalue **filled = ARENA_NEW(&e->arena, Rvalue *, each);
  for (int part = 0; part < lowered.parts.count; part++) {
    for (int i = 0; i < each; i++) {
      // Idle lanes repeat the last one, so that they cannot trap or be slow where it is not.
      filled[i] = lanes.items[MIN(part * each + i, lanes.count - 1)];
      if (type_is_bool(type->element))
        filled[i] = NEW(unary_op, GCC_JIT_UNARY_OP_MINUS, lane, new_cast(e, filled[i], lane));
    }
    lowered.parts.items[part] =
        part && lanes.count == 1
            ? lowered.parts.items[0]
            : assign_temporary(e, NEW(rvalue_from_vector, get_part_type(e, lowered), each, filled));
  }
  return lowered;
}

// Where a lane of a new register comes from.
typedef struct {
  Rvalue *source; // null if it does not matter
  int size, lane; // both in lanes
} Pick;
typedef SPAN(Pick) Picks;

// The first pick whose source has fewer than `size` lanes and is none of the two, or an empty one.
static Pick find_other_source(Picks picks, int size, Rvalue *first, Rvalue *second) {
  FOR_EACH (pick, picks)
    if (pick.source && pick.size < size && pick.source != first && pick.source != second)
      return pick;
  return (Pick){};
}

// How many registers of the result's size the lanes come from.
static int count_pieces(Picks picks) {
  int count = 0;
  FOR_EACH (pick, picks) {
    bool is_new = pick.source;
    for (int i = 0; i < pick_index; i++)
      is_new &= picks.items[i].source != pick.source ||
                picks.items[i].lane / picks.count != pick.lane / picks.count;
    count += is_new;
  }
  return count;
}

static void split_larger_sources(Emitter *e, LoweredValue result, Picks picks) {
  int size = picks.count;
  // In a second merge, GCC would see sources of two sizes, and move their lanes one by one.
  bool must_hide = count_pieces(picks) > 2;
  for (int i = 0; i < size; i++) {
    Pick large = picks.items[i];
    if (large.size <= size) continue;
    int position = large.lane / size;
    Rvalue *subregister_type =
        extract_subregister(e, large.source, get_part_type(e, result), large.size / size, position);
    subregister_type =
        must_hide ? emit_opaque_copy(e, subregister_type) : assign_temporary(e, subregister_type);
    FOR_EACH (pick, picks)
      if (pick.source == large.source && pick.lane / size == position)
        picks.items[pick_index] = (Pick){subregister_type, size, pick.lane % size};
  }
}

static void join_smaller_sources(Emitter *e, LoweredValue result, Picks picks) {
  for (int size = MIN_VECTOR_BYTES / result.lane_bytes; size < picks.count; size *= 2) {
    int bytes = 2 * size * result.lane_bytes;
    Instruction join;
    target_select_instruction(&e->options->target, (InstructionQuery){VECTOR_CONCATENATE, bytes},
                              &join);
    for (Rvalue *low; (low = find_other_source(picks, 2 * size, nullptr, nullptr).source);) {
      Rvalue *high = find_other_source(picks, 2 * size, low, nullptr).source ?: low;
      Lvalue *both =
          new_local(e, register_type(e, get_lane_type(e, result), result.lane_bytes, bytes));
      add_instruction(e, &join, both, RVALUES(low, high));
      FOR_EACH (pick, picks)
        if (pick.source == low || pick.source == high) {
          // A source that fills both halves is picked from the nearer one.
          bool is_high = low == high ? pick_index / size % 2 : pick.source == high;
          picks.items[pick_index] =
              (Pick){read_lvalue(e, both), 2 * size, pick.lane + is_high * size};
        }
    }
  }
}

Rvalue *emit_opaque_copy(Emitter *e, Rvalue *value) {
  Instruction copy;
  if (!e->options->optimizes ||
      !target_select_instruction(&e->options->target, (InstructionQuery){VECTOR_OPAQUE_COPY},
                                 &copy))
    return assign_temporary(e, value);
  Lvalue *hidden = new_local(e, get_rvalue_type(e, value));
  add_instruction(e, &copy, hidden, RVALUES(value));
  return read_lvalue(e, hidden);
}

// Moves the lanes that come from two sources into their places in a new one.
static Rvalue *merge_sources(Emitter *e, LoweredValue result, Picks picks, Rvalue *first,
                             Rvalue *second) {
  Rvalue **lanes = ARENA_NEW(&e->arena, Rvalue *, picks.count);
  bool is_unchanged = !second;
  FOR_EACH (pick, picks) {
    if (!pick.source || (pick.source != first && pick.source != second))
      pick = (Pick){first, picks.count, pick_index};
    is_unchanged &= pick.lane == pick_index;
    lanes[pick_index] =
        extract_subregister(e, pick.source, get_lane_type(e, result), picks.count, pick.lane);
  }
  if (is_unchanged) return first;
  Rvalue *merged =
      emit_opaque_copy(e, NEW(rvalue_from_vector, get_part_type(e, result), picks.count, lanes));
  FOR_EACH (pick, picks)
    if (pick.source && (pick.source == first || pick.source == second))
      picks.items[pick_index] = (Pick){merged, picks.count, pick_index};
  return merged;
}

static Rvalue *pick_register(Emitter *e, LoweredValue result, Picks picks) {
  split_larger_sources(e, result, picks);
  join_smaller_sources(e, result, picks);
  Rvalue *merged = find_other_source(picks, INT32_MAX, nullptr, nullptr).source;
  if (!merged) return read_lvalue(e, new_local(e, get_part_type(e, result)));
  do {
    Rvalue *next = find_other_source(picks, INT32_MAX, merged, nullptr).source;
    merged = merge_sources(e, result, picks, merged, next);
  } while (find_other_source(picks, INT32_MAX, merged, nullptr).source);
  return merged;
}

static Pick locate_lane(Emitter *e, const LoweredValue *sources, int64_t lane) {
  if (lane < 0) return (Pick){};
  for (; lane >= get_lane_count(sources->type); sources++) lane -= get_lane_count(sources->type);
  int size = register_bytes(e, *sources) / sources->lane_bytes;
  return (Pick){sources->parts.items[lane / size], size, (int)(lane % size)};
}

LoweredValue shuffle_lanes(Emitter *e, Type *type, const LoweredValue *sources, Ints picks) {
  LoweredValue result = new_vector(e, type, sources->lane_bytes);
  int each = register_bytes(e, result) / result.lane_bytes;
  Picks located = {ARENA_NEW(&e->arena, Pick, each), each};
  for (int part = 0; part < result.parts.count; part++) {
    for (int i = 0, lane = part * each; i < each; i++, lane++)
      located.items[i] = locate_lane(e, sources, lane < picks.count ? picks.items[lane] : -1);
    result.parts.items[part] = pick_register(e, result, located);
  }
  return result;
}

LoweredValue shuffle_strided(Emitter *e, Type *type, const LoweredValue *sources, int first,
                             int stride) {
  SCOPED IntVec picks = {};
  for (int i = 0; i < get_lane_count(type); i++) vec_push(&picks, first + (int64_t)i * stride);
  return shuffle_lanes(e, type, sources, picks.span);
}

LoweredValue reinterpret_vector(Emitter *e, LoweredValue vector, Type *type) {
  int bytes = get_lane_count(vector.type) * vector.lane_bytes;
  LoweredValue result = new_vector(e, type, bytes / get_lane_count(type));
  FOR_EACH (part, vector.parts)
    result.parts.items[part_index] = new_bitcast(e, part, get_part_type(e, result));
  return result;
}

// A scalar as a vector of one lane or, if it is to be inserted, of as many as `like` has.
static LoweredValue as_vector(Emitter *e, Value *value, LoweredValue like) {
  LoweredValue lowered = get_lowered(e, value);
  if (value->type->kind == TYPE_VECTOR) return resize_mask(e, lowered, like.lane_bytes);
  int lanes = register_bytes(e, like) / like.lane_bytes;
  return vector_from_lanes(e, type_get_vector(INTS(lanes), value->type), like.lane_bytes,
                           lowered.parts);
}

// For the ops whose lanes all come from constant places in their one or two operands.
static void emit_lane_moves(Emitter *e, Op *op) {
  LoweredValue like = get_lowered(e, LAST(op->operands));
  LoweredValue sources[] = {as_vector(e, op_get_operand(op, 0), like), like};
  SCOPED IntVec picks = {};
  vector_get_lane_sources(op, &picks);
  if (type_is_scalar(op_get_result(op)->type))
    return define_scalar(e, op_get_result(op),
                         assign_temporary(e, emit_lane(e, like, (int)MAX(picks.items[0], 0))));
  if (type_is_scalar(op_get_operand(op, 0)->type))
    FOR_EACH (pick, picks)
      picks.items[pick_index] = pick > 0 ? pick - 1 + get_lane_count(sources[0].type) : pick;
  define_value(e, op_get_result(op),
               shuffle_lanes(e, op_get_result(op)->type, sources, picks.span));
}

static void emit_broadcast(Emitter *e, Op *op) {
  LoweredValue source = get_lowered(e, op_get_operand(op, 0));
  Type *type = op_get_result(op)->type;
  if (source.type->kind == TYPE_VECTOR) return emit_lane_moves(e, op);
  define_value(e, op_get_result(op),
               vector_from_lanes(e, type, get_default_lane_bytes(type), source.parts));
}

// Puts a vector in memory, and returns the address of the part at the op's dynamic position. One
// that is out of bounds gives poison, so any part will do.
static Rvalue *spill_for_position(Emitter *e, Op *op, LoweredValue vector, Rvalue **whole) {
  Type *type = vector.type;
  *whole = new_buffer(e, type_get_storage_size(type), WORD_BYTES);
  store_value(e, vector, *whole);
  Values dynamic = op_get_group(op, "dynamic_position");
  Rvalue *address = *whole;
  int next = 0;
  FOR_EACH (at, op_get_ints(op, "static_position")) {
    Ints inner = DROP(type->shape, at_index + 1);
    Type *part = inner.count ? type_get_vector(inner, type->element) : type->element;
    Rvalue *index = at == DYNAMIC ? get_scalar(e, dynamic.items[next++]) : new_word(e, at);
    index = emit_conditional(e, COMPARE(LT, index, new_word(e, type->shape.items[at_index])), index,
                             new_word(e, 0));
    address =
        advance_pointer(e, address, BINARY(MULT, index, new_word(e, type_get_storage_size(part))));
  }
  return assign_temporary(e, address);
}

// The first of the ops in the block of `op` that extract one integer each from its vector, as a
// gather does with its indices; null if there are few.
static Op *find_first_extraction(Op *op) {
  Op *first = op;
  int count = 0;
  FOR_USES (use, op_get_operand(op, 0)) {
    if (!op_is(use->user, &vector_extract) || use->user->block != op->block ||
        use->user->operands.count != 1 || op_get_result(use->user)->type != op_get_result(op)->type)
      continue;
    count++;
    if (op_is_before(use->user, first)) first = use->user;
  }
  return count >= 8 ? first : nullptr;
}

// Loads take less time than moves from the lanes of a vector register to general ones.
static bool extract_through_memory(Emitter *e, Op *op) {
  Type *type = op_get_result(op)->type;
  LoweredValue vector = get_lowered(e, op_get_operand(op, 0));
  int bytes = register_bytes(e, vector);
  Instruction store;
  Op *first = type_is_int_or_index(type) && fills_storage(type) && type_get_rank(vector.type) == 1
                  ? find_first_extraction(op)
                  : nullptr;
  if (!first || !target_select_instruction(&e->options->target,
                                           (InstructionQuery){VECTOR_OPAQUE_STORE, bytes}, &store))
    return false;
  if (op == first) {
    Rvalue *buffer = new_buffer(e, (int64_t)bytes * vector.parts.count, bytes);
    FOR_EACH (part, vector.parts)
      add_instruction(
          e, &store,
          dereference_at(e, get_rvalue_type(e, part), buffer, (int64_t)part_index * bytes),
          RVALUES(part));
    map_set(&e->made, first, buffer);
  }
  int64_t offset = MAX(op_get_ints(op, "static_position").items[0], 0) * vector.lane_bytes;
  define_scalar(e, op_get_result(op),
                load_at(e, get_scalar_type(e, type), map_get(&e->made, first), offset));
  return true;
}

static void emit_extract(Emitter *e, Op *op) {
  if (op->operands.count == 1 && extract_through_memory(e, op)) return;
  if (op->operands.count == 1) return emit_lane_moves(e, op);
  Rvalue *whole, *part = spill_for_position(e, op, get_lowered(e, op_get_operand(op, 0)), &whole);
  define_value(e, op_get_result(op), load_value(e, op_get_result(op)->type, part));
}

static void emit_insert(Emitter *e, Op *op) {
  if (op->operands.count == 2) return emit_lane_moves(e, op);
  Rvalue *whole, *part = spill_for_position(e, op, get_lowered(e, op_get_operand(op, 1)), &whole);
  store_value(e, get_lowered(e, op_get_operand(op, 0)), part);
  define_value(e, op_get_result(op), load_value(e, op_get_result(op)->type, whole));
}

static void emit_from_elements(Emitter *e, Op *op) {
  SCOPED RvalueVec lanes = {};
  FOR_EACH (operand, op->operands) vec_push(&lanes, get_scalar(e, operand));
  Type *type = op_get_result(op)->type;
  define_value(e, op_get_result(op),
               vector_from_lanes(e, type, get_default_lane_bytes(type), lanes.span));
}

static void emit_to_elements(Emitter *e, Op *op) {
  LoweredValue source = get_lowered(e, op_get_operand(op, 0));
  FOR_EACH (result, op->results)
    define_scalar(e, result, assign_temporary(e, emit_lane(e, source, result_index)));
}

static void emit_shape_cast(Emitter *e, Op *op) {
  define_value(e, op_get_result(op), get_lowered(e, op_get_operand(op, 0)));
}

static Rvalue *lane_as_word(Emitter *e, LoweredValue vector, int lane) {
  GccType *bits = get_unsigned_type(e, (int)type_get_storage_size(vector.type->element));
  return new_cast(e, new_bitcast(e, emit_lane(e, vector, lane), bits), e->word);
}

// A lane of that type, from the vector's bits as one long number.
static Rvalue *regroup_bits(Emitter *e, LoweredValue vector, Type *type, int lane) {
  int width = vector.type->element->width, start = lane * type->width;
  Rvalue *bits = new_word(e, 0);
  for (int i = start / width; i * width < start + type->width; i++) {
    int shift = i * width - start;
    Rvalue *subregister_type = lane_as_word(e, vector, i);
    subregister_type = shift < 0 ? BINARY(RSHIFT, subregister_type, new_word(e, -shift))
                                 : BINARY(LSHIFT, subregister_type, new_word(e, shift));
    bits = BINARY(BITWISE_OR, bits, subregister_type);
  }
  return assign_temporary(e,
                          new_bitcast(e, wrap_to_width(e, type_get_int(e->ctx, type->width), bits),
                                      get_scalar_type(e, type)));
}

// All lanes of an i1 vector as one integer; null if the target has no quick way.
static Rvalue *emit_mask_bits(Emitter *e, LoweredValue mask, Type *type) {
  if (mask.lane_bytes == 2) mask = resize_mask(e, mask, 1);
  int bytes = register_bytes(e, mask);
  Instruction gather;
  if (!target_select_instruction(&e->options->target,
                                 (InstructionQuery){VECTOR_MASK_BITS, bytes, mask.lane_bytes},
                                 &gather))
    return nullptr;
  Rvalue *bits = new_word(e, 0);
  FOR_EACH (part, mask.parts) {
    Lvalue *some = new_local(e, e->word);
    add_instruction(e, &gather, some, RVALUES(part));
    bits = BINARY(
        BITWISE_OR, bits,
        BINARY(LSHIFT, read_lvalue(e, some), new_word(e, part_index * bytes / mask.lane_bytes)));
  }
  return assign_temporary(e,
                          new_bitcast(e, wrap_to_width(e, type_get_int(e->ctx, type->width), bits),
                                      get_scalar_type(e, type)));
}

LoweredValue regroup_lanes(Emitter *e, LoweredValue vector, Type *type) {
  LoweredValue result = reinterpret_vector(e, vector, type);
  FOR_EACH (part, result.parts) result.parts.items[part_index] = emit_opaque_copy(e, part);
  return result;
}

static void emit_bitcast(Emitter *e, Op *op) {
  LoweredValue source = get_lowered(e, op_get_operand(op, 0));
  Type *type = op_get_result(op)->type;
  if (fills_storage(source.type->element) && fills_storage(type->element))
    return define_value(e, op_get_result(op), regroup_lanes(e, source, type));
  SCOPED RvalueVec lanes = {};
  Rvalue *whole = type_is_bool(source.type->element) && get_lane_count(type) == 1
                      ? emit_mask_bits(e, source, type->element)
                      : nullptr;
  for (int i = 0; i < get_lane_count(type); i++)
    vec_push(&lanes, whole ? whole : regroup_bits(e, source, type->element, i));
  define_value(e, op_get_result(op),
               vector_from_lanes(e, type, get_default_lane_bytes(type), lanes.span));
}

static void emit_lanes_view(Emitter *e, Op *op) {
  LoweredValue source = get_lowered(e, op_get_operand(op, 0));
  int rank = type_get_rank(source.type);
  Rvalue *lane_count = new_word(e, LAST(op_get_result(op)->type->shape));
  SCOPED RvalueVec fields = {};
  vec_append(&fields, SLICE(source.parts, 0, FIELD_SIZES + rank));
  fields.items[FIELD_OFFSET] =
      assign_temporary(e, BINARY(MULT, fields.items[FIELD_OFFSET], lane_count));
  vec_push(&fields, lane_count);
  for (int dim = 0; dim < rank; dim++)
    vec_push(&fields,
             assign_temporary(e, BINARY(MULT, *get_memref_stride(source, dim), lane_count)));
  vec_push(&fields, new_word(e, 1));
  define_value(e, op_get_result(op), lower_memref(e, op_get_result(op)->type, fields.span));
}

static void emit_table_row(Emitter *e, Op *op) {
  Attr *table = op_get_attr(op, "table");
  if (!map_get(&e->made, table))
    map_set(&e->made, table, define_constant_bytes(e, (Bytes){table->bytes, table->size}));
  Rvalue *address =
      advance_pointer(e, map_get(&e->made, table), get_scalar(e, op_get_operand(op, 0)));
  define_value(e, op_get_result(op), load_value(e, op_get_result(op)->type, address));
}

const OpHandler lane_handlers[] = {
    {&weft_table_row, emit_table_row},
    {&weft_permute, emit_elementwise},
    {&weft_multiply_pairs, emit_elementwise},
    {&weft_sum_differences, emit_elementwise},
    {&weft_lanes, emit_lanes_view},
    {&vector_broadcast, emit_broadcast},
    {&vector_transpose, emit_lane_moves},
    {&vector_shuffle, emit_lane_moves},
    {&vector_extract, emit_extract},
    {&vector_extract_strided_slice, emit_lane_moves},
    {&vector_insert, emit_insert},
    {&vector_insert_strided_slice, emit_lane_moves},
    {&vector_from_elements, emit_from_elements},
    {&vector_to_elements, emit_to_elements},
    {&vector_shape_cast, emit_shape_cast},
    {&vector_bitcast, emit_bitcast},
    {&vector_fma, emit_elementwise},
    {},
};
