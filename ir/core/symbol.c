#include "ir/ir.h"
#include <string.h>

const char *symbol_get_name(Op *op) {
  Attr *name = op_get_attr(op, "sym_name");
  return name && name->kind == ATTR_STRING ? name->bytes : nullptr;
}

bool symbol_is_public(Op *op) {
  Attr *visibility = op_get_attr(op, "sym_visibility");
  return !visibility || (visibility->kind == ATTR_STRING && !strcmp(visibility->bytes, "public"));
}

static Block *get_symbol_block(Op *table) {
  return table->regions.count ? op_get_body(table) : nullptr;
}

Op *symbol_find(Op *table, const char *name) {
  for (Op *op = get_symbol_block(table) ? get_symbol_block(table)->first : nullptr; op;
       op = op->next)
    if (symbol_get_name(op) && !strcmp(symbol_get_name(op), name)) return op;
  return nullptr;
}

static const void *make_cache_key(Op *table, const char *name) {
  const void *pair[] = {table, name};
  return intern_bytes(op_get_context(table), pair, sizeof pair);
}

static Op *find_cached(Op *table, const char *name, Map *cache) {
  if (!cache || !get_symbol_block(table)) return symbol_find(table, name);
  if (map_add(cache, table))
    FOR_OPS_REVERSED (op, get_symbol_block(table))
      if (symbol_get_name(op)) map_set(cache, make_cache_key(table, symbol_get_name(op)), op);
  Op *found = map_get(cache, make_cache_key(table, name));
  return found && !found->erased ? found : nullptr;
}

Op *symbol_resolve(Op *from, Attr *reference, Map *cache) {
  while (from && !op_has(from, TRAIT_SYMBOL_TABLE)) from = op_get_parent(from);
  Op *found = from ? find_cached(from, reference->bytes, cache) : nullptr;
  FOR_EACH (nested, reference->elements)
    found = op_has(found, TRAIT_SYMBOL_TABLE) ? find_cached(found, nested->bytes, cache) : nullptr;
  return found;
}

const char *symbol_make_unique_name(Op *table, const char *stem) {
  SCOPED_MAP taken = {};
  FOR_OPS (op, get_symbol_block(table)) map_add(&taken, symbol_get_name(op));
  const char *name = intern(op_get_context(table), stem);
  for (int n = 0; map_get(&taken, name); n++)
    name = intern_printf(op_get_context(table), "%s_%d", stem, n);
  return name;
}
