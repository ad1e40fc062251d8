#include "frontend/compare/pipeline.h"
#include "frontend/compare/tool.h"
#include "frontend/compare/toolchain.h"
#include "ir/core/verify.h"
#include "ir/syntax/printer.h"

// Passes run others, so a change belongs to the innermost one that is running.
typedef struct {
  PassObserver observer;
  Watcher *watcher;
  Module *module;
  uint64_t version;
  VEC(const char *) running;
} ChangeForwarder;

static void forward_change(ChangeForwarder *forwarder) {
  if (forwarder->module->version == forwarder->version) return;
  forwarder->version = forwarder->module->version;
  SCOPED_TEXT name = {};
  for (int i = forwarder->running.count - 1; i >= 0; i--)
    text_printf(&name, "%s%s", name.size ? ", within " : "", forwarder->running.items[i]);
  forwarder->watcher->changed(forwarder->watcher,
                              intern(forwarder->module->ctx, text_get_string(&name)),
                              forwarder->module);
}

static void before_pass(PassObserver *self, const PassStep *step, Op *root) {
  ChangeForwarder *forwarder = (ChangeForwarder *)self;
  forward_change(forwarder);
  vec_push(&forwarder->running, step->text);
}

static void after_pass(PassObserver *self, const PassStep *step, Op *root, bool changed) {
  ChangeForwarder *forwarder = (ChangeForwarder *)self;
  forward_change(forwarder);
  forwarder->running.count--;
}

Module *pipeline_apply(const Pipeline *pipeline, Module *module, Watcher *watcher) {
  if (pipeline->tool) return tool_apply(pipeline->tool, pipeline->flags, module, watcher);
  PassManager *manager = pipeline->manager;
  Module *copy = module_clone(module);
  ChangeForwarder forwarder = {{before_pass, after_pass}, watcher, copy, copy->version};
  PassObserver *outer = manager->observer;
  if (watcher) manager->observer = &forwarder.observer;
  bool succeeded = pass_manager_run(manager, copy);
  manager->observer = outer;
  vec_free(&forwarder.running);
  if (succeeded) return copy;
  module_free(copy);
  return nullptr;
}

typedef struct {
  Watcher watcher;
  Module *original;
  const CompareOptions *options;
  FailingPass failing_pass;
  bool is_foreign; // the last state has ops of the LLVM dialect
} PassSearch;

// A pass that runs others need not have a valid module in between.
static void check_state(Watcher *self, const char *pass, Module *module) {
  PassSearch *search = (PassSearch *)self;
  if (search->failing_pass.pass) return;
  int first_diagnostic = module->ctx->diagnostics.count;
  bool is_valid = op_verify(module->root);
  context_truncate_diagnostics(module->ctx, first_diagnostic);
  if (!is_valid) return;
  SCOPED_COMPARISON comparison = compare_modules(search->original, module, search->options);
  if (comparison.verdict == VERDICT_DIFFERENT) search->failing_pass.pass = pass;
  Text *text =
      search->failing_pass.pass ? &search->failing_pass.after : &search->failing_pass.before;
  search->is_foreign = search->options->tool && needs_toolchain(module);
  text->size = 0;
  op_print(module->root, (PrintOptions){}, text);
}

FailingPass find_failing_pass(const Pipeline *pipeline, Module *module,
                              const CompareOptions *options) {
  PassSearch search = {{check_state}, module, options};
  op_print(module->root, (PrintOptions){}, &search.failing_pass.before);
  int first_diagnostic = module->ctx->diagnostics.count;
  Module *result = pipeline_apply(pipeline, module, &search.watcher);
  context_truncate_diagnostics(module->ctx, first_diagnostic);
  if (result) module_free(result);
  if (search.is_foreign) {
    tool_print_custom_form(module->ctx, pipeline->tool, pipeline->flags,
                           &search.failing_pass.before);
    tool_print_custom_form(module->ctx, pipeline->tool, pipeline->flags,
                           &search.failing_pass.after);
  }
  return search.failing_pass;
}

void failing_pass_free(FailingPass *failing_pass) {
  text_free(&failing_pass->before);
  text_free(&failing_pass->after);
}
