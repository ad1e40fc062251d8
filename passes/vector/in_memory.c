// Spills large vectors to buffers and computes them in loops, one chunk of a row at a time.
// Unrolled into registers, they would take GCC quadratic time.
//
//   %t = vector.transpose %v, [1, 0]      =>    scf.for %i, scf.for %j step 16
//       : vector<64x64xf32> to ...                %tile = vector.transfer_read %v_buffer[%j, %i]
//                                                 vector.transfer_write %tile, %t_buffer[%i, %j]
//
// Each value has a buffer of its own, which is filled where the value was defined. An op that has
// no rule here reads or writes the whole buffer at once.
#include "passes/vector/lowering.h"

enum { MAX_CHUNK_LANES = 16, MASK_LANE_BYTES = 4 };

typedef struct {
  int64_t register_bytes; // larger vectors are spilled
  Map buffers;            // vector, or result of a loop or an scf.if -> its buffer
  OpVec whole_reads;      // placeholders for the spilled values
} Memory;

static bool is_large(Value *value, int64_t register_bytes) {
  Type *type = value->type;
  if (type->kind != TYPE_VECTOR || vector_count_lanes(value) == 1) return false;
  int64_t lane =
      type_is_bool(type->element) ? MASK_LANE_BYTES : type_get_storage_size(type->element);
  return vector_count_lanes(value) * lane > register_bytes;
}

bool has_large_vector(Op *op, int64_t register_bytes) {
  FOR_EACH (operand, op->operands)
    if (is_large(operand, register_bytes)) return true;
  FOR_EACH (result, op->results)
    if (is_large(result, register_bytes)) return true;
  return false;
}

static Value *build_view(Builder *b, Value *bytes, Type *vector) {
  return build_value(b, &memref_view, VALUES(bytes, build_index(b, 0)),
                     type_get_memref(vector->shape, vector->element, nullptr, nullptr));
}

static Value *build_buffer(Builder *b, Type *vector) {
  int64_t size = type_count_elements(vector) * type_get_storage_size(vector->element);
  Type *bytes = type_get_memref(INTS(size), type_get_int(b->ctx, 8), nullptr, nullptr);
  return build_view(b, build_alloc(b, &memref_alloca, bytes, NO_VALUES), vector);
}

static Value **new_indices(Builder *b, int count) {
  return ARENA_NEW(&b->block->module->arena, Value *, count);
}

// The part of a buffer that has the shape of `vector`. Missing `starts` are 0.
static Transfer get_subregion(Builder *b, Value *buffer, Values starts, Type *vector) {
  int rank = type_get_rank(buffer->type);
  Value **indices = new_indices(b, rank);
  for (int i = 0; i < rank; i++)
    indices[i] = i < starts.count ? starts.items[i] : build_index(b, 0);
  SCOPED IntVec in_bounds = {};
  while (in_bounds.count < type_get_rank(vector)) vec_push(&in_bounds, true);
  return (Transfer){buffer,
                    {indices, rank},
                    transfer_default_map(buffer->type, vector),
                    INTERN_SPAN(b->ctx, in_bounds.span)};
}

static Value *build_read(Builder *b, Transfer t, Type *type) {
  if (!t.padding) t.padding = build_constant(b, attr_get_splat(type->element, 0));
  return build_transfer_read(b, t, type);
}

static Op *build_write(Builder *b, Transfer t, Value *vector) {
  t.vector = vector;
  return build_transfer_write(b, t);
}

static Value *get_buffer(Memory *m, Value *vector) {
  Value *buffer = map_get(&m->buffers, vector);
  if (buffer) return buffer;
  Builder b = vector->op ? builder_after(vector->op) : builder_at_start(vector->block);
  buffer = build_buffer(&b, vector->type);
  build_write(&b, get_subregion(&b, buffer, NO_VALUES, vector->type), vector);
  map_set(&m->buffers, vector, buffer);
  return buffer;
}

static Transfer get_whole_region(Memory *m, Builder *b, Value *vector) {
  return get_subregion(b, get_buffer(m, vector), NO_VALUES, vector->type);
}

// Records that `vector` is the contents of the buffer.
static void bind_to_buffer(Memory *m, Builder *b, Value *vector, Value *buffer) {
  Value *whole = build_read(b, get_subregion(b, buffer, NO_VALUES, vector->type), vector->type);
  value_replace_uses(vector, whole);
  map_set(&m->buffers, whole, buffer);
  vec_push(&m->whole_reads, whole->op);
}

// The body of the loops over the chunks of a vector.
typedef struct {
  Builder b;
  Values at;
  Type *type;
} Chunk;

static Chunk begin_chunk_loops(Builder b, Type *vector) {
  int rank = type_get_rank(vector);
  Value **at = new_indices(&b, rank);
  SCOPED IntVec shape = {};
  FOR_EACH (size, vector->shape) {
    int64_t step = size_index == rank - 1 ? MAX_CHUNK_LANES : 1;
    while (size % step) step--;
    Value *zero = build_index(&b, 0), *end = build_index(&b, size);
    Op *loop = build_scf_for(&b, zero, end, build_index(&b, step), NO_VALUES);
    b = builder_at_end(op_get_body(loop));
    at[size_index] = loop_get_induction(loop);
    vec_push(&shape, step);
  }
  return (Chunk){b, {at, rank}, type_with_shape(vector, shape.span)};
}

static Transfer get_chunk_type(Chunk *chunk, Transfer t) {
  Value **indices = new_indices(&chunk->b, t.indices.count);
  FOR_EACH (index, t.indices) indices[index_index] = index;
  FOR_EACH (along, t.map->results)
    if (along->kind == EXPR_DIM)
      indices[along->value] =
          build_offset_index(&chunk->b, indices[along->value], chunk->at.items[along_index]);
  t.indices.items = indices;
  return t;
}

// A scalar stays as it is.
static Value *build_chunk(Memory *m, Chunk *chunk, Value *value) {
  if (!value || type_is_scalar(value->type)) return value;
  Type *type = type_with_element(chunk->type, value->type->element);
  Attr *constant = value_get_constant(value);
  if (constant && attr_is_splat(constant))
    return build_constant(&chunk->b, attr_get_splat(type, attr_read_element(constant, 0)));
  return build_read(&chunk->b, get_chunk_type(chunk, get_whole_region(m, &chunk->b, value)), type);
}

static void write_chunk(Chunk *chunk, Value *value, Value *buffer) {
  build_write(&chunk->b, get_subregion(&chunk->b, buffer, chunk->at, value->type), value);
}

static void build_copy(Builder *b, Transfer from, Transfer to, Type *vector) {
  Chunk chunk = begin_chunk_loops(*b, vector);
  Value *value = build_read(&chunk.b, get_chunk_type(&chunk, from), chunk.type);
  build_write(&chunk.b, get_chunk_type(&chunk, to), value);
}

static void fill_buffer(Memory *m, Builder *b, Value *buffer, Value *vector) {
  if (map_get(&m->buffers, vector) == buffer) return;
  Chunk chunk = begin_chunk_loops(*b, vector->type);
  write_chunk(&chunk, build_chunk(m, &chunk, vector), buffer);
}

// Replaces an op by the elements that `source` describes.
static void replace_by_part(Memory *m, Builder *b, Op *op, Transfer source) {
  Value *result = op_get_result(op);
  if (!is_large(result, m->register_bytes))
    return op_replace(op, VALUES(build_read(b, source, result->type)));
  Value *buffer = build_buffer(b, result->type);
  build_copy(b, source, get_subregion(b, buffer, NO_VALUES, result->type), result->type);
  bind_to_buffer(m, b, result, buffer);
  op_erase(op);
}

// Also for a broadcast of one number.
static void move_elementwise(Memory *m, Builder *b, Op *op) {
  SCOPED ValueVec buffers = {}, operands = {};
  FOR_EACH (result, op->results) vec_push(&buffers, build_buffer(b, result->type));
  Chunk chunk = begin_chunk_loops(*b, op_get_result(op)->type);
  FOR_EACH (operand, op->operands)
    vec_push(&operands, op_is(op, &vector_broadcast) ? operand : build_chunk(m, &chunk, operand));
  Op *narrow = build_clone(&chunk.b, op, nullptr);
  op_set_operands(narrow, operands.span);
  FOR_EACH (result, narrow->results) {
    result->type = type_with_element(chunk.type, result->type->element);
    write_chunk(&chunk, result, buffers.items[result_index]);
    bind_to_buffer(m, b, op->results.items[result_index], buffers.items[result_index]);
  }
  op_erase(op);
}

static void move_transfer(Memory *m, Builder *b, Op *op, Transfer t) {
  Type *type = t.vector->type;
  if (t.base->type->kind != TYPE_MEMREF || t.base->type->element != type->element ||
      (t.mask && !affine_map_is_minor_identity(t.map)))
    return;
  Value *buffer = t.padding ? build_buffer(b, type) : nullptr;
  Chunk chunk = begin_chunk_loops(*b, type);
  Transfer part = get_chunk_type(&chunk, t);
  part.mask = build_chunk(m, &chunk, t.mask);
  Op *access = buffer ? build_read(&chunk.b, part, chunk.type)->op
                      : build_write(&chunk.b, part, build_chunk(m, &chunk, t.vector));
  copy_discardable_attrs(op, access);
  if (buffer) {
    write_chunk(&chunk, op_get_result(access), buffer);
    bind_to_buffer(m, b, t.vector, buffer);
  }
  op_erase(op);
}

// A transpose or a broadcast.
static void move_rearrangement(Memory *m, Builder *b, Op *op) {
  Value *source = op_get_operand(op, 0);
  if (vector_count_lanes(source) == 1) return move_elementwise(m, b, op);
  Type *type = op_get_result(op)->type;
  SCOPED AffineExprVec dims = {};
  SCOPED IntVec in_bounds = {};
  FOR_EACH (size, type->shape) {
    int dim = op_is(op, &vector_transpose)
                  ? (int)op_get_ints(op, "permutation").items[size_index]
                  : size_index - type_get_rank(type) + type_get_rank(source->type);
    bool repeats = dim < 0 || source->type->shape.items[dim] != size;
    vec_push(&dims, repeats ? expr_get_constant(b->ctx, 0) : expr_get_dim(b->ctx, dim));
    vec_push(&in_bounds, true);
  }
  Transfer t = get_whole_region(m, b, source);
  t.map = affine_map_get(b->ctx, type_get_rank(source->type), 0, dims.span);
  t.in_bounds = in_bounds.span;
  replace_by_part(m, b, op, t);
}

// The indices at which an extract or insert begins in `whole`. An out-of-bounds position gives
// poison, so it may be clamped.
static void build_starts(Builder *b, Op *op, Type *whole, ValueVec *starts) {
  FOR_EACH (offset, op_get_ints(op, "offsets")) vec_push(starts, build_index(b, offset));
  if (!op_get_attr(op, "static_position")) return;
  FOR_EACH (at, op_get_mixed(op, "dynamic_position", "static_position")) {
    Value *position = build_mixed(b, at);
    Value *size = build_index(b, whole->shape.items[at_index]);
    vec_push(starts, build_binary(b, &arith_remui, position, size));
  }
}

static void move_extract(Memory *m, Builder *b, Op *op) {
  Value *source = op_get_operand(op, 0);
  Type *type = op_get_result(op)->type;
  Value *buffer = map_get(&m->buffers, source);
  if (!buffer && !is_large(op_get_result(op), m->register_bytes) && op->operands.count == 1) return;
  buffer = get_buffer(m, source);
  SCOPED ValueVec starts = {};
  build_starts(b, op, source->type, &starts);
  if (type_is_scalar(type)) return op_replace(op, VALUES(build_load(b, buffer, starts.span)));
  replace_by_part(m, b, op, get_subregion(b, buffer, starts.span, type));
}

static void move_insert(Memory *m, Builder *b, Op *op) {
  Value *part = op_get_operand(op, 0), *whole = op_get_operand(op, 1);
  bool is_last_use = value_has_one_use(whole) && value_get_block(whole) == op->block;
  Value *buffer = is_last_use ? map_get(&m->buffers, whole) : nullptr;
  if (!buffer) {
    buffer = build_buffer(b, whole->type);
    fill_buffer(m, b, buffer, whole);
  }
  SCOPED ValueVec starts = {};
  build_starts(b, op, whole->type, &starts);
  if (type_is_scalar(part->type))
    build_store(b, part, buffer, starts.span);
  else if (is_large(part, m->register_bytes))
    build_copy(b, get_whole_region(m, b, part), get_subregion(b, buffer, starts.span, part->type),
               part->type);
  else
    build_write(b, get_subregion(b, buffer, starts.span, part->type), part);
  bind_to_buffer(m, b, op_get_result(op), buffer);
  op_erase(op);
}

static void move_shape_cast(Memory *m, Builder *b, Op *op) {
  Type *type = op_get_result(op)->type;
  Value *bytes = op_get_operand(get_buffer(m, op_get_operand(op, 0))->op, 0);
  replace_by_part(m, b, op, get_subregion(b, build_view(b, bytes, type), NO_VALUES, type));
}

// An scf.for or scf.if passes each large result through a buffer, and a dummy index in its place.
static void move_results(Memory *m, Builder *b, Op *op) {
  Builder after = builder_after(op);
  FOR_EACH (result, op->results) {
    if (!is_large(result, m->register_bytes)) continue;
    Value *buffer = build_buffer(b, result->type);
    if (op_is(op, &scf_for)) {
      int init = op->operands.count - op->results.count + result_index;
      fill_buffer(m, b, buffer, op_get_operand(op, init));
      op_set_operand(op, init, build_index(b, 0));
      Value *carried = loop_get_iter_args(op).items[result_index];
      Builder body = builder_at_start(op_get_body(op));
      bind_to_buffer(m, &body, carried, buffer);
      carried->type = type_get_index(b->ctx);
    }
    bind_to_buffer(m, &after, result, buffer);
    result->type = type_get_index(b->ctx);
    map_set(&m->buffers, result, buffer);
  }
}

// Reads all values before it overwrites any, as they may be one another's.
static void move_yield(Memory *m, Builder *b, Op *op) {
  Op *parent = op_get_parent(op);
  if (!op_is(parent, &scf_for) && !op_is(parent, &scf_if)) return;
  SCOPED ValueVec copies = {};
  FOR_EACH (value, op->operands) {
    bool is_staged = op->operands.count > 1 && is_large(value, m->register_bytes);
    vec_push(&copies, is_staged ? build_buffer(b, value->type) : nullptr);
    if (is_staged) fill_buffer(m, b, LAST(copies), value);
  }
  FOR_EACH (copy, copies) {
    Value *value = op_get_operand(op, copy_index);
    if (!is_large(value, m->register_bytes)) continue;
    Value *buffer = map_get(&m->buffers, parent->results.items[copy_index]);
    if (copy)
      build_copy(b, get_subregion(b, copy, NO_VALUES, value->type),
                 get_subregion(b, buffer, NO_VALUES, value->type), value->type);
    else
      fill_buffer(m, b, buffer, value);
    op_set_operand(op, copy_index, build_index(b, 0));
  }
}

static void move_op(Memory *m, Op *op) {
  Builder b = builder_before(op);
  Transfer t;
  if (transfer_of(op, &t)) return move_transfer(m, &b, op, t);
  if (op_has(op, TRAIT_ELEMENTWISE)) return move_elementwise(m, &b, op);
  if (op_is(op, &vector_transpose) || op_is(op, &vector_broadcast))
    return move_rearrangement(m, &b, op);
  if (op_is(op, &vector_extract) || op_is(op, &vector_extract_strided_slice))
    return move_extract(m, &b, op);
  if (op_is(op, &vector_insert) || op_is(op, &vector_insert_strided_slice))
    return move_insert(m, &b, op);
  if (op_is(op, &vector_shape_cast)) return move_shape_cast(m, &b, op);
  if (op_is(op, &scf_for) || op_is(op, &scf_if)) return move_results(m, &b, op);
  if (op_is(op, &scf_yield)) move_yield(m, &b, op);
}

void move_vectors_to_memory(Op *function, int64_t register_bytes) {
  Memory m = {register_bytes};
  SCOPED OpVec ops = {};
  WALK (op, function)
    if (has_large_vector(op, register_bytes) && !op_is_masked(op)) vec_push(&ops, op);
  FOR_EACH (op, ops) move_op(&m, op);
  FOR_EACH (read, m.whole_reads)
    if (!op_get_result(read)->first_use) op_erase(read);
  vec_free(&m.whole_reads);
  map_free(&m.buffers);
}
