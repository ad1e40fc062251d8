// Vector ops that read and write memrefs and tensors.
#include "backend/interpret/machine.h"
#include <string.h>

// Lanes that go to or come from consecutive or listed elements.
typedef struct {
  View *memory;
  Index start;
  View *vector;
  View *mask, *distances; // each may be null
  bool is_store, is_packed;
  bool is_tensor; // then `memory` has one dimension, which no lane may leave
} Lanes;

bool is_lane_enabled(Machine *m, const View *mask, int64_t lane) {
  return !mask || get_defined_bits(m, view_get(m, mask, lane), "a mask");
}

// Lanes may run past the end of a row, into whatever follows it in the same allocation.
static int64_t get_lane_offset(Machine *m, const View *memory, const int64_t *index) {
  const Datum *d = &memory->d;
  int64_t offset = d->offset;
  for (int i = 0; i < d->rank; i++) {
    if (i + 1 < d->rank && (uint64_t)index[i] >= (uint64_t)d->sizes[i])
      report_out_of_bounds(m, memory, index);
    offset = size_add(offset, size_mul(index[i], d->strides[i]));
  }
  int64_t at = size_add(d->data - memory->buffer->bytes, size_mul(offset, memory->element_size));
  if (at < 0 || at >= memory->buffer->size) report_out_of_bounds(m, memory, index);
  return offset;
}

static void move_lanes(Machine *m, const Lanes *lanes) {
  const View *memory = lanes->memory, *vector = lanes->vector;
  int rank = memory->d.rank, moved = 0;
  Index index, lane_index = {};
  require_accessible(m, memory, lanes->is_store);
  count_steps(m, view_count(vector));
  for (int64_t lane = 0, count = view_count(vector); lane < count;
       lane++, index_increment(lane_index, view_shape(vector))) {
    if (!is_lane_enabled(m, lanes->mask, lane)) continue;
    memcpy(index, lanes->start, sizeof *index * rank);
    if (rank && (lanes->distances || lanes->is_packed)) {
      int64_t distance = lanes->is_packed
                             ? moved++
                             : get_defined_bits(m, view_get(m, lanes->distances, lane), "an index");
      index[rank - 1] = (int64_t)((uint64_t)index[rank - 1] + distance);
    } else {
      for (int back = 1; back <= vector->d.rank; back++) {
        int64_t distance = lane_index[vector->d.rank - back];
        if (back <= rank) index[rank - back] = size_add(index[rank - back], distance);
        if (back > rank && distance)
          fault(m, "the vector is out of bounds for shape %s", format_shape(m, memory));
      }
    }
    int64_t offset = (lanes->is_tensor ? view_offset : get_lane_offset)(m, memory, index);
    if (lanes->is_store)
      view_store_at(m, memory, offset, view_get(m, vector, lane));
    else
      view_set(m, vector, lane, view_load_at(m, memory, offset, index));
  }
}

static void run_load_or_store(Machine *m, Lanes *lanes, Value *value) {
  if (lanes->memory->d.element->kind == TYPE_VECTOR) {
    if (lanes->is_store)
      view_store(m, lanes->memory, lanes->start, get_value(m, value));
    else
      set_value(m, value, view_load(m, lanes->memory, lanes->start));
    return;
  }
  if (!lanes->is_store) set_value(m, value, wrap_view(view_for_type(m, value->type)));
  lanes->vector = get_view(m, value);
  move_lanes(m, lanes);
}

static void run_plain(Machine *m, Op *op, Instruction *decoded) {
  Lanes lanes = {.is_store = op_is(op, &vector_store)};
  lanes.memory = get_operand_view(m, op, lanes.is_store);
  get_ints(m, DROP(op->operands, lanes.is_store + 1), lanes.start);
  run_load_or_store(m, &lanes, lanes.is_store ? op_get_operand(op, 0) : op_get_result(op));
}

static void run_affine(Machine *m, Op *op, Instruction *decoded) {
  AffineAccess access;
  affine_get_access(op, &access);
  Lanes lanes = {get_view(m, access.memref), .is_store = access.is_store};
  evaluate_map(m, access.index, lanes.start);
  run_load_or_store(m, &lanes, access.value);
}

// A tensor has no layout, so offsets count in its row-major order.
static void flatten_tensor(Machine *m, Lanes *lanes) {
  uint64_t position = 0;
  FOR_EACH (size, view_shape(lanes->memory)) position = position * size + lanes->start[size_index];
  lanes->memory = view_reshaped(m, lanes->memory, INTS(view_count(lanes->memory)));
  lanes->start[0] = (int64_t)position;
  lanes->is_tensor = true;
}

// The operands are the base, its indices, maybe distances, the mask, and what to store or keep.
static void run_masked(Machine *m, Op *op, Instruction *decoded) {
  Lanes lanes = {.is_store = op_is(op, &vector_maskedstore) || op_is(op, &vector_scatter) ||
                             op_is(op, &vector_compressstore),
                 .is_packed = op_is(op, &vector_expandload) || op_is(op, &vector_compressstore)};
  lanes.memory = lanes.is_store ? view_make_writable(m, op, op_get_operand(op, 0))
                                : get_operand_view(m, op, 0);
  int rank = lanes.memory->d.rank, count = op->operands.count;
  get_ints(m, SLICE(op->operands, 1, rank), lanes.start);
  if (count > rank + 3) lanes.distances = get_operand_view(m, op, count - 3);
  lanes.mask = get_operand_view(m, op, count - 2);
  if (m->mask) {
    lanes.mask = view_clone(m, lanes.mask);
    for (int64_t i = 0; i < view_count(lanes.mask); i++)
      if (!is_lane_enabled(m, m->mask, i)) view_set(m, lanes.mask, i, wrap_scalar(0));
  }
  lanes.vector = lanes.is_store ? get_operand_view(m, op, count - 1)
                                : view_make_writable(m, op, LAST(op->operands));
  View *result = lanes.is_store ? lanes.memory : lanes.vector;
  if (op_get_operand(op, 0)->type->kind == TYPE_TENSOR) flatten_tensor(m, &lanes);
  move_lanes(m, &lanes);
  if (op->results.count) set_result(m, op, wrap_view(result));
}

typedef struct {
  Transfer op;
  View *memory, *mask;
  Index start;
} Window;

static bool is_unmasked(Machine *m, const Window *window, const int64_t *lane) {
  if (!window->mask) return true;
  Index index = {};
  for (int d = 0; d < window->op.map->results.count; d++) {
    int mask_dim = transfer_mask_dim(window->op.map, d);
    if (mask_dim >= 0) index[mask_dim] = lane[d];
  }
  return get_defined_bits(m, view_load(m, window->mask, index), "a mask");
}

// Returns false if the lane is masked off or outside.
static bool locate_lane(Machine *m, const Window *window, const int64_t *lane, int64_t *index) {
  memcpy(index, window->start, sizeof *index * window->memory->d.rank);
  FOR_EACH (dim, window->op.map->results) {
    if (dim->kind != EXPR_DIM) continue;
    int64_t at = index[dim->value] = size_add(index[dim->value], lane[dim_index]);
    if (!window->op.in_bounds.items[dim_index] &&
        (at < 0 || at >= window->memory->d.sizes[dim->value]))
      return false;
  }
  return is_unmasked(m, window, lane);
}

static void run_transfer(Machine *m, Op *op, Instruction *decoded) {
  Transfer transfer;
  transfer_of(op, &transfer);
  bool is_write = !transfer.padding;
  Window window = {transfer,
                   is_write ? view_make_writable(m, op, transfer.base) : get_view(m, transfer.base),
                   transfer.mask ? get_view(m, transfer.mask) : m->mask};
  get_ints(m, transfer.indices, window.start);
  View *vector = is_write ? get_view(m, transfer.vector) : view_for_type(m, transfer.vector->type);
  Index lane = {}, index;
  Ints position = {lane, transfer.map->results.count};
  require_accessible(m, window.memory, is_write);
  count_steps(m, view_count(vector));
  do {
    bool is_inside = locate_lane(m, &window, lane, index);
    if (!is_write)
      view_set_part(m, vector, position,
                    is_inside ? view_load(m, window.memory, index)
                              : get_value(m, transfer.padding));
    else if (is_inside)
      view_store(m, window.memory, index,
                 view_get_part(m, vector, position, window.memory->d.element));
  } while (index_increment(lane, SLICE(view_shape(vector), 0, position.count)));
  if (op->results.count) set_result(m, op, wrap_view(is_write ? window.memory : vector));
}

static void run_mask(Machine *m, Op *op, Instruction *decoded) {
  View *mask = m->mask = get_operand_view(m, op, 0);
  Op *yield = run_region(m, op->regions.items[0]);
  m->mask = nullptr;
  pass_values(m, yield, yield->operands, op->results);
  if (op->operands.count == 1) return;
  if (type_count_elements(op_get_result(op)->type) != view_count(mask))
    stop_machine(m, RUN_UNSUPPORTED, "the mask does not fit the result");
  if (!get_value(m, op_get_result(op)).is_view) {
    if (!is_lane_enabled(m, mask, 0)) set_result(m, op, get_value(m, op_get_operand(op, 1)));
    return;
  }
  View *result = view_clone(m, get_view(m, op_get_result(op)));
  for (int64_t i = 0; i < view_count(result); i++)
    if (!is_lane_enabled(m, mask, i))
      view_set(m, result, i, view_get(m, get_operand_view(m, op, 1), i));
  set_result(m, op, wrap_view(result));
}

const OpSemantics vector_memory_semantics[] = {
    {&vector_load, run_plain},
    {&vector_store, run_plain},
    {&affine_vector_load, run_affine},
    {&affine_vector_store, run_affine},
    {&vector_maskedload, run_masked},
    {&vector_maskedstore, run_masked},
    {&vector_gather, run_masked},
    {&vector_scatter, run_masked},
    {&vector_expandload, run_masked},
    {&vector_compressstore, run_masked},
    {&vector_transfer_read, run_transfer},
    {&vector_transfer_write, run_transfer},
    {&vector_mask, run_mask},
    {},
};
