// Runs the user's compiler.
#include "frontend/launcher/command.h"
#include "ir/support/file.h"
#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { STATUS_NOT_FOUND = 127, STATUS_SIGNAL = 128 };

bool read_whole_file(const char *path, Text *contents) {
  SCOPED_DESCRIPTOR file = open(path, O_RDONLY | O_CLOEXEC);
  return file >= 0 && descriptor_read(file, contents);
}

static char *const *make_argv(Context *ctx, Words words) {
  const char **argv = ARENA_NEW(&ctx->arena, const char *, words.count + 1);
  FOR_EACH (word, words) argv[word_index] = word;
  return (char *const *)argv;
}

static int report_failure(Context *ctx, Words words, int error) {
  report_error_at(ctx, (Location){}, "cannot run '%s': %s", words.items[0], strerror(error));
  return STATUS_NOT_FOUND;
}

int execute_program(Context *ctx, Words words) {
  execvp(words.items[0], make_argv(ctx, words));
  return report_failure(ctx, words, errno);
}

int run_program(Context *ctx, Words words, Text *output, Text *errors) {
  Text *streams[] = {[STDOUT_FILENO] = output, [STDERR_FILENO] = errors};
  int files[COUNT_OF(streams)] = {}, status = 0;
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (int i = 0; i < COUNT_OF(streams); i++)
    if (streams[i])
      posix_spawn_file_actions_adddup2(&actions, files[i] = memfd_create("stream", MFD_CLOEXEC), i);
  pid_t child;
  int error =
      posix_spawnp(&child, words.items[0], &actions, nullptr, make_argv(ctx, words), environ);
  posix_spawn_file_actions_destroy(&actions);
  while (!error && waitpid(child, &status, 0) < 0) error = errno == EINTR ? 0 : errno;
  for (int i = 0; i < COUNT_OF(streams); i++) {
    if (!streams[i]) continue;
    if (!error && (lseek(files[i], 0, SEEK_SET) || !descriptor_read(files[i], streams[i])))
      error = errno;
    close(files[i]);
  }
  if (error) return report_failure(ctx, words, error);
  return WIFSIGNALED(status) ? STATUS_SIGNAL + WTERMSIG(status) : WEXITSTATUS(status);
}
