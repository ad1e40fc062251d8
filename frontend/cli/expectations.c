#include "frontend/cli/expectations.h"
#include "frontend/parse/diagnostics.h"
#include <regex.h>
#include <stdlib.h>
#include <string.h>

enum { ANY_LINE = 0, NEXT_CODE_LINE = -1 };

typedef struct {
  Location loc; // of the comment
  Severity severity;
  int64_t line; // that the diagnostic is at
  const char *text;
  bool is_pattern; // then its parts in `{{ }}` are regular expressions
  bool is_matched;
} Expectation;
typedef VEC(Expectation) ExpectationVec;

static bool skip_text(const char **at, const char *word) {
  *at += strspn(*at, " ");
  size_t size = strncmp(*at, word, strlen(word)) ? 0 : strlen(word);
  *at += size;
  return size;
}

static int64_t read_line_number(const char **at, int line, int last_code_line) {
  if (!skip_text(at, "@")) return line;
  if (skip_text(at, "above")) return last_code_line;
  if (skip_text(at, "below")) return NEXT_CODE_LINE;
  if (skip_text(at, "unknown")) return ANY_LINE;
  return (int64_t)line + (int)strtol(*at, (char **)at, 10);
}

static bool read_expectation(Context *ctx, const char *line, int last_code_line, Expectation *e) {
  const char *at = strstr(line, "expected-");
  if (!at) return false;
  e->loc.column = (int)(at - line) + 1;
  skip_text(&at, "expected-");
  while (e->severity < SEVERITY_NOTE && !skip_text(&at, get_severity_name(e->severity)))
    e->severity++;
  if (e->severity == SEVERITY_NOTE && !skip_text(&at, "note")) return false;
  e->is_pattern = skip_text(&at, "-re");
  e->line = read_line_number(&at, e->loc.line, last_code_line);
  const char *end = strrchr(at, '}');
  if (!skip_text(&at, "{{") || !end || end <= at || end[-1] != '}') return false;
  e->text = intern_bytes(ctx, at, end - 1 - at);
  return true;
}

static void read_expectations(Context *ctx, Location loc, const char *text, size_t size,
                              ExpectationVec *all) {
  SCOPED_TEXT line = {};
  int last_code_line = loc.line, resolved_count = 0;
  for (const char *end = text + size; text < end; text += line.size + 1, loc.line++) {
    const char *line_end = memchr(text, '\n', end - text);
    line.size = 0;
    text_add_bytes(&line, text, (line_end ? line_end : end) - text);
    Expectation expectation = {loc};
    if (read_expectation(ctx, text_get_string(&line), last_code_line, &expectation)) {
      vec_push(all, expectation);
      continue;
    }
    last_code_line = loc.line;
    for (; resolved_count < all->count; resolved_count++)
      if (all->items[resolved_count].line == NEXT_CODE_LINE)
        all->items[resolved_count].line = loc.line;
  }
}

static bool matches_pattern(const char *pattern, const char *message) {
  SCOPED_TEXT source = {};
  for (const char *end; *pattern; pattern++) {
    if (!strncmp(pattern, "{{", 2) && (end = strstr(pattern, "}}"))) {
      text_printf(&source, "(%.*s)", (int)(end - pattern - 2), pattern + 2);
      pattern = end + 1;
    } else {
      text_printf(&source, "%s%c", strchr("\\^$.|?*+()[]{}", *pattern) ? "\\" : "", *pattern);
    }
  }
  regex_t regex;
  if (regcomp(&regex, text_get_string(&source), REG_EXTENDED | REG_NOSUB)) return false;
  bool matches = !regexec(&regex, message, 0, nullptr, 0);
  regfree(&regex);
  return matches;
}

static bool match_expectation(ExpectationVec *all, Diagnostic d) {
  for (Expectation *e = all->items; e && e < all->items + all->count; e++) {
    if (e->is_matched || e->severity != d.severity ||
        (e->line != ANY_LINE && e->line != d.loc.line))
      continue;
    e->is_matched =
        e->is_pattern ? matches_pattern(e->text, d.message) : !!strstr(d.message, e->text);
    if (e->is_matched) return true;
  }
  return false;
}

void check_expectations(Context *ctx, Location start, const char *text, size_t size) {
  SCOPED ExpectationVec expected = {};
  SCOPED VEC(Diagnostic) given = {};
  read_expectations(ctx, start, text, size, &expected);
  vec_append(&given, ctx->diagnostics);
  context_truncate_diagnostics(ctx, 0);
  FOR_EACH (d, given)
    if (!match_expectation(&expected, d) && d.severity != SEVERITY_NOTE)
      report_error_at(ctx, d.loc, "unexpected %s: %s", get_severity_name(d.severity), d.message);
  FOR_EACH (e, expected)
    if (!e.is_matched)
      report_error_at(ctx, e.loc, "expected %s \"%s\" was not produced",
                      get_severity_name(e.severity), e.text);
}
