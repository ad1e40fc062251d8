// One call of one program, and all that could be seen of it.
#pragma once
#include "backend/interpret/interpret.h"
#include "frontend/api/include/weft.h"
#include "frontend/compare/compare.h"
#include "frontend/compare/toolchain.h"

typedef struct {
  const char *name;
  Datum value;
} Global;

typedef struct {
  RunStatus status;
  const char *message; // interned; empty if it finished
  Data arguments, results;
  SPAN(Global) globals;
  const char *output;
  size_t output_size;
} Outcome;

// A function, which is compiled when that is first needed.
typedef struct {
  Op *function;
  const CompareOptions *options;
  const ForeignCode *foreign; // if set, this runs in place of the function
  WeftExecutable *executable;
  const char *compile_errors;
} Subject;

// These change `arguments` in place. The outcome lives in the arena.
Outcome run_interpreted(Op *function, Data arguments, InterpretOptions options, Arena *arena);
Outcome run_compiled(Subject *subject, Data arguments, Arena *arena);

// Moves the context's diagnostics from number `first` on into interned text.
const char *take_diagnostics(Context *ctx, int first);

// Returns whether two finished outcomes differ, and fills in how, in the arena.
bool find_difference(Op *function, const Outcome *before, const Outcome *after, Tolerance tolerance,
                     Arena *arena, Difference *difference);
