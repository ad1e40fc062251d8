// What embedding costs: a checked call, a compile from the cache, and memory over many compiles.
//
//   build/bench_calls [--uncached]
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>

#include "frontend/api/include/weft.h"

enum { CALLS = 1000000, CYCLES = 1000 };

static const char source[] =
    "func.func @f(%a: memref<?x?xf32>, %b: memref<?x?xf32>, %c: memref<?x?xf32>) {\n"
    "  linalg.add ins(%a, %b : memref<?x?xf32>, memref<?x?xf32>) outs(%c : memref<?x?xf32>)\n"
    "  return\n}";

static double read_clock_seconds() {
  struct timeval now;
  gettimeofday(&now, nullptr);
  return (double)now.tv_sec + (double)now.tv_usec * 1e-6;
}

static long read_resident_kilobytes() {
  char line[256];
  long kilobytes = 0;
  FILE *status = fopen("/proc/self/status", "r");
  while (fgets(line, sizeof line, status))
    if (strncmp(line, "VmRSS:", 6) == 0) kilobytes = strtol(line + 6, nullptr, 10);
  fclose(status);
  return kilobytes;
}

// Compiles in a new context, calls and releases. Returns the seconds that each call took.
static double time_compile_cycles(WeftOptions options, int calls) {
  WeftContext *context = weft_context_new();
  WeftModule *module = weft_parse(context, "add.mlir", source, strlen(source));
  WeftExecutable *code = weft_compile(module, &options);
  const WeftFunction *f = weft_function(code, "f");
  float data[3] = {};
  WeftData arrays[3];
  for (int i = 0; i < 3; i++) arrays[i] = (WeftData){WEFT_F32, 2, {1, 1}, &data[i]};
  double start = read_clock_seconds();
  for (int i = 0; i < calls; i++)
    if (!weft_call(f, 3, arrays, 0, nullptr, nullptr)) abort();
  double seconds = read_clock_seconds() - start;
  weft_executable_free(code);
  weft_module_free(module);
  weft_context_free(context);
  return seconds / calls;
}

static void repeat_cycles(const char *label, WeftOptions options) {
  for (int i = 0; i < 10; i++) time_compile_cycles(options, 1);
  long before = read_resident_kilobytes();
  double start = read_clock_seconds();
  for (int i = 0; i < CYCLES; i++) time_compile_cycles(options, 1);
  printf("%s: %.2f ms a cycle; resident memory from %ld to %ld kB over %d cycles\n", label,
         (read_clock_seconds() - start) / CYCLES * 1e3, before, read_resident_kilobytes(), CYCLES);
}

int main(int argc, char **argv) {
  printf("checked call with three matrices: %.0f ns\n",
         time_compile_cycles((WeftOptions){}, CALLS) * 1e9);
  repeat_cycles("cached", (WeftOptions){});
  if (argc > 1 && strcmp(argv[1], "--uncached") == 0)
    repeat_cycles("uncached", (WeftOptions){WEFT_O0, .no_cache = true});
}
