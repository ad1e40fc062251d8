// The steps from a module to the bytes of a file, for the other files of this directory.
#pragma once
#include "backend/cache/cache.h"
#include "backend/emit/emit.h"
#include "frontend/compile/compile.h"

static inline void free_scoped_module(Module **module) {
  if (*module) module_free(*module);
}
#define SCOPED_MODULE [[gnu::cleanup(free_scoped_module)]] Module

// For the emitter's target. Returns false with errors in the context.
bool run_passes(Module *module, const EmitOptions *emit, const char *pipeline);
// What the options mean to the emitter. Returns false after an error about them.
bool read_options(Context *ctx, const CompileOptions *options, EmitOptions *emit);
// Optimizes and lowers `module` in place, and sets `emit->has_scalar_nest`. `original` is null for
// a kernel, and otherwise a copy from before any pass assumed that arguments are disjoint.
bool lower_unit(Module *module, Module *original, const CompileOptions *options, EmitOptions *emit);
// The same, and emits it.
bool compile_unit(Module *module, Module *original, const CompileOptions *options,
                  const EmitOptions *emit, Text *file);

typedef struct {
  CacheEntry entry; // its parts are the file, and then the initializers of EmitOptions
  Text file;        // holds the first part, unless that is from the cache
} GeneratedCode;
void generated_code_free(GeneratedCode *code);
#define SCOPED_CODE [[gnu::cleanup(generated_code_free)]] GeneratedCode

// Optimizes, lowers and emits a copy of the module, unless the cache has the result.
bool generate_code(Module *source, const CompileOptions *options, const EmitOptions *emit,
                   GeneratedCode *code);
