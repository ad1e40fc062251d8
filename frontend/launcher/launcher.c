// `weft cc`. A marked source is compiled twice. The first run is the user's own, and gives the
// diagnostics, the dependency file and the exit status. The second replaces its output by that of
// the rewritten source. All other inputs go to one last run.
#include "frontend/launcher/launcher.h"
#include "frontend/compile/pipeline.h"
#include "frontend/launcher/source.h"
#include "ir/core/verify.h"
#include "ir/support/file.h"
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

typedef struct {
  Context *ctx;
  const LauncherOptions *options;
  CompilerCommand command;
  CDialect dialect;
  const char *directory; // for temporary files
} Launcher;

static const char *replace_suffix(Context *ctx, const char *path, const char *suffix) {
  const char *dot = strrchr(basename(path), '.');
  return intern_printf(ctx, "%.*s%s", (int)(dot ? (size_t)(dot - path) : strlen(path)), path,
                       suffix);
}

// A command that links names the dependency file and its target after the program.
static void append_dependency_defaults(const CompilerCommand *command, Argument input,
                                       WordVec *words) {
  const char *name = command->output ? command->output : basename(input.text);
  if (!command_find_option(command, "-MD -MMD")) return;
  if (!command_find_option(command, "-MF*"))
    vec_append(words, WORDS("-MF", replace_suffix(command->ctx, name, ".d")));
  if (!command_find_option(command, "-MT* -MQ*"))
    vec_append(words,
               WORDS("-MQ", command->output ? name : replace_suffix(command->ctx, name, ".o")));
}

static void append_compilation(const Launcher *l, const char *language, const char *source,
                               const char *output, WordVec *words) {
  if (l->dialect.is_clang) vec_push(words, "-Qunused-arguments");
  vec_append(words, WORDS(l->command.stage == STAGE_COMPILE ? "-S" : "-c", "-x", language, source,
                          "-o", output));
}

// With `errors`, the compiler's diagnostics go there. With `printed`, so does an output named `-`.
static int compile_original(const Launcher *l, Argument input, const char *output, Text *printed,
                            Text *errors) {
  SCOPED WordVec words = {};
  command_append_words(&l->command, ARGUMENT_OPTION | ARGUMENT_DEPENDENCIES | ARGUMENT_REPORT,
                       &words);
  if (l->command.stage == STAGE_LINK) append_dependency_defaults(&l->command, input, &words);
  vec_push(&words, "-Wno-unknown-pragmas");
  append_compilation(l, get_c_language(input), input.text, output, &words);
  return run_program(l->ctx, words.span, printed, errors);
}

static bool compile_rewritten(const Launcher *l, Argument input, const Text *rewritten,
                              const char *output) {
  const char *path = intern_printf(l->ctx, "%s/%s", l->directory,
                                   replace_suffix(l->ctx, basename(input.text), ".i"));
  SCOPED_DESCRIPTOR file = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, S_IRUSR | S_IWUSR);
  if (file < 0 || !descriptor_write(file, rewritten->bytes, rewritten->size))
    return report_error_at(l->ctx, (Location){}, "cannot write '%s': %s", path, strerror(errno));
  SCOPED WordVec words = {};
  SCOPED_TEXT errors = {};
  command_append_words(&l->command, ARGUMENT_OPTION, &words);
  // Link-time optimization would separate the assembly from the functions that call it.
  vec_append(&words, WORDS("-w", "-fno-lto"));
  append_compilation(l, "cpp-output", path, output, &words);
  return !run_program(l->ctx, words.span, nullptr, &errors) ||
         report_error_at(l->ctx, (Location){}, "the compiler rejects the rewritten source:\n%s",
                         text_get_string(&errors));
}

// Leaves `rewritten` empty if there is no kernel. Returns false with errors in the context.
static bool rewrite_source(const Launcher *l, Argument input, Text *rewritten) {
  [[gnu::cleanup(source_free)]] CSource source = {};
  if (!source_read(&l->command, &l->dialect, input, &source)) return false;
  CompileOptions options = l->options->compile;
  options.fast_math |= l->dialect.options.has_fast_math;
  options.unchecked = true;
  SCOPED_MODULE *module = module_new_empty(l->ctx);
  SCOPED KernelVec kernels = {};
  SCOPED CRegionVec regions = {};
  c_find_marked_regions(source.file, &regions);
  translate_regions(source.file, &l->dialect, &regions, module, &kernels);
  translate_profitable_nests(source.file, &l->dialect, &options,
                             l->options->selects_nests ? nullptr : &regions, module, &kernels);
  FOR_EACH (kernel, kernels)
    report_remark_at(l->ctx, kernel.region.loc, "compiled as the kernel %s%s%s", kernel.name,
                     kernel.overlap_reason ? ", in source order: " : "",
                     kernel.overlap_reason ? kernel.overlap_reason : "");
  if (!kernels.count) return true;
  SCOPED_TEXT assembly = {};
  Target target;
  if (!find_target(l->ctx, options.target, &target) || !op_verify(module->root) ||
      !compile_ahead_of_time(module, &options, OUTPUT_ASSEMBLY, &assembly))
    return false;
  write_rewritten_source(source.file, &kernels, text_get_string(&assembly), &target,
                         l->options->reports_fallbacks, rewritten);
  return true;
}

// A failure of Weft's own does not fail the build, since the compiler's output is still right.
static void demote_errors(Context *ctx, const char *source) {
  FOR_EACH (diagnostic, ctx->diagnostics)
    if (diagnostic.severity == SEVERITY_ERROR)
      ctx->diagnostics.items[diagnostic_index].severity = SEVERITY_WARNING;
  ctx->num_errors = 0;
  c_warn(ctx, (Location){intern(ctx, source), 1, 1}, "the file is left to the compiler");
}

static int compile_source(const Launcher *l, Argument input, const char *output) {
  SCOPED_TEXT printed = {}, errors = {}, rewritten = {};
  bool prints = !strcmp(output, "-") || !strcmp(output, "/dev/stdout");
  int status = compile_original(l, input, output, prints ? &printed : nullptr, nullptr);
  if (status) return status;
  bool is_rewritten = rewrite_source(l, input, &rewritten) &&
                      (!rewritten.size || compile_rewritten(l, input, &rewritten, output));
  if (!is_rewritten) demote_errors(l->ctx, input.text);
  l->options->report(l->options->state);
  // A failed run removes the output.
  return (rewritten.size ? !is_rewritten : prints)
             ? compile_original(l, input, output, nullptr, &errors)
             : 0;
}

static const char *choose_output(const Launcher *l, Argument input, int index) {
  if (l->command.stage == STAGE_LINK) return intern_printf(l->ctx, "%s/%d.o", l->directory, index);
  if (l->command.output) return l->command.output;
  return replace_suffix(l->ctx, basename(input.text),
                        l->command.stage == STAGE_COMPILE ? ".s" : ".o");
}

static int count_inputs(const CompilerCommand *command) {
  int count = 0;
  FOR_EACH (argument, command->arguments) count += argument.kind == ARGUMENT_INPUT;
  return count;
}

// Any object may hold kernels. A program without them gets no new dependency.
static void append_libraries(const CompilerCommand *command, WordVec *words) {
  bool links = false;
  FOR_EACH (argument, command->arguments) {
    const char *suffix = strrchr(argument.text, '.');
    bool is_header = argument.language ? strstr(argument.language, "-header") != nullptr
                                       : suffix && !strncmp(suffix, ".h", 2);
    links |= command->stage == STAGE_LINK && argument.kind == ARGUMENT_INPUT && !is_header;
  }
  if (links && !command_find_option(command, "-r -nostdlib -nodefaultlibs -m32 -mx32"))
    vec_append(words, WORDS("-Wl,--push-state,--as-needed", "-lgomp", "-lm", "-Wl,--pop-state"));
}

static int compile_and_link(Launcher *l, Ints marked) {
  int status = 0;
  FOR_EACH (index, marked) {
    Argument *input = &l->command.arguments.items[index];
    const char *output = choose_output(l, *input, (int)index);
    int source_status = compile_source(l, *input, output);
    status = status ? status : source_status;
    // An argument of no kind is left out of the last run.
    *input = (Argument){l->command.stage == STAGE_LINK ? ARGUMENT_INPUT : 0, output};
  }
  if (!count_inputs(&l->command) || (status && l->command.stage == STAGE_LINK)) return status;
  SCOPED WordVec words = {};
  command_append_words(&l->command, ~0U, &words);
  if (l->dialect.is_clang) vec_push(&words, "-Qunused-arguments");
  append_libraries(&l->command, &words);
  int last_status = run_program(l->ctx, words.span, nullptr, nullptr);
  return status ? status : last_status;
}

static int remove_entry(const char *path, const struct stat *, int, struct FTW *) {
  return remove(path);
}

static int run_in_temporary_directory(Launcher *l, Ints marked) {
  const char *parent = getenv("TMPDIR");
  SCOPED_TEXT directory = {};
  text_printf(&directory, "%s/weft-cc-XXXXXX", parent && *parent ? parent : "/tmp");
  l->directory = mkdtemp((char *)text_get_string(&directory));
  if (!l->directory)
    return !report_error_at(l->ctx, (Location){}, "cannot create '%s': %s", directory.bytes,
                            strerror(errno));
  int status = compile_and_link(l, marked);
  nftw(l->directory, remove_entry, 1, FTW_DEPTH | FTW_PHYS);
  return status;
}

static void find_marked_sources(const Launcher *l, IntVec *marked) {
  const CompilerCommand *command = &l->command;
  bool is_invalid = command->stage != STAGE_LINK && command->output && count_inputs(command) > 1;
  // A C++ driver takes a `.c` file for C++.
  if (command->stage == STAGE_NO_CODE || is_invalid ||
      strstr(basename(LAST(command->compiler)), "++"))
    return;
  FOR_EACH (argument, command->arguments) {
    struct stat status;
    if (get_c_language(argument) &&
        (l->options->selects_nests ? !stat(argument.text, &status) && S_ISREG(status.st_mode)
                                   : may_have_marks(command, argument.text)))
      vec_push(marked, argument_index);
  }
}

int launch_compiler(Context *ctx, Words words, const LauncherOptions *options) {
  Launcher l = {ctx, options, command_parse(ctx, words)};
  SCOPED IntVec marked = {};
  SCOPED WordVec unchanged = {};
  find_marked_sources(&l, &marked);
  vec_append(&unchanged, words);
  append_libraries(&l.command, &unchanged);
  int status;
  if (marked.count && dialect_detect(&l.command, &l.dialect)) {
    l.dialect.options.reports_completion = true;
    status = run_in_temporary_directory(&l, marked.span);
  } else {
    context_truncate_diagnostics(ctx, 0); // the compiler will repeat its own
    status = execute_program(ctx, unchanged.span);
  }
  vec_free(&l.dialect.parser_flags);
  command_free(&l.command);
  return status;
}
