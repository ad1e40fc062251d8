// Searches a source and its headers for Weft's pragmas, at a fraction of the preprocessor's cost.
#include "frontend/launcher/command.h"
#include <string.h>
#include <sys/stat.h>

typedef struct {
  Context *ctx;
  WordVec directories, worklist;
  Map seen; // files, by device and inode
} MarkSearch;

// Matches both `#pragma scop` and `_Pragma("scop")`.
static bool has_mark(const char *text) {
  while ((text = strstr(text, "ragma"))) {
    text += strlen("ragma");
    text += strspn(text, " \t(\"\\\r\n");
    if (starts_with(text, "scop") || starts_with(text, "endscop") || starts_with(text, "weft"))
      return true;
  }
  return false;
}

// Returns whether it is a regular file: reading a pipe would take its contents from the compiler.
static bool add_file(MarkSearch *search, const char *path) {
  struct stat status;
  if (stat(path, &status) || !S_ISREG(status.st_mode)) return false;
  if (map_add(&search->seen, intern_printf(search->ctx, "%lu %lu", status.st_dev, status.st_ino)))
    vec_push(&search->worklist, path);
  return true;
}

static void add_header(MarkSearch *search, const char *includer, const char *name) {
  int directory_length = *name == '/' ? 0 : (int)(basename(includer) - includer);
  if (add_file(search, intern_printf(search->ctx, "%.*s%s", directory_length, includer, name)))
    return;
  FOR_EACH (directory, search->directories)
    if (add_file(search, intern_printf(search->ctx, "%s/%s", directory, name))) return;
}

static void add_included_headers(MarkSearch *search, const char *path, const char *text) {
  while ((text = strstr(text, "include"))) {
    text += strlen("include");
    text += strspn(text, " \t");
    if (*text == '"' || *text == '<')
      add_header(search, path, intern_bytes(search->ctx, text + 1, strcspn(text + 1, "\">\n")));
  }
}

bool may_have_marks(const CompilerCommand *command, const char *source) {
  MarkSearch search = {command->ctx};
  FOR_EACH (argument, command->arguments)
    if (starts_with(argument.text, "-I") || starts_with(argument.text, "-iquote"))
      vec_push(&search.directories,
               argument.value
                   ? argument.value
                   : argument.text + (argument.text[1] == 'I' ? strlen("-I") : strlen("-iquote")));
  bool is_regular = add_file(&search, source), is_marked = false;
  FOR_EACH (argument, command->arguments) {
    if (!strcmp(argument.text, "-include")) add_header(&search, "", argument.value);
    is_marked |=
        has_mark(argument.value ? argument.value : argument.text); // as in -DMARK=_Pragma("weft")
  }
  while (search.worklist.count && !is_marked) {
    SCOPED_TEXT text = {};
    const char *path = vec_pop(&search.worklist);
    read_whole_file(path, &text);
    is_marked = has_mark(text_get_string(&text));
    add_included_headers(&search, path, text.bytes);
  }
  vec_free(&search.directories);
  vec_free(&search.worklist);
  map_free(&search.seen);
  return is_regular && is_marked;
}
