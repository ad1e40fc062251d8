// Parallel loops on libgomp, which on its own ends the process if it cannot create a thread, and
// hangs in a forked child that inherits its pool.
#include "backend/runtime/embedded/embedded.h"
#include "backend/target/processor.h"
#include "ir/core/target.h"
#include <limits.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
void GOMP_parallel(void (*body)(void *), void *shared, unsigned thread_count, unsigned flags);
void GOMP_parallel_start(void (*body)(void *), void *shared, unsigned thread_count);
void GOMP_parallel_end();
int omp_get_max_threads();
int omp_get_level();
int omp_get_num_procs();
int omp_get_num_threads();
int omp_get_thread_num();
int omp_in_parallel();
int omp_pause_resource_all(int kind);
// pthread_atfork, and the removal of its handlers on unloading, without the start files.
int __register_atfork(void (*prepare)(), void (*parent)(), void (*child)(), void *owner);
void __cxa_finalize(void *owner);
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

// The largest team that the calling thread is known to be able to start.
static thread_local int weft_team_size;
static char weft_fork_handler_owner;

// Ends the forking thread's pool. Parent and child each start a new one on demand.
static void weft_prepare_fork() {
  enum { OMP_PAUSE_SOFT = 1 };
  omp_pause_resource_all(OMP_PAUSE_SOFT);
  weft_team_size = 0;
}

[[gnu::constructor]] static void weft_add_fork_handler() {
  __register_atfork(weft_prepare_fork, nullptr, nullptr, &weft_fork_handler_owner);
}

[[gnu::destructor]] static void weft_remove_fork_handler() {
  __cxa_finalize(&weft_fork_handler_owner);
}

static void *weft_wait_for_mutex(void *mutex) {
  pthread_mutex_lock(mutex);
  pthread_mutex_unlock(mutex);
  return nullptr;
}

// Whether `count` more threads can exist at once. glibc caches their stacks for libgomp's.
static bool weft_can_create_threads(int count) {
  pthread_t *threads = calloc((size_t)count, sizeof *threads);
  pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
  int created = 0;
  pthread_mutex_lock(&mutex);
  while (threads && created < count &&
         pthread_create(&threads[created], nullptr, weft_wait_for_mutex, &mutex) == 0)
    created++;
  pthread_mutex_unlock(&mutex);
  for (int i = 0; i < created; i++) pthread_join(threads[i], nullptr);
  free(threads);
  return created == count;
}

// Reads up to two numbers from a file. Returns how many it found.
static int weft_read_numbers(const char *path, long *first, long *second) {
  FILE *file = fopen(path, "re");
  char line[64] = "", *end = line, *rest = line;
  if (file && fgets(line, sizeof line, file)) *first = strtol(line, &rest, 10);
  if (file) fclose(file);
  if (rest != line) *second = strtol(rest, &end, 10);
  return (rest != line) + (end > rest);
}

// The processors that the quota of the container's cgroup pays for, rounded up.
static int weft_read_cpu_quota() {
  long quota = 0, period = 0, unused;
  if (weft_read_numbers("/sys/fs/cgroup/cpu.max", &quota, &period) < 2 &&
      weft_read_numbers("/sys/fs/cgroup/cpu/cpu.cfs_quota_us", &quota, &unused))
    weft_read_numbers("/sys/fs/cgroup/cpu/cpu.cfs_period_us", &period, &unused);
  return quota > 0 && period > 0 && quota / period < INT_MAX ? (int)((quota - 1) / period + 1)
                                                             : INT_MAX;
}

// libgomp's default ignores the quota, and threads beyond it are throttled while others wait for
// them.
int64_t weft_get_thread_count() {
  static _Atomic int default_count, limit;
  if (!default_count) {
    limit = getenv("OMP_NUM_THREADS") ? INT_MAX : weft_read_cpu_quota();
    default_count = omp_get_num_procs();
  }
  int requested = omp_get_max_threads();
  return requested == default_count && limit < requested ? limit : requested;
}

static int weft_choose_team_size() {
  int requested = (int)weft_get_thread_count();
  if (requested <= weft_team_size || requested == 1 || omp_in_parallel()) return requested;
  if (!weft_can_create_threads(requested - 1)) return weft_team_size ?: 1;
  return weft_team_size = requested;
}

typedef struct {
  void (*body)(void *);
  void *shared;
  int caller_cpu;
} Job;

// Linux can leave a worker on the caller's processor for seconds while another is idle. Each then
// spins through a time slice waiting for the other. This moves the worker, and keeps its affinity.
static void weft_leave_processor(int cpu) {
  cpu_set_t allowed, others;
  if (cpu < 0 || sched_getaffinity(0, sizeof allowed, &allowed) ||
      CPU_COUNT(&allowed) < omp_get_num_threads())
    return;
  others = allowed;
  CPU_CLR(cpu, &others);
  if (!sched_setaffinity(0, sizeof others, &others)) sched_setaffinity(0, sizeof allowed, &allowed);
}

// The host's own OpenMP regions may have left a worker in another floating-point environment.
static void weft_run_job(void *data) {
  const Job *job = data;
  if (omp_get_thread_num() && sched_getcpu() == job->caller_cpu)
    weft_leave_processor(job->caller_cpu);
  FloatEnvironment saved;
  enter_default_float_environment(&saved);
  job->body(job->shared);
  restore_float_environment(&saved);
}

// A parallel region that lasts for many jobs. Handing one over takes a quarter of the time that
// libgomp needs to start and end a region.
typedef struct {
  alignas(CACHE_LINE) int64_t job_count;
  Job job;                                      // has no body once the region is closed
  alignas(CACHE_LINE) int64_t completion_count; // summed over the workers
  alignas(CACHE_LINE) int idle_team_size;       // 0 without a region, and during a job
} SharedRegion;
static thread_local SharedRegion weft_region;

static void weft_wait_for_count(const int64_t *counter, int64_t count) {
  enum { MAX_SPINS = 4000 };
  for (int64_t spins = 0; __atomic_load_n(counter, __ATOMIC_ACQUIRE) != count; spins++)
    if (spins < MAX_SPINS)
      pause_in_spin_loop();
    else
      sched_yield();
}

static void weft_serve_region(void *data) {
  SharedRegion *region = data;
  for (int64_t count = 1; weft_wait_for_count(&region->job_count, count), region->job.body;
       count++) {
    weft_run_job(&region->job);
    __atomic_fetch_add(&region->completion_count, 1, __ATOMIC_RELEASE);
  }
}

static void weft_post_job(SharedRegion *region, Job job) {
  region->job = job;
  __atomic_store_n(&region->job_count, region->job_count + 1, __ATOMIC_RELEASE);
}

void weft_open_region() {
  int team_size = weft_choose_team_size();
  if (team_size == 1 || omp_get_level()) return;
  weft_region = (SharedRegion){};
  GOMP_parallel_start(weft_serve_region, &weft_region, (unsigned)team_size);
  weft_region.idle_team_size = omp_get_num_threads();
}

void weft_close_region() {
  if (!weft_region.idle_team_size) return;
  weft_region.idle_team_size = 0;
  weft_post_job(&weft_region, (Job){});
  GOMP_parallel_end();
}

static int weft_get_team_size() { return weft_region.idle_team_size ?: weft_choose_team_size(); }

static void weft_run_on_team(Job job, int team_size) {
  SharedRegion *region = &weft_region;
  if (!region->idle_team_size) return GOMP_parallel(weft_run_job, &job, (unsigned)team_size, 0);
  region->idle_team_size = 0;
  weft_post_job(region, job);
  job.body(job.shared);
  weft_wait_for_count(&region->completion_count, region->job_count * (team_size - 1));
  region->idle_team_size = team_size;
}

void weft_run_parallel(void (*body)(void *), void *shared) {
  weft_run_on_team((Job){body, shared, sched_getcpu()}, weft_get_team_size());
}

// In a larger team, several threads start at one queue.
enum { MAX_QUEUES = 64 };

// The iterations that are left of one thread's static chunk.
typedef struct {
  alignas(CACHE_LINE) int64_t next;
  int64_t end;
  int queue_count;
} IterationQueue;

void weft_run_work_stealing(void (*body)(void *), void *shared, int64_t count) {
  IterationQueue queues[MAX_QUEUES];
  int team_size = weft_get_team_size();
  int queue_count = team_size < MAX_QUEUES ? team_size : MAX_QUEUES;
  for (int i = 0; i < queue_count; i++)
    queues[i] =
        (IterationQueue){count * i / queue_count, count * (i + 1) / queue_count, queue_count};
  *(void **)shared = queues;
  weft_run_on_team((Job){body, shared, sched_getcpu()}, team_size);
}

// A thread empties its own queue first, so it mostly stays on the data that it last touched. Each
// call takes a fraction of a queue, so the last ranges are short.
int64_t weft_take_iterations(void *queues, int64_t *end) {
  enum { CHUNK_DIVISOR = 4 };
  int thread = omp_get_thread_num();
  IterationQueue *first = queues;
  int queue_count = first[thread % MAX_QUEUES].queue_count;
  bool is_team_complete = omp_get_num_threads() >= queue_count;
  for (int i = 0; i < queue_count; i++) {
    IterationQueue *queue = &first[(thread + i) % queue_count];
    int64_t remaining = queue->end - __atomic_load_n(&queue->next, __ATOMIC_RELAXED);
    // Moving the last iteration's data to another core would take as long as waiting for it.
    if (remaining <= (i > 0 && is_team_complete)) continue;
    int64_t size = (remaining + CHUNK_DIVISOR - 1) / CHUNK_DIVISOR;
    int64_t begin = __atomic_fetch_add(&queue->next, size, __ATOMIC_RELAXED);
    *end = begin + size < queue->end ? begin + size : queue->end;
    if (begin < *end) return begin;
  }
  return *end = 0;
}
