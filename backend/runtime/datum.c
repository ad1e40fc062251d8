#include "backend/runtime/datum.h"
#include "ir/core/limits.h"
#include <string.h>
#include <unistd.h>

enum { ALIGNMENT = 64 };

bool datum_supports(Type *type) {
  Type *element = type_get_element_or_self(type);
  if (element->kind == TYPE_VECTOR) element = element->element;
  return type_is_scalar(element) && type_get_rank(type) <= DATUM_MAX_RANK;
}

bool is_shape_within_limit(Ints sizes) {
  int64_t count = 1;
  FOR_EACH (size, sizes) count = size < 0 ? DYNAMIC : size_mul(count, MAX(size, 1));
  return count != DYNAMIC && count <= MAX_ELEMENT_COUNT;
}

int64_t datum_set_shape(Datum *datum, Ints sizes) {
  int64_t count = 1;
  datum->rank = sizes.count;
  datum->offset = 0;
  for (int d = sizes.count - 1; d >= 0; d--) {
    datum->sizes[d] = sizes.items[d];
    datum->strides[d] = count;
    count = sizes.items[d] < 0 ? DYNAMIC : size_mul(count, sizes.items[d]);
  }
  return is_shape_within_limit(sizes) ? size_mul(count, type_get_storage_size(datum->element))
                                      : DYNAMIC;
}

// Takes the strides and offset that the type fixes, and puts the other dims around them. Gives the
// elements spanned before `data`, and returns those from it on.
static int64_t follow_layout(Datum *datum, int64_t *before) {
  SCOPED IntVec strides = {};
  int64_t offset = 0;
  Type *type = datum->type;
  if (!type->layout || !type_get_strides(type, &strides, &offset))
    return datum_count_elements(datum);
  int64_t after = 1;
  for (int is_open = 0; is_open < 2; is_open++)
    for (int d = datum->rank - 1; d >= 0; d--) {
      if ((strides.items[d] == DYNAMIC) != is_open) continue;
      int64_t stride = datum->strides[d] = is_open ? size_add(after, *before) : strides.items[d];
      int64_t reach = size_mul(stride, MAX(datum->sizes[d] - 1, 0));
      if (reach == DYNAMIC) return DYNAMIC;
      if (reach < 0) *before = size_add(*before, -reach);
      if (reach > 0) after = size_add(after, reach);
    }
  datum->offset = offset == DYNAMIC ? 0 : offset;
  *before = size_add(*before, MAX(-datum->offset, 0));
  return size_add(after, MAX(datum->offset, 0));
}

static char *allocate_aligned(Arena *arena, int64_t size) {
  char *memory = arena_alloc(arena, (size_t)size + ALIGNMENT);
  return memory + -(uintptr_t)memory % ALIGNMENT;
}

int64_t datum_lay_out(Datum *datum, Type *type, Ints sizes, int64_t *before) {
  datum->type = type;
  datum->element = type_get_element_or_self(type);
  *before = 0;
  if (sizes.count > DATUM_MAX_RANK || datum_set_shape(datum, sizes) == DYNAMIC) return DYNAMIC;
  int64_t after = follow_layout(datum, before), size = type_get_storage_size(datum->element);
  *before = size_mul(*before, size);
  return size_add(*before, size_mul(after, size));
}

bool datum_new(Arena *arena, Type *type, Ints sizes, Datum *datum) {
  int64_t before = 0, size = datum_lay_out(datum, type, sizes, &before);
  if (size == DYNAMIC || size / sysconf(_SC_PAGESIZE) > sysconf(_SC_PHYS_PAGES)) return false;
  datum->data = allocate_aligned(arena, size) + before;
  return true;
}

Datum datum_copy(Arena *arena, const Datum *datum) {
  Datum copy = *datum;
  copy.data = allocate_aligned(arena, datum_set_shape(&copy, datum_get_shape(datum)));
  datum_assign(&copy, datum);
  return copy;
}

void datum_assign(const Datum *to, const Datum *from) {
  int64_t count = datum_count_elements(from), size = type_get_storage_size(from->element);
  int64_t run = datum_is_dense(to) && datum_is_dense(from) ? count : 1;
  for (int64_t i = 0; i < count; i += run)
    memmove(to->data + datum_get_element_offset(to, i) * size,
            from->data + datum_get_element_offset(from, i) * size, (size_t)(run * size));
}

int64_t datum_count_elements(const Datum *datum) {
  uint64_t count = 1;
  for (int d = 0; d < datum->rank; d++) count *= (uint64_t)datum->sizes[d];
  return (int64_t)count;
}

bool datum_is_dense(const Datum *datum) {
  uint64_t count = 1;
  for (int d = datum->rank - 1; d >= 0; d--) {
    if (datum->sizes[d] != 1 && (uint64_t)datum->strides[d] != count) return false;
    count *= (uint64_t)datum->sizes[d];
  }
  return true;
}

int64_t datum_get_element_offset(const Datum *datum, int64_t position) {
  int64_t offset = datum->offset;
  for (int d = datum->rank - 1; d > 0; d--) {
    offset += position % datum->sizes[d] * datum->strides[d];
    position /= datum->sizes[d];
  }
  return datum->rank ? offset + position * datum->strides[0] : offset;
}

int64_t get_lane_byte_offset(Type *element, int64_t lane) {
  if (!lane) return 0;
  int64_t row = LAST(element->shape), rows = type_count_elements(element) / row;
  return lane / row * (type_get_storage_size(element) / rows) +
         lane % row * type_get_storage_size(element->element);
}

int64_t datum_count_scalars(const Datum *datum) {
  return datum_count_elements(datum) * type_count_elements(datum->element);
}

char *datum_get_address(const Datum *datum, int64_t position) {
  int64_t size = type_get_storage_size(datum->element);
  if (type_is_scalar(datum->element))
    return datum->data + datum_get_element_offset(datum, position) * size;
  int64_t lanes = type_count_elements(datum->element);
  return datum->data + datum_get_element_offset(datum, position / lanes) * size +
         get_lane_byte_offset(datum->element, position % lanes);
}

Scalar datum_get(const Datum *datum, int64_t position) {
  return scalar_load(datum_get_scalar_type(datum), datum_get_address(datum, position));
}

void datum_set(const Datum *datum, int64_t position, Scalar value) {
  scalar_store(datum_get_scalar_type(datum), datum_get_address(datum, position), value);
}

Extent datum_get_extent(const Datum *datum) {
  int64_t low = datum->offset, high = low, size = type_get_storage_size(datum->element);
  for (int d = 0; d < datum->rank; d++) {
    if (!datum->sizes[d]) return (Extent){datum->data, datum->data};
    int64_t reach = (datum->sizes[d] - 1) * datum->strides[d];
    *(reach < 0 ? &low : &high) += reach;
  }
  return (Extent){datum->data + low * size, datum->data + (high + 1) * size};
}

bool datum_overlaps(const Datum *a, const Datum *b) {
  Extent x = datum_get_extent(a), y = datum_get_extent(b);
  return MAX(x.begin, y.begin) < MIN(x.end, y.end);
}

void datum_to_descriptor(const Datum *datum, int64_t *words) {
  words[0] = words[1] = (intptr_t)datum->data;
  words[2] = datum->offset;
  memcpy(words + 3, datum->sizes, sizeof *words * datum->rank);
  memcpy(words + 3 + datum->rank, datum->strides, sizeof *words * datum->rank);
}

Datum datum_from_descriptor(Type *element, int rank, const int64_t *words) {
  Datum datum = {.element = element, .offset = words[2], .rank = rank};
  memcpy(&datum.data, words + 1, sizeof datum.data);
  memcpy(datum.sizes, words + 3, sizeof *words * rank);
  memcpy(datum.strides, words + 3 + rank, sizeof *words * rank);
  return datum;
}

void delinearize_position(int64_t position, Ints sizes, int64_t *index) {
  for (int d = sizes.count - 1; d >= 0; d--) {
    index[d] = position % sizes.items[d];
    position /= sizes.items[d];
  }
}

void text_add_index(Text *text, Ints index) {
  text_add_char(text, '[');
  FOR_EACH (i, index) {
    if (i_index) text_add(text, ", ");
    text_add_int(text, i);
  }
  text_add_char(text, ']');
}
