#include "frontend/parse/input_limits.h"

#include <string.h>

#include "ir/core/limits.h"

// The last character of the string or comment that starts here.
static const char *skip_string_or_comment(const char *at, const char *end) {
  bool is_string = *at == '"';
  for (const char *c = at + 1; c < end; c++) {
    if (is_string && *c == '"') return c;
    if (*c == '\n' || (!is_string && *c == '\r')) return c;
    if (is_string && *c == '\\') c++;
  }
  return end - 1;
}

const char *find_excessive_nesting(const char *text, size_t size) {
  int brackets = 0, angles = 0;
  for (const char *c = text, *end = text + size; c < end; c++) {
    switch (*c) {
    case '(':
    case '[':
    case '{': brackets++; break;
    case ')':
    case ']':
    case '}': brackets -= brackets > 0; break;
    case '<': angles += c[1] != '='; break;
    case '>': angles -= angles > 0 && c[-1] != '-'; break;
    case '"': c = skip_string_or_comment(c, end); break;
    case '/': c = c[1] == '/' ? skip_string_or_comment(c, end) : c; break;
    default: continue;
    }
    if (brackets + angles > 8 * MAX_NESTING) return c;
  }
  return nullptr;
}

static bool is_digit(char c) { return c >= '0' && c <= '9'; }
static bool is_letter(char c) { return ((c | ' ') >= 'a' && (c | ' ') <= 'z') || c == '_'; }

// The last character of the name, number or mark that starts here.
static const char *skip_token(const char *c) {
  if (is_digit(*c)) {
    int points = 0;
    while (is_digit(c[1]) || is_letter(c[1]) || (c[1] == '.' && !points++)) c++;
  } else if (is_letter(*c) || *c == '%' || *c == '@' || *c == '#' || *c == '!' || *c == '^') {
    while (is_digit(c[1]) || is_letter(c[1]) || c[1] == '.' || c[1] == '$') c++;
  }
  return c;
}

static bool opens_elements(const char *c) {
  if (!strncmp(c, "dense", strlen("dense")))
    c += strlen("dense");
  else if (!strncmp(c, "sparse", strlen("sparse")))
    c += strlen("sparse");
  else
    return false;
  return c[strspn(c, " \t\r\n")] == '<';
}

bool has_more_tokens(const char *text, size_t size, size_t limit) {
  if (size <= limit) return false;
  size_t count = 0;
  for (const char *c = text, *end = text + size; c < end && count <= limit; c++) {
    if (*c == ' ' || (*c >= '\t' && *c <= '\r')) continue;
    bool is_comment = *c == '/' && c[1] == '/';
    count += !is_comment;
    if (is_comment || *c == '"') {
      c = skip_string_or_comment(c, end);
    } else if ((*c == 'd' || *c == 's') && opens_elements(c)) {
      c = strchr(c, '<');
      c += strcspn(c + 1, "<>\"");
    } else {
      c = skip_token(c);
    }
  }
  return count > limit;
}
