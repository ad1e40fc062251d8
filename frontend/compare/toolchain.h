// Running modules of the LLVM and OpenMP dialects, through the `mlir-translate` and `clang` that
// belong to an outside tool.
#pragma once
#include "backend/runtime/datum.h"
#include <stdio.h>

typedef struct {
  // A copy of the original program, whose functions stand for the library's: they have its
  // signatures, with memrefs for tensors. Those that it lacks are erased.
  Module *interface;
  Text library; // a shared one
} ForeignCode;

// Whether the module is wholly or partly lowered to the LLVM dialect.
bool needs_toolchain(Module *module);
// Builds `lowered`, which `tool` has made of `original`, after completing its lowering if need be.
// Returns false with errors in the context.
bool foreign_code_build(ForeignCode *code, const char *tool, Module *original, Module *lowered);
void foreign_code_free(ForeignCode *code);
#define SCOPED_FOREIGN_CODE [[gnu::cleanup(foreign_code_free)]] ForeignCode

// Loads the library and calls what `function` of the interface stands for. This takes over the
// standard output, so it is for a child process. Returns false with an error in the context.
bool foreign_code_call(const ForeignCode *code, Op *function, Data arguments, Datum *results,
                       Arena *arena, FILE *output);
