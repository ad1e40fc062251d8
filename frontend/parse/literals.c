// Numbers, alone and in `array<...>` and `dense<...>`. Their type comes after them, so each is read
// from its text once that is known.
#include <ctype.h>
#include <locale.h>
#include <stdlib.h>

#include "frontend/parse/reader.h"
#include "ir/dialects/complex/complex.h"
#include "ir/support/file.h"
#include "ir/syntax/printer.h"

// A cursor in the text, with the error that was found there.
typedef struct {
  const char *at;
  const char *error_message;
} Literal;

static bool set_error(Literal *l, const char *error_message) {
  l->error_message = error_message;
  return false;
}

static bool report_error(Parser *p, const Token *token, const Literal *l) {
  const char *text = get_original_text(p, &get_reader(p)->payloads, token, &(size_t){});
  Location loc = advance_location(token_get_location(p, token), text, l->at);
  return report_error_at(p->ctx, loc, "%s", l->error_message);
}

static void skip_whitespace(Literal *l) {
  while (isspace((unsigned char)*l->at) || (l->at[0] == '/' && l->at[1] == '/'))
    l->at += *l->at == '/' ? strcspn(l->at, "\n") : 1;
}

static bool accept_text(Literal *l, const char *text) {
  skip_whitespace(l);
  if (*l->at != *text || strncmp(l->at, text, strlen(text)) != 0) return false;
  l->at += strlen(text);
  return true;
}

static bool has_point(const char *digits) {
  while (isdigit((unsigned char)*digits)) digits++;
  return *digits == '.';
}

static bool decode_decimal_float(Literal *l, bool negative, Type *type, Scalar *value) {
  if (!type_is_float(type))
    return set_error(l, "floating point value not valid for an integer type");
  locale_t c_locale = newlocale(LC_ALL_MASK, "C", nullptr); // the host's may write a comma
  char *end;
  double magnitude = strtod_l(l->at, &end, c_locale);
  freelocale(c_locale);
  *value = scalar_from_double(type, negative ? -magnitude : magnitude);
  l->at = end;
  return true;
}

static bool integer_fits(Type *type, bool negative, uint64_t magnitude) {
  uint64_t half = UINT64_C(1) << (type->width - 1);
  if (negative) return type->signedness != UNSIGNED && magnitude <= half;
  bool is_signed = type->signedness == SIGNED || type->kind == TYPE_INDEX;
  return magnitude <= (is_signed ? half - 1 : half - 1 + half);
}

static bool decode_scalar(Literal *l, Type *type, Scalar *value) {
  bool negative = accept_text(l, "-");
  skip_whitespace(l);
  if (!isdigit((unsigned char)*l->at)) {
    bool is_true = !negative && accept_text(l, "true");
    if (!is_true && (negative || !accept_text(l, "false")))
      return set_error(l, "expected a number");
    *value = scalar_wrap(type, is_true);
    return type_is_bool(type) || set_error(l, "expected i1 type for 'true' or 'false' values");
  }
  if (has_point(l->at)) return decode_decimal_float(l, negative, type, value);
  if (type_is_float(type) && l->at[1] != 'x')
    return set_error(l, "a floating point value needs a point, as in '1.0'");
  if (type_is_float(type) && negative)
    return set_error(l, "hexadecimal float literal should not have a leading minus");
  uint64_t magnitude;
  const char *end = parse_digits(l->at, &magnitude);
  if (!end || !integer_fits(type, negative, magnitude))
    return set_error(
        l, intern_printf(type->ctx, "constant out of range for '%s'", type_to_text(type)));
  *value = scalar_wrap(type, negative ? -magnitude : magnitude);
  l->at = end;
  return true;
}

static bool decode_token(Parser *p, const Token *token, Type *type, Scalar *value) {
  Literal l = {token_get_text(p, token)};
  return decode_scalar(&l, type, value) || report_error(p, token, &l);
}

bool read_literal_type(Parser *p, Type **type) {
  return *type || (parse_token(p, ":") && read_type(p, type));
}

static bool skip_number(Parser *p) {
  accept_token(p, "-");
  if (p->next->kind != TOKEN_INTEGER && p->next->kind != TOKEN_FLOAT)
    return parser_report_expected(p, "a number");
  p->next++;
  return true;
}

bool read_number(Parser *p, Type *type, Attr **attr) {
  const Token *first = p->next;
  if (!skip_number(p)) return false;
  if (!type && !peek_token(p, ":"))
    type = p->next[-1].kind == TOKEN_FLOAT ? type_get_float(p->ctx, TYPE_F64)
                                           : type_get_int(p->ctx, 64);
  if (!read_literal_type(p, &type)) return false;
  if (!type_is_scalar(type))
    return report_error_at(p->ctx, token_get_location(p, first),
                           "a number cannot have the type '%s'", type_to_text(type));
  Scalar value;
  if (!decode_token(p, first, type, &value)) return false;
  *attr = attr_get_scalar(type, value);
  return true;
}

bool read_dense_array(Parser *p, Attr **attr) {
  Location loc = token_get_location(p, ++p->next);
  Type *type;
  if (!read_type(p, &type)) return false;
  if (!type_is_scalar(type) || type->kind == TYPE_INDEX || (type->width % 8 && type->width != 1))
    return report_error_at(p->ctx, loc, "expected i1, or an integer or float type of whole bytes");
  SCOPED IntVec values = {};
  for (bool more = accept_token(p, ":"); more; more = accept_token(p, ",")) {
    const Token *first = p->next;
    Scalar value;
    if (!accept_token(p, "true") && !accept_token(p, "false") && !skip_number(p)) return false;
    if (!decode_token(p, first, type, &value)) return false;
    vec_push(&values, value);
  }
  *attr = attr_get((struct Attr){p->ctx, ATTR_LIST, type, .ints = values.span});
  return parse_token(p, ">");
}

static bool decode_element(Literal *l, Type *element, Text *bytes) {
  Type *part = complex_get_part_type(element);
  if (part)
    return (accept_text(l, "(") || set_error(l, "expected '(' before a complex number")) &&
           decode_element(l, part, bytes) &&
           (accept_text(l, ",") || set_error(l, "expected ','")) &&
           decode_element(l, part, bytes) && (accept_text(l, ")") || set_error(l, "expected ')'"));
  Scalar value;
  char stored[sizeof value];
  if (!decode_scalar(l, element, &value)) return false;
  scalar_store(element, stored, value);
  text_add_bytes(bytes, stored, (size_t)type_get_storage_size(element));
  return true;
}

// Reads nested lists that have exactly this shape.
static bool decode_list(Literal *l, Ints shape, Type *element, Text *bytes) {
  static const char mismatch[] = "the shape of the elements does not match their type";
  if (accept_text(l, "[") != (shape.count > 0)) return set_error(l, mismatch);
  if (!shape.count) return decode_element(l, element, bytes);
  for (int64_t i = 0; i < shape.items[0]; i++) {
    if (i > 0 && !accept_text(l, ","))
      return set_error(l, *l->at == ']' ? mismatch : "expected ',' or ']'");
    if (!decode_list(l, DROP(shape, 1), element, bytes)) return false;
  }
  return accept_text(l, "]") || set_error(l, *l->at == '>' ? "expected ']'" : mismatch);
}

// In hex, an i1 takes a bit, and any other element the fewest whole bytes. Leaves `bytes` empty and
// sets `interned` if the data needs no conversion.
static bool decode_hex_elements(Literal *l, Type *type, Text *bytes, Bytes *interned) {
  size_t size = (size_t)(strchrnul(l->at, '"') - l->at);
  Bytes raw = {intern_hex(type->ctx, l->at, size), size / 2 - 1};
  if (!raw.bytes) return set_error(l, "expected hex digits that start with '0x'");
  Type *element = type->element;
  bool is_bits = element->width == 1;
  size_t step = ((size_t)element->width + 7) / 8, count = (size_t)type_count_elements(type);
  if (raw.size == step && (!is_bits || raw.bytes[0] == 0 || raw.bytes[0] == '\xff')) count = 1;
  if (count > raw.size * 8 || raw.size != (is_bits ? (count + 7) / 8 : count * step))
    return set_error(l, "the size of the hex data does not match its type");
  size_t stored_size = (size_t)type_get_storage_size(element);
  if ((size_t)element->width == 8 * stored_size) *interned = raw;
  for (size_t i = 0; i < count && !interned->bytes; i++) {
    uint64_t bits = 0;
    memcpy(&bits, raw.bytes + (is_bits ? i / 8 : i * step), step);
    bits = (is_bits ? bits >> i % 8 : bits) & UINT64_MAX >> (64 - element->width);
    text_add_bytes(bytes, &bits, stored_size);
  }
  l->at += size + 1;
  return true;
}

static bool decode_elements(Literal *l, Type *type, Text *bytes, Bytes *interned) {
  bool ok;
  if (accept_text(l, "\"")) {
    ok = decode_hex_elements(l, type, bytes, interned);
  } else if (*l->at == '>') {
    ok = type_count_elements(type) == 0 ||
         set_error(l, "expected elements, since their type has some");
  } else if (*l->at == '[') {
    ok = decode_list(l, type->shape, type->element, bytes);
  } else {
    ok = decode_element(l, type->element, bytes);
  }
  return ok && (accept_text(l, ">") || set_error(l, "expected '>'"));
}

// The dense tensor of the real and imaginary parts. Returns null after an error in `l`.
static Attr *decode_complex_elements(Literal *l, Type *type) {
  SCOPED_TEXT bytes = {};
  Bytes data = {};
  if (!decode_elements(l, type, &bytes, &data)) return nullptr;
  if (!data.bytes) data = (Bytes){bytes.bytes, bytes.size};
  return attr_get((struct Attr){type->ctx, ATTR_DENSE, complex_get_parts_tensor_type(type),
                                .bytes = data.bytes, data.size});
}

bool read_dense(Parser *p, Type *type, Attr **attr) {
  const Token *open = p->next++;
  if (p->next->kind == TOKEN_ELEMENTS) p->next++;
  const Token *close = p->next;
  if (!parse_token(p, ">") || !read_literal_type(p, &type)) return false;
  if (!type_is_shaped(type) || type_count_elements(type) == DYNAMIC)
    return report_error_at(p->ctx, token_get_location(p, open),
                           "elements need a type of static shape, not '%s'", type_to_text(type));
  size_t size;
  Literal l = {get_original_text(p, &get_reader(p)->payloads, open + 1, &size)};
  SCOPED_TEXT bytes = {};
  if (open->kind == TOKEN_SPARSE || !type_is_scalar(type->element)) {
    text_add_bytes(&bytes, token_get_text(p, open), open[1].start - open->start);
    text_add_bytes(&bytes, l.at, size + close->start + 1 - open[1].start - open[1].size);
    bool is_complex = open->kind != TOKEN_SPARSE && type->element->kind == TYPE_COMPLEX;
    Attr *parts = is_complex ? decode_complex_elements(&l, type) : nullptr;
    if (is_complex && !parts) return report_error(p, open + 1, &l);
    *attr = attr_get((struct Attr){p->ctx, ATTR_OPAQUE, type, .bytes = bytes.bytes, bytes.size,
                                   .elements = {&parts, is_complex}});
    return true;
  }
  Bytes data = {};
  if (!decode_elements(&l, type, &bytes, &data)) return report_error(p, open + 1, &l);
  if (!data.bytes) data = (Bytes){bytes.bytes, bytes.size};
  *attr = attr_get((struct Attr){p->ctx, ATTR_DENSE, type, .bytes = data.bytes, data.size});
  return true;
}
