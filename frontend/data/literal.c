#include "frontend/data/literal.h"
#include "ir/syntax/printer.h"
#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

// A signless integer may be written as signed or as unsigned.
static bool read_integer(const char *text, Type *type, Scalar *value) {
  bool is_negative = *text == '-';
  const char *digits = text + (is_negative || *text == '+');
  char *end = nullptr;
  errno = 0;
  uint64_t size = strtoull(digits, &end, strncasecmp(digits, "0x", 2) ? 10 : 16);
  uint64_t max = is_negative ? UINT64_C(1) << (type->width - 1) : UINT64_MAX >> (64 - type->width);
  *value = scalar_wrap(type, is_negative ? -size : size);
  return isdigit((unsigned char)*digits) && !*end && !errno && size <= max;
}

bool parse_scalar_literal(const char *text, Type *type, Scalar *value) {
  if (type_is_bool(type) && (!strcasecmp(text, "true") || !strcasecmp(text, "false"))) {
    *value = -(tolower(*text) == 't');
    return true;
  }
  if (!type_is_float(type)) return read_integer(text, type, value);
  char *end = nullptr;
  *value = scalar_from_double(type, strtod(text, &end));
  return end != text && !*end && (!isinf(scalar_to_double(type, *value)) || strpbrk(text, "iI"));
}

typedef struct {
  const char *next;
  Type *element;
  int rank;
  int64_t sizes[DATUM_MAX_RANK]; // each DYNAMIC until a list at that depth ends
  IntVec scalars;
} ListReader;

static const char spaces[] = " \t\r\n";

static bool accept_char(ListReader *r, char c) {
  r->next += strspn(r->next, spaces);
  if (*r->next != c) return false;
  r->next += c != '\0';
  return true;
}

static const char *read_element(ListReader *r) {
  r->next += strspn(r->next, spaces);
  SCOPED_TEXT word = {};
  text_add_bytes(&word, r->next, strcspn(r->next, ",[] \t\r\n"));
  r->next += word.size;
  Scalar value = 0;
  if (!parse_scalar_literal(text_get_string(&word), r->element, &value))
    return intern_printf(r->element->ctx, "'%s' is not a value of type %s", text_get_string(&word),
                         type_to_text(r->element));
  vec_push(&r->scalars, value);
  return nullptr;
}

static const char *read_list(ListReader *r, int depth) {
  if (accept_char(r, '[') != (depth < r->rank)) return "its lists are nested unevenly";
  if (depth == r->rank) return read_element(r);
  int64_t count = 0;
  for (; !accept_char(r, ']'); count++) {
    if (count && !accept_char(r, ',')) return "a ',' or ']' is missing";
    const char *error_message = read_list(r, depth + 1);
    if (error_message) return error_message;
  }
  if (r->sizes[depth] != DYNAMIC && r->sizes[depth] != count) return "its rows differ in length";
  r->sizes[depth] = count;
  return nullptr;
}

const char *parse_array_literal(const char *text, Type *element, Arena *arena, Datum *datum) {
  ListReader r = {text, element};
  while (r.rank < DATUM_MAX_RANK && accept_char(&r, '[')) r.sizes[r.rank++] = DYNAMIC;
  r.next = text;
  const char *error_message = read_list(&r, 0);
  Ints shape = {r.sizes, r.rank};
  if (!error_message && !accept_char(&r, '\0')) error_message = "text follows its last ']'";
  if (!error_message && !datum_new(arena, type_get_tensor(shape, element), shape, datum))
    error_message = "it is too large";
  for (int i = 0; !error_message && i < r.scalars.count; i++)
    datum_set(datum, i, r.scalars.items[i]);
  vec_free(&r.scalars);
  return error_message;
}

bool parse_shape_literal(const char *text, IntVec *sizes) {
  if (!strchr(text, 'x') || text[strspn(text, "0123456789x")]) return false;
  for (char *end = nullptr; *text; text = end + (*end == 'x')) {
    vec_push(sizes, strtoll(text, &end, 10));
    if (end == text) return false;
  }
  return true;
}
