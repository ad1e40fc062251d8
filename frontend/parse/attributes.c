// Reading attributes; numbers and dense elements are in literals.c.
#include "frontend/parse/reader.h"

static bool read_optional_type(Parser *p, Type *given, Type **type) {
  *type = given;
  if (!given && accept_token(p, ":") && !read_type(p, type)) return false;
  if (*type && (*type)->kind == TYPE_NONE) *type = nullptr;
  return true;
}

static bool read_string(Parser *p, Type *given, Attr **attr) {
  SCOPED_TEXT bytes = {};
  Type *type;
  if (!parse_string_bytes(p, &bytes) || !read_optional_type(p, given, &type)) return false;
  *attr = attr_get((struct Attr){p->ctx, ATTR_STRING, type, .bytes = bytes.bytes, bytes.size});
  return true;
}

static bool read_symbol(Parser *p, Attr **attr) {
  const char *root, *name;
  SCOPED AttrVec nested = {};
  if (!parse_symbol_name(p, &root)) return false;
  while (accept_token(p, "::")) {
    if (!parse_symbol_name(p, &name)) return false;
    vec_push(&nested, attr_get_symbol(p->ctx, name));
  }
  *attr = attr_get(
      (struct Attr){p->ctx, ATTR_SYMBOL, .bytes = root, strlen(root), .elements = nested.span});
  return true;
}

static bool read_array(Parser *p, Attr **attr) {
  SCOPED AttrVec elements = {};
  bool ok = true;
  FOR_LIST (p, "]", ok) {
    Attr *element = nullptr;
    ok = read_attr(p, nullptr, &element);
    vec_push(&elements, element);
  }
  if (ok) *attr = attr_get_array(p->ctx, elements.span);
  return ok;
}

bool read_key(Parser *p, const char **key) {
  if (token_is_word(p->next)) return parse_keyword(p, key);
  if (p->next->kind != TOKEN_STRING || p->next->size == 2)
    return parser_report_expected(p, "a name");
  SCOPED_TEXT bytes = {};
  if (!parse_string_bytes(p, &bytes)) return false;
  *key = intern(p->ctx, text_get_string(&bytes));
  return true;
}

static bool read_entry(Parser *p, Map *seen, NamedAttrVec *attrs) {
  Location loc = parser_get_location(p);
  NamedAttr entry = {};
  if (attrs->count >= MAX_DICTIONARY_ENTRIES)
    return parser_report_error(p, "more attributes than the limit of %d", MAX_DICTIONARY_ENTRIES);
  if (!read_key(p, &entry.name)) return false;
  if (!map_add(seen, entry.name))
    return report_error_at(p->ctx, loc, "duplicate key '%s' in dictionary attribute", entry.name);
  if (accept_token(p, "=") && !read_attr(p, nullptr, &entry.value)) return false;
  if (!entry.value) entry.value = attr_get_unit(p->ctx);
  vec_push(attrs, entry);
  return true;
}

bool read_dictionary(Parser *p, NamedAttrVec *attrs) {
  SCOPED_MAP seen = {};
  FOR_EACH (attr, *attrs) map_add(&seen, intern(p->ctx, attr.name));
  bool ok = parse_token(p, "{");
  if (!ok) return false;
  FOR_LIST (p, "}", ok) ok = read_entry(p, &seen, attrs);
  return ok;
}

static bool read_dictionary_attr(Parser *p, Attr **attr) {
  SCOPED NamedAttrVec entries = {};
  if (!read_dictionary(p, &entries)) return false;
  *attr = attr_get_dict(p->ctx, entries.span);
  return true;
}

static bool read_stride(Parser *p, int64_t *value) {
  *value = DYNAMIC;
  if (accept_token(p, "?")) return true;
  if (!is_next(p, NEXT_INTEGER)) return parser_report_expected(p, "an integer or '?'");
  return parse_integer(p, value) &&
         (*value != DYNAMIC || parser_report_error(p, "the stride or offset is too large"));
}

static bool read_strided(Parser *p, Attr **attr) {
  SCOPED IntVec strides = {};
  int64_t stride, offset = 0;
  p->next++;
  bool ok = parse_token(p, "[");
  if (!ok) return false;
  FOR_LIST (p, "]", ok) {
    ok = read_stride(p, &stride);
    vec_push(&strides, stride);
  }
  if (ok && accept_token(p, ","))
    ok = parse_token(p, "offset") && parse_token(p, ":") && read_stride(p, &offset);
  if (!ok || !parse_token(p, ">")) return false;
  *attr = attr_get_strided(p->ctx, strides.span, offset);
  return true;
}

static bool read_resource(Parser *p, Type *type, Attr **attr) {
  Location loc = token_get_location(p, p->next++);
  const char *name;
  if (!read_key(p, &name) || !parse_token(p, ">") || !read_literal_type(p, &type)) return false;
  if (!type_is_shaped(type))
    return report_error_at(p->ctx, loc, "'dense_resource' needs a shaped type");
  *attr = attr_get((struct Attr){p->ctx, ATTR_RESOURCE, type, .bytes = name, strlen(name)});
  return true;
}

static bool read_enum(Parser *p, const EnumDef *enumeration, Attr **attr) {
  int64_t value;
  if (!parse_token(p, "<") || !parse_enum(p, enumeration, &value) || !parse_token(p, ">"))
    return false;
  *attr = attr_get_enum(p->ctx, enumeration, value);
  return true;
}

// The enum that `#dialect<name<...>>` stands for, or null.
static const EnumDef *find_long_form_enum(Parser *p) {
  const Token *t = p->next;
  if (t->span < 7 || t[2].kind != TOKEN_WORD || !token_is(p, t + 3, "<")) return nullptr;
  const char *name = intern_printf(p->ctx, "%.*s.%.*s", TOKEN_ARGS(p, t), TOKEN_ARGS(p, t + 2)) + 1;
  return context_find_enum(p->ctx, name, strlen(name));
}

static bool read_named_attr(Parser *p, Type *given, Attr **attr) {
  if (is_at_alias(p)) return read_alias(p, false, attr);
  const EnumDef *enumeration =
      context_find_enum(p->ctx, token_get_text(p, p->next) + 1, p->next->size - 1);
  if (enumeration) {
    p->next++;
    return read_enum(p, enumeration, attr);
  }
  if ((enumeration = find_long_form_enum(p))) {
    p->next += 3;
    return read_enum(p, enumeration, attr) && parse_token(p, ">");
  }
  const char *text;
  Type *type;
  if (!read_opaque(p, &text)) return false;
  // `#ub.poison` has no type, so a colon after it belongs to the op.
  if (strncmp(text, "#ub.", 4) == 0) given = type_get((struct Type){p->ctx, TYPE_NONE});
  if (!read_optional_type(p, given, &type)) return false;
  *attr = attr_get((struct Attr){p->ctx, ATTR_OPAQUE, type, .bytes = text, strlen(text)});
  return true;
}

static bool read_other_attr(Parser *p, Type *type, Attr **attr) {
  if (peek_token(p, "-")) return read_number(p, type, attr);
  if (peek_token(p, "{")) return read_dictionary_attr(p, attr);
  if (accept_token(p, "[")) return read_array(p, attr);
  if (peek_token(p, "true") || peek_token(p, "false")) {
    *attr = attr_get_bool(p->ctx, *token_get_text(p, p->next++) == 't');
  } else if (accept_token(p, "unit")) {
    *attr = attr_get_unit(p->ctx);
  } else if (is_next(p, NEXT_TYPE)) {
    if (!read_type(p, &type)) return false;
    *attr = attr_get_type(type);
  } else if (peek_token(p, "distinct")) {
    return parser_report_error(p, "distinct attributes are valid MLIR, but outside Weft's scope");
  } else {
    return parser_report_expected(p, "an attribute value");
  }
  return true;
}

static bool read_any_attr(Parser *p, Type *type, Attr **attr) {
  switch (p->next->kind) {
  case TOKEN_INTEGER:
  case TOKEN_FLOAT: return read_number(p, type, attr);
  case TOKEN_STRING: return read_string(p, type, attr);
  case TOKEN_SYMBOL: return read_symbol(p, attr);
  case TOKEN_ATTRIBUTE_NAME: return read_named_attr(p, type, attr);
  case TOKEN_AFFINE_MAP: return read_affine_map(p, attr);
  case TOKEN_AFFINE_SET: return read_affine_set(p, attr);
  case TOKEN_DENSE:
  case TOKEN_SPARSE: return read_dense(p, type, attr);
  case TOKEN_DENSE_RESOURCE: return read_resource(p, type, attr);
  case TOKEN_ARRAY: return read_dense_array(p, attr);
  case TOKEN_STRIDED: return read_strided(p, attr);
  case TOKEN_LOCATION: return read_location(p, attr);
  default: return read_other_attr(p, type, attr);
  }
}

bool read_attr(Parser *p, Type *type, Attr **attr) {
  return enter_nesting(p) && leave_nesting(p, read_any_attr(p, type, attr));
}
