// The options of a pass: `tile-size=4 separate sizes={2,8}`.
#include "ir/support/spelling.h"
#include "passes/manager/pipeline.h"
#include <errno.h>
#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const char spaces[] = " \t\r\n";

bool text_to_bool(const char *text, bool *value) {
  *value = !strcasecmp(text, "true") || !strcmp(text, "1");
  return *value || !strcasecmp(text, "false") || !strcmp(text, "0");
}

// Returns where the number ends, or null if there is none.
static const char *scan_int(const char *text, int64_t *value) {
  char *end;
  errno = 0;
  *value = strtoll(text, &end, 10);
  return end == text || errno ? nullptr : end;
}

bool text_to_int(const char *text, int64_t *value) {
  const char *end = scan_int(text, value);
  return end && !*end;
}

static bool text_to_real(const char *text, double *value) {
  char *end;
  locale_t c_locale = newlocale(LC_ALL_MASK, "C", nullptr);
  *value = strtod_l(text, &end, c_locale);
  freelocale(c_locale);
  return end != text && !*end && isfinite(*value);
}

static bool text_to_ints(const char *text, IntVec *values) {
  while (*text) {
    int64_t value;
    if (values->count && *text++ != ',') return false;
    text = scan_int(text, &value);
    if (!text) return false;
    vec_push(values, value);
  }
  return true;
}

// Returns what a value of this kind must be, or null if `text` is one.
static const char *describe_expected_value(OptionKind kind, const char *text) {
  SCOPED IntVec ints = {};
  switch (kind) {
  case OPTION_FLAG: return text_to_bool(text, &(bool){}) ? nullptr : "true or false";
  case OPTION_INT: return text_to_int(text, &(int64_t){}) ? nullptr : "an integer";
  case OPTION_REAL: return text_to_real(text, &(double){}) ? nullptr : "a number";
  case OPTION_INTS:
    return text_to_ints(text, &ints) ? nullptr : "integers with commas between them";
  default: return nullptr;
  }
}

static int count_options(const PassDef *def) {
  int count = 0;
  while (def->options && def->options[count].name) count++;
  return count;
}

static int find_option(const PassDef *def, const char *name) {
  for (int i = 0; def->options && def->options[i].name; i++)
    if (!strcmp(def->options[i].name, name)) return i;
  return -1;
}

static bool reject_option(Context *ctx, const PassDef *def, const char *name) {
  Spelling spelling = {name};
  SCOPED_TEXT known = {};
  for (int i = 0; i < count_options(def); i++) {
    spelling_consider(&spelling, def->options[i].name);
    text_printf(&known, "%s%s", i ? ", " : "", def->options[i].name);
  }
  const char *hint = spelling.best ? intern_printf(ctx, "did you mean '%s'?", spelling.best)
                                   : intern_printf(ctx, "it has %s",
                                                   known.size ? text_get_string(&known) : "none");
  return report_error_at(ctx, (Location){}, "pass '%s' has no option '%s'; %s", def->name, name,
                         hint);
}

// A value ends at a space, unless it is enclosed in braces or quotes. Returns null if those are
// open.
static const char *take_value(Context *ctx, const char **at) {
  const char *start = *at, *end = start + strcspn(start, spaces);
  *at = end;
  if (*start == '{' || *start == '"' || *start == '\'') {
    end = strchr(start + 1, *start == '{' ? '}' : *start);
    if (!end) return nullptr;
    start++;
    *at = end + 1;
  }
  return intern_bytes(ctx, start, end - start);
}

bool options_parse(Context *ctx, const PassDef *def, const char *text, const char ***values) {
  *values = ARENA_NEW(&ctx->arena, const char *, count_options(def));
  for (text += strspn(text, spaces); *text; text += strspn(text, spaces)) {
    size_t size = strcspn(text, "= \t\r\n");
    const char *name = intern_bytes(ctx, text, size);
    int position = find_option(def, name);
    if (position < 0) return reject_option(ctx, def, name);
    OptionKind kind = def->options[position].kind;
    bool has_value = text[size] == '=';
    text += size + has_value;
    const char *value = has_value ? take_value(ctx, &text) : kind == OPTION_FLAG ? "true" : "";
    const char *expected =
        value ? describe_expected_value(kind, value) : "closed by a brace or quote";
    if (expected)
      return report_error_at(ctx, (Location){}, "option '%s' of pass '%s' must be %s", name,
                             def->name, expected);
    (*values)[position] = value;
  }
  return true;
}

bool pass_has(Pass *pass, const char *option) {
  int position = find_option(pass->def, option);
  return position >= 0 && pass->values[position];
}

const char *pass_text(Pass *pass, const char *option) {
  int position = find_option(pass->def, option);
  if (position < 0) return "";
  const char *initial = pass->def->options[position].initial;
  return pass->values[position] ? pass->values[position] : initial ? initial : "";
}

bool pass_flag(Pass *pass, const char *option) {
  bool value;
  return text_to_bool(pass_text(pass, option), &value) && value;
}

int64_t pass_int(Pass *pass, const char *option) {
  int64_t value;
  return text_to_int(pass_text(pass, option), &value) ? value : 0;
}

double pass_real(Pass *pass, const char *option) {
  double value;
  return text_to_real(pass_text(pass, option), &value) ? value : 0;
}

Ints pass_ints(Pass *pass, const char *option) {
  SCOPED IntVec values = {};
  text_to_ints(pass_text(pass, option), &values);
  return INTERN_SPAN(pass->ctx, values.span);
}
