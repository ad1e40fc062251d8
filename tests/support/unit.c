#include "tests/support/unit.h"
#include "frontend/parse/diagnostics.h"
#include "frontend/parse/parse.h"
#include "ir/syntax/printer.h"
#include <string.h>

Context *test_context() {
  Context *ctx = context_new();
  context_add_standard_dialects(ctx);
  return ctx;
}

Module *test_parse(Context *ctx, const char *source) {
  Module *module = parse_module(ctx, "test.mlir", source, strlen(source));
  if (module) return module;
  SCOPED_TEXT errors = {};
  diagnostics_render(ctx, false, &errors);
  fail_msg("%s", text_get_string(&errors));
  return nullptr;
}

const char *test_print(Module *module) {
  SCOPED_TEXT text = {};
  op_print(module->root, (PrintOptions){}, &text);
  return intern(module->ctx, text_get_string(&text));
}
