// The buffers of one call that may outlive the function that allocates them. A record is reused
// with a new generation, so a stale handle is recognized however its memory has been reused.
#include "backend/runtime/embedded/embedded.h"
#include "ir/core/limits.h"
#include <sched.h>
#include <search.h>
#include <stdlib.h>

enum { MAX_GENERATION = UINT16_MAX };

static uint64_t weft_get_generation(void *handle) { return (uintptr_t)handle >> GENERATION_SHIFT; }

static BufferRecord *weft_get_record(void *handle) {
  return (BufferRecord *)((uintptr_t)handle & ((UINT64_C(1) << GENERATION_SHIFT) - 1));
}

static void weft_lock(BufferTable *table) {
  while (__atomic_test_and_set(&table->is_locked, __ATOMIC_ACQUIRE)) sched_yield();
}

static void weft_unlock(BufferTable *table) { __atomic_clear(&table->is_locked, __ATOMIC_RELEASE); }

static void weft_finish_call(CallState *state) {
  for (BufferRecord *record = state->buffers.records, *next; record; record = next) {
    next = record->next;
    if (state->has_fault && !(record->flags & BUFFER_EXPORTED)) free(record->block);
    free(record);
  }
  tdestroy(state->buffers.deferred, free);
}

static void *weft_add_record(CallState *state, BufferRecord fields, BufferRecord **scope) {
  BufferTable *table = &state->buffers;
  weft_lock(table);
  table->finish = weft_finish_call;
  BufferRecord *record = table->free_records;
  if (record) {
    table->free_records = record->successor;
  } else if ((record = malloc(sizeof *record))) {
    *record = (BufferRecord){.generation = 1, .next = table->records};
    table->records = record;
  }
  weft_unlock(table);
  if (!record) return nullptr;
  fields.generation = record->generation;
  fields.next = record->next;
  fields.successor = scope ? *scope : nullptr;
  *record = fields;
  if (scope) *scope = record;
  return (void *)((uintptr_t)record | record->generation << GENERATION_SHIFT);
}

void *weft_track_allocation(CallState *state, void *block, char *begin, char *end,
                            BufferRecord **scope) {
  void *handle = weft_add_record(
      state, (BufferRecord){0, scope ? BUFFER_ON_STACK : 0, block, begin, end}, scope);
  if (!handle) free(block);
  return handle;
}

// The extent includes the elements between the aligned pointer and the offset.
void *weft_track_argument(CallState *state, int64_t rank, const int64_t *descriptor,
                          int64_t element_bytes, uint64_t flags) {
  int64_t begin = descriptor[2], end = begin + 1;
  bool is_empty = false;
  for (int64_t dim = 0; dim < rank; dim++) {
    int64_t size = descriptor[3 + dim], reach = (size - 1) * descriptor[3 + rank + dim];
    *(reach < 0 ? &begin : &end) += reach;
    is_empty |= !size;
  }
  char *aligned = (char *)descriptor[1];
  BufferRecord fields = {0, flags | BUFFER_EXPORTED, (void *)descriptor[0],
                         aligned + (is_empty || begin > 0 ? 0 : begin) * element_bytes,
                         aligned + (is_empty ? 0 : end) * element_bytes};
  return weft_add_record(state, fields, nullptr);
}

static int weft_compare_addresses(const void *a, const void *b) {
  return ((uintptr_t)a > (uintptr_t)b) - ((uintptr_t)a < (uintptr_t)b);
}

// These need the lock.
static void weft_defer_free(BufferTable *table, void *block) {
  table->finish = weft_finish_call;
  tsearch(block, &table->deferred, weft_compare_addresses);
}

static void weft_retire_record(BufferTable *table, BufferRecord *record) {
  if (record->flags & BUFFER_BORROWED) record->block = nullptr;
  if (record->flags & BUFFER_ALIASED)
    weft_defer_free(table, record->block);
  else
    free(record->block);
  record->block = nullptr;
  if (++record->generation > MAX_GENERATION) return;
  record->successor = table->free_records;
  table->free_records = record;
}

int64_t weft_free_buffer(CallState *state, void *handle, uint64_t defers) {
  BufferRecord *record = weft_get_record(handle);
  FreeStatus status = FREE_DONE;
  weft_lock(&state->buffers);
  if (!weft_get_generation(handle) && defers)
    weft_defer_free(&state->buffers, handle);
  else if (!weft_get_generation(handle))
    free(handle);
  else if (record->generation != weft_get_generation(handle))
    status = FREE_REPEATED;
  else if (record->flags & (BUFFER_ON_STACK | BUFFER_STATIC))
    status = record->flags & BUFFER_ON_STACK ? FREE_OF_STACK : FREE_OF_GLOBAL;
  else
    weft_retire_record(&state->buffers, record);
  weft_unlock(&state->buffers);
  return status;
}

void weft_release_scope(CallState *state, BufferRecord **scope, BufferRecord *mark) {
  weft_lock(&state->buffers);
  while (*scope != mark) {
    BufferRecord *record = *scope;
    *scope = record->successor;
    weft_retire_record(&state->buffers, record);
  }
  weft_unlock(&state->buffers);
}

void *weft_export_buffer(void *handle, uint64_t flags) {
  BufferRecord *record = weft_get_record(handle);
  if (!weft_get_generation(handle)) return handle;
  if (record->generation != weft_get_generation(handle) || record->flags & BUFFER_STATIC)
    return nullptr;
  uint64_t all = __atomic_or_fetch(&record->flags, flags, __ATOMIC_RELAXED);
  bool must_not_be_freed =
      all & BUFFER_ON_STACK || (all & BUFFER_BORROWED && flags & BUFFER_ALIASED);
  return must_not_be_freed ? nullptr : record->block;
}

void weft_query_buffer(void *handle, char *aligned, BufferInfo *info) {
  const BufferRecord *record = weft_get_record(handle);
  *info = (BufferInfo){true, true, -MAX_ELEMENT_COUNT, MAX_ELEMENT_COUNT};
  if (weft_get_generation(handle))
    *info = (BufferInfo){record->generation == weft_get_generation(handle),
                         !(record->flags & BUFFER_READ_ONLY), record->begin - aligned,
                         record->end - aligned};
}
