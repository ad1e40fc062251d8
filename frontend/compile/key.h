// Cache keys: hashes of everything that decides what is compiled.
#pragma once
#include "backend/cache/cache.h"
#include "frontend/compile/pipeline.h"

CacheKey compute_module_key(Module *module, const CompileOptions *options, const EmitOptions *emit);
// For the text of a module. `use` has all that matters besides the options.
CacheKey compute_text_key(Bytes source, const Text *use, const CompileOptions *options,
                          const EmitOptions *emit);
// `source` is the kernel's text. The key covers the locations in `located`, unless that is null.
CacheKey compute_kernel_key(const Text *source, Op *located, const CompileOptions *options,
                            const EmitOptions *emit);
