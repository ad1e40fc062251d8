// Contexts, diagnostics and whole modules. What recurses over a module, or reads and writes floats,
// runs isolated from the caller's thread.
#include <dlfcn.h>
#include <stdlib.h>

#include "backend/runtime/isolation.h"
#include "frontend/api/handles.h"
#include "frontend/compare/report.h"
#include "frontend/parse/diagnostics.h"
#include "frontend/parse/parse.h"
#include "ir/core/verify.h"
#include "ir/dialects/dialects.h"
#include "ir/syntax/printer.h"

const char *weft_version() { return WEFT_VERSION; }

void weft_free(void *text) { free(text); }

char *text_release(Text *text) {
  text_add_char(text, '\0');
  char *bytes = text->bytes;
  *text = (Text){};
  return bytes;
}

WeftContext *weft_context_new() {
  WeftContext *context = must_calloc(1, sizeof *context);
  context->ctx = context_new();
  context->ctx->owner = context;
  context_add_standard_dialects(context->ctx);
  context->passes = pass_manager_new(context->ctx, (PassSettings){get_host_target()});
  context->passes->settings.schedule_files = &context->schedules;
  return context;
}

void weft_context_free(WeftContext *context) {
  if (!context) return;
  pass_manager_free(context->passes);
  if (context->schedules.input) module_free(context->schedules.input);
  context_free(context->ctx);
  FOR_EACH (plugin, context->plugins) dlclose(plugin);
  vec_free(&context->plugins);
  vec_free(&context->callees);
  map_free(&context->dialects);
  map_free(&context->types);
  map_free(&context->type_parameters);
  free(context);
}

void weft_allow_unregistered(WeftContext *context, bool allow) {
  context->ctx->allow_unregistered = allow;
}

void weft_want_remarks(WeftContext *context, bool want) { context->ctx->emits_remarks = want; }

bool weft_diagnostic(WeftContext *context, int index, WeftDiagnostic *diagnostic) {
  if (index < 0 || index >= context->ctx->diagnostics.count) return false;
  Diagnostic found = context->ctx->diagnostics.items[index];
  *diagnostic =
      (WeftDiagnostic){(WeftSeverity)found.severity, wrap_location(found.loc), found.message};
  return true;
}

char *weft_take_diagnostics(WeftContext *context, bool color) {
  Text text = {};
  diagnostics_render(context->ctx, color, &text);
  context_truncate_diagnostics(context->ctx, 0);
  return text_release(&text);
}

void weft_add_source(WeftContext *context, const char *file, const char *text, size_t size) {
  source_register(context->ctx, file, 1, text, size);
}

typedef struct {
  Context *ctx;
  const char *file, *text;
  size_t size;
  Module *module;
} ParseTask;

static void run_parse(void *data) {
  ParseTask *task = data;
  task->module = parse_module(task->ctx, task->file, task->text, task->size);
}

WeftModule *weft_parse(WeftContext *context, const char *file, const char *text, size_t size) {
  ParseTask task = {context->ctx, file ? file : "<text>", text, size};
  run_isolated(task.ctx, run_parse, &task);
  return WRAP(task.module);
}

WeftModule *weft_module_new(WeftContext *context) { return WRAP(module_new_empty(context->ctx)); }

WeftModule *weft_module_clone(WeftModule *module) {
  return module ? WRAP(module_clone(UNWRAP(module))) : nullptr;
}

void weft_module_free(WeftModule *module) {
  if (module) module_free(UNWRAP(module));
}

typedef struct {
  Module *module;
  bool is_valid;
} VerifyTask;

static void run_verify(void *data) {
  VerifyTask *task = data;
  task->is_valid = op_verify(task->module->root);
}

bool weft_module_verify(WeftModule *module) {
  VerifyTask task = {UNWRAP(module)};
  if (module) run_isolated(task.module->ctx, run_verify, &task);
  return task.is_valid;
}

WeftOp *weft_module_op(WeftModule *module) { return module ? WRAP(UNWRAP(module)->root) : nullptr; }

typedef struct {
  Op *root;
  PrintOptions options;
  Text text;
} PrintTask;

static void run_print(void *data) {
  PrintTask *task = data;
  op_print(task->root, task->options, &task->text);
}

char *weft_print(WeftModule *module, unsigned flags) {
  if (!module) return nullptr;
  Context *ctx = UNWRAP(module)->ctx;
  int num_diagnostics = ctx->diagnostics.count;
  bool generic = flags & WEFT_PRINT_GENERIC || !weft_module_verify(module);
  context_truncate_diagnostics(ctx, num_diagnostics);
  PrintTask task = {UNWRAP(module)->root, {generic, flags & WEFT_PRINT_LOCATIONS}};
  run_isolated(ctx, run_print, &task);
  return text_release(&task.text);
}

bool unwrap_options(Context *ctx, const WeftOptions *options, CompileOptions *unwrapped) {
  WeftOptions given = options ? *options : (WeftOptions){};
  WeftContext *context = ctx->owner;
  if ((unsigned)given.level > WEFT_O0)
    return report_error_at(ctx, (Location){}, "the level is no WeftLevel");
  *unwrapped =
      (CompileOptions){.level = WEFT_O0 - (int)given.level,
                       .fast_math = given.fast_math,
                       .unchecked = given.unchecked,
                       .debug_info = given.debug_info,
                       .no_cache = given.no_cache,
                       .emits_c_interface = given.raw_pointers,
                       .target = given.target,
                       .schedules = context->schedules.input ? &context->schedules : nullptr,
                       .progress = &context->progress,
                       .code_key = &context->last_code_key,
                       .callees = {context->callees.items, context->callees.count}};
  return true;
}

typedef struct {
  PassManager *passes;
  Module *module;
  bool has_succeeded;
} PassTask;

static void run_pass_manager(void *data) {
  PassTask *task = data;
  task->has_succeeded = pass_manager_run(task->passes, task->module);
}

bool weft_optimize(WeftModule *module, const char *pipeline, const WeftOptions *options) {
  CompileOptions given = {};
  if (!weft_module_verify(module)) return false;
  WeftContext *context = UNWRAP(module)->ctx->owner;
  Target target;
  if (!unwrap_options(context->ctx, options, &given) ||
      !find_target(context->ctx, given.target, &target))
    return false;
  PassManager *passes =
      pass_manager_new(context->ctx, (PassSettings){target, given.fast_math, &context->schedules});
  for (int i = passes->registry.count; i < context->passes->registry.count; i++)
    pass_manager_register(passes, context->passes->registry.items[i]);
  PassTask task = {passes, UNWRAP(module)};
  if (pipeline ? pass_manager_add_pipeline(passes, pipeline)
               : pass_manager_add_level(passes, given.level))
    run_isolated(context->ctx, run_pass_manager, &task);
  pass_manager_free(passes);
  return task.has_succeeded;
}

typedef struct {
  Module *before, *after;
  WeftVerdict verdict;
  Text report;
} CompareTask;

static void run_compare(void *data) {
  CompareTask *task = data;
  SCOPED_COMPARISON comparison = compare_modules(task->before, task->after, &(CompareOptions){});
  report_as_text(&(Report){&comparison}, false, &task->report);
  task->verdict = (WeftVerdict)comparison.verdict;
}

WeftVerdict weft_compare(WeftModule *before, WeftModule *after, char **report) {
  CompareTask task = {UNWRAP(before), UNWRAP(after), WEFT_TROUBLE};
  if (before && after && task.before->ctx != task.after->ctx)
    report_error_at(task.before->ctx, (Location){}, "the two modules must share a context");
  else if (weft_module_verify(before) && weft_module_verify(after))
    run_isolated(task.before->ctx, run_compare, &task);
  if (report) *report = text_release(&task.report);
  text_free(&task.report);
  return task.verdict;
}
