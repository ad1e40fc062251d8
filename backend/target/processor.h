// The state of the running processor. These are inline, since generated code embeds them too.
#pragma once

#ifdef __x86_64__
#include "backend/target/x86/processor.h"
#else
#include <fenv.h>

typedef fenv_t FloatEnvironment;

static inline void enter_default_float_environment(FloatEnvironment *saved) {
  fegetenv(saved);
  fesetenv(FE_DFL_ENV);
}

static inline void restore_float_environment(const FloatEnvironment *saved) { fesetenv(saved); }

static inline void pause_in_spin_loop() {}

// How many of the architecture's instruction sets, from the baseline on, it can run.
static inline int count_supported_instruction_sets() { return 1; }
#endif
