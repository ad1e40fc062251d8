// Attributes and locations.
#include "ir/syntax/printer_state.h"
#include <ctype.h>
#include <string.h>

enum { MAX_DECIMAL_DENSE_ELEMENTS = 100 };

typedef enum { WITH_TYPE, WITH_NONDEFAULT_TYPE, WITHOUT_TYPE } TypeElision;

void print_quoted(Printer *p, const char *bytes, size_t size) {
  print_char(p, '"');
  for (const char *at = bytes; at < bytes + size; at++) {
    if (*at == '\\') {
      print_text(p, "\\\\");
    } else if (*at >= ' ' && *at <= '~' && *at != '"') {
      print_char(p, *at);
    } else {
      print_char(p, '\\');
      print_hex(p, at, 1);
    }
  }
  print_char(p, '"');
}

static bool is_identifier(const char *name, size_t size) {
  for (size_t i = 0; i < size; i++) {
    char c = name[i];
    bool is_letter = (isascii(c) && isalpha(c)) || c == '_';
    if (!is_letter && !(i && ((c >= '0' && c <= '9') || c == '$' || c == '.'))) return false;
  }
  return size > 0;
}

void print_name(Printer *p, const char *name, size_t size) {
  (is_identifier(name, size) ? print_bytes : print_quoted)(p, name, size);
}

void print_symbol_name(Printer *p, const char *name) {
  print_char(p, '@');
  print_name(p, name, strlen(name));
}

void print_enum(Printer *p, const EnumDef *enumeration, int64_t value) {
  for (const EnumCase *known = enumeration->cases; known->name; known++)
    if (known->value == value) {
      print_text(p, known->name);
      return;
    }
  const char *separator = "";
  for (const EnumCase *flag = enumeration->cases; flag->name && enumeration->separator; flag++) {
    if (__builtin_popcountll(flag->value) != 1 || !(flag->value & value)) continue;
    print_text(p, separator);
    print_text(p, flag->name);
    separator = enumeration->separator;
  }
}

static void print_entry(Printer *p, NamedAttr entry) {
  print_name(p, entry.name, strlen(entry.name));
  if (entry.value->kind == ATTR_UNIT) return;
  print_text(p, " = ");
  print_attr(p, entry.value);
}

static bool is_among(const char *name, const char *const *names) {
  for (; names && *names; names++)
    if (!strcmp(name, *names)) return true;
  return false;
}

void print_attr_dict(Printer *p, NamedAttrs attrs, bool keyword, const char *const *hidden) {
  int count = 0;
  FOR_EACH (entry, attrs) {
    if (is_among(entry.name, hidden)) continue;
    print_text(p, count++ ? ", " : keyword ? " attributes {" : " {");
    print_entry(p, entry);
  }
  if (count) print_char(p, '}');
}

// Elements take whole bytes there, except that booleans are packed into bits.
static void print_dense_as_hex(Printer *p, Attr *attr, int64_t count) {
  Type *element = attr->type->element;
  int64_t stride = type_get_storage_size(element);
  print_text(p, "\"0x");
  if (p->options.hashes_data || element->width == 8 * stride) {
    print_hex(p, attr->bytes, attr->size);
    return print_char(p, '"');
  }
  for (int64_t i = 0; i < count && !type_is_bool(element); i++)
    print_hex(p, attr->bytes + i * stride, (element->width + 7) / 8);
  for (int64_t i = 0; i < count && type_is_bool(element); i += 8) {
    unsigned bits = 0;
    for (int k = 0; k < 8 && i + k < count; k++) bits |= (attr->bytes[i + k] & 1U) << k;
    print_hex(p, &(char){(char)bits}, 1);
  }
  print_char(p, '"');
}

static void print_dense_rows(Printer *p, Attr *attr, Ints shape, int64_t *position) {
  if (!shape.count) {
    Type *element = attr->type->element;
    print_scalar(p, type_is_bool(element) ? type_get_int(attr->ctx, 1) : element,
                 attr_read_element(attr, (*position)++));
    return;
  }
  print_char(p, '[');
  for (int64_t i = 0; i < shape.items[0]; i++) {
    print_text(p, i ? ", " : "");
    print_dense_rows(p, attr, DROP(shape, 1), position);
  }
  print_char(p, ']');
}

static void print_dense(Printer *p, Attr *attr) {
  if (!p->out) return;
  int64_t count = type_count_elements(attr->type), position = 0;
  print_text(p, "dense<");
  if (attr_is_splat(attr))
    print_dense_rows(p, attr, NO_INTS, &position);
  else if (count > MAX_DECIMAL_DENSE_ELEMENTS)
    print_dense_as_hex(p, attr, count);
  else if (count > 0)
    print_dense_rows(p, attr, attr->type->shape, &position);
  print_char(p, '>');
}

static void print_list(Printer *p, Attr *attr) {
  print_text(p, "array<");
  print_type(p, attr->type);
  if (attr->ints.count) print_text(p, ": ");
  FOR_EACH_LISTED (p, value, attr->ints) print_scalar(p, attr->type, value);
  print_char(p, '>');
}

static void print_strided(Printer *p, Attr *attr) {
  print_text(p, "strided<[");
  FOR_EACH_LISTED (p, stride, attr->ints) print_size(p, stride);
  print_char(p, ']');
  if (attr->scalar) {
    print_text(p, ", offset: ");
    print_size(p, attr->scalar);
  }
  print_char(p, '>');
}

static void print_symbol(Printer *p, Attr *attr) {
  print_char(p, '@');
  print_name(p, attr->bytes, attr->size);
  FOR_EACH (nested, attr->elements) {
    print_text(p, "::");
    print_symbol(p, nested);
  }
}

static void print_resource(Printer *p, Attr *attr) {
  print_text(p, "dense_resource<");
  print_name(p, attr->bytes, attr->size);
  print_char(p, '>');
  if (p->out) map_add(&p->resources, attr->bytes);
}

// `"file":line:column`, then ` to line:column`, or ` to :column` within a line.
static void print_file_location(Printer *p, Attr *location) {
  Ints at = location->ints;
  int64_t line = at.items[0], column = at.count > 1 ? at.items[1] : 0;
  int64_t end_line = at.count > 3 ? at.items[2] : line, end = at.count > 2 ? LAST(at) : column;
  print_quoted(p, location->bytes, location->size);
  print_char(p, ':');
  print_integer(p, line);
  print_char(p, ':');
  print_integer(p, column);
  if (end_line == line && end == column) return;
  print_text(p, " to ");
  if (end_line != line) print_integer(p, end_line);
  print_char(p, ':');
  print_integer(p, end);
}

static void print_location(Printer *p, Attr *location);

static void print_inner_location(Printer *p, const char *before, Attr *location) {
  print_text(p, before);
  if (!print_alias(p, nullptr, location)) print_location(p, location);
}

static void print_fused_location(Printer *p, Attr *location) {
  print_text(p, "fused");
  FOR_EACH (metadata, location->entries) {
    print_char(p, '<');
    print_attr(p, metadata.value);
    print_char(p, '>');
  }
  print_char(p, '[');
  FOR_EACH_LISTED (p, part, location->elements) print_inner_location(p, "", part);
  print_char(p, ']');
}

static void print_location(Printer *p, Attr *location) {
  Attrs parts = location->elements;
  switch ((LocationKind)location->scalar) {
  case LOCATION_UNKNOWN: print_text(p, "unknown"); break;
  case LOCATION_FILE: print_file_location(p, location); break;
  case LOCATION_NAME:
    print_quoted(p, location->bytes, location->size);
    if (!parts.count || parts.items[0]->scalar == LOCATION_UNKNOWN) break;
    print_inner_location(p, "(", parts.items[0]);
    print_char(p, ')');
    break;
  case LOCATION_CALLSITE:
    print_inner_location(p, "callsite(", parts.items[0]);
    print_inner_location(p, " at ", parts.items[1]);
    print_char(p, ')');
    break;
  case LOCATION_FUSED: print_fused_location(p, location); break;
  }
}

// Returns whether the type is the default, which may be elided.
static bool print_number(Printer *p, Attr *attr, TypeElision elision) {
  Type *type = attr->type;
  if (print_scalar(p, type, attr->scalar) || type->signedness != SIGNLESS) return false;
  bool is_default_type = type->width == 64 && type->kind != TYPE_INDEX;
  return type_is_bool(type) || (is_default_type && elision == WITH_NONDEFAULT_TYPE);
}

// Prints all but the type after it. Returns whether there is one to print.
static bool print_attr_body(Printer *p, Attr *attr, TypeElision elision) {
  switch (attr->kind) {
  case ATTR_INT:
  case ATTR_FLOAT: return !print_number(p, attr, elision);
  case ATTR_STRING: print_quoted(p, attr->bytes, attr->size); return attr->type;
  case ATTR_OPAQUE: print_bytes(p, attr->bytes, attr->size); return attr->type;
  case ATTR_DENSE: print_dense(p, attr); return true;
  case ATTR_RESOURCE: print_resource(p, attr); return true;
  case ATTR_UNIT: print_text(p, "unit"); break;
  case ATTR_TYPE: print_type(p, attr->type); break;
  case ATTR_SYMBOL: print_symbol(p, attr); break;
  case ATTR_MAP: print_affine_map(p, attr->map); break;
  case ATTR_SET: print_integer_set(p, attr->set); break;
  case ATTR_LIST: print_list(p, attr); break;
  case ATTR_STRIDED: print_strided(p, attr); break;
  case ATTR_ARRAY:
    print_char(p, '[');
    FOR_EACH_LISTED (p, element, attr->elements) print_attr_briefly(p, element);
    print_char(p, ']');
    break;
  case ATTR_DICT:
    print_char(p, '{');
    FOR_EACH_LISTED (p, entry, attr->entries) print_entry(p, entry);
    print_char(p, '}');
    break;
  case ATTR_ENUM:
    print_char(p, '#');
    print_text(p, attr->enumeration->name);
    print_char(p, '<');
    print_enum(p, attr->enumeration, attr->scalar);
    print_char(p, '>');
    break;
  case ATTR_LOCATION:
    print_text(p, "loc(");
    print_location(p, attr);
    print_char(p, ')');
    break;
  }
  return false;
}

static void print_typed(Printer *p, Attr *attr, TypeElision elision) {
  if (!print_attr_body(p, attr, elision) || elision == WITHOUT_TYPE ||
      attr->type->kind == TYPE_NONE)
    return;
  print_text(p, " : ");
  print_type(p, attr->type);
}

void print_attr_in_full(Printer *p, Attr *attr) { print_typed(p, attr, WITH_TYPE); }

void print_attr(Printer *p, Attr *attr) {
  if (!print_alias(p, nullptr, attr)) print_typed(p, attr, WITH_TYPE);
}

void print_attr_briefly(Printer *p, Attr *attr) {
  if (!print_alias(p, nullptr, attr)) print_typed(p, attr, WITH_NONDEFAULT_TYPE);
}

void print_attr_without_type(Printer *p, Attr *attr) {
  if (!print_alias(p, nullptr, attr)) print_typed(p, attr, WITHOUT_TYPE);
}

const char *attr_to_text(Attr *attr) {
  SCOPED_TEXT text = {};
  Printer p = {&text};
  print_attr(&p, attr);
  map_free(&p.resources);
  return intern(attr->ctx, text_get_string(&text));
}
