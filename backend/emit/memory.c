// Memrefs: their descriptors, and loads and stores.
#include "backend/emit/addresses.h"
#include "backend/emit/overlap.h"
#include "backend/runtime/datum.h"

LoweredValue lower_memref(Emitter *e, Type *type, Rvalues fields) {
  LoweredValue lowered = new_lowered(e, type, FIELD_SIZES + 2 * type_get_rank(type));
  SCOPED IntVec known = {};
  vec_append(&known, INTS(DYNAMIC, DYNAMIC, 0));
  vec_append(&known, type->shape);
  int64_t offset = DYNAMIC;
  type_get_strides(type, &known, &offset);
  known.items[FIELD_OFFSET] = offset;
  FOR_EACH (value, known)
    lowered.parts.items[value_index] =
        value == DYNAMIC ? fields.items[value_index] : new_word(e, value);
  return lowered;
}

static void set_row_major_strides(Emitter *e, LoweredValue *memref) {
  Rvalue *stride = new_word(e, 1);
  for (int dim = type_get_rank(memref->type) - 1; dim >= 0; dim--) {
    if (!*get_memref_stride(*memref, dim))
      *get_memref_stride(*memref, dim) = assign_temporary(e, stride);
    stride = BINARY(MULT, *get_memref_stride(*memref, dim), get_memref_size(*memref, dim));
  }
}

GccType *get_unranked_type(Emitter *e) {
  const char *name = intern(e->ctx, "unranked");
  GccType *type = map_get(&e->named, name);
  if (!type) {
    gcc_jit_field *words =
        NEW(field, NEW(array_type, e->word, UNRANKED_BYTES / WORD_BYTES), "words");
    type = GCC(struct_as_type, NEW(struct_type, name, 1, &words));
    map_set(&e->named, name, type);
  }
  return type;
}

Rvalue *spill_unranked(Emitter *e, LoweredValue memref) {
  Lvalue *copy = new_local(e, get_unranked_type(e));
  add_assignment(e, copy, memref.parts.items[0]);
  return take_address(e, copy);
}

static Rvalue *emit_descriptor_size(Emitter *e, Rvalue *rank) {
  return BINARY(MULT, BINARY(PLUS, BINARY(PLUS, rank, rank), new_word(e, FIELD_SIZES)),
                new_word(e, WORD_BYTES));
}

static void copy_bytes(Emitter *e, Rvalue *to, Rvalue *from, Rvalue *size) {
  add_evaluation(e, call_builtin(e, "__builtin_memmove", RVALUES(to, from, size)));
}

// Only the low bits of a narrow integer count.
static Rvalue *load_scalar(Emitter *e, Type *type, Rvalue *address, int64_t offset) {
  return wrap_to_width(e, type, load_at(e, get_scalar_type(e, type), address, offset));
}

// Whether its lanes follow one another in memory just as in its registers.
static bool is_packed(Type *vector) {
  int last = get_lane_count(vector) - 1;
  return fills_storage(vector->element) &&
         get_lane_byte_offset(vector, last) == last * type_get_storage_size(vector->element);
}

// How many lanes from `first` on one load or store can move: all of a register, or a power of two.
static int count_movable_lanes(Emitter *e, LoweredValue vector, int first) {
  int count = register_bytes(e, vector) / vector.lane_bytes;
  while (count > get_lane_count(vector.type) - first) count /= 2;
  return count;
}

// A piece of less than a register moves as one integer.
static LoweredValue load_subvector(Emitter *e, Type *type, Rvalue *address, int64_t offset) {
  LoweredValue subvector = new_vector(e, type, get_default_lane_bytes(type));
  int bytes = get_lane_count(type) * subvector.lane_bytes;
  if (bytes >= MIN_VECTOR_BYTES) {
    subvector.parts.items[0] = load_at(e, get_part_type(e, subvector), address, offset);
    return subvector;
  }
  int wide = MAX(bytes, 4);
  GccType *lane = get_unsigned_type(e, wide);
  Rvalue *zero = new_integer(e, lane, 0);
  Rvalue *lanes[] = {new_cast(e, load_at(e, get_unsigned_type(e, bytes), address, offset), lane),
                     zero, zero, zero};
  Rvalue *filled = NEW(rvalue_from_vector, register_type(e, lane, wide, MIN_VECTOR_BYTES),
                       MIN_VECTOR_BYTES / wide, lanes);
  subvector.parts.items[0] =
      emit_opaque_copy(e, new_bitcast(e, filled, get_part_type(e, subvector)));
  return subvector;
}

static LoweredValue load_vector(Emitter *e, Type *type, Rvalue *address) {
  LoweredValue lowered = {type, .lane_bytes = get_default_lane_bytes(type)};
  if (!is_packed(type)) {
    SCOPED RvalueVec lanes = {};
    for (int i = 0; i < get_lane_count(type); i++)
      vec_push(&lanes, load_scalar(e, type->element, address, get_lane_byte_offset(type, i)));
    return vector_from_lanes(e, type, lowered.lane_bytes, lanes.span);
  }
  SCOPED VEC(LoweredValue) subvectors = {};
  for (int first = 0, count; first < get_lane_count(type); first += count) {
    count = count_movable_lanes(e, lowered, first);
    vec_push(&subvectors, load_subvector(e, type_get_vector(INTS(count), type->element), address,
                                         (int64_t)first * lowered.lane_bytes));
  }
  return shuffle_strided(e, type, subvectors.items, 0, 1);
}

// Bypasses the caches if the address turns out to be aligned, for the register or for its pieces.
static void stream_register(Emitter *e, Rvalue *value, int bytes, Rvalue *address) {
  Instruction stream;
  if (!target_select_instruction(&e->options->target, (InstructionQuery){VECTOR_STREAM, bytes},
                                 &stream))
    return store_at(e, value, address, 0);
  Rvalue *excess = BINARY(BITWISE_AND, new_bitcast(e, address, e->word), new_word(e, bytes - 1));
  GccBlock *aligned = begin_unlikely(e, is_nonzero(e, excess)), *after = new_block(e);
  if (bytes > MIN_VECTOR_BYTES) {
    GccType *subvector =
        register_type(e, get_unsigned_type(e, WORD_BYTES), WORD_BYTES, MIN_VECTOR_BYTES);
    for (int i = 0, count = bytes / MIN_VECTOR_BYTES; i < count; i++)
      stream_register(
          e, assign_temporary(e, extract_subregister(e, value, subvector, count, i)),
          MIN_VECTOR_BYTES,
          assign_temporary(
              e, advance_pointer(e, address, new_word(e, (int64_t)i * MIN_VECTOR_BYTES))));
  } else {
    store_at(e, value, address, 0);
  }
  add_jump(e, after);
  e->frame->block = aligned;
  add_instruction(e, &stream, dereference_at(e, get_rvalue_type(e, value), address, 0),
                  RVALUES(value));
  continue_at(e, after);
  e->frame->has_streamed = true;
}

static void store_vector(Emitter *e, LoweredValue lowered, Rvalue *address, bool is_streamed) {
  Type *type = lowered.type;
  if (!is_packed(type)) {
    for (int i = 0; i < get_lane_count(type); i++)
      store_at(e, emit_lane(e, lowered, i), address, get_lane_byte_offset(type, i));
    return;
  }
  for (int first = 0, count; first < get_lane_count(type); first += count) {
    count = count_movable_lanes(e, lowered, first);
    int bytes = count * lowered.lane_bytes;
    LoweredValue subvector =
        shuffle_strided(e, type_get_vector(INTS(count), type->element), &lowered, first, 1);
    Rvalue *value = subvector.parts.items[0];
    int64_t offset = (int64_t)first * lowered.lane_bytes;
    if (bytes < MIN_VECTOR_BYTES)
      value =
          extract_subregister(e, value, get_unsigned_type(e, bytes), MIN_VECTOR_BYTES / bytes, 0);
    if (is_streamed && bytes >= MIN_VECTOR_BYTES)
      stream_register(e, value, bytes,
                      assign_temporary(e, advance_pointer(e, address, new_word(e, offset))));
    else
      store_at(e, value, address, offset);
  }
}

LoweredValue load_value(Emitter *e, Type *type, Rvalue *address) {
  if (type_is_scalar(type)) return new_single_lowered(e, type, load_scalar(e, type, address, 0));
  if (type->kind == TYPE_VECTOR) return load_vector(e, type, address);
  if (!type->unranked) return unpack_value(e, type, address, &(int64_t){});
  Lvalue *memref = new_local(e, get_unranked_type(e));
  Rvalue *rank = load_at(e, e->word, address, 0);
  store_at(e, rank, take_address(e, memref), 0);
  copy_bytes(e, advance_pointer(e, take_address(e, memref), new_word(e, WORD_BYTES)),
             load_at(e, e->pointer, address, WORD_BYTES), emit_descriptor_size(e, rank));
  return new_single_lowered(e, type, read_lvalue(e, memref));
}

void store_value(Emitter *e, LoweredValue lowered, Rvalue *address) {
  if (lowered.type->kind == TYPE_VECTOR) return store_vector(e, lowered, address, false);
  if (!lowered.type->unranked) return pack_value(e, lowered, address, &(int64_t){});
  Rvalue *copy = spill_unranked(e, lowered), *rank = load_at(e, e->word, copy, 0);
  Rvalue *size = emit_descriptor_size(e, rank);
  Rvalue *descriptor = assign_temporary(e, call_library(e, "malloc", e->pointer, RVALUES(size)));
  emit_fault_if(e, COMPARE(EQ, descriptor, new_null_pointer(e)), (Location){}, "out of memory",
                NO_RVALUES);
  copy_bytes(e, descriptor, advance_pointer(e, copy, new_word(e, WORD_BYTES)), size);
  store_at(e, rank, address, 0);
  store_at(e, descriptor, address, WORD_BYTES);
}

// Of an op whose operands end with a memref and its indices.
static Rvalue *emit_accessed_address(Emitter *e, Op *op, int memref) {
  return emit_element_address(e, op_get_operand(op, memref), DROP(op->operands, memref + 1));
}

static void emit_load(Emitter *e, Op *op) {
  Type *type = op_get_result(op)->type;
  const Variable *promoted = get_promoted_variable(e, op_get_operand(op, 0));
  if (!promoted)
    return define_value(
        e, op_get_result(op),
        load_value(e, type, get_shared_address(e, op_get_operand(op, 0), DROP(op->operands, 1))));
  Variable copy = new_variable(e, type);
  set_variable(e, copy, promoted->lowered);
  define_value(e, op_get_result(op), copy.lowered);
}

static void emit_store(Emitter *e, Op *op) {
  LoweredValue value = get_lowered(e, op_get_operand(op, 0));
  const Variable *promoted = get_promoted_variable(e, op_get_operand(op, 1));
  if (promoted) return set_variable(e, *promoted, value);
  Rvalue *address = get_shared_address(e, op_get_operand(op, 1), DROP(op->operands, 2));
  if (value.type->kind == TYPE_VECTOR)
    store_vector(e, value, address, op_get_int(op, "nontemporal"));
  else
    store_value(e,
                e->exposes_descriptors ? export_value(e, value, BUFFER_EXPORTED | BUFFER_ALIASED)
                                       : value,
                address);
}

static void emit_prefetch(Emitter *e, Op *op) {
  GccType *type = get_signed_type(e, sizeof(int));
  Rvalues arguments =
      RVALUES(emit_accessed_address(e, op, 0), new_integer(e, type, op_get_int(op, "isWrite") != 0),
              new_integer(e, type, op_get_int(op, "localityHint")));
  add_evaluation(e, call_builtin(e, "__builtin_prefetch", arguments));
}

static void emit_compare_exchange(Emitter *e, Op *op) {
  Type *type = op_get_result(op)->type;
  Rvalue *found =
      compare_exchange(e, emit_accessed_address(e, op, 2), (int)type_get_storage_size(type),
                       get_scalar(e, op_get_operand(op, 0)), get_scalar(e, op_get_operand(op, 1)));
  define_scalar(e, op_get_result(op), assign_temporary(e, wrap_to_width(e, type, found)));
}

// The address of an unranked memref's rank, for position -1, or of a field of its descriptor.
static Rvalue *emit_unranked_field(Emitter *e, LoweredValue memref, Rvalue *position) {
  Rvalue *words = BINARY(PLUS, position, new_word(e, 1));
  return advance_pointer(e, spill_unranked(e, memref),
                         BINARY(MULT, words, new_word(e, WORD_BYTES)));
}

Rvalue *emit_memref_pointer(Emitter *e, LoweredValue memref, int field) {
  if (!memref.type->unranked) return memref.parts.items[field];
  return load_at(e, e->pointer, emit_unranked_field(e, memref, new_word(e, field)), 0);
}

static void emit_rank(Emitter *e, Op *op) {
  LoweredValue memref = get_lowered(e, op_get_operand(op, 0));
  define_scalar(e, op_get_result(op),
                memref.type->unranked ? load_at(e, e->word, spill_unranked(e, memref), 0)
                                      : new_word(e, type_get_rank(memref.type)));
}

static void emit_aligned_pointer(Emitter *e, Op *op) {
  Rvalue *pointer = emit_memref_pointer(e, get_lowered(e, op_get_operand(op, 0)), FIELD_ALIGNED);
  define_scalar(e, op_get_result(op), assign_temporary(e, new_bitcast(e, pointer, e->word)));
}

// A dimension that does not exist has some size.
static void emit_dim(Emitter *e, Op *op) {
  LoweredValue memref = get_lowered(e, op_get_operand(op, 0));
  Rvalue *dim = get_scalar(e, op_get_operand(op, 1)), *size = new_word(e, 0);
  int64_t constant = -1;
  value_get_int(op_get_operand(op, 1), &constant);
  if (memref.type->unranked) {
    dim = BINARY(PLUS, BINARY(MODULO, dim, new_word(e, DATUM_MAX_RANK)), new_word(e, FIELD_SIZES));
    size = load_at(e, e->word, emit_unranked_field(e, memref, dim), 0);
  }
  for (int i = 0; i < type_get_rank(memref.type); i++)
    if (i == constant)
      size = get_memref_size(memref, i);
    else if (constant < 0)
      size =
          emit_conditional(e, COMPARE(EQ, dim, new_word(e, i)), get_memref_size(memref, i), size);
  define_scalar(e, op_get_result(op), size);
}

static void emit_cast(Emitter *e, Op *op) {
  LoweredValue lowered = get_lowered(e, op_get_operand(op, 0));
  Type *type = op_get_result(op)->type;
  if (type->unranked && !lowered.type->unranked) {
    Lvalue *memref = new_local(e, get_unranked_type(e));
    store_at(e, new_word(e, type_get_rank(lowered.type)), take_address(e, memref), 0);
    pack_value(e, lowered, take_address(e, memref), &(int64_t){WORD_BYTES});
    lowered = new_single_lowered(e, type, read_lvalue(e, memref));
  } else if (!type->unranked) {
    lowered = lowered.type->unranked
                  ? unpack_value(e, type, spill_unranked(e, lowered), &(int64_t){WORD_BYTES})
                  : lower_memref(e, type, lowered.parts);
  }
  define_value(e, op_get_result(op), lowered);
}

static void emit_extract_strided_metadata(Emitter *e, Op *op) {
  LoweredValue memref = get_lowered(e, op_get_operand(op, 0));
  define_value(e, op_get_result(op), lower_memref(e, op_get_result(op)->type, memref.parts));
  FOR_EACH (result, DROP(op->results, 1))
    define_scalar(e, result, memref.parts.items[FIELD_OFFSET + result_index]);
}

static void emit_reinterpret_cast(Emitter *e, Op *op) {
  static const char *const lists[][2] = {
      {"offsets", "static_offsets"}, {"sizes", "static_sizes"}, {"strides", "static_strides"}};
  LoweredValue source = get_lowered(e, op_get_operand(op, 0));
  SCOPED RvalueVec fields = {};
  vec_push(&fields, emit_memref_pointer(e, source, FIELD_ALLOCATED));
  vec_push(&fields, emit_memref_pointer(e, source, FIELD_ALIGNED));
  for (int i = 0; i < COUNT_OF(lists); i++)
    FOR_EACH (item, op_get_mixed(op, lists[i][0], lists[i][1]))
      vec_push(&fields, item.value ? get_scalar(e, item.value) : new_word(e, item.constant));
  define_value(e, op_get_result(op), lower_memref(e, op_get_result(op)->type, fields.span));
}

LoweredValue create_row_major_memref(Emitter *e, Type *type, Values dynamic_sizes) {
  SCOPED RvalueVec fields = {};
  vec_append(&fields, RVALUES(new_null_pointer(e), new_null_pointer(e), new_word(e, 0)));
  int next = 0;
  FOR_EACH (size, type->shape)
    vec_push(&fields, size == DYNAMIC ? get_scalar(e, dynamic_sizes.items[next++]) : nullptr);
  for (int i = 0; i < type_get_rank(type); i++) vec_push(&fields, nullptr);
  LoweredValue memref = lower_memref(e, type, fields.span);
  set_row_major_strides(e, &memref);
  return memref;
}

Rvalue *get_first_element(Emitter *e, Value *memref) {
  return emit_element_address(e, memref, NO_VALUES);
}

// memref.view and vector.type_cast.
static void emit_view(Emitter *e, Op *op) {
  Value *source = op_get_operand(op, 0);
  bool is_shifted = op->def == &memref_view;
  LoweredValue view =
      create_row_major_memref(e, op_get_result(op)->type, DROP(op->operands, 1 + is_shifted));
  view.parts.items[FIELD_ALLOCATED] = get_lowered(e, source).parts.items[FIELD_ALLOCATED];
  view.parts.items[FIELD_ALIGNED] =
      emit_element_address(e, source, SLICE(op->operands, 1, is_shifted));
  define_value(e, op_get_result(op), view);
}

// Lowering leaves only copies between contiguous buffers.
static void emit_copy(Emitter *e, Op *op) {
  LoweredValue source = get_lowered(e, op_get_operand(op, 0));
  Rvalue *size = new_word(e, type_get_storage_size(source.type->element));
  for (int i = 0; i < type_get_rank(source.type); i++)
    size = BINARY(MULT, size, get_memref_size(source, i));
  copy_bytes(e, get_first_element(e, op_get_operand(op, 1)),
             get_first_element(e, op_get_operand(op, 0)), size);
}

const OpHandler memory_handlers[] = {
    {&memref_load, emit_load},
    {&vector_load, emit_load},
    {&memref_store, emit_store},
    {&vector_store, emit_store},
    {&memref_prefetch, emit_prefetch},
    {&weft_compare_exchange, emit_compare_exchange},
    {&memref_rank, emit_rank},
    {&memref_dim, emit_dim},
    {&memref_extract_aligned_pointer_as_index, emit_aligned_pointer},
    {&memref_cast, emit_cast},
    {&memref_memory_space_cast, emit_cast},
    {&memref_assume_alignment, emit_cast},
    {&memref_extract_strided_metadata, emit_extract_strided_metadata},
    {&memref_reinterpret_cast, emit_reinterpret_cast},
    {&memref_view, emit_view},
    {&vector_type_cast, emit_view},
    {&memref_copy, emit_copy},
    {&weft_overlap, emit_overlap},
    {},
};
