// What the commands share: reading flags and files, reporting, and writing results.
//
//   SCOPED_SESSION session = session_new();
//   CommandLine line = {"weft run FILE [options]", FLAGS({"e", "FUNC", "What to call", &entry})};
//   if (!session_read_flags(&session, line, argc, argv)) return session.showed_help ? 0 : 1;
#pragma once
#include "frontend/api/handles.h"
#include <stdio.h>

typedef struct Session Session;

// Each takes the arguments after its own name, and returns the exit status.
int run_opt_command(int argc, char **argv);
int run_run_command(int argc, char **argv);
int run_diff_command(int argc, char **argv);
int run_build_command(int argc, char **argv);
int run_bench_command(int argc, char **argv);
int run_cc_command(int argc, char **argv);
int run_tune_command(int argc, char **argv);
int run_ops_command(int argc, char **argv);

// A flag is written with one dash or two, and its value after `=` or as the next argument. Just one
// of the pointers is set. A row without help is left out of the help.
typedef struct {
  const char *name;
  const char *value_name; // for the help; null for a flag that is only on or off
  const char *help;
  const char **text;
  bool *is_on;
  int64_t *number;
  bool (*apply)(Session *session, const char *value); // as soon as the flag is read
} Flag;
#define FLAGS(...) ((const Flag[]){__VA_ARGS__, {}})

typedef struct {
  const char *usage;      // the first lines of the help
  const Flag *flags;      // besides the shared ones; may be null
  bool takes_passes;      // then pass flags, --pass-pipeline and -O go into the pipeline, in order
  bool only_lists_passes; // they are another tool's: any unknown flag is one, and none is run here
  bool compiles;          // then -O is the level of compilation, which follows the passes
} CommandLine;

// One run of the program. The shared flags are -O0..3, --fast-math (in `passes->settings`),
// --no-cache, --schedule, --remarks and --allow-unregistered-dialect (both in `ctx`), the plugins,
// and --help.
struct Session {
  WeftContext *api; // owns the next two
  Context *ctx;
  PassManager *passes;          // its settings describe the host
  VEC(const char *) arguments;  // all that is no flag: files, `-`, negative numbers, all after `--`
  VEC(const char *) pass_flags; // the flags that add passes
  int level;                    // of the last -O; -1 without one
  Text messages;                // all that session_report has printed
  bool no_cache;
  bool showed_help;
};

// The context has the standard dialects.
Session session_new();
// Reports any diagnostics that are left.
void session_free(Session *session);
#define SCOPED_SESSION [[gnu::cleanup(session_free)]] Session

// Returns false after reporting a mistake or showing the help.
bool session_read_flags(Session *session, CommandLine line, int argc, char **argv);
// Appends -O3 to the passes, unless they include the optimizer.
bool session_add_optimizer(Session *session);
// Reads, parses and verifies a file; `-` is standard input. Returns null after reporting errors.
Module *session_load(Session *session, const char *path);
// The same for a file that is to be run: weights that it lacks are generated from `seed`.
Module *session_load_runnable(Session *session, const char *path, uint64_t seed);
// Prints the context's diagnostics on standard error, in colour on a terminal, and forgets them.
// Returns whether none was an error.
bool session_report(Session *session);

// Prints "weft: error: ..." and returns false.
PRINTF_LIKE(1) bool cli_report_error(const char *format, ...);
bool cli_should_use_color(FILE *stream);
// What diagnostics call the file: "<stdin>" for `-`.
const char *cli_get_file_name(const char *path);
bool cli_has_ending(const char *path, const char *ending);
// Returns false, without an error, unless `path` is a regular file that can be mapped.
bool cli_map_file(const char *path, Bytes *mapping);
// The calls below return false after reporting an error.
bool cli_read_file(const char *path, Text *contents);
// Replaces a regular file whole or not at all. Null and `-` are standard output. `main` flushes
// that and fails if any of it was lost, so commands may also use plain printf.
bool cli_write_file(const char *path, const void *bytes, size_t size);
