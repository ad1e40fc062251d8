// Reads a source through the user's preprocessor, and translates its marked regions.
#include "frontend/launcher/source.h"
#include "frontend/parse/diagnostics.h"
#include <stdlib.h>
#include <string.h>

// Returns the macro's definition, up to the end of `macros`; null if it is undefined.
static const char *find_macro(Context *ctx, const char *macros, const char *name) {
  const char *start = intern_printf(ctx, "#define %s ", name), *found = strstr(macros, start);
  return found ? found + strlen(start) : nullptr;
}

static long read_macro(Context *ctx, const char *macros, const char *name) {
  const char *definition = find_macro(ctx, macros, name);
  return definition ? strtol(definition, nullptr, 10) : 0;
}

static void choose_parser_flags(const CompilerCommand *command, const char *macros,
                                CDialect *dialect) {
  Context *ctx = command->ctx;
  long version = read_macro(ctx, macros, "__STDC_VERSION__");
  const char *year = version > 202311    ? "2y"
                     : version > 201710  ? "23"
                     : version >= 201112 ? "17"
                     : version >= 199901 ? "99"
                                         : "89";
  WordVec *flags = &dialect->parser_flags;
  vec_append(
      flags,
      WORDS("-xc", "-undef", "-nostdinc", "-Wno-everything", "-ferror-limit=0", "-fno-trigraphs",
            intern_printf(ctx, "-std=%s%s",
                          find_macro(ctx, macros, "__STRICT_ANSI__") ? "c" : "gnu", year),
            find_macro(ctx, macros, "__CHAR_UNSIGNED__") ? "-funsigned-char" : "-fsigned-char"));
  // These are keywords of GCC, and typedefs in what glibc gives Clang.
  if (!dialect->is_clang)
    vec_append(flags, WORDS("-D_Float32=float", "-D_Float64=double", "-D_Float32x=double",
                            "-D_Float64x=long double", "-D_Float128=__float128"));
  static const char *const layout_options[] = {
      "-fshort-enums -fno-short-enums", "-fshort-wchar -fno-short-wchar", "-fpack-struct*",
      "-mms-bitfields -mno-ms-bitfields", "-fms-extensions"};
  for (int i = 0; i < COUNT_OF(layout_options); i++) {
    const char *option = command_find_option(command, layout_options[i]);
    if (option) vec_push(flags, option);
  }
}

static const char *find_unsupported_setting(const CompilerCommand *command, const char *macros) {
  Context *ctx = command->ctx;
  const char *option =
      command_find_option(command, "-fsanitize=* --coverage -ftest-coverage -fcoverage-mapping "
                                   "-ftrapv -frounding-math -ffp-model=strict "
                                   "-fsingle-precision-constant -masm=intel -mabi=ms "
                                   "-fplan9-extensions -fsso-struct=* -fexec-charset=*");
  if (option) return intern_printf(ctx, "kernels do not support '%s'", option);
  if (!find_macro(ctx, macros, "__x86_64__") || !find_macro(ctx, macros, "__LP64__") ||
      !find_macro(ctx, macros, "__linux__") || !find_macro(ctx, macros, "__SSE2_MATH__") ||
      find_macro(ctx, macros, "__cplusplus") || read_macro(ctx, macros, "__FLT_EVAL_METHOD__") % 16)
    return "the target is not x86-64 Linux with SSE arithmetic";
  return nullptr;
}

static bool is_last_option(const CompilerCommand *command, const char *names,
                           const char *expected) {
  const char *option = command_find_option(command, names);
  return option && !strcmp(option, expected);
}

static unsigned find_pow_rewrites(const CompilerCommand *command, const char *macros,
                                  bool is_clang) {
  bool sets_errno = !find_macro(command->ctx, macros, "__NO_MATH_ERRNO__");
  if (command_find_option(command, "-fno-builtin -fno-builtin-pow* -ffreestanding")) return 0;
  if (!is_clang) return POW_RECIPROCAL | (sets_errno ? 0 : POW_SQUARE);
  if (!find_macro(command->ctx, macros, "__OPTIMIZE__")) return 0;
  return POW_RECIPROCAL | POW_SQUARE | POW_EXP2 | (sets_errno ? 0 : POW_SQUARE_ROOT);
}

bool dialect_detect(const CompilerCommand *command, CDialect *dialect) {
  Context *ctx = command->ctx;
  SCOPED WordVec words = {};
  SCOPED_TEXT output = {}, errors = {};
  command_append_words(command, ARGUMENT_OPTION, &words);
  vec_append(&words, WORDS("-w", "-dM", "-E", "-x", "c", "/dev/null"));
  if (run_program(ctx, words.span, &output, &errors)) return false;
  const char *macros = text_get_string(&output);
  bool is_clang = find_macro(ctx, macros, "__clang__");

  *dialect = (CDialect){
      {.wraps_signed_overflow = is_last_option(command, "-fwrapv -fno-wrapv", "-fwrapv") ||
                                is_last_option(command, "-fstrict-overflow -fno-strict-overflow",
                                               "-fno-strict-overflow"),
       .has_strict_aliasing = !is_last_option(command, "-fstrict-aliasing -fno-strict-aliasing",
                                              "-fno-strict-aliasing"),
       .has_openmp =
           find_macro(ctx, macros, "_OPENMP") || command_find_option(command, "-fopenmp-simd"),
       .has_fast_math = find_macro(ctx, macros, "__FAST_MATH__"),
       .pow_rewrites = find_pow_rewrites(command, macros, is_clang)},
      is_clang,
      find_unsupported_setting(command, macros)};
  choose_parser_flags(command, macros, dialect);
  return true;
}

bool source_read(const CompilerCommand *command, const CDialect *dialect, Argument input,
                 CSource *source) {
  Context *ctx = command->ctx;
  SCOPED_TEXT original = {}, errors = {};
  SCOPED WordVec words = {};
  if (read_whole_file(input.text, &original))
    source_register(ctx, input.text, 1, text_get_string(&original), original.size);
  command_append_words(command, ARGUMENT_OPTION, &words);
  vec_append(&words, WORDS("-w", "-E", "-x", "c", input.text));
  if (strcmp(get_c_language(input), "c") != 0)
    text_add_bytes(&source->text, text_get_string(&original), original.size);
  else if (run_program(ctx, words.span, &source->text, &errors))
    return report_error_at(ctx, (Location){}, "cannot preprocess '%s':\n%s", input.text,
                           text_get_string(&errors));
  source->file = c_parse_file(ctx, text_get_string(&source->text), source->text.size,
                              (CFlags){dialect->parser_flags.items, dialect->parser_flags.count});
  return source->file;
}

void source_free(CSource *source) {
  c_free_file(source->file);
  text_free(&source->text);
}

void translate_regions(CFile *file, const CDialect *dialect, const CRegionVec *regions,
                       Module *module, KernelVec *kernels) {
  Context *ctx = file->ctx;
  FOR_EACH (region, *regions) {
    CKernel kernel = {region, c_name_kernel(module, &region), .refusal = dialect->unsupported,
                      .refusal_loc = region.loc};
    if (c_translate_region(file, &dialect->options, module, &kernel))
      vec_push(kernels, kernel);
    else
      c_warn(ctx, kernel.refusal_loc, "the region at line %d is left to the compiler: %s",
             region.loc.line, kernel.refusal);
  }
}
