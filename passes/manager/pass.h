// A pass is one constant row; each directory of passes has a table of them.
#pragma once
#include "ir/core/target.h"
#include "ir/ir.h"

typedef enum { OPTION_FLAG, OPTION_INT, OPTION_REAL, OPTION_INTS, OPTION_TEXT } OptionKind;

typedef struct {
  const char *name;
  OptionKind kind;
  const char *initial; // as a user would write it; null for false, zero or empty
  const char *help;
} PassOption;
#define OPTIONS(...) ((const PassOption[]){__VA_ARGS__, {}})

// The schedules that the optimizer reads and writes; see passes/schedule/file.h.
typedef struct {
  Module *input, *output; // either may be null
  Map applied;            // the nests of `input` that this run of the optimizer has applied
  Map functions;          // the interned names of those in which it had loops to schedule
} ScheduleFiles;

// What all passes of a run share.
typedef struct {
  Target target;
  bool fast_math;
  ScheduleFiles *schedule_files; // or null
} PassSettings;

typedef struct Pass Pass;
typedef struct PassManager PassManager;

typedef struct {
  const char *name;
  const char *summary;
  const PassOption *options;
  bool per_function; // then `op` is each function with a body; else it is what the pipeline runs on
  // Returns false after recording an error. Declining to transform is no error.
  bool (*run)(Pass *pass, Op *op);
  const void *data;
} PassDef;

// A pass with its options, while it runs.
struct Pass {
  const PassDef *def;
  Context *ctx;
  const PassSettings *settings;
  const char **values; // one for each option, checked against its kind; null if not given
  PassManager *manager;
  Map symbols; // the cache for symbol_resolve, for one run over a module
  Map aliases; // the cache of passes/analysis/alias.h, likewise
};

bool pass_has(Pass *pass, const char *option);
bool pass_flag(Pass *pass, const char *option);
int64_t pass_int(Pass *pass, const char *option);
double pass_real(Pass *pass, const char *option);
Ints pass_ints(Pass *pass, const char *option);
const char *pass_text(Pass *pass, const char *option);
// Adds one to a statistic, such as "loops fused".
void pass_count(Pass *pass, const char *statistic);
// Whether a remark at `op` would be reported. Ask before `op` is erased.
bool pass_emits_remarks(const Pass *pass, Op *op);
// Reports what the pass did or declined to do at `op`, if remarks are enabled.
PRINTF_LIKE(3) void pass_remark(Pass *pass, Op *op, const char *format, ...);
// Where a pass that describes the IR writes; `weft opt` prints this first.
Text *pass_report(Pass *pass);
// Runs other passes on `op` as part of this one: "canonicalize,cse,inline{max-iterations=2}".
bool pass_run_nested(Pass *pass, Op *op, const char *pipeline);

// The tables, each ending with null.
extern const PassDef *const scalar_passes[];

extern const PassDef *const loop_passes[];
extern const PassDef *const vector_passes[];
extern const PassDef *const buffer_passes[];
extern const PassDef *const lowering_passes[];
extern const PassDef *const optimizer_passes[];
