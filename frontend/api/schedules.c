// Reading and writing schedules.
#include "frontend/api/handles.h"
#include "frontend/parse/parse.h"
#include "passes/schedule/file.h"
#include <string.h>

bool weft_set_schedule(WeftContext *context, const char *file, const char *text, size_t size) {
  register_schedule_dialect(context->ctx);
  Module *schedule =
      text ? parse_module(context->ctx, file ? file : "<schedule>", text, size) : nullptr;
  if (schedule && !check_schedule_file(schedule)) {
    module_free(schedule);
    return false;
  }
  if (text && !schedule) return false;
  if (context->schedules.input) module_free(context->schedules.input);
  context->schedules.input = schedule;
  return true;
}

char *weft_get_schedule(WeftModule *module, const WeftOptions *options) {
  if (!weft_module_verify(module)) return nullptr;
  WeftContext *context = UNWRAP(module)->ctx->owner;
  WeftModule *copy = weft_module_clone(module);
  SCOPED_TEXT text = {};
  start_recording_schedules(&context->schedules, context->ctx);
  bool is_optimized = weft_optimize(copy, nullptr, options);
  print_recorded_schedules(&context->schedules, &text);
  weft_module_free(copy);
  return is_optimized ? text_release(&text) : nullptr;
}
