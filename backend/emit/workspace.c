// A fault leaves the workspace locked, so that later calls use the heap.
#include "backend/emit/workspace.h"
#include <sys/mman.h>

enum { MAX_MMAP_THRESHOLD = 31 << 20 };
// The storage follows a header, whose first word is the lock.
enum { IS_PREPARED = WORD_BYTES };

// glibc gives the top of its heap back to the kernel, unless a larger block has been mapped and
// freed before. Large results would then take page faults on each call.
static void raise_trim_threshold(Emitter *e, int64_t result_bytes) {
  Rvalue *size = new_word(e, MIN(result_bytes + 2 * HUGE_PAGE, MAX_MMAP_THRESHOLD));
  add_evaluation(e, call_library(e, "free", e->void_type,
                                 RVALUES(call_library(e, "aligned_alloc", e->pointer,
                                                      RVALUES(new_word(e, WORD_BYTES), size)))));
}

Rvalue *try_lock_workspace(Emitter *e, Op *allocation, int64_t size) {
  int64_t alignment = size >= HUGE_PAGE / 2 ? HUGE_PAGE : BUFFER_ALIGNMENT;
  size = ceil_div(size, alignment) * alignment;
  Rvalue *header = define_zeroed_bytes(e, alignment + size);
  map_set(&e->made, op_get_result(allocation), header);
  Lvalue *storage = new_local(e, e->pointer);
  add_assignment(e, storage, new_null_pointer(e));
  Rvalue *was_locked = compare_exchange(e, header, WORD_BYTES, new_word(e, 0), new_word(e, 1));
  GccBlock *done = begin_if(e, COMPARE(EQ, new_cast(e, was_locked, e->word), new_word(e, 0)));
  Rvalue *misalignment =
      BINARY(BITWISE_AND, new_bitcast(e, header, e->word), new_word(e, alignment - 1));
  add_assignment(e, storage,
                 advance_pointer(e, header, BINARY(MINUS, new_word(e, alignment), misalignment)));
  GccBlock *prepared =
      begin_unlikely(e, COMPARE(EQ, load_at(e, e->word, header, IS_PREPARED), new_word(e, 0)));
  store_at(e, new_word(e, 1), header, IS_PREPARED);
  GccType *int_type = get_signed_type(e, sizeof(int));
  if (alignment == HUGE_PAGE)
    add_evaluation(e, call_library(e, "madvise", int_type,
                                   RVALUES(read_lvalue(e, storage), new_word(e, size),
                                           new_integer(e, int_type, MADV_HUGEPAGE))));
  if (op_get_int(allocation, "weft.workspace") >= HUGE_PAGE / 16)
    raise_trim_threshold(e, op_get_int(allocation, "weft.workspace"));
  continue_at(e, prepared);
  continue_at(e, done);
  return read_lvalue(e, storage);
}

void unlock_workspace(Emitter *e, Op *allocation) {
  add_evaluation(e, compare_exchange(e, map_get(&e->made, op_get_result(allocation)), WORD_BYTES,
                                     new_word(e, 1), new_word(e, 0)));
}
