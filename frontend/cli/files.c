// Reading and writing the files that a command is given.
#include "frontend/cli/cli.h"
#include "ir/core/limits.h"
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool cli_report_error(const char *format, ...) {
  SCOPED_TEXT message = {};
  TEXT_ADD_ARGUMENTS(&message, format);
  fprintf(stderr, "weft: error: %s\n", text_get_string(&message));
  return false;
}

bool cli_should_use_color(FILE *stream) { return isatty(fileno(stream)) && !getenv("NO_COLOR"); }

static bool is_standard_stream(const char *path) { return !path || !strcmp(path, "-"); }

const char *cli_get_file_name(const char *path) {
  return is_standard_stream(path) ? "<stdin>" : path;
}

bool cli_has_ending(const char *path, const char *ending) {
  return strlen(path) >= strlen(ending) && !strcmp(path + strlen(path) - strlen(ending), ending);
}

// Returns 0 or an error number.
static int read_all(FILE *file, Text *contents) {
  struct stat status;
  if (!fstat(fileno(file), &status) && status.st_size > MAX_FILE_BYTES) return EFBIG;
  char chunk[1 << 16];
  for (size_t size; (size = fread(chunk, 1, sizeof chunk, file));) {
    if (contents->size + size > MAX_FILE_BYTES) return EFBIG;
    text_add_bytes(contents, chunk, size);
  }
  return ferror(file) ? errno : 0;
}

bool cli_read_file(const char *path, Text *contents) {
  FILE *file = is_standard_stream(path) ? stdin : fopen(path, "rb");
  int error = file ? read_all(file, contents) : errno;
  if (file && file != stdin) fclose(file);
  text_get_string(contents);
  return !error ||
         cli_report_error("cannot read '%s': %s", cli_get_file_name(path), strerror(error));
}

static bool write_and_close(FILE *file, const void *bytes, size_t size) {
  if (!file) return false;
  bool is_written = !size || fwrite(bytes, 1, size, file) == size;
  return fclose(file) == 0 && is_written;
}

static mode_t get_default_mode() {
  mode_t mask = umask(0);
  umask(mask);
  return 0666 & ~mask;
}

static bool replace_file(const char *path, mode_t mode, const void *bytes, size_t size) {
  SCOPED_TEXT temporary_path = {};
  const char *slash = strrchr(path, '/');
  text_printf(&temporary_path, "%.*s.weft-XXXXXX", slash ? (int)(slash + 1 - path) : 0, path);
  int descriptor = mkstemp((char *)text_get_string(&temporary_path));
  if (descriptor < 0) return false;
  if (write_and_close(fdopen(descriptor, "wb"), bytes, size) &&
      chmod(temporary_path.bytes, mode) == 0 && rename(temporary_path.bytes, path) == 0)
    return true;
  int error = errno;
  unlink(temporary_path.bytes);
  errno = error;
  return false;
}

// A link is followed, and a device or pipe is written in place.
static bool write_path(const char *path, const void *bytes, size_t size) {
  struct stat old;
  char target[PATH_MAX];
  if (stat(path, &old) != 0) return replace_file(path, get_default_mode(), bytes, size);
  if (!S_ISREG(old.st_mode)) return write_and_close(fopen(path, "wb"), bytes, size);
  return access(path, W_OK) == 0 && realpath(path, target) &&
         replace_file(target, old.st_mode & 0777, bytes, size);
}

bool cli_write_file(const char *path, const void *bytes, size_t size) {
  if (!is_standard_stream(path))
    return write_path(path, bytes, size) ||
           cli_report_error("cannot write '%s': %s", path, strerror(errno));
  if ((!size || fwrite(bytes, 1, size, stdout) == size) && fflush(stdout) == 0) return true;
  cli_report_error("cannot write to standard output: %s", strerror(errno));
  clearerr(stdout);
  return false;
}
