// Prints the processor seconds of each step of embedding, for an input of scaling.py.
//
//   build/bench_steps FILE
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>

#include "frontend/api/include/weft.h"

enum { CALLS = 1000, SIZE = 64 };

static double read_cpu_seconds(int who) {
  struct rusage usage;
  getrusage(who, &usage);
  return (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
         (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) * 1e-6;
}

static void end_step(const char *name, bool succeeded, double *start) {
  if (!succeeded) exit(1);
  double now = read_cpu_seconds(RUSAGE_SELF) + read_cpu_seconds(RUSAGE_CHILDREN);
  if (name) printf("%s %f\n", name, now - *start);
  *start = now;
}

// It takes two matrices, a number and a flag, or else two tensors, and then returns one.
static bool call_main(const WeftFunction *function) {
  static float a[SIZE * SIZE], b[SIZE * SIZE];
  int results = weft_function_num_results(function), rank = results ? 1 : 2;
  WeftData arguments[] = {{WEFT_F32, rank, {SIZE, SIZE}, a},
                          {WEFT_F32, rank, {SIZE, SIZE}, b},
                          weft_real(1),
                          weft_integer(1)};
  for (int i = 0; i < CALLS; i++) {
    WeftData result;
    if (!weft_call(function, results ? 2 : 4, arguments, results, &result, nullptr)) return false;
    if (results) weft_release(&result);
  }
  return true;
}

int main(int argc, char **argv) {
  FILE *file = argc == 2 ? fopen(argv[1], "r") : nullptr;
  if (!file) return 1;
  char *text = nullptr;
  ssize_t size = getdelim(&text, &(size_t){}, '\0', file);
  fclose(file);
  WeftContext *context = weft_context_new();
  double start = 0;
  end_step(nullptr, size > 0, &start);
  WeftModule *module = weft_parse(context, argv[1], text, (size_t)size);
  end_step("parse", module, &start);
  WeftModule *copy = weft_module_clone(module);
  end_step("passes", weft_optimize(copy, nullptr, nullptr), &start);
  WeftExecutable *code = weft_compile(module, &(WeftOptions){.no_cache = true});
  end_step("compile", code, &start);
  end_step("call", call_main(weft_function(code, "main")), &start);
  weft_executable_free(code);
  weft_module_free(copy);
  weft_module_free(module);
  weft_context_free(context);
  free(text);
}
