// Replaces the reader in a build without libclang's headers.
#include "frontend/c/syntax.h"

CFile *c_parse_file(Context *ctx, const char *text, size_t size, CFlags flags) {
  report_error_at(ctx, (Location){},
                  "this build of Weft cannot read C; rebuild it with libclang-22-dev");
  return nullptr;
}

void c_free_file(CFile *file) {}
