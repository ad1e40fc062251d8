// Any text gives a module or an error, and a module's text reads back.
#include <stdlib.h>

#include "frontend/parse/diagnostics.h"
#include "frontend/parse/parse.h"
#include "ir/dialects/dialects.h"
#include "ir/syntax/printer.h"

static void check_reads_back(Module *module, PrintOptions options) {
  SCOPED_TEXT text = {};
  op_print(module->root, options, &text);
  Module *again = parse_module(module->ctx, "printed", text.bytes, text.size);
  if (!again) abort();
  module_free(again);
}

// NOLINTNEXTLINE(readability-identifier-naming)
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
  Context *ctx = context_new();
  context_add_standard_dialects(ctx);
  ctx->allow_unregistered = true;
  Module *module = parse_module(ctx, "input", (const char *)bytes, size);
  SCOPED_TEXT messages = {};
  diagnostics_render(ctx, false, &messages);
  if (!module != (ctx->num_errors > 0)) abort();
  if (module) {
    check_reads_back(module, (PrintOptions){.generic = size % 2, .debug_info = size % 3 == 0});
    module_free(module);
  }
  context_free(ctx);
  return 0;
}
