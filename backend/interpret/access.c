// Checked reads and writes of a view's elements.
#include "backend/interpret/machine.h"
#include "ir/syntax/printer.h"
#include <string.h>

int64_t view_offset(Machine *m, const View *view, const int64_t *index) {
  int64_t offset = view->d.offset;
  for (int d = 0; d < view->d.rank; d++) {
    if ((uint64_t)index[d] >= (uint64_t)view->d.sizes[d]) report_out_of_bounds(m, view, index);
    offset += index[d] * view->d.strides[d];
  }
  return offset;
}

void require_accessible(Machine *m, const View *view, bool is_write) {
  if (is_write && view->buffer->kind == BUFFER_CONSTANT) fault(m, "write to a constant");
  if (view->buffer->freed_by) report_freed(m, view->buffer, "use after free");
}

// A view may reach past its buffer, as long as no access does.
char *view_address(Machine *m, const View *view, int64_t offset) {
  const Buffer *buffer = view->buffer;
  require_accessible(m, view, false);
  int64_t at = view->d.data - buffer->bytes + offset * view->element_size;
  if (at < 0 || at + view->element_size > buffer->size)
    fault(m, "an access to a view of shape %s is out of bounds: at byte %lld of %lld allocated",
          format_shape(m, view), (long long)at, (long long)buffer->size);
  return buffer->bytes + at;
}

static char *get_writable_address(Machine *m, const View *view, int64_t offset) {
  require_accessible(m, view, true);
  if (view->buffer->kind == BUFFER_OVERLAPPED)
    fault(m, "the arguments of a `weft.disjoint` function overlap");
  return view_address(m, view, offset);
}

static Taint *get_shadow(const View *view, const char *address) {
  return view->buffer->shadow + (address - view->buffer->bytes);
}

static RuntimeValue read_scalar(const View *view, Type *type, const char *address) {
  const Taint *shadow = get_shadow(view, address);
  Taint first = shadow[0], last = shadow[(type->width - 1) / 8];
  return (RuntimeValue){.bits = scalar_load(type, address), .taint = MAX(first, last)};
}

static void write_scalar(const View *view, Type *type, char *address, int64_t size,
                         RuntimeValue element_value) {
  scalar_store(type, address, element_value.bits);
  Taint *shadow = get_shadow(view, address), changes = 0;
  for (int64_t i = 0; i < size; i++) changes |= shadow[i] ^ element_value.taint;
  if (changes) memset(shadow, (int)element_value.taint, (size_t)size);
}

static bool has_no_origin(RuntimeValue element_value) {
  return element_value.taint && element_value.taint < FIRST_ORIGIN;
}

static RuntimeValue load_vector(Machine *m, const View *view, const char *address) {
  Type *type = view->d.element;
  View *vector = view_for_type(m, type);
  vector->buffer->made_by = view->buffer->made_by;
  for (int64_t lane = 0, count = view_count(vector); lane < count; lane++)
    view_set(m, vector, lane,
             read_scalar(view, type->element, address + get_lane_byte_offset(type, lane)));
  return wrap_view(vector);
}

static RuntimeValue load_memref(Machine *m, const View *view, const char *address) {
  RuntimeValue index = read_scalar(view, type_get_index(m->ctx), address);
  if (index.taint) return (RuntimeValue){.taint = index.taint};
  bool is_stored = (uint64_t)index.bits < (uint64_t)m->stored_memrefs.count;
  RuntimeValue stored = is_stored ? m->stored_memrefs.items[index.bits].value : (RuntimeValue){};
  if (!is_stored || stored.view->d.element != view->d.element->element ||
      !(view->d.element->unranked || stored.view->d.rank == type_get_rank(view->d.element)))
    fault(m, "the element holds no value of type %s", type_to_text(view->d.element));
  return stored;
}

// The machine keeps the view until the run ends, which counts as steps by its size.
static RuntimeValue register_memref(Machine *m, RuntimeValue memref) {
  if (!map_get(&m->stored_indices, memref.view)) {
    count_steps(m, sizeof(View) / sizeof(int64_t));
    memref.view->references++;
    vec_push(&m->stored_memrefs, (StoredMemref){memref, m->steps});
    map_set(&m->stored_indices, memref.view, INT_TO_POINTER(m->stored_memrefs.count));
  }
  return wrap_scalar(POINTER_TO_INT(map_get(&m->stored_indices, memref.view)) - 1);
}

static RuntimeValue load_raw(Machine *m, const View *view, int64_t offset) {
  const char *address = view_address(m, view, offset);
  Type *type = view->d.element;
  if (type->kind == TYPE_MEMREF) return load_memref(m, view, address);
  return type_is_scalar(type) ? read_scalar(view, type, address) : load_vector(m, view, address);
}

RuntimeValue view_load_at(Machine *m, const View *view, int64_t offset, const int64_t *index) {
  RuntimeValue element_value = load_raw(m, view, offset);
  if (has_no_origin(element_value))
    element_value.taint = taint_of_read(m, element_value.taint, view, index);
  return element_value;
}

void view_store_at(Machine *m, const View *view, int64_t offset, RuntimeValue element_value) {
  char *address = get_writable_address(m, view, offset);
  Type *type = view->d.element;
  if (type->kind == TYPE_MEMREF) {
    type = type_get_index(m->ctx);
    if (element_value.is_view) element_value = register_memref(m, element_value);
  }
  if (!element_value.is_view) {
    write_scalar(view, type, address, view->element_size, element_value);
    return;
  }
  for (int64_t lane = 0, count = view_count(element_value.view); lane < count; lane++)
    write_scalar(view, type->element, address + get_lane_byte_offset(type, lane),
                 element_value.view->element_size, view_get(m, element_value.view, lane));
}

RuntimeValue view_load(Machine *m, const View *view, const int64_t *index) {
  return view_load_at(m, view, view_offset(m, view, index), index);
}

void view_store(Machine *m, const View *view, const int64_t *index, RuntimeValue element_value) {
  view_store_at(m, view, view_offset(m, view, index), element_value);
}

RuntimeValue view_get(Machine *m, const View *view, int64_t position) {
  RuntimeValue element_value = load_raw(m, view, datum_get_element_offset(&view->d, position));
  if (!has_no_origin(element_value)) return element_value;
  Index index;
  delinearize_position(position, view_shape(view), index);
  return view_load(m, view, index);
}

void view_set(Machine *m, const View *view, int64_t position, RuntimeValue element_value) {
  view_store_at(m, view, datum_get_element_offset(&view->d, position), element_value);
}

void view_fill(Machine *m, const View *view, RuntimeValue element_value) {
  for (int64_t i = 0, count = view_count(view); i < count; i++) view_set(m, view, i, element_value);
}

void view_move(Machine *m, const View *to, int64_t to_offset, const View *from, int64_t from_offset,
               int64_t count) {
  const char *source = view_address(m, from, from_offset);
  char *target = get_writable_address(m, to, to_offset);
  view_address(m, from, from_offset + count - 1);
  view_address(m, to, to_offset + count - 1);
  count_steps(m, 1 + count / 8);
  size_t size = (size_t)(count * to->element_size);
  memmove(target, source, size);
  memmove(get_shadow(to, target), get_shadow(from, source), size);
}

// How many elements at a time are adjacent in both.
static int64_t get_contiguous_count(const Datum *a, const Datum *b) {
  int64_t run = 1;
  for (int d = a->rank - 1; d >= 0; d--) {
    if (a->sizes[d] != 1 && (a->strides[d] != run || b->strides[d] != run)) break;
    run *= a->sizes[d];
  }
  return run;
}

void view_copy(Machine *m, const View *to, const View *from) {
  require_same_shape(m, to, from);
  if (to->buffer == from->buffer) from = view_clone(m, from);
  int64_t count = view_count(to), run = get_contiguous_count(&to->d, &from->d);
  for (int64_t i = 0; i < count; i += run)
    view_move(m, to, datum_get_element_offset(&to->d, i), from,
              datum_get_element_offset(&from->d, i), run);
}

Taint view_taint(Machine *m, const View *view) {
  int keep = m->temporaries.count;
  for (int64_t i = 0, count = view_count(view); i < count; i++) {
    RuntimeValue element_value = view_get(m, view, i);
    Taint taint = element_value.is_view ? view_taint(m, element_value.view) : element_value.taint;
    if (taint) return taint;
    release_temporaries(m, keep);
  }
  return DEFINED;
}
