// Buffers and views, and their lifetimes.
#include "backend/interpret/machine.h"
#include <stdlib.h>
#include <string.h>

static void *track_allocation(Machine *m, Allocation *allocation, int64_t size) {
  if (!allocation)
    stop_machine(m, RUN_LIMIT_EXCEEDED, "cannot allocate %lld bytes", (long long)size);
  *allocation = (Allocation){&m->allocations, m->allocations.next};
  allocation->next->previous = m->allocations.next = allocation;
  return allocation + 1;
}

void *machine_allocate(Machine *m, int64_t size) {
  return track_allocation(m, calloc(1, sizeof(Allocation) + (size_t)size), size);
}

void machine_release(void *memory) {
  Allocation *allocation = (Allocation *)memory - 1;
  allocation->previous->next = allocation->next;
  allocation->next->previous = allocation->previous;
  free(allocation);
}

// The shadow comes first in the memory that a buffer owns.
void buffer_free(Machine *m, Buffer *buffer) {
  machine_release(buffer->shadow);
  buffer->freed_by = m->op;
}

void view_release(Machine *m, View *view) {
  if (--view->references) return;
  Buffer *buffer = view->buffer;
  machine_release(view);
  if (--buffer->references) return;
  if (!buffer->freed_by) {
    if (buffer->kind == BUFFER_HEAP) m->leaked = buffer->made_by;
    buffer_free(m, buffer);
  }
  machine_release(buffer);
}

void release_temporaries(Machine *m, int keep) {
  while (m->temporaries.count > keep) view_release(m, vec_pop(&m->temporaries));
}

View *view_of_buffer(Machine *m, Buffer *buffer, const Datum *datum) {
  View *view = track_allocation(m, malloc(sizeof(Allocation) + sizeof *view), sizeof *view);
  view->references = 1;
  view->buffer = buffer;
  view->element_size = type_get_storage_size(datum->element);
  view->d = *datum;
  buffer->references++;
  vec_push(&m->temporaries, view);
  return view;
}

View *view_new(Machine *m, Type *type, Ints sizes, BufferKind kind, Taint taint) {
  Datum datum;
  int64_t before = 0, size = datum_lay_out(&datum, type, sizes, &before);
  if (size_mul(size, 2) == DYNAMIC) fault(m, "cannot allocate shape %s", format_index(m, sizes));
  count_steps(m, 1 + size / 8);
  Taint *shadow = machine_allocate(m, 2 * size);
  if (taint) memset(shadow, taint, (size_t)size);
  Buffer *buffer = machine_allocate(m, sizeof *buffer);
  *buffer = (Buffer){0, kind, (char *)shadow + size, shadow, size, m->steps, m->op};
  datum.data = buffer->bytes + before;
  return view_of_buffer(m, buffer, &datum);
}

View *view_for_type(Machine *m, Type *type) {
  return view_new(m, type, type->shape, BUFFER_VALUE, DEFINED);
}

View *view_alias(Machine *m, const View *view) { return view_of_buffer(m, view->buffer, &view->d); }

View *view_clone(Machine *m, const View *view) {
  Type *type = view->d.type;
  if (type->layout) type = type_with_shape(type, type->shape);
  View *clone = view_new(m, type, view_shape(view), BUFFER_VALUE, DEFINED);
  clone->buffer->made_by = view->buffer->made_by;
  view_copy(m, clone, view);
  return clone;
}

View *view_make_writable(Machine *m, Op *user, Value *value) {
  View *view = get_view(m, value);
  if (value->type->kind == TYPE_MEMREF) return view;
  bool is_private = m->values[value->id].last_user == user && view->references == 1 &&
                    view->buffer->references == 1 && view->buffer->kind == BUFFER_VALUE;
  return is_private && datum_is_dense(&view->d) ? view : view_clone(m, view);
}

static const char *get_resource_bytes(Machine *m, Attr *resource, int64_t size) {
  enum { HEADER = 4 };
  Attr *all = m->op->module->resources;
  Attr *blob = all ? attrs_find(all->entries, resource->bytes) : nullptr;
  if (!blob || (int64_t)blob->size < HEADER + size)
    stop_machine(m, RUN_UNSUPPORTED, "the data of resource '%s' is missing", resource->bytes);
  return blob->bytes + HEADER;
}

View *view_of_constant(Machine *m, Type *type, Attr *elements, BufferKind kind) {
  View *view = view_new(m, type, type->shape, kind, DEFINED);
  Type *scalar = datum_get_scalar_type(&view->d);
  int64_t count = datum_count_scalars(&view->d), size = type_get_storage_size(scalar);
  if (elements->kind != ATTR_RESOURCE && elements->kind != ATTR_DENSE)
    stop_machine(m, RUN_UNSUPPORTED, "cannot interpret this kind of constant");
  const char *bytes =
      elements->kind == ATTR_RESOURCE ? get_resource_bytes(m, elements, count * size) : nullptr;
  for (int64_t i = 0; i < count; i++)
    datum_set(&view->d, i,
              bytes ? scalar_load(scalar, bytes + i * size) : attr_read_element(elements, i));
  return view;
}
