#include "ir/core/attr.h"
#include "ir/syntax/tokens.h"
#include <stdckdint.h>

Context *parser_get_context(Parser *p) { return p->ctx; }

Module *parser_get_module(Parser *p) { return p->module; }

Location parser_get_location(Parser *p) { return token_get_location(p, p->next); }

bool parser_report_error(Parser *p, const char *format, ...) {
  SCOPED_TEXT message = {};
  TEXT_ADD_ARGUMENTS(&message, format);
  return report_error_at(p->ctx, parser_get_location(p), "%s", text_get_string(&message));
}

bool parser_report_expected(Parser *p, const char *what) {
  const Token *found = p->next, *before = found - 1;
  bool at_end = found->kind == TOKEN_END;
  if ((at_end || token_starts_line(found)) && before->kind != TOKEN_END) {
    Location end = token_get_location(p, before);
    end.column += (int)before->size;
    return report_error_at(p->ctx, end, "expected %s%s", what,
                           at_end ? " before the end of the text" : "");
  }
  const char *text = token_get_text(p, found);
  if (at_end || *text < ' ' || *text > '~') return parser_report_error(p, "expected %s", what);
  if (*text == '"' && found->kind != TOKEN_STRING)
    return parser_report_error(p, "unterminated string");
  int size = (int)MIN(strcspn(text, "\r\n"), MIN(found->size, 40));
  return parser_report_error(p, "expected %s, found '%.*s'", what, size, text);
}

bool token_starts_results(Parser *p, const Token *t) {
  for (int line = t->line; t->kind == TOKEN_VALUE && t->line == line; t++) {
    t += token_is(p, t + 1, ":") && t[2].kind == TOKEN_INTEGER ? 3 : 1;
    if (token_is(p, t, "=")) return t[1].kind == TOKEN_WORD || t[1].kind == TOKEN_STRING;
    if (!token_is(p, t, ",")) break;
  }
  return false;
}

bool is_next(Parser *p, NextKind kind) {
  TokenKind next = p->next->kind;
  switch (kind) {
  case NEXT_OPERAND:
    return next == TOKEN_VALUE && !(token_starts_line(p->next) && token_starts_results(p, p->next));
  case NEXT_TYPE:
    return next == TOKEN_SCALAR_TYPE || (next >= TOKEN_TYPE_NAME && next < TOKEN_ATTRIBUTE_NAME) ||
           peek_token(p, "(");
  case NEXT_ATTR:
    if (next == TOKEN_STRING) return !token_is(p, p->next + 1, "("); // else the next op
    return next == TOKEN_SYMBOL || next == TOKEN_INTEGER || next == TOKEN_FLOAT ||
           next == TOKEN_SCALAR_TYPE || (next >= TOKEN_TYPE_NAME && next != TOKEN_LOCATION) ||
           peek_token(p, "-") || peek_token(p, "[") || peek_token(p, "true") ||
           peek_token(p, "false") || peek_token(p, "unit");
  case NEXT_INTEGER: return (p->next + peek_token(p, "-"))->kind == TOKEN_INTEGER;
  case NEXT_STRING: return next == TOKEN_STRING && !token_is(p, p->next + 1, "(");
  case NEXT_SYMBOL: return next == TOKEN_SYMBOL;
  case NEXT_KEYWORD: return token_is_word(p->next);
  case NEXT_SUCCESSOR: return next == TOKEN_BLOCK_LABEL;
  case NEXT_REGION: return peek_token(p, "{");
  }
  return false;
}

bool peek_token(Parser *p, const char *token) { return token_is(p, p->next, token); }

bool accept_token(Parser *p, const char *token) {
  if (!peek_token(p, token)) return false;
  p->next++;
  return true;
}

bool parse_token(Parser *p, const char *token) {
  return accept_token(p, token) || parser_report_expected(p, intern_printf(p->ctx, "'%s'", token));
}

bool parse_keyword(Parser *p, const char **keyword) {
  if (!token_is_word(p->next)) return parser_report_expected(p, "a keyword");
  *keyword = intern_bytes(p->ctx, token_get_text(p, p->next), p->next->size);
  p->next++;
  return true;
}

int parse_hex_digit(char c) {
  if (c >= '0' && c <= '9') return c - '0';
  return (c | ' ') >= 'a' && (c | ' ') <= 'f' ? (c | ' ') - 'a' + 10 : -1;
}

bool parse_string_bytes(Parser *p, Text *bytes) {
  const char *at = token_get_text(p, p->next), *end = at + p->next->size - 1;
  for (at += *at == '@' ? 2 : 1; at < end; at += 2) {
    const char *escape = memchr(at, '\\', (size_t)(end - at));
    text_add_bytes(bytes, at, (size_t)((escape ? escape : end) - at));
    if (!escape) break;
    at = escape;
    char c = at[1];
    if (parse_hex_digit(c) >= 0 && parse_hex_digit(at[2]) >= 0) {
      text_add_char(bytes, (char)(parse_hex_digit(c) << 4 | parse_hex_digit(at[2])));
      at++;
    } else if (c == 'n' || c == 't') {
      text_add_char(bytes, c == 'n' ? '\n' : '\t');
    } else if (c == '"' || c == '\\') {
      text_add_char(bytes, c);
    } else {
      return parser_report_error(p, "unknown escape in string literal");
    }
  }
  p->next++;
  return true;
}

bool parse_symbol_name(Parser *p, const char **name) {
  const Token *token = p->next;
  if (token->kind != TOKEN_SYMBOL) return parser_report_expected(p, "a symbol name, as in '@f'");
  if (token_get_text(p, token)[1] != '"') {
    *name = intern_bytes(p->ctx, token_get_text(p, p->next++) + 1, token->size - 1);
    return true;
  }
  SCOPED_TEXT bytes = {};
  if (!parse_string_bytes(p, &bytes)) return false;
  *name = intern(p->ctx, text_get_string(&bytes));
  return strlen(*name) == bytes.size ||
         report_error_at(p->ctx, token_get_location(p, token),
                         "a symbol name cannot hold a null character");
}

const char *parse_digits(const char *digits, uint64_t *value) {
  int base = digits[0] == '0' && digits[1] == 'x' && parse_hex_digit(digits[2]) >= 0 ? 16 : 10;
  if (base == 16) digits += 2;
  *value = 0;
  for (int digit; (digit = parse_hex_digit(*digits)) >= 0 && digit < base; digits++)
    if (ckd_mul(value, *value, base) || ckd_add(value, *value, digit)) return nullptr;
  return digits;
}

bool parse_integer(Parser *p, int64_t *value) {
  bool negative = accept_token(p, "-");
  if (p->next->kind != TOKEN_INTEGER) return parser_report_expected(p, "an integer");
  uint64_t magnitude;
  if (!parse_digits(token_get_text(p, p->next), &magnitude) ||
      magnitude > (uint64_t)INT64_MAX + negative)
    return parser_report_error(p, "integer value too large");
  *value = (int64_t)(negative ? -magnitude : magnitude);
  p->next++;
  return true;
}

bool parse_type(Parser *p, Type **type) { return p->hooks->type(p, type); }

bool parse_types(Parser *p, TypeVec *types) {
  do {
    Type *type;
    if (!parse_type(p, &type)) return false;
    vec_push(types, type);
  } while (accept_token(p, ","));
  return true;
}

bool parse_optional_arrow_types(Parser *p, TypeVec *types) {
  if (!accept_token(p, "->")) return true;
  if (accept_token(p, "("))
    return accept_token(p, ")") || (parse_types(p, types) && parse_token(p, ")"));
  Type *type;
  if (!parse_type(p, &type)) return false;
  vec_push(types, type);
  return true;
}

bool parse_attr(Parser *p, Type *type, Attr **attr) { return p->hooks->attr(p, type, attr); }

bool parse_optional_attr_dict(Parser *p, NamedAttrVec *attrs) {
  return !peek_token(p, "{") || p->hooks->dictionary(p, attrs);
}

static bool parse_enum_case(Parser *p, const EnumDef *enumeration, int64_t *value) {
  for (const EnumCase *option = enumeration->cases; option->name; option++)
    if (accept_token(p, option->name)) {
      *value |= option->value;
      return true;
    }
  SCOPED_TEXT options = {};
  for (const EnumCase *option = enumeration->cases; option->name; option++)
    text_printf(&options, "%s%s", options.size ? ", " : "one of [", option->name);
  text_add_char(&options, ']');
  return parser_report_expected(p, text_get_string(&options));
}

// MLIR also takes a case in quotes.
static bool accept_quoted_case(Parser *p, const EnumDef *enumeration, int64_t *value) {
  if (p->next->kind != TOKEN_STRING) return false;
  for (const EnumCase *option = enumeration->cases; option->name; option++)
    if (accept_token(p, intern_printf(p->ctx, "\"%s\"", option->name))) {
      *value = option->value;
      return true;
    }
  return false;
}

bool parse_enum(Parser *p, const EnumDef *enumeration, int64_t *value) {
  const char *separator = enumeration->separator;
  *value = 0;
  if (accept_quoted_case(p, enumeration, value)) return true;
  do {
    if (!parse_enum_case(p, enumeration, value)) return false;
  } while (separator && accept_token(p, strchr(separator, '|') ? "|" : ","));
  return true;
}

bool parse_operand(Parser *p, OperandRef *ref) {
  if (p->next->kind != TOKEN_VALUE) return parser_report_expected(p, "an SSA value");
  const char *name = token_get_text(p, p->next) + 1;
  const char *hash = memchr(name, '#', p->next->size - 1);
  uint64_t number = 0;
  if (hash && (!parse_digits(hash + 1, &number) || number > INT32_MAX))
    return parser_report_error(p, "invalid result number");
  int size = hash ? (int)(hash - name) : (int)p->next->size - 1;
  *ref = (OperandRef){name, size, (int)number, parser_get_location(p)};
  p->next++;
  return true;
}

bool parse_operands(Parser *p, OperandRefVec *refs) {
  if (!is_next(p, NEXT_OPERAND)) return true;
  do {
    OperandRef ref;
    if (!parse_operand(p, &ref)) return false;
    vec_push(refs, ref);
  } while (peek_token(p, ",") && p->next[1].kind == TOKEN_VALUE && p->next++);
  return true;
}

bool parse_argument(Parser *p, bool typed, ArgumentRef *argument) {
  *argument = (ArgumentRef){};
  if (!parse_operand(p, &argument->ref)) return false;
  if (argument->ref.name[argument->ref.size] == '#')
    return report_error_at(p->ctx, argument->ref.loc, "result number not allowed in argument list");
  if (typed) {
    SCOPED NamedAttrVec attrs = {};
    if (!parse_token(p, ":") || !parse_type(p, &argument->type)) return false;
    if (!parse_optional_attr_dict(p, &attrs)) return false;
    if (attrs.count) argument->attrs = attr_get_dict(p->ctx, attrs.span);
  }
  return p->next->kind != TOKEN_LOCATION || p->hooks->location(p, &argument->location);
}

bool parse_affine_exprs(Parser *p, AffineExprVec *exprs, OperandRefVec *dims,
                        OperandRefVec *symbols) {
  if (peek_token(p, "]") || peek_token(p, ")")) return true;
  do {
    AffineExpr *expr;
    if (!p->hooks->subscript(p, &expr, dims, symbols)) return false;
    vec_push(exprs, expr);
  } while (peek_token(p, ",") && !token_is(p, p->next + 1, "min") &&
           !token_is(p, p->next + 1, "max") && p->next++);
  return true;
}

bool parse_bare_affine_map(Parser *p, AffineMap **map) { return p->hooks->bare_map(p, map); }

Value *resolve_operand(Parser *p, OperandRef ref, Type *type) {
  return p->hooks->resolve(p, ref, type);
}

bool parse_successor(Parser *p, Block **block) { return p->hooks->successor(p, block); }

bool parse_region(Parser *p, Region *region, const ArgumentRefVec *arguments) {
  return p->hooks->region(p, region, arguments);
}
