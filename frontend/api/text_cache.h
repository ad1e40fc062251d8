// Finds compiled code by the text that it was made from, so that an unchanged file is not parsed.
// An entry holds the key of the code's own entry, and what else its user would get from the module.
#pragma once
#include "backend/cache/cache.h"
#include "frontend/api/function.h"

typedef struct {
  WeftContext *context; // null if the cache does not apply; nothing is then found or stored
  CompileOptions options;
  CacheKey key;
} TextQuery;

// `purpose` has all else that the result depends on, such as a function's name.
TextQuery create_text_query(WeftContext *context, const char *file, Bytes text,
                            const WeftOptions *options, const char *purpose);

typedef struct {
  CacheEntry own, code;
  Bytes summary, messages; // as they were stored
} TextEntry;
void text_entry_free(TextEntry *entry);
#define SCOPED_TEXT_ENTRY [[gnu::cleanup(text_entry_free)]] TextEntry

// Fills a zeroed entry. Returns false unless both it and its code are in the cache.
bool load_text_entry(const TextQuery *query, TextEntry *entry);
// For the code that the context compiled last. `messages` are the warnings about the text.
void store_text_entry(const TextQuery *query, Bytes summary, Bytes messages);

// Stores the summary of an executable that was compiled from the symbol table `source`.
// `index_limits` is empty, or has find_index_limit for each parameter of its only function.
void store_executable(const TextQuery *query, Op *source, const WeftExecutable *executable,
                      Ints index_limits, Bytes messages);
// Returns null if the entry cannot be used. Else `*interface` is a new module of functions with
// empty bodies, which have `index_limits` as their attribute INDEX_LIMITS.
WeftExecutable *restore_executable(const TextQuery *query, const TextEntry *entry,
                                   Module **interface);
#define INDEX_LIMITS "weft.index_limits"
