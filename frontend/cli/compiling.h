// The flags of the commands that compile and call.
#pragma once
#include "frontend/cli/cli.h"
#include "frontend/compile/compile.h"

// Rows for FLAGS, which fill in a WeftOptions.
// clang-format off
#define COMPILE_FLAGS(options) \
  {"target", "NAME", "The instruction set: " TARGET_NAMES, &(options).target}, \
  {"unchecked", nullptr, "Do not check accesses and divisions", .is_on = &(options).unchecked}, \
  {"g", nullptr, "Let debuggers and profilers show source lines", .is_on = &(options).debug_info}
// Rows for the random arguments, which fill in two integers.
#define INPUT_FLAGS(size, seed) \
  {"size", "N", "For `?` sizes, and integer arguments that may be sizes", .number = &(size)}, \
  {"seed", "N", "For random data", .number = &(seed)}
// clang-format on

// Copies the shared flags into `options`. The level is 3 unless one was given.
void add_session_options(const Session *session, WeftOptions *options);
// Runs the passes that the flags name. Returns false with errors in the context.
bool run_session_passes(Session *session, const WeftOptions *options, Module *module);
// Compiles only `function`. If `*is_specialized` is set and the level is not 0, specializes it for
// `arguments`, and clears the flag if that changes nothing. Returns null with errors in the
// context.
WeftExecutable *compile_for_call(Op *function, Data arguments, const WeftOptions *options,
                                 bool *is_specialized);
