// Not on libgomp's threads: it ends the process if one cannot be created.
#include "ir/support/threads.h"
#include "ir/support/vec.h"
#include <locale.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

typedef struct {
  void (*job)(void *data, int index);
  void *data;
  int count;
  locale_t locale; // unlike the floating-point environment, a new thread does not inherit it
  atomic_int next_index;
} JobQueue;

static void *drain_queue(void *shared) {
  JobQueue *queue = shared;
  uselocale(queue->locale);
  for (int index; (index = queue->next_index++) < queue->count;) queue->job(queue->data, index);
  return nullptr;
}

void run_jobs(int count, int max_threads, void (*job)(void *data, int index), void *data) {
  JobQueue queue = {job, data, count, uselocale(nullptr)};
  cpu_set_t cores = {};
  if (count > 1) sched_getaffinity(0, sizeof cores, &cores);
  int helper_count = MIN(MIN(CPU_COUNT(&cores), count), max_threads) - 1;
  SCOPED VEC(pthread_t) helpers = {};
  pthread_t helper;
  while (helpers.count < helper_count && pthread_create(&helper, nullptr, drain_queue, &queue) == 0)
    vec_push(&helpers, helper);
  drain_queue(&queue);
  FOR_EACH (started, helpers) pthread_join(started, nullptr);
}
