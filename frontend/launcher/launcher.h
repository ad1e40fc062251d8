// C as an input: through a compiler's command line, or as a file.
#pragma once
#include "frontend/compile/compile.h"
#include "frontend/launcher/command.h"

typedef struct {
  CompileOptions compile;
  bool selects_nests;     // `--auto`
  bool reports_fallbacks; // the program prints a line whenever an entry test fails
  // Prints and forgets the context's diagnostics, which must precede the compiler's next.
  void (*report)(void *state);
  void *state;
} LauncherOptions;

// Runs the command `words` of GCC or Clang, with the marked regions of its sources compiled by
// Weft. Returns its exit status. If there is nothing to compile, the compiler replaces this
// process.
int launch_compiler(Context *ctx, Words words, const LauncherOptions *options);

// Reads a C file with the compiler $CC and the flags $CPPFLAGS and $CFLAGS. The module has a
// function for each marked region or, with `takes_whole_functions`, for each function that has one.
// If nothing is marked, it has each function that can be translated. Returns null with errors in
// `ctx`.
Module *load_c_file(Context *ctx, const char *path, bool takes_whole_functions);
