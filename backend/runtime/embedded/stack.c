#include "backend/runtime/stack.h"
#include "backend/runtime/embedded/embedded.h"

int64_t weft_has_stack(uint64_t bytes) { return weft_get_free_stack_bytes() >= bytes; }
