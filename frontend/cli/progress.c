#include "frontend/cli/progress.h"
#include <errno.h>
#include <unistd.h>

enum { DELAY_SECONDS = 2 };

// Returns false once the compile has finished.
static bool wait_until(ProgressDisplay *display, struct timespec deadline) {
  return TEMP_FAILURE_RETRY(sem_clockwait(&display->finished, CLOCK_MONOTONIC, &deadline)) != 0;
}

static void *show_progress(void *shared) {
  ProgressDisplay *display = shared;
  struct timespec start;
  clock_gettime(CLOCK_MONOTONIC, &start);
  int seconds = DELAY_SECONDS;
  for (; wait_until(display, (struct timespec){start.tv_sec + seconds, start.tv_nsec}); seconds++) {
    fprintf(stderr, "\r\033[Kcompiling for %d s", seconds);
    if (display->progress->total_count)
      fprintf(stderr, ", %d of %d kernels done", display->progress->done_count,
              display->progress->total_count);
  }
  if (seconds > DELAY_SECONDS) fputs("\r\033[K", stderr);
  return nullptr;
}

void progress_display_start(ProgressDisplay *display, WeftContext *context) {
  if (!isatty(STDERR_FILENO)) return;
  display->progress = &context->progress;
  display->progress->done_count = display->progress->total_count = 0;
  sem_init(&display->finished, false, 0);
  if (pthread_create(&display->thread, nullptr, show_progress, display) != 0)
    display->progress = nullptr;
}

void progress_display_stop(ProgressDisplay *display) {
  if (!display->progress) return;
  sem_post(&display->finished);
  pthread_join(display->thread, nullptr);
  sem_destroy(&display->finished);
}
