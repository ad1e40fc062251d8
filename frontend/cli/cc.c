// `weft cc`: a launcher for GCC and Clang.
#include "frontend/cli/compiling.h"
#include "frontend/launcher/launcher.h"
#include <string.h>

static void report_diagnostics(void *session) { session_report(session); }

// Weft's own flags end at the compiler's name.
static int count_own_arguments(int argc, char **argv) {
  int count = 0;
  while (count < argc && argv[count][0] == '-')
    count += strcmp(argv[count] + strspn(argv[count], "-"), "target") != 0 ? 1 : 2;
  return MIN(count, argc);
}

int run_cc_command(int argc, char **argv) {
  SCOPED_SESSION session = session_new();
  LauncherOptions options = {.report = report_diagnostics, .state = &session};
  CommandLine line = {
      "weft cc [options] COMPILER [ARGUMENT...]\n\n"
      "Runs GCC or Clang. Weft compiles the loops between `#pragma scop` and `#pragma endscop`, "
      "and\n"
      "the loop after `#pragma weft`.",
      FLAGS({"auto", nullptr, "Also compile each unmarked nest for which a gain is expected",
             .is_on = &options.selects_nests},
            {"report-fallbacks", nullptr,
             "Make the program say when it runs an original loop, and why",
             .is_on = &options.reports_fallbacks},
            {"target", "NAME", "The kernels' instruction set: " TARGET_NAMES,
             &options.compile.target})};
  int own_count = count_own_arguments(argc, argv);
  Target target;
  if (!session_read_flags(&session, line, own_count, argv)) return !session.showed_help;
  if (own_count == argc)
    return !cli_report_error("expected a compiler, as in `weft cc gcc -c kernel.c`");
  if (!find_target(session.ctx, options.compile.target, &target)) return 1;
  options.compile.level = session.level < 0 ? 3 : session.level;
  options.compile.fast_math = session.passes->settings.fast_math;
  options.compile.no_cache = session.no_cache;
  return launch_compiler(
      session.ctx, (Words){(const char *const *)argv + own_count, argc - own_count}, &options);
}
