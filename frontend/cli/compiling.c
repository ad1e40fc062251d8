#include "frontend/cli/compiling.h"
#include "frontend/cli/progress.h"
#include "passes/schedule/file.h"

void add_session_options(const Session *session, WeftOptions *options) {
  options->level = session->level < 0 ? WEFT_O3 : (WeftLevel)(WEFT_O0 - session->level);
  options->fast_math = session->passes->settings.fast_math;
  options->no_cache = session->no_cache;
}

bool run_session_passes(Session *session, const WeftOptions *options, Module *module) {
  return find_target(session->ctx, options->target, &session->passes->settings.target) &&
         pass_manager_run(session->passes, module);
}

WeftExecutable *compile_for_call(Op *function, Data arguments, const WeftOptions *options,
                                 bool *is_specialized) {
  const WeftContext *context = op_get_context(function)->owner;
  Op *copy = extract_function(function);
  if (*is_specialized)
    *is_specialized = options->level != WEFT_O0 && !schedule_has_signatures(&context->schedules) &&
                      specialize_function(copy, arguments, nullptr);
  WeftModule *module = WRAP(copy->module);
  SCOPED_PROGRESS display = {};
  progress_display_start(&display, op_get_context(function)->owner);
  WeftExecutable *executable = weft_compile(module, options);
  weft_module_free(module);
  return executable;
}
