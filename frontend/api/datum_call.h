// Checked calls with the interpreter's values, for the command line and for comparisons.
#pragma once
#include "frontend/api/function.h"

typedef struct {
  const WeftFunction *function;
  WeftData *arguments, *results;
  DataShape *shapes;
} PreparedCall;

// `arguments` has one value for each parameter. The call lives as long as `arena`.
PreparedCall prepare_call(const WeftFunction *function, Data arguments, Arena *arena);
// Calls as `interpret_function` does: `results` (or null) get copies in `arena`, and what the
// function prints goes to `output`, or to stdout for null. Returns false with an error in the
// context.
bool make_call(PreparedCall call, Datum *results, Arena *arena, FILE *output);
// Both steps, for a single call.
bool call_with_data(const WeftFunction *function, Data arguments, Datum *results, Arena *arena,
                    FILE *output);
