// A unified diff of two texts, by their longest common subsequence of lines.
#include "frontend/compare/report.h"
#include <string.h>

enum { CONTEXT = 3, MAX_TABLE = 1 << 24 };

typedef struct {
  const char *text;
  int size;
  char mark;         // ' ', '-' or '+'
  int before, after; // how many lines of each text come earlier
} Line;
typedef VEC(Line) LineVec;

static void split_lines(const char *text, LineVec *lines) {
  while (*text) {
    int size = (int)strcspn(text, "\n");
    vec_push(lines, (Line){text, size});
    text += size + (text[size] == '\n');
  }
}

static bool is_same_line(Line a, Line b) {
  return a.size == b.size && !memcmp(a.text, b.text, (size_t)a.size);
}

// If too many lines lie between the common start and end, they all count as changed.
static void align_lines(const LineVec *a, const LineVec *b, LineVec *script) {
  int start = 0, a_end = a->count, b_end = b->count;
  while (start < MIN(a_end, b_end) && is_same_line(a->items[start], b->items[start])) start++;
  for (; start < MIN(a_end, b_end) && is_same_line(a->items[a_end - 1], b->items[b_end - 1]);
       b_end--)
    a_end--;
  int64_t columns = b_end - start + 1, cells = (a_end - start + 1) * columns;
  SCOPED_ARENA arena = {};
  int *common = cells <= MAX_TABLE ? ARENA_NEW(&arena, int, cells) : nullptr;
#define COMMON(i, j) common[((i) - start) * columns + (j) - start]
  for (int i = a_end - 1; common && i >= start; i--)
    for (int j = b_end - 1; j >= start; j--)
      COMMON(i, j) = is_same_line(a->items[i], b->items[j])
                         ? COMMON(i + 1, j + 1) + 1
                         : MAX(COMMON(i + 1, j), COMMON(i, j + 1));
  for (int i = 0, j = 0; i < a->count || j < b->count;) {
    bool in_both = i < a_end && j < b_end;
    bool is_kept = i < start || (i >= a_end && j >= b_end) ||
                   (in_both && common && is_same_line(a->items[i], b->items[j]));
    bool is_removed =
        !is_kept && i < a_end && (!in_both || !common || COMMON(i + 1, j) >= COMMON(i, j + 1));
    Line line = is_kept || is_removed ? a->items[i] : b->items[j];
    vec_push(script, (Line){line.text, line.size, is_kept ? ' ' : is_removed ? '-' : '+', i, j});
    i += is_kept || is_removed;
    j += !is_removed;
  }
}

static void add_hunk(Text *out, const Line *first, const Line *last, bool color) {
  text_printf(out, "%s@@ -%d,%d +%d,%d @@%s\n", color ? "\33[36m" : "", first->before + 1,
              last->before - first->before + (last->mark != '+'), first->after + 1,
              last->after - first->after + (last->mark != '-'), color ? "\33[0m" : "");
  for (const Line *line = first; line <= last; line++) {
    const char *escape_code = !color || line->mark == ' ' ? ""
                              : line->mark == '-'         ? "\33[31m"
                                                          : "\33[32m";
    text_printf(out, "%s%c%.*s%s\n", escape_code, line->mark, line->size, line->text,
                *escape_code ? "\33[0m" : "");
  }
}

void text_add_line_diff(Text *out, const char *before, const char *after, bool color) {
  SCOPED LineVec a = {};
  SCOPED LineVec b = {};
  SCOPED LineVec script = {};
  split_lines(before, &a);
  split_lines(after, &b);
  align_lines(&a, &b, &script);
  for (int i = 0; i < script.count; i++) {
    if (script.items[i].mark == ' ') continue;
    int first = MAX(i - CONTEXT, 0);
    for (int next = i; next < script.count && next <= i + 2 * CONTEXT + 1; next++)
      if (script.items[next].mark != ' ') i = next;
    add_hunk(out, &script.items[first], &script.items[MIN(i + CONTEXT, script.count - 1)], color);
  }
}
