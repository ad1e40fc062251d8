// A hash map that remembers insertion order. One map's keys are all pointers or all byte strings.
#pragma once
#include "ir/support/vec.h"

typedef struct {
  const void *key;
  void *value;
  size_t size; // of a byte-string key
  uint64_t hash;
} MapEntry;

// A zeroed Map is empty and ready. FOR_EACH visits its entries in insertion order.
typedef struct {
  MapEntry *items;
  int count, num_slots;
  int *slots;
} Map;

// Frees the map's own memory and empties it.
void map_free(Map *map);
#define SCOPED_MAP [[gnu::cleanup(map_free)]] Map

// Returns null for an absent key, so storing null removes one.
void *map_get(const Map *map, const void *key);
void map_set(Map *map, const void *key, const void *value);
// Treats the map as a set. Returns whether `key` is new.
bool map_add(Map *map, const void *key);

void *map_get_bytes(const Map *map, const void *key, size_t size);
// Finds or adds the entry for these bytes, which are borrowed. A new entry's value is null. The
// entry moves at the next insertion.
MapEntry *map_entry_bytes(Map *map, const void *key, size_t size);

// Small integers as keys or values.
#define INT_TO_POINTER(n) ((void *)(intptr_t)(n))
#define POINTER_TO_INT(p) ((intptr_t)(p))
