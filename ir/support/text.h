// A growable string.
#pragma once
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#define PRINTF_LIKE(format_at) [[gnu::format(printf, format_at, (format_at) + 1)]]

// A zeroed Text is empty and ready.
typedef struct {
  char *bytes;
  size_t size, capacity;
} Text;

void text_free(Text *text);
#define SCOPED_TEXT [[gnu::cleanup(text_free)]] Text

void text_add(Text *text, const char *string);
void text_add_bytes(Text *text, const void *bytes, size_t size);
void text_add_char(Text *text, char c);
void text_add_int(Text *text, int64_t n);
PRINTF_LIKE(2) void text_printf(Text *text, const char *format, ...);
void text_vprintf(Text *text, const char *format, va_list args);
// Appends what a variadic function was given from its parameter `format` on.
#define TEXT_ADD_ARGUMENTS(text, format) \
  do { \
    va_list args_; \
    va_start(args_, format); \
    text_vprintf(text, format, args_); \
    va_end(args_); \
  } while (0)
// The contents with a NUL after them, valid until the next change.
const char *text_get_string(Text *text);
