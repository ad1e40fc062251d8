// Separate compilation of the functions that are marked `weft.kernel`: each distinct one once, on
// all cores, and through the cache.
#pragma once
#include "frontend/compile/pipeline.h"

// Whether `module` has a function that compile_kernels compiles separately.
bool has_kernels(Module *module);
// As compile_unit. The kernels in `module` become declarations.
bool compile_kernels(Module *module, Module *original, const CompileOptions *options,
                     const EmitOptions *emit, Text *file);
