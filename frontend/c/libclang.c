#include "frontend/c/libclang.h"
#include <dlfcn.h>
#include <stdlib.h>

bool libclang_load(Libclang *clang, Context *ctx) {
  const char *path = getenv("WEFT_LIBCLANG");
  void *library = dlopen(path ? path : "libclang-22.so.22", RTLD_LAZY | RTLD_NODELETE);
  if (!library)
    return report_error_at(
        ctx, (Location){},
        "reading C needs libclang 22; install it, or set WEFT_LIBCLANG to its path: %s", dlerror());
  bool is_complete = true;
#define LIBCLANG_LOOK_UP(name) \
  is_complete &= (clang->name = dlsym(library, "clang_" #name)) != nullptr;
  LIBCLANG_FUNCTIONS(LIBCLANG_LOOK_UP)
  dlclose(library);
  return is_complete || report_error_at(ctx, (Location){}, "libclang is older than version 22");
}
