#include "passes/loop/passes.h"

#define LIST_PASS(name) &name,
const PassDef *const loop_passes[] = {LOOP_PASSES(LIST_PASS) nullptr};
