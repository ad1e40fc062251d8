#include "tests/support/api.h"

#include <stdlib.h>
#include <string.h>

int fixture_new(void **state) {
  Fixture *f = *state = must_calloc(1, sizeof *f);
  f->context = weft_context_new();
  return 0;
}

int fixture_free(void **state) {
  Fixture *f = *state;
  weft_executable_free(f->code);
  weft_module_free(f->module);
  weft_context_free(f->context);
  free(f);
  return 0;
}

WeftModule *fixture_parse(Fixture *f, const char *source) {
  weft_module_free(f->module);
  f->module = weft_parse(f->context, "k.mlir", source, strlen(source));
  if (!f->module) fail_msg("%s", weft_take_diagnostics(f->context, false));
  return f->module;
}

const WeftFunction *fixture_compile(Fixture *f, const char *source, WeftOptions options) {
  if (source) fixture_parse(f, source);
  weft_executable_free(f->code);
  f->code = weft_compile(f->module, &options);
  if (!f->code) fail_msg("%s", weft_take_diagnostics(f->context, false));
  return weft_function(f->code, "f");
}

void assert_contains(const char *text, const char *part) {
  if (!strstr(text, part)) fail_msg("expected '%s' in:\n%s", part, text);
}

static void assert_contains_and_free(char *text, const char *part) {
  assert_contains(text, part);
  weft_free(text);
}

void assert_diagnosed(Fixture *f, const char *part) {
  assert_contains_and_free(weft_take_diagnostics(f->context, false), part);
}

void assert_prints(Fixture *f, const char *part) {
  assert_contains_and_free(weft_print(f->module, 0), part);
}
