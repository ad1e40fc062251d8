// Independent jobs on all cores.
#pragma once

// Calls `job(data, index)` for each index below `count`, starting them in order, on the calling
// thread and up to `max_threads - 1` others.
void run_jobs(int count, int max_threads, void (*job)(void *data, int index), void *data);
