// Compiled code that is kept between runs, in $XDG_CACHE_HOME/weft or ~/.cache/weft. Nothing here
// can fail: whatever goes wrong only makes an entry absent.
#pragma once
#include "ir/support/file.h"

typedef struct {
  char name[33];
} CacheKey;

// For the bytes that decide what is compiled. The key also covers this build of Weft.
CacheKey cache_compute_key(const void *bytes, size_t size);

typedef struct {
  BytesVec parts; // as they were stored; at least one
  Bytes mapping;
} CacheEntry;

// Fills a zeroed entry. Returns false unless it is there and intact.
bool cache_load(CacheKey key, CacheEntry *entry);
void cache_entry_free(CacheEntry *entry);
// Also removes the least recently used entries once all are too large together.
void cache_store(CacheKey key, BytesSpan parts);
