#include "ir/support/map.h"
#include "ir/support/arena.h"
#include <stdlib.h>
#include <string.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

// A slot holds an entry's index plus one. The load factor is at most one half.

void map_free(Map *map) {
  free(map->items);
  free(map->slots);
  *map = (Map){};
}

static MapEntry make_pointer_key(const void *key) {
  // Fibonacci hashing: pointers need only to be spread out.
  return (MapEntry){.key = key, .hash = ((uintptr_t)key * 0x9e3779b97f4a7c15U) >> 32};
}

static MapEntry make_bytes_key(const void *key, size_t size) {
  return (MapEntry){
      .key = size ? key : "", .size = size, .hash = size ? XXH3_64bits(key, size) : 0};
}

static int *find_slot(const Map *map, MapEntry expected, bool by_bytes) {
  for (uint64_t at = expected.hash;; at++) {
    int *slot = &map->slots[at & (uint64_t)(map->num_slots - 1)];
    if (!*slot) return slot;
    const MapEntry *entry = &map->items[*slot - 1];
    if (by_bytes ? entry->hash == expected.hash && entry->size == expected.size &&
                       !memcmp(entry->key, expected.key, expected.size)
                 : entry->key == expected.key)
      return slot;
  }
}

static void grow_table(Map *map) {
  map->num_slots = MAX(16, map->num_slots * 2);
  map->items = must_realloc(map->items, sizeof *map->items * (map->num_slots / 2));
  free(map->slots);
  map->slots = must_calloc(map->num_slots, sizeof *map->slots);
  uint64_t mask = (uint64_t)map->num_slots - 1;
  for (int i = 0; i < map->count; i++) {
    uint64_t at = map->items[i].hash;
    while (map->slots[at & mask]) at++;
    map->slots[at & mask] = i + 1;
  }
}

static void *find_value(const Map *map, MapEntry expected, bool by_bytes) {
  int slot = map->count ? *find_slot(map, expected, by_bytes) : 0;
  return slot ? map->items[slot - 1].value : nullptr;
}

static MapEntry *find_or_add(Map *map, MapEntry expected, bool by_bytes) {
  if (map->count == map->num_slots / 2) grow_table(map);
  int *slot = find_slot(map, expected, by_bytes);
  if (!*slot) {
    map->items[map->count] = expected;
    *slot = ++map->count;
  }
  return &map->items[*slot - 1];
}

void *map_get(const Map *map, const void *key) {
  return find_value(map, make_pointer_key(key), false);
}

void map_set(Map *map, const void *key, const void *value) {
  find_or_add(map, make_pointer_key(key), false)->value = (void *)value;
}

bool map_add(Map *map, const void *key) {
  MapEntry *entry = find_or_add(map, make_pointer_key(key), false);
  if (entry->value) return false;
  entry->value = key ? (void *)key : map;
  return true;
}

void *map_get_bytes(const Map *map, const void *key, size_t size) {
  return find_value(map, make_bytes_key(key, size), true);
}

MapEntry *map_entry_bytes(Map *map, const void *key, size_t size) {
  return find_or_add(map, make_bytes_key(key, size), true);
}
