// The room on the calling thread's stack. Generated code embeds this too.
#pragma once
#include <pthread.h>
#include <stdint.h>

// Very large where the thread's stack is unknown, as on a coroutine's.
static inline uintptr_t weft_get_free_stack_bytes() {
  static thread_local void *weft_stack_limit;
  pthread_attr_t attributes;
  if (!weft_stack_limit && pthread_getattr_np(pthread_self(), &attributes) == 0) {
    pthread_attr_getstack(&attributes, &weft_stack_limit, &(size_t){});
    pthread_attr_destroy(&attributes);
  }
  return (uintptr_t)__builtin_frame_address(0) - (uintptr_t)weft_stack_limit;
}
