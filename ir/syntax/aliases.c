// The short names, `#map1` or `#loc`, that stand for long types and attributes.
#include "ir/syntax/printer_state.h"
#include <stdlib.h>
#include <string.h>

enum { MAX_INLINE_TUPLE_SIZE = 16 };

typedef struct {
  Type *type;
  Attr *attr;
  const char *prefix;
  int number;
  int depth; // more than that of the aliases it uses
  int seen;  // how many were found before it
  bool is_deferred;
} Alias;

static const char *get_alias_prefix(Type *type, Attr *attr) {
  if (type)
    return type->kind == TYPE_TUPLE && type->inputs.count > MAX_INLINE_TUPLE_SIZE ? "!tuple"
                                                                                  : nullptr;
  switch (attr->kind) {
  case ATTR_MAP: return "#map";
  case ATTR_SET: return "#set";
  case ATTR_LOCATION: return "#loc";
  default: return nullptr;
  }
}

static void print_alias_name(Printer *p, const Alias *alias) {
  print_text(p, alias->prefix);
  if (alias->number) print_integer(p, alias->number);
}

static void print_alias_value(Printer *p, const Alias *alias) {
  if (alias->type)
    print_type_in_full(p, alias->type);
  else
    print_attr_in_full(p, alias->attr);
}

// Looks inside when the alias is new, and again if it can no longer be deferred.
static void visit_alias(Printer *p, Alias *alias) {
  int outer_depth = p->alias_depth;
  if (!alias->depth || (alias->is_deferred && !p->is_deferred)) {
    alias->is_deferred = p->is_deferred;
    p->alias_depth = 0;
    print_alias_value(p, alias);
    alias->depth = p->alias_depth + 1;
  }
  p->alias_depth = MAX(outer_depth, alias->depth);
}

bool print_alias(Printer *p, Type *type, Attr *attr) {
  const char *prefix = get_alias_prefix(type, attr);
  if (!prefix) return false;
  const void *key = type ? (const void *)type : attr;
  Alias *alias = map_get(&p->aliases, key);
  if (p->out) {
    if (alias) print_alias_name(p, alias);
    return alias;
  }
  if (!alias) {
    alias = ARENA_NEW(&p->arena, Alias, 1);
    *alias = (Alias){type, attr, prefix, .seen = p->aliases.count};
    map_set(&p->aliases, key, alias);
  }
  visit_alias(p, alias);
  return true;
}

static int compare_aliases(const void *left, const void *right) {
  const Alias *a = ((const MapEntry *)left)->value, *b = ((const MapEntry *)right)->value;
  if (a->depth != b->depth) return a->depth - b->depth;
  int by_prefix = strcmp(a->prefix, b->prefix);
  return by_prefix ? by_prefix : a->seen - b->seen;
}

void number_aliases(Printer *p) {
  SCOPED_MAP found = p->aliases;
  SCOPED_MAP counts = {};
  p->aliases = (Map){};
  if (found.count) qsort(found.items, found.count, sizeof *found.items, compare_aliases);
  FOR_EACH (entry, found) {
    Alias *alias = entry.value;
    MapEntry *count = map_entry_bytes(&counts, alias->prefix, strlen(alias->prefix));
    alias->number = (int)POINTER_TO_INT(count->value);
    count->value = INT_TO_POINTER(alias->number + 1);
    map_set(&p->aliases, entry.key, alias);
  }
}

void print_alias_definitions(Printer *p, bool deferred) {
  FOR_EACH (entry, p->aliases) {
    const Alias *alias = entry.value;
    if (alias->is_deferred != deferred) continue;
    print_alias_name(p, alias);
    print_text(p, " = ");
    print_alias_value(p, alias);
    print_char(p, '\n');
  }
}
