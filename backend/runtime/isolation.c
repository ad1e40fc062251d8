#include "backend/runtime/isolation.h"
#include "backend/runtime/stack.h"
#include <string.h>

// The interpreter's calls take up to 4 MB, and GCC runs on a copy of this stack.
enum { MIN_STACK_BYTES = 6 << 20, THREAD_STACK_BYTES = 16 << 20 };

// glibc's C locale is static, so it needs no freeing.
HostState enter_default_state() {
  HostState state = {.locale = uselocale(newlocale(LC_ALL_MASK, "C", nullptr))};
  fegetenv(&state.floats);
  fesetenv(FE_DFL_ENV);
  return state;
}

void restore_host_state(const HostState *state) {
  fesetenv(&state->floats);
  uselocale(state->locale);
}

typedef struct {
  void (*run)(void *data);
  void *data;
} Task;

static void *run_task(void *data) {
  const Task *task = data;
  SCOPED_DEFAULT_STATE;
  task->run(task->data);
  return nullptr;
}

void run_isolated(Context *ctx, void (*task)(void *data), void *data) {
  Task request = {task, data};
  if (weft_get_free_stack_bytes() >= MIN_STACK_BYTES) {
    run_task(&request);
    return;
  }
  pthread_attr_t attributes;
  pthread_t thread;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, THREAD_STACK_BYTES);
  int error = pthread_create(&thread, &attributes, run_task, &request);
  pthread_attr_destroy(&attributes);
  if (error)
    report_error_at(ctx, (Location){}, "the stack is too small, and no thread can be created: %s",
                    strerror(error));
  else
    pthread_join(thread, nullptr);
}
