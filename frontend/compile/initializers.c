#include "frontend/compile/initializers.h"
#include "backend/emit/emit.h"
#include "ir/support/threads.h"
#include <dlfcn.h>
#include <string.h>

enum { BYTES_PER_THREAD = 8 << 20 };

typedef struct {
  char *address;
  size_t size;
  Bytes data;
} Initializer;

static void fill_global(void *initializers, int index) {
  Initializer global = ((const Initializer *)initializers)[index];
  memcpy(global.address, global.data.bytes, global.data.size);
  for (size_t done = global.data.size; done < global.size; done *= 2)
    memcpy(global.address + done, global.address, MIN(done, global.size - done));
}

void initialize_globals(void *library, BytesSpan initializers) {
  SCOPED VEC(Initializer) globals = {};
  char *start = nullptr, *end = nullptr;
  for (int i = 0; i < initializers.count; i += 2) {
    const char *header = initializers.items[i].bytes;
    GlobalSize size;
    memcpy(&size, header, sizeof size);
    char *address = dlsym(library, header + sizeof size);
    vec_push(&globals, (Initializer){address, size, initializers.items[i + 1]});
    start = i ? MIN(start, address) : address;
    end = i ? MAX(end, address + size) : address + size;
  }
  if (!globals.count) return;
  advise_huge_pages(start, (size_t)(end - start));
  run_jobs(globals.count, 1 + (int)((end - start) / BYTES_PER_THREAD), fill_global, globals.items);
}
