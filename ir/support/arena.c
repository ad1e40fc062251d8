#include "ir/support/arena.h"
#include "ir/support/vec.h"
#include <stdlib.h>
#include <string.h>

enum { FIRST_CHUNK_BYTES = 1 << 14, MAX_CHUNK_BYTES = 1 << 22, ALIGNMENT = alignof(max_align_t) };

struct ArenaChunk {
  ArenaChunk *next;
  max_align_t bytes[];
};

void *must_realloc(void *memory, size_t size) {
  void *resized = realloc(memory, MAX(size, 1));
  if (!resized) abort();
  return resized;
}

void *must_calloc(size_t count, size_t size) {
  void *memory = calloc(MAX(count, 1), MAX(size, 1));
  if (!memory) abort();
  return memory;
}

static char *add_chunk(Arena *arena, size_t size) {
  ArenaChunk *chunk = must_calloc(1, sizeof *chunk + size);
  chunk->next = arena->chunks;
  arena->chunks = chunk;
  arena->size += size;
  return (char *)chunk->bytes;
}

void *arena_alloc(Arena *arena, size_t size) {
  size = (size + ALIGNMENT - 1) & ~(size_t)(ALIGNMENT - 1);
  if (!arena->next || size > (size_t)(arena->end - arena->next)) {
    size_t chunk_size = MIN(MAX(arena->size, FIRST_CHUNK_BYTES), MAX_CHUNK_BYTES);
    if (size > chunk_size / 4) return add_chunk(arena, size);
    arena->next = add_chunk(arena, chunk_size);
    arena->end = arena->next + chunk_size;
  }
  arena->next += size;
  return arena->next - size;
}

void *arena_copy(Arena *arena, const void *bytes, size_t size) {
  void *copy = arena_alloc(arena, size + 1);
  return size ? memcpy(copy, bytes, size) : copy;
}

void arena_free(Arena *arena) {
  for (ArenaChunk *chunk = arena->chunks, *next; chunk; chunk = next) {
    next = chunk->next;
    free(chunk);
  }
  *arena = (Arena){};
}
