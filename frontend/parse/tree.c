#include "frontend/parse/tree.h"

#include "grammar/mlir.h"

// What a node of the grammar means here, besides the kinds of tokens.
enum {
  NODE_SKIPPED = TOKEN_END,
  NODE_SPANNED = TOKEN_LOCATION + 1,
  NODE_TERMS,
  NODE_INNER,
  MAX_SYMBOLS = 256
};

static const struct {
  const char *name;
  uint8_t role;
} roles[] = {
    {"comment", NODE_SKIPPED},
    {"identifier", TOKEN_WORD},
    {"scalar_type", TOKEN_SCALAR_TYPE},
    {"value", TOKEN_VALUE},
    {"block_label", TOKEN_BLOCK_LABEL},
    {"symbol", TOKEN_SYMBOL},
    {"string", TOKEN_STRING},
    {"integer", TOKEN_INTEGER},
    {"float", TOKEN_FLOAT},
    {"dimensions", TOKEN_DIMENSIONS},
    {"elements", TOKEN_ELEMENTS},
    {"type_name", TOKEN_TYPE_NAME},
    {"memref<", TOKEN_MEMREF},
    {"tensor<", TOKEN_TENSOR},
    {"vector<", TOKEN_VECTOR},
    {"tuple<", TOKEN_TUPLE},
    {"complex<", TOKEN_COMPLEX},
    {"attribute_name", TOKEN_ATTRIBUTE_NAME},
    {"affine_map<", TOKEN_AFFINE_MAP},
    {"affine_set<", TOKEN_AFFINE_SET},
    {"dense<", TOKEN_DENSE},
    {"sparse<", TOKEN_SPARSE},
    {"dense_resource<", TOKEN_DENSE_RESOURCE},
    {"array<", TOKEN_ARRAY},
    {"strided<", TOKEN_STRIDED},
    {"loc(", TOKEN_LOCATION},
    {"unexpected", TOKEN_PUNCTUATION},
    {"dialect_text", TOKEN_PUNCTUATION},
    {"source_file", NODE_TERMS},
    {"braces", NODE_TERMS},
    {"brackets", NODE_TERMS},
    {"parentheses", NODE_TERMS},
    {"memref_type", NODE_SPANNED},
    {"tensor_type", NODE_SPANNED},
    {"vector_type", NODE_SPANNED},
    {"dialect_type", NODE_SPANNED},
    {"dialect_attribute", NODE_SPANNED},
    {"affine_map", NODE_SPANNED},
};

static uint8_t get_symbol_role(const TSLanguage *language, TSSymbol symbol) {
  const char *name = ts_language_symbol_name(language, symbol);
  for (int i = 0; i < COUNT_OF(roles); i++)
    if (strcmp(roles[i].name, name) == 0) return roles[i].role;
  bool is_leaf = ts_language_symbol_type(language, symbol) == TSSymbolTypeAnonymous;
  return is_leaf ? TOKEN_PUNCTUATION : NODE_INNER;
}

static void count_recoveries(void *count, TSLogType type, const char *message) {
  static const char skip[] = "skip_", recover[] = "recover_";
  *(int *)count +=
      !strncmp(message, skip, strlen(skip)) || !strncmp(message, recover, strlen(recover));
}

typedef struct {
  TSParser *parser;
  Chunk *chunk;
  uint32_t end, max_offset;
  int read_count, recovery_count;
} Input;

// Tree-sitter's recovery from many errors takes quadratic time, and it cannot free an ERROR of 2^16
// tokens. So the text is supplied in blocks, and ends early once the log has shown many more errors
// than get reported. The log is slow: until the first error it is only sampled.
static const char *read_input(void *payload, uint32_t offset, TSPoint point, uint32_t *size) {
  enum { BLOCK_BYTES = 128, SAMPLING_PERIOD = 127, MAX_RECOVERIES = 1000 };
  Input *input = payload;
  bool is_logged = input->recovery_count || ++input->read_count % SAMPLING_PERIOD == 0;
  ts_parser_set_logger(input->parser,
                       (TSLogger){&input->recovery_count, is_logged ? count_recoveries : nullptr});
  if (input->recovery_count > MAX_RECOVERIES) {
    input->chunk->is_truncated = true;
    input->end = input->max_offset;
  }
  offset = MIN(offset, input->end);
  *size = MIN(input->end - offset, (uint32_t)BLOCK_BYTES);
  input->max_offset = MAX(input->max_offset, offset + *size);
  return input->chunk->text + offset;
}

// Returns null if the Tree-sitter library does not support the grammar's ABI version.
static TSTree *parse_tree(Chunk *chunk) {
  Input input = {ts_parser_new(), chunk, (uint32_t)chunk->size};
  TSInput source = {.payload = &input, .read = read_input, .encoding = TSInputEncodingUTF8};
  TSTree *tree = ts_parser_set_language(input.parser, tree_sitter_mlir())
                     ? ts_parser_parse(input.parser, nullptr, source)
                     : nullptr;
  ts_parser_delete(input.parser);
  return tree;
}

typedef struct {
  int role, first_token;
} OpenNode;

typedef struct {
  TSTreeCursor cursor;
  uint8_t roles[MAX_SYMBOLS];
  Chunk *chunk;
  VEC(OpenNode) open; // around the cursor
} Walk;

static void add_leaf(Walk *w, TSNode node, TokenKind kind) {
  uint32_t start = ts_node_start_byte(node), size = ts_node_end_byte(node) - start;
  TSPoint point = ts_node_start_point(node);
  if (size == 0) return; // inserted by Tree-sitter's error recovery
  vec_push(&w->chunk->tokens, (Token){start, size, (int)point.row, (int)point.column + 1, kind});
  w->chunk->ends_among_terms =
      start + size == w->chunk->size && w->open.count && LAST(w->open).role == NODE_TERMS;
}

// Returns whether the cursor went down into the node.
static bool visit_node(Walk *w) {
  TSNode node = ts_tree_cursor_current_node(&w->cursor);
  TSSymbol symbol = ts_node_symbol(node);
  bool is_error = symbol >= MAX_SYMBOLS;
  int role = is_error ? NODE_INNER : w->roles[symbol];
  if (role >= NODE_SPANNED && ts_tree_cursor_goto_first_child(&w->cursor)) {
    if (role == NODE_SPANNED && ts_node_has_error(node)) role = NODE_INNER;
    vec_push(&w->open, (OpenNode){role, w->chunk->tokens.count});
    return true;
  }
  if (is_error) add_leaf(w, node, TOKEN_PUNCTUATION);
  if (role != NODE_SKIPPED && role < NODE_SPANNED) add_leaf(w, node, role);
  return false;
}

// Returns false at the end of the tree.
static bool advance_cursor(Walk *w) {
  TokenVec *tokens = &w->chunk->tokens;
  while (!ts_tree_cursor_goto_next_sibling(&w->cursor)) {
    if (!ts_tree_cursor_goto_parent(&w->cursor)) return false;
    OpenNode left = vec_pop(&w->open);
    if (left.role == NODE_SPANNED)
      tokens->items[left.first_token].span = (unsigned)(tokens->count - left.first_token);
  }
  return true;
}

bool collect_leaves(Chunk *chunk) {
  TSTree *tree = parse_tree(chunk);
  if (!tree) return false;
  Walk w = {ts_tree_cursor_new(ts_tree_root_node(tree)), .chunk = chunk};
  const TSLanguage *language = tree_sitter_mlir();
  for (uint32_t symbol = 0; symbol < ts_language_symbol_count(language); symbol++)
    w.roles[symbol] = get_symbol_role(language, symbol);
  while (visit_node(&w) || advance_cursor(&w)) continue;
  vec_free(&w.open);
  ts_tree_cursor_delete(&w.cursor);
  ts_tree_delete(tree);
  return true;
}
