// What lies behind ir/syntax/parser.h: the leaves of a syntax tree, which the frontend supplies
// along with the hooks that read whole types, attributes and regions from them.
#pragma once
#include <string.h>

#include "ir/syntax/parser.h"

typedef enum {
  TOKEN_END,
  TOKEN_PUNCTUATION, // or any text that has no other kind
  TOKEN_WORD,
  TOKEN_SCALAR_TYPE,
  TOKEN_VALUE,
  TOKEN_BLOCK_LABEL,
  TOKEN_SYMBOL,
  TOKEN_STRING,
  TOKEN_INTEGER,
  TOKEN_FLOAT,
  TOKEN_DIMENSIONS, // `4x?x`
  TOKEN_ELEMENTS,   // all within `dense<...>`
  // From here on, each starts a type. Most are a word with its bracket, as in `memref<`.
  TOKEN_TYPE_NAME,
  TOKEN_MEMREF,
  TOKEN_TENSOR,
  TOKEN_VECTOR,
  TOKEN_TUPLE,
  TOKEN_COMPLEX,
  // And from here on, an attribute.
  TOKEN_ATTRIBUTE_NAME,
  TOKEN_AFFINE_MAP,
  TOKEN_AFFINE_SET,
  TOKEN_DENSE,
  TOKEN_SPARSE,
  TOKEN_DENSE_RESOURCE,
  TOKEN_ARRAY,
  TOKEN_STRIDED,
  TOKEN_LOCATION,
} TokenKind;

typedef struct {
  uint32_t start, size; // in the text
  int line, column;
  unsigned kind : 6;
  unsigned span : 26; // the tokens of the well-formed type or attribute that starts here, or 0
} Token;

typedef struct {
  bool (*type)(Parser *p, Type **type);
  bool (*attr)(Parser *p, Type *type, Attr **attr);
  bool (*dictionary)(Parser *p, NamedAttrVec *attrs);
  bool (*location)(Parser *p, Attr **location);
  bool (*subscript)(Parser *p, AffineExpr **expr, OperandRefVec *dims, OperandRefVec *symbols);
  bool (*bare_map)(Parser *p, AffineMap **map);
  Value *(*resolve)(Parser *p, OperandRef ref, Type *type);
  bool (*successor)(Parser *p, Block **block);
  bool (*region)(Parser *p, Region *region, const ArgumentRefVec *arguments);
} ParserHooks;

struct Parser {
  const ParserHooks *hooks;
  Context *ctx;
  Module *module;
  const char *file, *text;
  const Token *next; // the list has a TOKEN_END at each end
};

static inline const char *token_get_text(Parser *p, const Token *t) { return p->text + t->start; }
static inline bool token_is(Parser *p, const Token *t, const char *text) {
  return *token_get_text(p, t) == *text && t->size == strlen(text) &&
         memcmp(token_get_text(p, t), text, t->size) == 0;
}
static inline bool token_is_word(const Token *t) {
  return t->kind == TOKEN_WORD || t->kind == TOKEN_SCALAR_TYPE;
}
static inline bool token_starts_line(const Token *t) { return t[-1].line != t->line; }
static inline Location token_get_location(Parser *p, const Token *t) {
  return (Location){p->file, t->line, t->column};
}
// For "%.*s" in a message.
#define TOKEN_ARGS(p, t) (int)MIN((t)->size, 80), token_get_text(p, t)

// Whether `%a, %b:2 = name` starts at the token.
bool token_starts_results(Parser *p, const Token *t);
// Reads decimal or `0x` digits. Returns their end, or null if they need over 64 bits.
const char *parse_digits(const char *digits, uint64_t *value);
// The value of a hexadecimal digit, or -1.
int parse_hex_digit(char c);
// Appends what the next token means, which is a string or a quoted symbol.
bool parse_string_bytes(Parser *p, Text *bytes);
