// Reading types, with the checks that MLIR makes when it builds them.
#include "frontend/parse/reader.h"
#include "ir/dialects/complex/complex.h"
#include "ir/syntax/printer.h"

static size_t get_span_size(const Token *first) {
  const Token *last = first + MAX((int)first->span, 1) - 1;
  return last->start + last->size - first->start;
}

const void *accept_known(Parser *p) {
  Reader *r = get_reader(p);
  const void *known = map_get_bytes(&r->known, token_get_text(p, p->next), get_span_size(p->next));
  if (known) p->next += MAX((int)p->next->span, 1);
  return known;
}

void memoize_meaning(Parser *p, const Token *first, const void *meaning) {
  if (p->next - first != MAX((int)first->span, 1)) return;
  for (const Token *t = first; t < p->next;
       t++) // each use of an alias counts toward the expanded size
    if (t->kind == TOKEN_TYPE_NAME || t->kind == TOKEN_ATTRIBUTE_NAME) return;
  map_entry_bytes(&get_reader(p)->known, token_get_text(p, first), get_span_size(first))->value =
      (void *)meaning;
}

static bool report_out_of_scope(Parser *p, const char *what) {
  return parser_report_error(p, "%s are valid MLIR, but outside Weft's scope", what);
}

static bool read_integer_type(Parser *p, Type **type) {
  const char *text = token_get_text(p, p->next);
  Signedness signedness = *text == 's' ? SIGNED : *text == 'u' ? UNSIGNED : SIGNLESS;
  uint64_t width;
  if (!parse_digits(text + (signedness == SIGNLESS ? 1 : 2), &width) || width < 1 ||
      width > MAX_INTEGER_WIDTH)
    return report_out_of_scope(p, "integers of 0 or over 64 bits");
  *type = type_get((struct Type){p->ctx, TYPE_INT, (int)width, signedness});
  p->next++;
  return true;
}

static bool read_scalar_type(Parser *p, Type **type) {
  static const char *const floats[] = {"f16", "bf16", "f32", "f64"};
  *type = nullptr;
  for (int i = 0; i < COUNT_OF(floats); i++)
    if (peek_token(p, floats[i])) *type = type_get_float(p->ctx, TYPE_F16 + i);
  if (peek_token(p, "index")) *type = type_get_index(p->ctx);
  if (peek_token(p, "none")) *type = type_get((struct Type){p->ctx, TYPE_NONE});
  if (*type) {
    p->next++;
    return true;
  }
  if (strchr("ft", *token_get_text(p, p->next)))
    return report_out_of_scope(p, "floats other than f16, bf16, f32 and f64");
  return read_integer_type(p, type);
}

static bool read_dimensions(Parser *p, struct Type *fields, IntVec *shape) {
  if (p->next->kind != TOKEN_DIMENSIONS) return true;
  const char *at = token_get_text(p, p->next), *end = at + p->next->size;
  for (; at < end; at++) {
    if (*at == '[') return report_out_of_scope(p, "scalable vectors");
    if (*at == '*' && fields->unranked)
      return parser_report_error(p, "'*' must be the only dimension");
    fields->unranked |= *at == '*';
    if (*at == '?') vec_push(shape, DYNAMIC);
    if (*at < '0' || *at > '9') continue;
    int64_t size = 0;
    for (; *at >= '0' && *at <= '9'; at++) size = size_add(size_mul(size, 10), *at - '0');
    if (size == DYNAMIC) return parser_report_error(p, "the dimension is too large");
    vec_push(shape, size);
  }
  if (fields->unranked && shape->count)
    return parser_report_error(p, "'*' must be the only dimension");
  if (shape->count > MAX_RANK)
    return parser_report_error(p, "the rank is over the limit of %d", MAX_RANK);
  p->next++;
  return true;
}

static bool is_valid_element(TypeKind container, Type *element) {
  if (type_is_scalar(element) || element->kind == TYPE_OPAQUE) return true;
  if (element->kind == TYPE_VECTOR || element->kind == TYPE_COMPLEX)
    return container != TYPE_VECTOR;
  return element->kind == TYPE_MEMREF && container == TYPE_MEMREF;
}

static bool check_vector(Context *ctx, Location loc, Type *vector) {
  if (vector->unranked) return report_error_at(ctx, loc, "a vector must have a rank");
  FOR_EACH (size, vector->shape)
    if (size <= 0)
      return report_error_at(ctx, loc, "vector types must have positive constant sizes");
  int64_t count = type_count_elements(vector);
  return (count != DYNAMIC && count <= MAX_VECTOR_ELEMENTS) ||
         report_error_at(ctx, loc, "the vector has more elements than the limit of %d",
                         MAX_VECTOR_ELEMENTS);
}

static bool set_layout(Context *ctx, Location loc, struct Type *memref, Attr *layout) {
  if (memref->unranked) return report_error_at(ctx, loc, "an unranked memref cannot have a layout");
  if (memref->space) return report_error_at(ctx, loc, "expected the memory space to come last");
  int rank = layout->kind == ATTR_MAP ? layout->map->num_dims : layout->ints.count;
  if (rank != memref->shape.count)
    return report_error_at(ctx, loc, "the layout is for rank %d, but the memref has rank %d", rank,
                           memref->shape.count);
  memref->layout = layout;
  return true;
}

// A memref's layout or memory space, or a tensor's encoding.
static bool read_parameter(Parser *p, struct Type *fields) {
  Location loc = parser_get_location(p);
  Attr *attr;
  if (!read_attr(p, nullptr, &attr)) return false;
  bool is_memref = fields->kind == TYPE_MEMREF;
  if (is_memref && (attr->kind == ATTR_MAP || attr->kind == ATTR_STRIDED))
    return set_layout(p->ctx, loc, fields, attr);
  if (fields->space)
    return report_error_at(p->ctx, loc, "more than one %s",
                           is_memref ? "memory space" : "encoding");
  if (!is_memref && fields->unranked)
    return report_error_at(p->ctx, loc, "an unranked tensor cannot have an encoding");
  if (is_memref && attr->kind != ATTR_INT && attr->kind != ATTR_STRING && attr->kind != ATTR_DICT &&
      attr->kind != ATTR_OPAQUE && attr->kind != ATTR_ENUM)
    return report_error_at(p->ctx, loc, "unsupported memory space %s", attr_to_text(attr));
  fields->space = attr;
  return true;
}

static bool read_shaped_type(Parser *p, TypeKind kind, Type **type) {
  Location loc = token_get_location(p, p->next++);
  SCOPED IntVec shape = {};
  struct Type fields = {p->ctx, kind};
  if (!read_dimensions(p, &fields, &shape)) return false;
  fields.shape = shape.span;
  Location element_loc = parser_get_location(p);
  if (!read_type(p, &fields.element)) return false;
  if (!is_valid_element(kind, fields.element))
    return report_error_at(p->ctx, element_loc, "invalid element type '%s'",
                           type_to_text(fields.element));
  while (kind != TYPE_VECTOR && accept_token(p, ","))
    if (!read_parameter(p, &fields)) return false;
  if (!parse_token(p, ">")) return false;
  *type = type_get(fields);
  return kind != TYPE_VECTOR || check_vector(p->ctx, loc, *type);
}

// Consumes the opening bracket too.
static bool read_type_list(Parser *p, const char *close, TypeVec *types) {
  p->next++;
  return accept_token(p, close) || (parse_types(p, types) && parse_token(p, close));
}

static bool read_tuple_type(Parser *p, Type **type) {
  SCOPED TypeVec members = {};
  if (!read_type_list(p, ">", &members)) return false;
  *type = type_get((struct Type){p->ctx, TYPE_TUPLE, .inputs = members.span});
  return true;
}

static bool read_function_type(Parser *p, Type **type) {
  SCOPED TypeVec inputs = {};
  SCOPED TypeVec results = {};
  if (!read_type_list(p, ")", &inputs)) return false;
  if (!peek_token(p, "->")) return parser_report_expected(p, "'->' in a function type");
  if (!parse_optional_arrow_types(p, &results)) return false;
  *type = type_get_function(p->ctx, inputs.span, results.span);
  return true;
}

// `!dialect<word>` stands for `!dialect.word`, and `!dialect<word<...>>` for `!dialect.word<...>`.
static bool is_long_form(Parser *p, const Token *name) {
  if (name->span < 4 || name[2].kind != TOKEN_WORD || name[2].start != name[1].start + 1)
    return false;
  const Token *t = name + 3, *close = name + name->span - 1;
  if (t->start != name[2].start + name[2].size) return false;
  for (int depth = 0; t < close && (depth += token_is(p, t, "<") - token_is(p, t, ">"));) t++;
  return name + 3 == close || (token_is(p, name + 3, "<") && t + 1 == close);
}

bool read_opaque(Parser *p, const char **text) {
  const Token *name = p->next;
  const char *start = token_get_text(p, name);
  size_t dialect = MIN(strcspn(start + 1, ".<"), name->size - 1);
  if (!name->span && start[name->size] == '<')
    return parser_report_error(p, "unbalanced brackets after '%.*s'", TOKEN_ARGS(p, name));
  if (memchr(start, '\0', get_span_size(name)))
    return parser_report_error(p, "null character within '%.*s'", TOKEN_ARGS(p, name));
  if (!p->ctx->allow_unregistered && !is_mlir_dialect(start + 1, dialect) &&
      !map_get_bytes(&p->ctx->dialects, start + 1, dialect))
    return parser_report_error(
        p, "'%.*s' is of an unregistered dialect; --allow-unregistered-dialect keeps it",
        TOKEN_ARGS(p, name));
  int body = (int)(get_span_size(name) - name->size) - 2;
  *text =
      dialect == name->size - 1 && is_long_form(p, name)
          ? intern_printf(p->ctx, "%.*s.%.*s", (int)name->size, start, body, start + name->size + 1)
          : intern_bytes(p->ctx, start, get_span_size(name));
  p->next += MAX((int)name->span, 1);
  return true;
}

static bool read_named_type(Parser *p, Type **type) {
  if (is_at_alias(p)) {
    Attr *value;
    if (!read_alias(p, false, &value)) return false;
    *type = value->type;
    return true;
  }
  const char *text;
  Location loc = parser_get_location(p);
  if (!read_opaque(p, &text)) return false;
  *type = type_get((struct Type){p->ctx, TYPE_OPAQUE, .text = text});
  const Dialect *dialect = type_get_dialect(*type);
  if (dialect && dialect->resolve_type) *type = dialect->resolve_type(*type, loc);
  return *type != nullptr;
}

static bool read_complex_type(Parser *p, Type **type) {
  Location loc = token_get_location(p, ++p->next);
  Type *part;
  if (!read_type(p, &part)) return false;
  if (part->kind != TYPE_F32 && part->kind != TYPE_F64)
    return report_error_at(p->ctx, loc,
                           type_is_scalar(part) && part->kind != TYPE_INDEX
                               ? "complex numbers of '%s' are valid MLIR, but outside Weft's scope"
                               : "invalid element type '%s' for complex",
                           type_to_text(part));
  *type = type_get_complex(part);
  return parse_token(p, ">");
}

static bool read_new_type(Parser *p, Type **type) {
  switch (p->next->kind) {
  case TOKEN_SCALAR_TYPE: return read_scalar_type(p, type);
  case TOKEN_MEMREF: return read_shaped_type(p, TYPE_MEMREF, type);
  case TOKEN_TENSOR: return read_shaped_type(p, TYPE_TENSOR, type);
  case TOKEN_VECTOR: return read_shaped_type(p, TYPE_VECTOR, type);
  case TOKEN_TUPLE: return read_tuple_type(p, type);
  case TOKEN_TYPE_NAME: return read_named_type(p, type);
  case TOKEN_COMPLEX: return read_complex_type(p, type);
  default: return read_function_type(p, type);
  }
}

bool read_type(Parser *p, Type **type) {
  const Token *first = p->next;
  if (!is_next(p, NEXT_TYPE)) return parser_report_expected(p, "a type");
  if ((*type = accept_known(p))) return true;
  if (!enter_nesting(p) || !leave_nesting(p, read_new_type(p, type))) return false;
  memoize_meaning(p, first, *type);
  return true;
}
