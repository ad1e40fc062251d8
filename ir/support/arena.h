// Memory that is released all at once, and the allocation calls under everything else.
#pragma once
#include <stddef.h>

typedef struct ArenaChunk ArenaChunk;

// A zeroed Arena is empty and ready.
typedef struct {
  ArenaChunk *chunks;
  char *next, *end;
  size_t size; // of all chunks, in bytes
} Arena;

// Returns zeroed memory, aligned for any type, that lives until arena_free.
void *arena_alloc(Arena *arena, size_t size);
// Returns a copy of the bytes with a NUL after them.
void *arena_copy(Arena *arena, const void *bytes, size_t size);
void arena_free(Arena *arena);

#define ARENA_NEW(arena, T, count) ((T *)arena_alloc(arena, sizeof(T) * (size_t)(count)))
#define SCOPED_ARENA [[gnu::cleanup(arena_free)]] Arena

// realloc and calloc that never return null. Limits on the input keep requests bounded.
void *must_realloc(void *memory, size_t size);
void *must_calloc(size_t count, size_t size);
