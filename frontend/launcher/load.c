// A C file as the input of the commands that take MLIR.
#include "frontend/launcher/launcher.h"
#include "frontend/launcher/source.h"
#include "ir/core/verify.h"
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool has_region(const CRegionVec *regions, const CFunction *function) {
  FOR_EACH (region, *regions)
    if (region.function == function) return true;
  return false;
}

static void translate_functions(CFile *file, const CDialect *dialect, Module *module,
                                const CRegionVec *regions) {
  COptions options = dialect->options;
  options.is_whole_function = true;
  FOR_EACH (function, file->functions) {
    if (!function->body ||
        (regions->count ? !has_region(regions, function)
                        : !(function->body->flags & C_HAS_LOOP) && !function->error))
      continue;
    CKernel kernel = {c_make_region(file, function, (CNodes){&function->body, 1}), function->name};
    if (!c_translate_region(file, &options, module, &kernel))
      c_warn(file->ctx, kernel.refusal_loc, "cannot translate '%s': %s", function->name,
             kernel.refusal);
  }
}

static Module *translate_file(CFile *file, const CDialect *dialect, bool takes_whole_functions) {
  Context *ctx = file->ctx;
  Module *module = module_new_empty(ctx);
  SCOPED CRegionVec regions = {};
  SCOPED KernelVec kernels = {};
  c_find_marked_regions(file, &regions);
  if (takes_whole_functions || !regions.count)
    translate_functions(file, dialect, module, &regions);
  else
    translate_regions(file, dialect, &regions, module, &kernels);
  return module;
}

Module *load_c_file(Context *ctx, const char *path, bool takes_whole_functions) {
  static const char *const variables[] = {"CC", "CPPFLAGS", "CFLAGS"};
  SCOPED WordVec words = {};
  for (int i = 0; i < COUNT_OF(variables); i++) {
    const char *value = getenv(variables[i]);
    split_words(ctx, value ? value : "", &words);
    if (!words.count) vec_push(&words, "cc");
  }
  [[gnu::cleanup(command_free)]] CompilerCommand command = command_parse(ctx, words.span);
  [[gnu::cleanup(source_free)]] CSource source = {};
  CDialect dialect = {};
  Module *module = nullptr;
  if (access(path, R_OK))
    report_error_at(ctx, (Location){}, "cannot read '%s': %s", path, strerror(errno));
  else if (!dialect_detect(&command, &dialect))
    report_error_at(ctx, (Location){}, "'%s' does not work as a C preprocessor; set CC",
                    words.items[0]);
  else if (source_read(&command, &dialect, (Argument){ARGUMENT_INPUT, path, .language = "c"},
                       &source))
    module = translate_file(source.file, &dialect, takes_whole_functions);
  vec_free(&dialect.parser_flags);
  if (!module || (op_get_body(module->root)->first
                      ? op_verify(module->root)
                      : report_error_at(ctx, (Location){intern(ctx, path), 1, 1},
                                        "the file has no loops that Weft can translate")))
    return module;
  module_free(module);
  return nullptr;
}
