// The pass manager: the passes that are known by name, and a pipeline of them to run.
#pragma once
#include "passes/manager/pass.h"

typedef SPAN(const char *const) Names;

// One pass of a pipeline. Nested pipelines are flattened into steps.
typedef struct {
  const PassDef *def;
  const char **values; // of its options
  Names anchors;       // the op names that lead from the root to the ops it runs on
  const char *text;    // its name and options, as written
} PassStep;
typedef VEC(PassStep) PassStepVec;

// The totals of one pass over all its runs.
typedef struct {
  double seconds; // without those of the passes it ran itself
  Map statistics; // description -> count
} PassTotals;

// Told of each pass that runs, also within another. Either callback may be null.
typedef struct PassObserver {
  void (*before)(struct PassObserver *self, const PassStep *step, Op *root);
  void (*after)(struct PassObserver *self, const PassStep *step, Op *root, bool changed);
} PassObserver;

// Read the fields freely. `settings`, `verify_each` and `observer` may also be set.
struct PassManager {
  Context *ctx;
  PassSettings settings;
  bool verify_each; // at first true; passes run by other passes are not verified on their own
  PassObserver *observer;
  VEC(const PassDef *) registry;
  PassStepVec steps;
  Text report;    // see pass_report; its reader empties it
  Map totals;     // PassDef -> PassTotals, in the order of their first runs
  double seconds; // of all finished passes
};

// Returns a manager that knows the standard passes and has an empty pipeline.
PassManager *pass_manager_new(Context *ctx, PassSettings settings);
void pass_manager_free(PassManager *manager);

// The row is borrowed. Returns false, with an error, if its name is taken.
bool pass_manager_register(PassManager *manager, const PassDef *def);
// Returns null for an unknown name.
const PassDef *pass_manager_find(PassManager *manager, const char *name);

// These append to the pipeline. After an error, which has no location, they append nothing.
// `options` is null or what follows the `=` of a pass's flag: "tile-size=4 separate".
bool pass_manager_add(PassManager *manager, const char *name, const char *options);
// "canonicalize,cse" or "builtin.module(func.func(affine-loop-tile{tile-size=4}),cse)".
bool pass_manager_add_pipeline(PassManager *manager, const char *pipeline);
// What -O0 to -O3 stand for; -O0 is no pass at all.
bool pass_manager_add_level(PassManager *manager, int level);

// Returns false, with errors in the context, if a pass fails or leaves the module invalid.
bool pass_manager_run(PassManager *manager, Module *module);

// A monotonic clock, in seconds.
double read_clock_seconds();

// Reads "true", "false", "1" or "0", in any case. Returns false for anything else.
bool text_to_bool(const char *text, bool *value);
// Reads a whole decimal number and nothing else.
bool text_to_int(const char *text, int64_t *value);
