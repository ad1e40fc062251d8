// Any bytes give an array or a complaint, and an array's file reads back.
#include "frontend/data/npy.h"

#include <stdlib.h>

// NOLINTNEXTLINE(readability-identifier-naming)
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
  Context *ctx = context_new();
  SCOPED_ARENA arena = {};
  SCOPED_TEXT file = {};
  Datum datum, again;
  if (!npy_decode(ctx, (const char *)bytes, size, &arena, &datum)) {
    npy_encode(&datum, &file);
    if (npy_decode(ctx, file.bytes, file.size, &arena, &again) ||
        !ints_equal(datum_get_shape(&datum), datum_get_shape(&again)))
      abort();
  }
  context_free(ctx);
  return 0;
}
