#include "frontend/cli/profile.h"
#include "passes/tensor/profile.h"

static void show_row(double seconds, double share, double flop_count, double call_count) {
  printf("%10.1f %5.1f%%", seconds * 1e6, 100 * share);
  if (flop_count > 0)
    printf(" %8.1f", flop_count / seconds / 1e9);
  else
    printf(" %8s", "-");
  printf(" %6.4g  ", call_count);
}

void show_profile(const Executable *executable, const char *file, int64_t call_count,
                  double seconds) {
  const KernelProfile *kernel = executable_get_global(executable, PROFILE_NAME);
  double remainder = seconds, flop_count = 0;
  printf("%10s %6s %8s %6s  %s\n", "time (us)", "share", "GFLOP/s", "calls", "kernel");
  for (; kernel && kernel->line >= 0; kernel++) {
    if (!kernel->call_count) continue;
    double calls = (double)kernel->call_count / (double)call_count,
           own = (double)kernel->min_nanoseconds / 1e9 * calls;
    show_row(own, own / seconds, (double)kernel->flop_count * calls, calls);
    printf("%s:%lld:%lld\n", file, (long long)kernel->line, (long long)kernel->column);
    remainder -= own;
    flop_count += (double)kernel->flop_count * calls;
  }
  show_row(remainder, remainder / seconds, 0, 1);
  puts("other");
  show_row(seconds, 1, flop_count, 1);
  puts("total");
}
