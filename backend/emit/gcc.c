#include "backend/emit/gcc.h"
#include "backend/emit/partitions.h"
#include "ir/support/file.h"
#include <dlfcn.h>
#include <errno.h>
#include <locale.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

bool gcc_open(Gcc *gcc, Context *ctx) {
  void *library = dlopen("libgccjit.so.0", RTLD_LAZY | RTLD_NODELETE);
  if (!library)
    return report_error_at(ctx, (Location){},
                           "cannot load libgccjit: %s; install the Debian package libgccjit0",
                           dlerror());
  bool is_complete = true;
#define GCC_LOOK_UP(name) is_complete &= (gcc->name = dlsym(library, "gcc_jit_" #name)) != nullptr;
  GCC_FUNCTIONS(GCC_LOOK_UP)
  dlclose(library);
  if (!is_complete) return report_error_at(ctx, (Location){}, "libgccjit is older than version 12");
  gcc->jit = gcc->context_acquire();
  gcc->context_set_bool_print_errors_to_stderr(gcc->jit, false);
  gcc->context_set_bool_allow_unreachable_blocks(gcc->jit, true);
  return true;
}

void gcc_close(Gcc *gcc) {
  if (gcc->jit) gcc->context_release(gcc->jit);
  text_free(&gcc->assembly);
  vec_free(&gcc->roots);
}

void append_with_unique_labels(Text *text, const char *assembly, const char *tag, int number) {
  bool is_in_string = false;
  for (const char *c = assembly; *c; c++) {
    text_add_char(text, *c);
    if (is_in_string && *c == '\\' && c[1])
      text_add_char(text, *++c);
    else if (*c == '"' || *c == '\n')
      is_in_string = *c == '"' && !is_in_string;
    else if (!is_in_string && *c == 'L' && c > assembly && c[-1] == '.')
      text_printf(text, "%s%d_", tag, number);
  }
}

// Reading libraries is most of the linker's time, so it gets only those that are called. The
// largest is libc, which the loader or libgomp brings along; only functions that the module
// declares may need its symbol versions.
static void set_linker_options(Gcc *gcc, const EmitOptions *options) {
  bool needs_libc = !options->is_for_loader &&
                    ((gcc->libraries & LIBRARY_C) || !(gcc->libraries & LIBRARY_THREADS));
  const struct {
    bool is_needed;
    const char *option;
  } rows[] = {{true, "-nostdlib"},
              {true, "-Wl,--no-as-needed"},
              {gcc->libraries & LIBRARY_THREADS, "-lgomp"},
              {gcc->libraries & LIBRARY_VECTOR_MATH, "-lmvec"},
              {gcc->libraries & LIBRARY_MATH, "-lm"},
              {needs_libc, "-lc"},
              {true, "-lgcc"}};
  for (int i = 0; i < COUNT_OF(rows); i++)
    if (rows[i].is_needed) gcc->context_add_driver_option(gcc->jit, rows[i].option);
}

// A lock of libc's that another thread held at the fork stays locked in the child. glibc resets
// those of malloc, stdio and the loader. This acquires the others that GCC needs, and ends the
// child with SIGALRM after LOCK_TIMEOUT_US.
static void prepare_child() {
  enum { LOCK_TIMEOUT_US = 20000 };
  sigset_t alarm_only;
  sigemptyset(&alarm_only);
  sigaddset(&alarm_only, SIGALRM);
  signal(SIGCHLD, SIG_DFL);
  signal(SIGALRM, SIG_DFL);
  sigprocmask(SIG_UNBLOCK, &alarm_only, nullptr);
  ualarm(LOCK_TIMEOUT_US, 0);
  // GCC calls `exit` after a fatal error, which must not run the host's handlers.
  on_exit((void (*)(int, void *))(void (*)())_exit, nullptr);
  // This also spares GCC, the assembler and the linker the loading of a locale.
  setenv("LC_ALL", "C", true);
  setlocale(LC_ALL, "C");
  ualarm(0, 0);
}

// Has GCC start the linker itself, not through collect2, which has nothing to do for such code.
static void link_directly(Gcc *gcc) {
  static const char specs[] = "*linker:\nld\n\n";
  int file = create_memory_file("weft-specs");
  if (file < 0 || !descriptor_write(file, specs, strlen(specs))) return;
  char option[48];
  snprintf(option, sizeof option, "-specs=/proc/self/fd/%d", file);
  gcc->context_add_driver_option(gcc->jit, option);
}

// Leaves `output` empty and a message in `log` if it fails.
[[noreturn]] static void compile_and_exit(Gcc *gcc, const EmitOptions *options, int output,
                                          int log) {
  static const enum gcc_jit_output_kind kinds[] = {
      GCC_JIT_OUTPUT_KIND_DYNAMIC_LIBRARY, GCC_JIT_OUTPUT_KIND_OBJECT_FILE,
      GCC_JIT_OUTPUT_KIND_ASSEMBLER, GCC_JIT_OUTPUT_KIND_EXECUTABLE};
  char path[32];
  snprintf(path, sizeof path, "/proc/self/fd/%d", output);
  dup2(log, STDOUT_FILENO);
  dup2(log, STDERR_FILENO);
  prepare_child();
  HelperProcesses helpers = start_helpers(gcc, options->target.cores);
  gcc->context_add_top_level_asm(gcc->jit, nullptr, text_get_string(&gcc->assembly));
  link_directly(gcc);
  gcc->context_compile_to_file(gcc->jit, kinds[options->format], path);
  const char *error = gcc->context_get_first_error(gcc->jit);
  if (error) dprintf(log, "%s", error);
  bool has_failed = error || !wait_for_helpers(&helpers);
  if (has_failed && ftruncate(output, 0)) _exit(1);
  _exit(has_failed);
}

// GCC runs in a child process, since it ends its process on an internal error, keeps memory after
// each run, changes the environment, and takes a global lock.
static bool compile_in_child(Gcc *gcc, const EmitOptions *options, int output, int log) {
  enum { MAX_FORKS = 500 };
  int status, forks = 0;
  do {
    pid_t parent = getpid(), child = fork();
    if (child == 0 && (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent)) _exit(1);
    if (child == 0) compile_and_exit(gcc, options, output, log);
    if (child < 0) return false;
    status = 0; // stays so if the host reaps its children itself
    while (waitpid(child, &status, 0) < 0 && errno == EINTR) continue;
  } while (WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM && ++forks < MAX_FORKS);
  if (WIFSIGNALED(status)) dprintf(log, "%s", strsignal(WTERMSIG(status)));
  return status == 0 && lseek(output, 0, SEEK_END) > 0;
}

static bool read_from_start(int descriptor, Text *contents) {
  return lseek(descriptor, 0, SEEK_SET) == 0 && descriptor_read(descriptor, contents);
}

// GCC starts with a note for each pass that is disabled.
static const char *skip_pass_notes(const char *log) {
  for (const char *note; (note = strstr(log, "note: disable pass")) && strchr(note, '\n');)
    log = strchr(note, '\n') + 1;
  return log;
}

bool gcc_compile(Gcc *gcc, Context *ctx, const EmitOptions *options, Text *file) {
  const char *error = gcc->context_get_first_error(gcc->jit);
  if (error) return report_error_at(ctx, (Location){}, "libgccjit refused the code: %s", error);
  gcc_set_compiler_options(gcc, options);
  if (options->format == CODE_SHARED_LIBRARY) set_linker_options(gcc, options);
  SCOPED_DESCRIPTOR output = create_memory_file("weft-code");
  SCOPED_DESCRIPTOR log = create_memory_file("weft-log");
  if (output >= 0 && log >= 0 && compile_in_child(gcc, options, output, log) &&
      read_from_start(output, file))
    return true;
  const char *cause = strerror(errno);
  SCOPED_TEXT messages = {};
  if (read_from_start(log, &messages) && messages.size)
    cause = skip_pass_notes(text_get_string(&messages));
  bool lacks_file = strstr(cause, "cannot execute") || strstr(cause, "cannot find");
  return report_error_at(
      ctx, (Location){}, "libgccjit failed: %s%s", cause,
      lacks_file ? "\nIt needs the Debian packages binutils, libc6-dev and libgcc-12-dev." : "");
}
