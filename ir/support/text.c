#include "ir/support/text.h"
#include "ir/support/arena.h"
#include "ir/support/vec.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void text_free(Text *text) {
  free(text->bytes);
  *text = (Text){};
}

// Returns a pointer past the contents, with capacity for `size` bytes and a NUL.
static char *reserve_bytes(Text *text, size_t size) {
  if (text->size + size >= text->capacity) {
    text->capacity = MAX(64, 2 * (text->size + size));
    text->bytes = must_realloc(text->bytes, text->capacity);
  }
  return text->bytes + text->size;
}

void text_add_bytes(Text *text, const void *bytes, size_t size) {
  if (size) memcpy(reserve_bytes(text, size), bytes, size);
  text->size += size;
}

void text_add(Text *text, const char *string) { text_add_bytes(text, string, strlen(string)); }

void text_add_char(Text *text, char c) {
  *reserve_bytes(text, 1) = c;
  text->size++;
}

// Printing large modules is mostly this, and snprintf would double its time.
void text_add_int(Text *text, int64_t n) {
  char digits[24], *first = digits + sizeof digits;
  uint64_t rest = n < 0 ? -(uint64_t)n : (uint64_t)n;
  do *--first = (char)('0' + rest % 10);
  while (rest /= 10);
  if (n < 0) *--first = '-';
  text_add_bytes(text, first, digits + sizeof digits - first);
}

void text_vprintf(Text *text, const char *format, va_list args) {
  va_list args_copy;
  va_copy(args_copy, args);
  size_t size = vsnprintf(nullptr, 0, format, args_copy);
  va_end(args_copy);
  text->size += vsnprintf(reserve_bytes(text, size), size + 1, format, args);
}

void text_printf(Text *text, const char *format, ...) { TEXT_ADD_ARGUMENTS(text, format); }

const char *text_get_string(Text *text) {
  *reserve_bytes(text, 0) = 0;
  return text->bytes;
}
