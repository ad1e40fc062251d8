// Keeps the state of the host's thread from affecting Weft's own work.
#pragma once
#include "ir/core/context.h"
#include <fenv.h>
#include <locale.h>

typedef struct {
  fenv_t floats;
  locale_t locale;
} HostState;

// Switches the calling thread to the default floating-point environment and the C locale.
HostState enter_default_state();
void restore_host_state(const HostState *state);
#define SCOPED_DEFAULT_STATE \
  [[gnu::cleanup(restore_host_state)]] const HostState host_state = enter_default_state()

// Calls `task(data)` in the default state, on a new thread if the caller's stack is too small for
// the deepest input. Without such a thread it does not, and reports an error to `ctx`.
void run_isolated(Context *ctx, void (*task)(void *data), void *data);
