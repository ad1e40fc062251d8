// `weft bench`: times a function before and after optimizing.
#include "frontend/api/datum_call.h"
#include "frontend/bench/flops.h"
#include "frontend/cli/compiling.h"
#include "frontend/cli/profile.h"
#include "frontend/data/arguments.h"
#include "passes/tensor/profile.h"
#include <math.h>
#include <unistd.h>

// A sample of quick calls is made to last about this long, so that the clock can measure it.
static const double sample_seconds = 1e-4;

typedef struct {
  Op *function, *transformed; // before and after the passes of the command line
  Data arguments;
  Datum *originals;
  Arena *arena;
  FILE *output;    // where the program's printing is dropped
  double seconds;  // for each version
  bool is_general; // times the code for any sizes
} Bench;

typedef struct {
  double compile_seconds, best_seconds;
  int64_t calls;
  bool is_specialized;
} Timing;

// A terminal shows one line, which is rewritten; null clears it.
static void show_progress(const char *activity, int64_t calls) {
  if (!isatty(STDERR_FILENO)) return;
  fputs("\r\033[K", stderr);
  if (activity) fprintf(stderr, calls ? "%s, %lld calls so far" : "%s", activity, (long long)calls);
}

// Kernels that work in place would else drift to infinities or subnormals.
static void restore_arguments(const Bench *bench) {
  FOR_EACH (argument, bench->arguments) datum_assign(&argument, &bench->originals[argument_index]);
}

static bool take_samples(const Bench *bench, PreparedCall call, const char *activity,
                         Timing *timing) {
  double start = read_clock_seconds(), shown = 0;
  for (int64_t batch = 1; !timing->calls || read_clock_seconds() - start < bench->seconds;) {
    restore_arguments(bench);
    if (read_clock_seconds() - shown > 0.1) {
      show_progress(activity, timing->calls);
      shown = read_clock_seconds();
    }
    double before = read_clock_seconds();
    for (int64_t i = 0; i < batch; i++)
      if (!make_call(call, nullptr, nullptr, bench->output)) return false;
    double elapsed = read_clock_seconds() - before;
    timing->best_seconds = fmin(timing->best_seconds, elapsed / (double)batch);
    timing->calls += batch;
    if (elapsed < sample_seconds) batch *= 2;
  }
  return true;
}

// The loops as written, with GCC's optimizations and no checks.
static WeftExecutable *compile_baseline(const Bench *bench, const WeftOptions *options) {
  Module *module = extract_function(bench->function)->module;
  WeftExecutable *executable =
      create_executable(module, &(CompileOptions){.optimizes_machine_code = true,
                                                  .unchecked = true,
                                                  .debug_info = options->debug_info,
                                                  .no_cache = options->no_cache,
                                                  .target = options->target});
  module_free(module);
  return executable;
}

static bool time_version(const Bench *bench, const WeftOptions *options, bool is_baseline,
                         Timing *timing) {
  show_progress("compiling", 0);
  restore_arguments(bench);
  double start = read_clock_seconds();
  bool is_specialized = !is_baseline && !bench->is_general;
  WeftExecutable *executable = is_baseline ? compile_baseline(bench, options)
                                           : compile_for_call(bench->transformed, bench->arguments,
                                                              options, &is_specialized);
  if (!executable) return false;
  *timing = (Timing){read_clock_seconds() - start, INFINITY, .is_specialized = is_specialized};
  PreparedCall call = prepare_call(weft_function_at(executable, 0), bench->arguments, bench->arena);
  bool is_done = take_samples(
      bench, call, is_baseline ? "timing the loops as written" : "timing the optimized loops",
      timing);
  weft_executable_free(executable);
  return is_done;
}

static void show_seconds(double seconds) {
  static const char *const units[] = {"s", "ms", "us", "ns"};
  int unit = 0;
  for (; seconds < 1 && unit + 1 < COUNT_OF(units); unit++) seconds *= 1000;
  printf("%9.2f %-2s", seconds, units[unit]);
}

static void show_row(const char *name, Timing timing, int64_t flops) {
  printf("%-8s", name);
  show_seconds(timing.best_seconds);
  if (flops) printf("%10.2f", (double)flops / timing.best_seconds / 1e9);
  printf("%10lld", (long long)timing.calls);
  show_seconds(timing.compile_seconds);
  putchar('\n');
}

static bool compare_versions(const Bench *bench, const WeftOptions *options) {
  int64_t flops = 0;
  Timing before, after;
  // This run is checked, so a fault shows here.
  show_progress("counting operations", 0);
  bool is_done = count_flops(bench->function, bench->arguments, bench->output, &flops) &&
                 time_version(bench, options, true, &before) &&
                 time_version(bench, options, false, &after);
  show_progress(nullptr, 0);
  if (!is_done) return false;
  printf("@%s\n%20s%s%10s%12s\n", symbol_get_name(bench->function), "best time",
         flops ? "   GFLOP/s" : "", "calls", "compile");
  show_row("before", before, flops);
  show_row("after", after, flops);
  printf("speed-up %.2fx\n", before.best_seconds / after.best_seconds);
  if (after.is_specialized)
    puts("specialized for the sizes of these arguments; --general times the code for any sizes");
  return true;
}

static bool profile_kernels(const Bench *bench, const WeftOptions *options) {
  bool is_specialized = !bench->is_general;
  WeftExecutable *executable =
      compile_for_call(bench->transformed, bench->arguments, options, &is_specialized);
  if (!executable) return false;
  PreparedCall call = prepare_call(weft_function_at(executable, 0), bench->arguments, bench->arena);
  bool is_done = true;
  int64_t call_count = 0;
  double seconds = INFINITY;
  for (double start = read_clock_seconds();
       is_done && (!call_count || read_clock_seconds() - start < bench->seconds); call_count++) {
    restore_arguments(bench);
    double before = read_clock_seconds();
    is_done = make_call(call, nullptr, nullptr, bench->output);
    seconds = fmin(seconds, read_clock_seconds() - before);
  }
  if (is_done) show_profile(executable->code, bench->function->loc.file, call_count, seconds);
  weft_executable_free(executable);
  return is_done;
}

static bool bench_function(Op *function, Op *transformed, const ArgumentOptions *argument_options,
                           const WeftOptions *options, double seconds, bool is_general) {
  SCOPED_ARENA arena = {};
  Bench bench = {function, transformed, .arena = &arena, .seconds = seconds,
                 .is_general = is_general};
  if (values_get_types(op_get_body(function)->args).items !=
      values_get_types(op_get_body(transformed)->args).items)
    return report_error_at(
        op_get_context(function), function->loc,
        "the passes change the parameter types of @%s; run them with `weft opt` first",
        symbol_get_name(function));
  if (!make_arguments(function, argument_options, &arena, &bench.arguments)) return false;
  bench.originals = ARENA_NEW(&arena, Datum, bench.arguments.count);
  FOR_EACH (argument, bench.arguments)
    bench.originals[argument_index] = datum_copy(&arena, &argument);
  bench.output = fopencookie(nullptr, "w", (cookie_io_functions_t){});
  bool is_done = op_get_attr(op_get_parent(transformed), PROFILE_NAME)
                     ? profile_kernels(&bench, options)
                     : compare_versions(&bench, options);
  fclose(bench.output);
  return is_done;
}

int run_bench_command(int argc, char **argv) {
  SCOPED_SESSION session = session_new();
  WeftOptions options = {};
  const char *entry = nullptr;
  bool is_general = false, profiles = false;
  int64_t size = 0, seed = 0, milliseconds = 500;
  CommandLine line = {
      "weft bench FILE [ARG...] [passes] [options]\n\n"
      "Times a function before and after optimizing. Arguments are as for `weft run`.",
      FLAGS({"e", "FUNC", "The function to time", &entry}, INPUT_FLAGS(size, seed),
            {"time", "MS", "How long to repeat each version; 500 by default",
             .number = &milliseconds},
            {"general", nullptr, "Do not specialize for the sizes of the arguments",
             .is_on = &is_general},
            {"profile", nullptr, "Show the time of each kernel in the optimized code",
             .is_on = &profiles},
            COMPILE_FLAGS(options)),
      .takes_passes = true, .compiles = true};
  if (!session_read_flags(&session, line, argc, argv)) return !session.showed_help;
  if (!session.arguments.count) return !cli_report_error("`weft bench` needs a file; see --help");
  add_session_options(&session, &options);
  Module *module = session_load_runnable(&session, session.arguments.items[0], seed);
  if (!module) return 1;
  ArgumentOptions argument_options = {
      {session.arguments.items + 1, session.arguments.count - 1}, seed, size};
  Op *function = find_entry(module, entry);
  Module *copy = module_clone(module);
  Op *transformed = function && run_session_passes(&session, &options, copy)
                        ? find_entry(copy, symbol_get_name(function))
                        : nullptr;
  if (transformed && profiles)
    op_set_attr(op_get_parent(transformed), PROFILE_NAME, attr_get_unit(module->ctx));
  bool is_done = transformed && bench_function(function, transformed, &argument_options, &options,
                                               (double)milliseconds / 1000, is_general);
  module_free(copy);
  module_free(module);
  return !(session_report(&session) && is_done);
}
