// A whole text: its aliases, ops and resources.
#include "frontend/parse/parse.h"

#include "frontend/parse/diagnostics.h"
#include "frontend/parse/input_limits.h"
#include "frontend/parse/reader.h"
#include "ir/core/verify.h"
#include "ir/dialects/builtin/builtin.h"

static const ParserHooks hooks = {read_type,     read_attr,      read_dictionary,
                                  read_location, read_subscript, read_bare_map,
                                  resolve_value, read_successor, read_region};

static bool report_nesting_limit(Context *ctx, Location loc) {
  return report_error_at(ctx, loc, "nesting is deeper than the limit of %d", MAX_NESTING);
}

Location advance_location(Location loc, const char *start, const char *end) {
  for (const char *c = start; c < end; c++) {
    loc.line += *c == '\n';
    loc.column = *c == '\n' ? 1 : loc.column + 1;
  }
  return loc;
}

bool enter_nesting(Parser *p) {
  Reader *r = get_reader(p);
  if (r->depth >= MAX_NESTING) {
    r->has_aborted = true;
    return report_nesting_limit(p->ctx, parser_get_location(p));
  }
  r->depth++;
  r->expanded_size.depth = MAX(r->expanded_size.depth, r->depth);
  return true;
}

bool leave_nesting(Parser *p, bool ok) {
  get_reader(p)->depth--;
  return ok;
}

static void reader_free(Reader *r) {
  void *lists[] = {&r->tokens, &r->payloads, &r->defined, &r->forwards, &r->resources};
  for (int i = 0; i < COUNT_OF(lists); i++) vec_free(lists[i]);
  map_free(&r->known);
  map_free(&r->aliases);
  map_free(&r->names);
  arena_free(&r->arena);
}
#define SCOPED_READER [[gnu::cleanup(reader_free)]] Reader

// Registers `text` as the source, and lists its tokens.
static bool read_tokens(Reader *r, Context *ctx, Location start, const char *text, size_t size) {
  text = source_register(ctx, start.file, start.line, text, size);
  const char *excessive_nesting = find_excessive_nesting(text, size);
  if (excessive_nesting)
    return report_nesting_limit(ctx, advance_location(start, text, excessive_nesting));
  TokenizeStatus listed = tokenize_chunk(text, size, start.line, &r->tokens);
  if (listed == TOKENS_UNSUPPORTED_ABI)
    return report_error_at(ctx, start,
                           "the Tree-sitter library does not support the grammar's ABI version");
  if (listed == TOKENS_TOO_MANY)
    return report_error_at(
        ctx, start,
        "the file has more tokens than the limit of %d, or of %d between two lines "
        "that start with '}'",
        MAX_TOKENS, MAX_CHUNK_TOKENS);
  r->has_failed = listed == TOKENS_FIRST;
  r->parser = (Parser){&hooks, ctx, nullptr, start.file, text, r->tokens.items + 1};
  r->num_errors_before = ctx->num_errors;
  return true;
}

static bool reader_start(Reader *r, Context *ctx, const char *file, int first_line,
                         const char *text, size_t size) {
  static const char byte_order_mark[] = {'\xEF', '\xBB', '\xBF'};
  Location start = {intern(ctx, file), first_line, 1};
  if (size > MAX_FILE_BYTES)
    return report_error_at(ctx, start, "the file is larger than the limit of %d bytes",
                           MAX_FILE_BYTES);
  if (size >= 4 && memcmp(text, "ML\xEFR", 4) == 0)
    return report_error_at(ctx, start, "this is MLIR bytecode; 'mlir-opt' prints it as text");
  if (size >= 4 && (memcmp(text, "\177ELF", 4) == 0 || memcmp(text, "\x93NUM", 4) == 0))
    return report_error_at(ctx, start, "this is a binary file, not MLIR text");
  if (size >= sizeof byte_order_mark && !memcmp(text, byte_order_mark, sizeof byte_order_mark)) {
    text += sizeof byte_order_mark;
    size -= sizeof byte_order_mark;
  }
  SCOPED_TEXT skeleton = {};
  cut_payloads(text, size, &r->payloads, &skeleton);
  if (r->payloads.count) {
    int diagnostic_count = ctx->diagnostics.count;
    if (read_tokens(r, ctx, start, skeleton.bytes, skeleton.size) &&
        match_payloads(&r->payloads, r->parser.text, &r->tokens))
      return true;
    context_truncate_diagnostics(ctx, diagnostic_count);
    r->payloads.count = r->tokens.count = 0;
  }
  return read_tokens(r, ctx, start, text, size);
}

static bool read_blob(Parser *p, const char *name) {
  size_t size;
  const char *quoted = get_original_text(p, &get_reader(p)->payloads, p->next, &size);
  const char *bytes =
      p->next->kind == TOKEN_STRING ? intern_hex(p->ctx, quoted + 1, size - 2) : nullptr;
  size_t byte_count = bytes ? size / 2 - 2 : 0;
  uint32_t alignment = 0;
  if (byte_count >= sizeof alignment) memcpy(&alignment, bytes, sizeof alignment);
  if (__builtin_popcount(alignment) != 1)
    return parser_report_error(p,
                               "expected hex digits for '%s', of which the first four bytes are an "
                               "alignment that is a power of two",
                               name);
  Attr *blob = attr_get((struct Attr){p->ctx, ATTR_STRING, .bytes = bytes, byte_count});
  vec_push(&get_reader(p)->resources, (NamedAttr){name, blob});
  p->next++;
  return true;
}

// `key: {key: ...}`, down to the values. `path` is what the keys must be for a value to be kept.
static bool read_metadata(Parser *p, const char *close, const char *const *path, int levels) {
  bool ok = true;
  FOR_LIST (p, close, ok) {
    const char *key;
    Attr *ignored;
    if (!read_key(p, &key) || !parse_token(p, ":")) return false;
    const char *const *rest = levels && path && strcmp(key, *path) == 0 ? path + 1 : nullptr;
    if (levels)
      ok = parse_token(p, "{") && read_metadata(p, "}", rest, levels - 1);
    else
      ok = path ? read_blob(p, key) : read_attr(p, nullptr, &ignored);
  }
  return ok;
}

static bool read_file(Parser *p, Block *body) {
  static const char *const resources[] = {"dialect_resources", "builtin"};
  Reader *r = get_reader(p);
  Scope scope;
  scope_enter(p, &scope, body->region);
  while (p->next->kind != TOKEN_END && !r->has_aborted) {
    const Token *first = p->next;
    if (is_at_alias_definition(p)) {
      if (!read_alias_definition(p)) skip_after_error(p, first);
    } else if (accept_token(p, "{-#")) {
      r->has_aborted = !read_metadata(p, "#-}", resources, COUNT_OF(resources));
    } else {
      read_op(p, body);
      // After an error, a stray brace most likely belongs to what was skipped.
      while (r->has_failed && accept_token(p, "}")) continue;
    }
  }
  return scope_leave(p, !r->has_aborted, true) && !r->has_failed && !r->has_aborted;
}

// A lone `module` op is the root; anything else stays wrapped in one.
static void unwrap_lone_module(Module *module) {
  Op *only = op_get_body(module->root)->first;
  if (!op_is(only, &builtin_module) || only->next) return;
  op_detach(only);
  module->root = only;
}

Module *parse_module_at(Context *ctx, const char *file, int first_line, const char *text,
                        size_t size) {
  SCOPED_READER r = {};
  if (!reader_start(&r, ctx, file, first_line, text, size)) return nullptr;
  Module *module = r.parser.module = module_new_empty(ctx);
  module->root->loc = (Location){r.parser.file};
  if (read_file(&r.parser, op_get_body(module->root))) {
    unwrap_lone_module(module);
    if (r.resources.count) module->resources = attr_get_dict(ctx, r.resources.span);
    if (op_verify(module->root)) return module;
  }
  if (ctx->num_errors == r.num_errors_before) parser_report_error(&r.parser, "invalid syntax");
  module_free(module);
  return nullptr;
}

Module *parse_module(Context *ctx, const char *file, const char *text, size_t size) {
  return parse_module_at(ctx, file, 1, text, size);
}

static bool read_end(Parser *p) {
  return (p->next->kind == TOKEN_END && !get_reader(p)->has_failed) ||
         parser_report_expected(p, "the end of the text");
}

Type *parse_type_text(Context *ctx, const char *text) {
  SCOPED_READER r = {};
  Type *type;
  if (!reader_start(&r, ctx, "<type>", 1, text, strlen(text))) return nullptr;
  return read_type(&r.parser, &type) && read_end(&r.parser) ? type : nullptr;
}

Attr *parse_attr_text(Context *ctx, const char *text) {
  SCOPED_READER r = {};
  Attr *attr;
  if (!reader_start(&r, ctx, "<attribute>", 1, text, strlen(text))) return nullptr;
  return read_attr(&r.parser, nullptr, &attr) && read_end(&r.parser) ? attr : nullptr;
}
