#include "backend/runtime/embedded/embedded.h"
#include <stdlib.h>
#include <sys/mman.h>

// glibc returns the top of its heap to the system once that is twice as large as any mapped block
// that has been freed, so several buffers of one size would get fresh pages in each call. Freeing
// one larger block raises that threshold, unless the host has set it.
static void weft_raise_trim_threshold() {
  static bool weft_is_raised;
  if (__atomic_load_n(&weft_is_raised, __ATOMIC_RELAXED)) return;
  __atomic_store_n(&weft_is_raised, true, __ATOMIC_RELAXED);
  void *volatile block = malloc(2 * (size_t)HUGE_PAGE);
  free(block);
}

// First touches of small pages would take most of a temporary's time.
void *weft_allocate(uint64_t bytes, uint64_t alignment) {
  enum { MIN_TRIMMED_BYTES = 32 << 10 };
  if (bytes >= MIN_TRIMMED_BYTES) weft_raise_trim_threshold();
  bool is_large = bytes >= HUGE_PAGE / 2;
  if (is_large && alignment < HUGE_PAGE) alignment = HUGE_PAGE;
  bytes = (bytes + alignment - 1) & -alignment;
  void *memory = aligned_alloc(alignment, bytes);
  if (is_large && memory) madvise(memory, bytes, MADV_HUGEPAGE);
  return memory;
}
