// Cancelling calls, also on SIGINT. A signal's disposition belongs to the process, so this state
// cannot live in a context.
#include <signal.h>

#include "frontend/api/include/weft.h"

static WeftCancellation *_Atomic interrupt_cancellation;
static struct sigaction previous_action;

void weft_cancel(WeftCancellation *cancellation) {
  __atomic_store_n(&cancellation->is_cancelled, true, __ATOMIC_RELAXED);
}

static void handle_interrupt(int number, siginfo_t *info, void *machine_context) {
  weft_cancel(interrupt_cancellation);
  if (previous_action.sa_flags & SA_SIGINFO)
    previous_action.sa_sigaction(number, info, machine_context);
  else if (previous_action.sa_handler != SIG_DFL && previous_action.sa_handler != SIG_IGN)
    previous_action.sa_handler(number);
}

void weft_cancel_on_interrupt(WeftCancellation *cancellation) {
  struct sigaction action;
  interrupt_cancellation = cancellation;
  if (sigaction(SIGINT, nullptr, &action) || action.sa_sigaction == handle_interrupt) return;
  previous_action = action;
  action.sa_sigaction = handle_interrupt;
  action.sa_flags |= SA_SIGINFO;
  sigaction(SIGINT, &action, nullptr);
}
