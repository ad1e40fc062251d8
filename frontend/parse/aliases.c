// `#name = attribute` and `!name = type`. Aliases of aliases can double in size at each step, so
// the expanded size of each is limited.
#include "frontend/parse/reader.h"
#include "ir/support/spelling.h"

typedef struct {
  const Token *name;
  Attr *value; // null if its definition has an error
  ExpandedSize expanded_size;
} Alias;

bool is_at_alias(Parser *p) {
  const char *name = token_get_text(p, p->next);
  return !memchr(name, '.', p->next->size) && name[p->next->size] != '<';
}

bool is_at_alias_definition(Parser *p) {
  return p->next->kind == TOKEN_ATTRIBUTE_NAME || p->next->kind == TOKEN_TYPE_NAME;
}

static bool read_alias_value(Parser *p, const Token *name, Attr **value) {
  if (name->kind == TOKEN_ATTRIBUTE_NAME) return read_attr(p, nullptr, value);
  Type *type;
  if (!read_type(p, &type)) return false;
  *value = attr_get_type(type);
  return true;
}

bool read_alias_definition(Parser *p) {
  Reader *r = get_reader(p);
  const Token *name = p->next++;
  Location loc = token_get_location(p, name);
  if (!parse_token(p, "=")) return false;
  if (memchr(token_get_text(p, name), '.', name->size))
    return report_error_at(p->ctx, loc, "names with a '.' are reserved for dialects");
  Alias *earlier = map_get_bytes(&r->aliases, token_get_text(p, name), name->size);
  if (earlier && earlier->name != name) {
    report_error_at(p->ctx, loc, "redefinition of alias '%.*s'", TOKEN_ARGS(p, name));
    note_at(p->ctx, token_get_location(p, earlier->name), "previously defined here");
    return false;
  }
  Attr *value;
  r->expanded_size = (ExpandedSize){};
  bool ok = read_alias_value(p, name, &value);
  r->expanded_size.tokens += p->next - name;
  if (ok && r->expanded_size.tokens > MAX_ALIAS_TOKENS)
    ok = report_error_at(p->ctx, loc, "the alias expands past the limit of %d tokens",
                         MAX_ALIAS_TOKENS);
  Alias *alias = ARENA_NEW(&r->arena, Alias, 1);
  *alias = (Alias){name, ok ? value : nullptr, r->expanded_size};
  map_entry_bytes(&r->aliases, token_get_text(p, name), name->size)->value = alias;
  return ok;
}

// MLIR prints the aliases of locations after their uses. Errors are reported when the main pass
// reaches them.
static void read_later_aliases(Parser *p) {
  Reader *r = get_reader(p);
  const Token *resume = p->next;
  int num_diagnostics = p->ctx->diagnostics.count, depth = r->depth;
  ExpandedSize expanded_size = r->expanded_size;
  r->has_read_ahead = true;
  r->depth = 0;
  while (p->next->kind != TOKEN_END)
    if (is_at_alias_definition(p) && token_is(p, p->next + 1, "=") &&
        !token_is(p, p->next - 1, ":"))
      read_alias_definition(p);
    else
      p->next++;
  context_truncate_diagnostics(p->ctx, num_diagnostics);
  p->next = resume;
  r->depth = depth;
  r->expanded_size = expanded_size;
  r->has_aborted = false;
}

static bool report_undefined(Parser *p) {
  Spelling spelling = {intern_bytes(p->ctx, token_get_text(p, p->next), p->next->size)};
  FOR_EACH (entry, get_reader(p)->aliases)
    if (((Alias *)entry.value)->name < p->next)
      spelling_consider(&spelling, intern_bytes(p->ctx, entry.key, entry.size));
  if (!spelling.best) return parser_report_error(p, "undefined alias '%s'", spelling.word);
  return parser_report_error(p, "undefined alias '%s'; did you mean '%s'?", spelling.word,
                             spelling.best);
}

bool read_alias(Parser *p, bool is_location, Attr **value) {
  Reader *r = get_reader(p);
  const char *name = token_get_text(p, p->next);
  if (is_location && !r->has_read_ahead && !map_get_bytes(&r->aliases, name, p->next->size))
    read_later_aliases(p);
  Alias *alias = map_get_bytes(&r->aliases, name, p->next->size);
  if (!alias || (alias->name > p->next && !is_location)) return report_undefined(p);
  if (!alias->value) return false;
  r->expanded_size.tokens += alias->expanded_size.tokens;
  r->expanded_size.depth = MAX(r->expanded_size.depth, r->depth - 1 + alias->expanded_size.depth);
  if (r->depth + alias->expanded_size.depth > 4 * MAX_NESTING)
    return parser_report_error(p, "aliases nest deeper than the limit of %d", 4 * MAX_NESTING);
  *value = alias->value;
  p->next++;
  return true;
}
