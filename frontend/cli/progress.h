// A status line on standard error, if that is a terminal, for a compile that takes long.
#pragma once
#include "frontend/api/handles.h"
#include <pthread.h>
#include <semaphore.h>

typedef struct {
  CompileProgress *progress; // null if there is no thread
  pthread_t thread;
  sem_t finished;
} ProgressDisplay;

// Shows the progress of the compiles in `context` until progress_display_stop clears the line.
void progress_display_start(ProgressDisplay *display, WeftContext *context);
void progress_display_stop(ProgressDisplay *display);
#define SCOPED_PROGRESS [[gnu::cleanup(progress_display_stop)]] ProgressDisplay
