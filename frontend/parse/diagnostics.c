#include "frontend/parse/diagnostics.h"

#include <string.h>

enum { CONTEXT_COLUMNS = 100 }; // columns of a long line, on each side of the caret

typedef struct {
  const char *text, *end;
  int first_line;
  const char *recent; // the start of the line last shown, as the next is usually near it
  int recent_line;
} Source;

const char *source_register(Context *ctx, const char *file, int first_line, const char *text,
                            size_t size) {
  Source *source = ARENA_NEW(&ctx->arena, Source, 1);
  const char *copy = arena_copy(&ctx->arena, text, size);
  *source = (Source){copy, copy + size, first_line, copy, first_line};
  map_set(&ctx->sources, intern(ctx, file), source);
  return copy;
}

const char *get_severity_name(Severity severity) {
  static const char *const names[] = {"error", "warning", "remark", "note"};
  return names[severity];
}

// The start of a line, or null if the source does not have it.
static const char *find_line(Source *s, int line) {
  if (!s || line < s->first_line) return nullptr;
  for (; s->recent_line > line; s->recent_line--) {
    const char *newline = memrchr(s->text, '\n', (size_t)(s->recent - 1 - s->text));
    s->recent = newline ? newline + 1 : s->text;
  }
  for (; s->recent_line < line; s->recent_line++) {
    const char *newline = memchr(s->recent, '\n', (size_t)(s->end - s->recent));
    if (!newline) return nullptr;
    s->recent = newline + 1;
  }
  return s->recent;
}

// Control characters from the input must not reach a terminal.
static void add_printable(Text *out, const char *start, const char *end) {
  for (const char *c = start; c < end; c++) {
    bool is_control = ((unsigned char)*c < ' ' && *c != '\t' && *c != '\n') || *c == '\x7f';
    text_add_bytes(out, is_control ? "?" : c, 1);
  }
}

static void add_styled(Text *out, bool color, const char *style, const char *text) {
  if (color) text_printf(out, "\033[%sm", style);
  add_printable(out, text, text + strlen(text));
  if (color) text_add(out, "\033[0m");
}

static void render_source_line(Source *source, Location loc, bool color, Text *out) {
  const char *line = find_line(source, loc.line);
  if (!line || loc.column < 1 || loc.column - 1 > source->end - line) return;
  // The line is shorter than the column if a payload was cut out of it.
  if (memchr(line, '\n', (size_t)loc.column - 1)) return;
  const char *caret = line + loc.column - 1, *start = caret - MIN(loc.column - 1, CONTEXT_COLUMNS);
  const char *end = start;
  while (end < source->end && end - caret < CONTEXT_COLUMNS && *end != '\n' && *end != '\r') end++;
  add_printable(out, start, end);
  text_add_char(out, '\n');
  for (const char *c = start; c < caret; c++)
    if ((*c & 0xC0) != 0x80) text_add_char(out, *c == '\t' ? '\t' : ' '); // one for each character
  add_styled(out, color, "1;32", "^");
  text_add_char(out, '\n');
}

void diagnostic_render(Context *ctx, Diagnostic diagnostic, bool color, Text *out) {
  static const char *const styles[] = {"1;31", "1;35", "1;34", "1;36"};
  Location loc = diagnostic.loc;
  const char *position = loc.line ? intern_printf(ctx, ":%d:%d", loc.line, loc.column) : "";
  if (loc.file) add_styled(out, color, "1", intern_printf(ctx, "%s%s: ", loc.file, position));
  add_styled(out, color, styles[diagnostic.severity],
             intern_printf(ctx, "%s: ", get_severity_name(diagnostic.severity)));
  add_styled(out, color, "1", diagnostic.message);
  text_add_char(out, '\n');
  if (loc.file) render_source_line(map_get(&ctx->sources, loc.file), loc, color, out);
}

void diagnostics_render(Context *ctx, bool color, Text *out) {
  FOR_EACH (diagnostic, ctx->diagnostics) diagnostic_render(ctx, diagnostic, color, out);
}
