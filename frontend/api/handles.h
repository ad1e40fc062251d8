// What stands behind the handles of weft.h. Most are the IR's own objects under another name.
#pragma once
#include "frontend/api/include/weft.h"
#include "frontend/compile/compile.h"
#include "passes/manager/manager.h"

struct WeftContext {
  Context *ctx;
  PassManager *passes; // knows the added passes too
  ScheduleFiles schedules;
  VEC(HostFunction) callees;
  CompileProgress progress;
  CacheKey last_code_key; // see CompileOptions.code_key
  VEC(void *) plugins;
  const WeftPatternRow *patterns; // being applied
  Map dialects;                   // the set of those that weft_add_dialect made
  Map types;                      // interned name -> WeftTypeRow
  Map type_parameters;            // opaque type -> array attribute
};

// clang-format off
#define UNWRAP(handle) _Generic((handle), \
    WeftModule *: (Module *)(handle), WeftOp *: (Op *)(handle), WeftBlock *: (Block *)(handle), \
    WeftValue *: (Value *)(handle), WeftType *: (Type *)(handle), WeftAttr *: (Attr *)(handle), \
    WeftBuilder *: (Builder *)(handle), WeftPass *: (Pass *)(handle))
#define WRAP(object) _Generic((object), \
    Module *: (WeftModule *)(object), Op *: (WeftOp *)(object), Block *: (WeftBlock *)(object), \
    Value *: (WeftValue *)(object), Type *: (WeftType *)(object), Attr *: (WeftAttr *)(object), \
    Builder *: (WeftBuilder *)(object), Pass *: (WeftPass *)(object))
// clang-format on

static inline WeftLocation wrap_location(Location loc) {
  return (WeftLocation){loc.file, loc.line, loc.column};
}

// Hands the text's memory to the caller of the API, and leaves it empty.
char *text_release(Text *text);
// Returns false, with an error, if the options (or null) name no level.
bool unwrap_options(Context *ctx, const WeftOptions *options, CompileOptions *unwrapped);
