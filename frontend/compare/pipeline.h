// Comparing a program with what passes make of it: which pass changed the result, and the smallest
// program on which it does.
#pragma once
#include "frontend/compare/compare.h"
#include "passes/manager/manager.h"

// Told of each state that the module goes through, and of the pass that led there.
typedef struct Watcher {
  void (*changed)(struct Watcher *self, const char *pass, Module *module);
} Watcher;

// The manager's pipeline or, if `tool` is set, an outside program's.
typedef struct {
  PassManager *manager;
  // A shell command that reads MLIR on standard input, takes `flags` and prints MLIR.
  const char *tool;
  Strings flags;
} Pipeline;

// Returns the transformed copy, or null with errors in the context. `watcher` may be null.
Module *pipeline_apply(const Pipeline *pipeline, Module *module, Watcher *watcher);

// The first pass after which a difference shows, with the IR's text on both sides of it.
typedef struct {
  const char *pass; // null if none could be found
  Text before, after;
} FailingPass;

// `options` come from get_repeat_options.
FailingPass find_failing_pass(const Pipeline *pipeline, Module *module,
                              const CompareOptions *options);
void failing_pass_free(FailingPass *failing_pass);
#define SCOPED_FAILING_PASS [[gnu::cleanup(failing_pass_free)]] FailingPass

// Returns a copy of the module, with all removed that a difference of this kind does not need.
Module *reduce_module(const Pipeline *pipeline, Module *module, const CompareOptions *options,
                      DifferenceKind kind);
