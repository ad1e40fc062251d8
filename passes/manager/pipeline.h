// Reading pipelines and the options of passes.
#pragma once
#include "passes/manager/manager.h"

// These return false after recording an error. What they give lives as long as the context.
bool step_parse(PassManager *manager, const char *name, const char *options, PassStep *step);
bool pipeline_parse(PassManager *manager, const char *text, PassStepVec *steps);
// Gives one value for each option of the row, null for those that `text` leaves out.
bool options_parse(Context *ctx, const PassDef *def, const char *text, const char ***values);

// Whether it names one of MLIR's passes that lower to the LLVM dialect, and the error for that.
bool is_llvm_lowering(const char *name);
#define LLVM_LOWERING_ERROR \
  "there is no pass '%s': Weft generates machine code without the LLVM dialect. Leave it out and " \
  "use `weft run` or `weft build`, or compare the pipeline with `weft diff --with mlir-opt`"
