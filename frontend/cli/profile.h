// The table of `weft bench --profile`.
#pragma once
#include "frontend/compile/compile.h"

// `executable` has timers, and its function has been called `call_count` times, at best in
// `seconds`.
void show_profile(const Executable *executable, const char *file, int64_t call_count,
                  double seconds);
