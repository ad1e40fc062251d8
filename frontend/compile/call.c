// Calling compiled code.
#include "frontend/compile/executable.h"
#include <stdlib.h>
#include <string.h>
#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/lsan_interface.h>
#define WITHOUT_LEAK_CHECK(call) (__lsan_disable(), call, __lsan_enable())
#else
#define WITHOUT_LEAK_CHECK(call) call
#endif

typedef struct {
  int64_t rank;
  void *descriptor;
} Unranked;

// The first field of a descriptor.
static void **get_allocated_field(Type *type, void *value) {
  return type->unranked ? ((Unranked *)value)->descriptor : value;
}

static bool is_held_by(void *allocated, Types types, void *const *values) {
  FOR_EACH (type, types)
    if (type_is_memref_or_tensor(type) &&
        *get_allocated_field(type, values[type_index]) == allocated)
      return true;
  return false;
}

static void disown_shared_results(Type *function, void *const *arguments, void *const *results) {
  FOR_EACH (type, function->results) {
    if (!type_is_memref_or_tensor(type)) continue;
    void **allocated = get_allocated_field(type, results[type_index]);
    if (is_held_by(*allocated, function->inputs, arguments) ||
        is_held_by(*allocated, SLICE(function->results, 0, type_index), results))
      *allocated = nullptr;
  }
}

bool compiled_call(const CompiledFunction *function, void *const *arguments, void *const *results,
                   CallSettings settings, Fault *fault) {
  CallState state;
  state.output = settings.output;
  state.is_cancelled = settings.is_cancelled ? settings.is_cancelled : &state.has_fault;
  state.has_fault = false;
  // What a program allocates and never frees is no leak of Weft's.
  WITHOUT_LEAK_CHECK(function->entry(&state, arguments, results));
  if (state.has_fault)
    *fault = state.fault;
  else if (function->returns_buffers)
    disown_shared_results(function->type, arguments, results);
  return !state.has_fault;
}
