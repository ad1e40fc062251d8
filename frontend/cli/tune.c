// `weft tune`: searches for a faster schedule.
#include "frontend/api/datum_call.h"
#include "frontend/cli/compiling.h"
#include "frontend/data/arguments.h"
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// The signal handler keeps a pointer to it.
static WeftCancellation interruption;

// A terminal shows one line, which is rewritten; anything else gets a line for each improvement.
static void show_progress(void *data, const WeftTuneProgress *progress) {
  WeftTuneProgress *shown = data;
  bool is_terminal = isatty(STDERR_FILENO);
  if (is_terminal || progress->schedule != shown->schedule)
    fprintf(stderr, "%s%5.1f s, %d timed: best %.4g ms, %.2fx the default%s",
            is_terminal ? "\r\033[K" : "", progress->elapsed_seconds, progress->candidate_count,
            progress->best_seconds * 1e3, progress->default_seconds / progress->best_seconds,
            is_terminal ? "" : "\n");
  *shown = *progress;
}

static bool tune_function(Op *function, const ArgumentOptions *argument_options,
                          const WeftOptions *options, WeftTuneOptions settings,
                          const char *output) {
  SCOPED_ARENA arena = {};
  Data arguments;
  if (!make_arguments(function, argument_options, &arena, &arguments)) return false;
  // Arguments are converted by the description of a compiled function.
  WeftExecutable *executable = compile_for_call(
      function, arguments, &(WeftOptions){WEFT_O0, .no_cache = options->no_cache}, &(bool){});
  if (!executable) return false;
  PreparedCall call = prepare_call(weft_function_at(executable, 0), arguments, &arena);
  for (int i = 0; i < arguments.count; i++) {
    memcpy(call.arguments[i].sizes, call.shapes[i].sizes, sizeof call.arguments[i].sizes);
    memcpy(call.arguments[i].byte_strides, call.shapes[i].byte_strides,
           sizeof call.arguments[i].byte_strides);
  }
  WeftTuneProgress progress = {};
  settings.data = &progress;
  weft_cancel_on_interrupt(&interruption);
  char *schedule = weft_tune(WRAP(function->module), symbol_get_name(function), options, &settings,
                             arguments.count, call.arguments);
  weft_executable_free(executable);
  if (!schedule) return false;
  fprintf(stderr, "%s@%s: %.4g ms by default, %.4g ms tuned (%.2fx), of %d schedules timed\n",
          isatty(STDERR_FILENO) ? "\r\033[K" : "", symbol_get_name(function),
          progress.default_seconds * 1e3, progress.best_seconds * 1e3,
          progress.default_seconds / progress.best_seconds, progress.candidate_count);
  bool is_written = cli_write_file(output, schedule, strlen(schedule));
  free(schedule);
  return is_written;
}

int run_tune_command(int argc, char **argv) {
  SCOPED_SESSION session = session_new();
  WeftOptions options = {};
  const char *entry = nullptr, *output = nullptr;
  int64_t size = 0, seed = 0, seconds = 60;
  CommandLine line = {
      "weft tune FILE [ARG...] -o SCHEDULE [options]\n\n"
      "Searches for a faster schedule, for --schedule. Arguments are as for `weft run`.\n"
      "Ctrl-C ends the search and keeps the best schedule so far.",
      FLAGS({"o", "SCHEDULE", "Write there instead of to standard output", &output},
            {"e", "FUNC", "The function to tune", &entry}, INPUT_FLAGS(size, seed),
            {"time", "SECONDS", "How long to search; 60 by default", .number = &seconds},
            COMPILE_FLAGS(options))};
  if (!session_read_flags(&session, line, argc, argv)) return !session.showed_help;
  if (!session.arguments.count) return !cli_report_error("`weft tune` needs a file; see --help");
  if (seconds < 0)
    return !cli_report_error("'--time' takes seconds from 0 up, not %lld", (long long)seconds);
  add_session_options(&session, &options);
  Module *module = session_load(&session, session.arguments.items[0]);
  if (!module) return 1;
  ArgumentOptions argument_options = {
      {session.arguments.items + 1, session.arguments.count - 1}, seed, size};
  Op *function = find_entry(module, entry);
  WeftTuneOptions settings = {(double)seconds, seed, &interruption, show_progress};
  bool is_done = function && tune_function(function, &argument_options, &options, settings, output);
  module_free(module);
  return !(session_report(&session) && is_done);
}
