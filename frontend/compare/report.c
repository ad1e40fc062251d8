#include "frontend/compare/report.h"
#include "frontend/data/summary.h"
#include <inttypes.h>
#include <string.h>

static const char *get_plural_suffix(int64_t count) { return count == 1 ? "" : "s"; }

static void add_indented(Text *out, const char *lines) {
  while (*lines) {
    int size = (int)strcspn(lines, "\n");
    text_printf(out, "    %.*s\n", size, lines);
    lines += size + (lines[size] == '\n');
  }
}

static void add_tolerance(Text *out, Tolerance t) {
  const char *separator = "within";
  if (tolerance_is_exact(t)) text_add(out, "bit for bit");
  const struct {
    double amount;
    const char *unit;
  } parts[] = {{t.relative, "relative"},
               {t.absolute, "absolute"},
               {t.of_largest, "of the largest value"},
               {(double)t.ulps, "ulp"}};
  for (int i = 0; i < COUNT_OF(parts); i++) {
    if (!parts[i].amount) continue;
    text_printf(out, "%s %g %s", separator, parts[i].amount, parts[i].unit);
    separator = " or";
  }
}

static void add_counts(Text *out, const Comparison *c) {
  text_printf(out, "%d function%s on %d input%s", c->num_functions,
              get_plural_suffix(c->num_functions), c->num_compared,
              get_plural_suffix(c->num_compared));
  if (c->num_compiled) text_printf(out, " (%d compiled)", c->num_compiled);
  text_add(out, ", ");
  add_tolerance(out, c->tolerance);
}

static void add_input(Text *out, const Difference *d) {
  if (d->arguments.count) text_printf(out, "  on input %d:\n", d->input);
  FOR_EACH (argument, d->arguments) {
    text_printf(out, "    argument %d: ", argument_index);
    text_add_summary(out, &argument);
    text_add_char(out, '\n');
  }
  if (d->overlap.first != d->overlap.second)
    text_printf(out, "    argument %d starts %" PRId64 " element%s into argument %d\n",
                d->overlap.second, d->overlap.shift, get_plural_suffix(d->overlap.shift),
                d->overlap.first);
}

static void add_difference(Text *out, const Comparison *c) {
  const Difference *d = &c->difference;
  text_printf(out, "different: @%s, ", d->function);
  if (d->kind == DIFFERS_BY_FAULT) {
    text_add(out, "only the second program fails\n");
    add_indented(out, d->after);
  } else {
    text_printf(out, "%s\n", d->subject);
    if (d->kind == DIFFERS_IN_SHAPE) text_add(out, "  the shapes differ\n");
    if (d->kind == DIFFERS_IN_OUTPUT)
      text_printf(out, "  %" PRId64 " of %" PRId64 " lines differ, first line %" PRId64 "\n",
                  d->count, d->total, d->index.items[0]);
    if (d->kind == DIFFERS_IN_VALUES && d->index.count) {
      text_printf(out, "  %" PRId64 " of %" PRId64 " elements differ, first at ", d->count,
                  d->total);
      text_add_index(out, d->index);
      text_add_char(out, '\n');
    }
    text_printf(out, "    before: %s\n    after:  %s\n", d->before, d->after);
  }
  if (d->map) {
    text_add(out, "  where, in shape ");
    text_add_index(out, d->shape);
    text_add(out, ":\n");
    add_indented(out, d->map);
  }
  if (d->is_race) text_add(out, "  only if parallel loops run in another order: this is a race\n");
  if (!tolerance_is_exact(c->tolerance)) {
    text_add(out, "  compared ");
    add_tolerance(out, c->tolerance);
    text_add_char(out, '\n');
  }
  add_input(out, d);
}

void report_as_text(const Report *report, bool color, Text *out) {
  const Comparison *c = report->comparison;
  FOR_EACH (omission, c->omissions) {
    if (omission.function) text_printf(out, "not compared: @%s\n", omission.function);
    add_indented(out, omission.reason);
  }
  if (c->verdict == VERDICT_DIFFERENT) {
    add_difference(out, c);
  } else {
    text_add(out, c->verdict == VERDICT_SAME ? "same: " : "trouble: nothing could be compared");
    if (c->verdict == VERDICT_SAME) add_counts(out, c);
    if (c->num_skipped)
      text_printf(out, "; %d input%s skipped", c->num_skipped, get_plural_suffix(c->num_skipped));
    text_add_char(out, '\n');
  }
  if (report->failing_pass && report->failing_pass->pass) {
    text_printf(out, "first pass that changes the result: %s\n", report->failing_pass->pass);
    text_add_line_diff(out, text_get_string(&report->failing_pass->before),
                       text_get_string(&report->failing_pass->after), color);
  }
  if (report->reduced) text_printf(out, "reduced program:\n%s", report->reduced);
  if (report->reproducer) text_printf(out, "reproducer: %s\n", report->reproducer);
}

// Bytes past ASCII are written as the code points of the same number, as they may be no UTF-8.
static void add_json_string(Text *out, const char *key, const char *value) {
  text_printf(out, "\"%s\": %s", key, value ? "\"" : "null");
  for (const unsigned char *c = (const unsigned char *)value; c && *c; c++) {
    if (*c == '"' || *c == '\\' || *c == '\n')
      text_printf(out, "\\%c", *c == '\n' ? 'n' : *c);
    else
      text_printf(out, *c < ' ' || *c > '~' ? "\\u%04x" : "%c", *c);
  }
  if (value) text_add_char(out, '"');
}

static void add_json_field(Text *out, const char *key, const char *value) {
  text_add(out, ", ");
  add_json_string(out, key, value);
}

static void add_json_difference(Text *out, const Difference *d) {
  static const char *const kinds[] = {"values", "shape", "output", "fault"};
  text_add(out, ", \"difference\": {");
  add_json_string(out, "function", d->function);
  add_json_field(out, "kind", kinds[d->kind]);
  add_json_field(out, "place", d->subject);
  add_json_field(out, "before", d->before);
  add_json_field(out, "after", d->after);
  add_json_field(out, "map", d->map);
  text_add(out, ", \"index\": ");
  text_add_index(out, d->index);
  text_add(out, ", \"shape\": ");
  text_add_index(out, d->shape);
  text_printf(out, ", \"count\": %" PRId64 ", \"total\": %" PRId64 ", \"input\": %d, \"race\": %s}",
              d->count, d->total, d->input, d->is_race ? "true" : "false");
}

void report_as_json(const Report *report, Text *out) {
  static const char *const verdicts[] = {"same", "different", "trouble"};
  const Comparison *c = report->comparison;
  SCOPED_TEXT tolerance = {};
  add_tolerance(&tolerance, c->tolerance);
  text_add_char(out, '{');
  add_json_string(out, "verdict", verdicts[c->verdict]);
  text_printf(out, ", \"functions\": %d, \"inputs\": %d, \"compiled\": %d, \"skipped\": %d",
              c->num_functions, c->num_compared, c->num_compiled, c->num_skipped);
  add_json_field(out, "tolerance", text_get_string(&tolerance));
  text_add(out, ", \"not_compared\": [");
  FOR_EACH (omission, c->omissions) {
    text_add(out, omission_index ? ", {" : "{");
    add_json_string(out, "function", omission.function);
    add_json_field(out, "reason", omission.reason);
    text_add_char(out, '}');
  }
  text_add_char(out, ']');
  if (c->verdict == VERDICT_DIFFERENT) add_json_difference(out, &c->difference);
  if (report->failing_pass && report->failing_pass->pass) {
    SCOPED_TEXT diff = {};
    text_add_line_diff(&diff, text_get_string(&report->failing_pass->before),
                       text_get_string(&report->failing_pass->after), false);
    add_json_field(out, "pass", report->failing_pass->pass);
    add_json_field(out, "ir_diff", text_get_string(&diff));
  }
  if (report->reduced) add_json_field(out, "reduced", report->reduced);
  if (report->reproducer) add_json_field(out, "reproducer", report->reproducer);
  text_add(out, "}\n");
}
