#include "backend/runtime/embedded/embedded.h"
#include "backend/target/processor.h"

static_assert(sizeof(FloatEnvironment) <= SAVED_ENVIRONMENT_BYTES);

void weft_enter_call(void *saved_environment) {
  enter_default_float_environment(saved_environment);
}

void weft_leave_call(const void *saved_environment) {
  restore_float_environment(saved_environment);
}
