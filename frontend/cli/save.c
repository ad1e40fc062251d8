#include "frontend/cli/save.h"
#include "frontend/cli/cli.h"
#include "frontend/compare/tool.h"
#include "frontend/data/npy.h"
#include "ir/syntax/printer.h"
#include <errno.h>
#include <string.h>
#include <sys/stat.h>

static bool save_file(const char *directory, const char *name, const Text *contents) {
  if (mkdir(directory, ACCESSPERMS) && errno != EEXIST)
    return cli_report_error("cannot create '%s': %s", directory, strerror(errno));
  SCOPED_TEXT path = {};
  text_printf(&path, "%s/%s", directory, name);
  return cli_write_file(text_get_string(&path), contents->bytes, contents->size);
}

bool cli_save_datum(const char *directory, const char *stem, int number, const Datum *datum) {
  SCOPED_TEXT bytes = {};
  npy_encode(datum, &bytes);
  return save_file(directory, intern_printf(datum->element->ctx, "%s%d.npy", stem, number), &bytes);
}

static bool save_module(const char *directory, const char *name, Module *module) {
  SCOPED_TEXT text = {};
  op_print(module->root, (PrintOptions){}, &text);
  return save_file(directory, name, &text);
}

bool cli_save_reproducer(const char *directory, Module *before, Module *after,
                         const Difference *difference, const char *flags, const char *passes) {
  SCOPED_TEXT script = {};
  text_add(&script, "cd \"$(dirname \"$0\")\" && weft diff before.mlir");
  text_add(&script, *passes ? passes : " after.mlir");
  text_add(&script, " -e ");
  text_add_shell_word(&script, difference->function);
  FOR_EACH (argument, difference->arguments) {
    if (!cli_save_datum(directory, "arg", argument_index, &argument)) return false;
    text_printf(&script, " arg%d.npy", argument_index);
  }
  Overlap overlap = difference->overlap;
  if (overlap.first != overlap.second)
    text_printf(&script, " --overlap=%d,%d,%lld", overlap.first, overlap.second,
                (long long)overlap.shift);
  text_printf(&script, "%s \"$@\"\n", flags);
  return save_module(directory, "before.mlir", before) &&
         save_module(directory, "after.mlir", after) && save_file(directory, "command.sh", &script);
}
