// The `weft` program.
#include "frontend/cli/cli.h"
#include "ir/support/spelling.h"
#include <stdio.h>
#include <string.h>

typedef struct {
  const char *name, *summary;
  int (*run)(int argc, char **argv);
  int error_status; // its exit status after an error
} Command;

static const Command commands[] = {
    {"opt", "Transform IR and print it", run_opt_command, 1},
    {"run", "Call a function, compiled or interpreted", run_run_command, 1},
    {"diff", "Compare a program before and after passes", run_diff_command, 2},
    {"build", "Compile to a shared library or an object", run_build_command, 1},
    {"bench", "Time a function before and after optimizing", run_bench_command, 1},
    {"cc", "Run GCC or Clang, and compile the marked loops of C sources", run_cc_command, 1},
    {"tune", "Search for a faster schedule by measurement", run_tune_command, 1},
    {"ops", "Describe the ops that Weft knows", run_ops_command, 1},
};

static void print_usage(FILE *file) {
  fprintf(file, "Weft optimizes and runs MLIR.\n\nUsage: weft COMMAND [ARGUMENT...]\n\n");
  for (int i = 0; i < COUNT_OF(commands); i++)
    fprintf(file, "  %-8s%s\n", commands[i].name, commands[i].summary);
  fprintf(file, "\nSee `weft COMMAND --help`, and `weft --version`.\n");
}

static bool flush_output() {
  return (fflush(stdout) == 0 && !ferror(stdout)) ||
         cli_report_error("cannot write to standard output");
}

static bool is_option(const char *argument, const char *name) {
  return !strcmp(argument + strspn(argument, "-"), name);
}

int main(int argc, char **argv) {
  if (argc < 2) {
    print_usage(stderr);
    return 1;
  }
  if (argc == 3 && !strcmp(argv[1], "help")) {
    argv[1] = argv[2];
    argv[2] = "--help";
  }
  Spelling spelling = {argv[1]};
  for (const Command *command = commands; command < commands + COUNT_OF(commands); command++) {
    spelling_consider(&spelling, command->name);
    if (strcmp(argv[1], command->name) != 0) continue;
    int status = command->run(argc - 2, argv + 2);
    return flush_output() ? status : command->error_status;
  }
  if (is_option(argv[1], "help") || is_option(argv[1], "h"))
    print_usage(stdout);
  else if (is_option(argv[1], "version"))
    printf("weft %s\n", WEFT_VERSION);
  else if (spelling.best)
    return !cli_report_error("unknown command '%s'; did you mean '%s'?", argv[1], spelling.best);
  else
    return !cli_report_error("unknown command '%s'; see `weft --help`", argv[1]);
  return !flush_output();
}
