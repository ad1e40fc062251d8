// weft diff: compares a program with another, or with what passes make of it.
#include "frontend/cli/compiling.h"
#include "frontend/cli/save.h"
#include "frontend/compare/report.h"
#include "frontend/compare/tool.h"
#include "frontend/data/literal.h"
#include "ir/syntax/printer.h"
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_INPUTS = 1000 * 1000 };

typedef struct {
  Session *session;
  CompareOptions options;
  Pipeline pipeline;
  const char *rtol, *atol, *overlap, *directory;
  int64_t seed, num_inputs, seconds;
  bool interprets, compiles, reduces, prints_json, shows_ir;
  Text pass_flags; // as a shell would take them
} Diff;

static bool has_passes(const Diff *d) { return d->pass_flags.size; }

static bool read_tolerance(Context *ctx, const char *flag, const char *text, double *amount) {
  Scalar bits = 0;
  bool is_number = !text || parse_scalar_literal(text, type_get_float(ctx, TYPE_F64), &bits);
  *amount = bits_to_double(bits);
  return (is_number && *amount >= 0) ||
         cli_report_error("'--%s' takes a number from 0 up, not '%s'", flag, text);
}

static bool read_overlap(Context *ctx, const char *text, Overlap *overlap) {
  SCOPED_ARENA arena = {};
  Datum list;
  if (parse_array_literal(intern_printf(ctx, "[%s]", text), type_get_int(ctx, 32), &arena, &list) ||
      list.rank != 1 || list.sizes[0] != 3)
    return cli_report_error(
        "'--overlap' takes two argument numbers and a shift, as in 0,1,2, not '%s'", text);
  *overlap = (Overlap){(int)datum_get(&list, 0), (int)datum_get(&list, 1), datum_get(&list, 2)};
  return true;
}

static bool finish_options(Diff *d) {
  Session *session = d->session;
  CompareOptions *o = &d->options;
  int num_files = has_passes(d) ? 1 : 2;
  if (session->arguments.count < num_files)
    return cli_report_error("`weft diff` needs a file and passes, or two files; see --help");
  if (has_passes(d) && session->arguments.count > 1 &&
      cli_has_ending(session->arguments.items[1], ".mlir"))
    return cli_report_error("`weft diff` takes passes or a second program, but not both");
  if (d->reduces && !has_passes(d))
    return cli_report_error("'--reduce' needs passes to apply to each smaller program");
  if (d->num_inputs < 0 || d->num_inputs > MAX_INPUTS || d->seconds < 0 || d->seconds > INT32_MAX ||
      o->tolerance.ulps < 0 || o->size < 0)
    return cli_report_error("'--inputs', '--timeout', '--ulp' or '--size' is out of range");
  o->given = (Strings){session->arguments.items + num_files, session->arguments.count - num_files};
  o->seed = d->seed;
  o->num_inputs = (int)d->num_inputs;
  o->max_seconds = (int)d->seconds;
  o->fast_math = session->passes->settings.fast_math;
  o->no_cache = session->no_cache;
  o->tool = d->pipeline.tool;
  o->engine = d->interprets ? ENGINE_INTERPRETER : d->compiles ? ENGINE_JIT : ENGINE_BY_SIZE;
  return read_tolerance(session->ctx, "rtol", d->rtol, &o->tolerance.relative) &&
         read_tolerance(session->ctx, "atol", d->atol, &o->tolerance.absolute) &&
         (!d->overlap || read_overlap(session->ctx, d->overlap, &o->overlap));
}

typedef struct {
  Watcher watcher;
  Text previous;
} IrViewer;

static void show_change(Watcher *self, const char *pass, Module *module) {
  IrViewer *viewer = (IrViewer *)self;
  Text text = {};
  SCOPED_TEXT diff = {};
  op_print(module->root, (PrintOptions){}, &text);
  if (viewer->previous.size)
    text_add_line_diff(&diff, text_get_string(&viewer->previous), text_get_string(&text),
                       cli_should_use_color(stdout));
  if (diff.size) printf("=== %s\n%s", pass, text_get_string(&diff));
  text_free(&viewer->previous);
  viewer->previous = text;
}

static Module *create_second_program(Diff *d, Module *before) {
  IrViewer viewer = {{show_change}};
  Watcher *watcher = d->shows_ir && !d->prints_json ? &viewer.watcher : nullptr;
  if (watcher) show_change(watcher, "", before);
  const char *path = has_passes(d) ? nullptr : d->session->arguments.items[1];
  Module *after = path ? session_load_runnable(d->session, path, d->seed)
                       : pipeline_apply(&d->pipeline, before, watcher);
  if (watcher && path && after) show_change(watcher, path, after);
  text_free(&viewer.previous);
  return after;
}

// Those that bear on the verdict for one input.
static void add_repeated_flags(const Diff *d, Text *flags) {
  const CompareOptions *o = &d->options;
  if (d->rtol) text_printf(flags, " --rtol=%g", o->tolerance.relative);
  if (d->atol) text_printf(flags, " --atol=%g", o->tolerance.absolute);
  if (o->tolerance.ulps) text_printf(flags, " --ulp=%lld", (long long)o->tolerance.ulps);
  if (o->seed) text_printf(flags, " --seed=%lld", (long long)d->seed);
  if (o->fast_math) text_add(flags, " --fast-math");
  if (o->check_leaks) text_add(flags, " --check-leaks");
  if (o->engine) text_add(flags, d->interprets ? " --interpret" : " --jit");
  if (d->session->ctx->allow_unregistered) text_add(flags, " --allow-unregistered-dialect");
}

// Returns the directory, or null after an error message, which does not affect the verdict.
static const char *save_reproducer(Diff *d, Module *before, Module *after,
                                   const Difference *difference) {
  SCOPED_TEXT fresh = {};
  SCOPED_TEXT flags = {};
  text_printf(&fresh, "%s/weft-diff-XXXXXX", getenv("TMPDIR") ? getenv("TMPDIR") : P_tmpdir);
  const char *directory = d->directory ? d->directory : mkdtemp((char *)text_get_string(&fresh));
  if (!directory)
    cli_report_error("cannot make '%s': %s", text_get_string(&fresh), strerror(errno));
  add_repeated_flags(d, &flags);
  bool is_saved =
      directory && cli_save_reproducer(directory, before, after, difference,
                                       text_get_string(&flags), text_get_string(&d->pass_flags));
  return is_saved ? intern(before->ctx, directory) : nullptr;
}

static void print_report(const Diff *d, const Report *report) {
  SCOPED_TEXT text = {};
  if (d->prints_json)
    report_as_json(report, &text);
  else
    report_as_text(report, cli_should_use_color(stdout), &text);
  fputs(text_get_string(&text), stdout);
}

static void explain_difference(Diff *d, Module *before, Module *after, const Comparison *comparison,
                               const char *reduced) {
  CompareOptions repeat_options = get_repeat_options(&d->options, comparison);
  SCOPED_FAILING_PASS failing_pass =
      has_passes(d) ? find_failing_pass(&d->pipeline, before, &repeat_options) : (FailingPass){};
  print_report(d, &(Report){comparison, &failing_pass, reduced,
                            save_reproducer(d, before, after, &comparison->difference)});
}

// Returns false if the smaller program does not show the difference again.
static bool explain_reduced(Diff *d, Module *original, const Comparison *found) {
  CompareOptions repeat_options = get_repeat_options(&d->options, found);
  Module *before = reduce_module(&d->pipeline, original, &repeat_options, found->difference.kind);
  Module *after = pipeline_apply(&d->pipeline, before, nullptr);
  SCOPED_COMPARISON comparison =
      after ? compare_modules(before, after, &repeat_options) : (Comparison){};
  SCOPED_TEXT text = {};
  op_print(before->root, (PrintOptions){}, &text);
  if (comparison.verdict == VERDICT_DIFFERENT)
    explain_difference(d, before, after, &comparison, text_get_string(&text));
  if (after) module_free(after);
  module_free(before);
  return comparison.verdict == VERDICT_DIFFERENT;
}

static Verdict compare_programs(Diff *d, Module *before, Module *after) {
  SCOPED_COMPARISON comparison = compare_modules(before, after, &d->options);
  d->session->ctx->emits_remarks = false;
  if (comparison.verdict != VERDICT_DIFFERENT)
    print_report(d, &(Report){&comparison});
  else if (!d->reduces || !explain_reduced(d, before, &comparison))
    explain_difference(d, before, after, &comparison, nullptr);
  return comparison.verdict;
}

// For an outside tool, the file may hold ops that only the tool knows, such as a schedule.
static Module *load_first_program(Diff *d) {
  const char *path = d->session->arguments.items[0];
  if (!d->pipeline.tool) return session_load_runnable(d->session, path, d->seed);
  SCOPED_TEXT text = {};
  if (!cli_read_file(path, &text)) return nullptr;
  return tool_parse(d->session->ctx, d->pipeline.tool, d->pipeline.flags, cli_get_file_name(path),
                    &text);
}

static Verdict run_diff(Diff *d) {
  Module *before = load_first_program(d);
  Module *after = before ? create_second_program(d, before) : nullptr;
  session_report(d->session);
  Verdict verdict = after ? compare_programs(d, before, after) : VERDICT_ERROR;
  if (!after && d->prints_json) print_report(d, &(Report){&(Comparison){.verdict = verdict}});
  if (after) module_free(after);
  if (before) module_free(before);
  return verdict;
}

static void note_pass_flags(Diff *d) {
  FOR_EACH (flag, d->session->pass_flags) {
    text_add_char(&d->pass_flags, ' ');
    text_add_shell_word(&d->pass_flags, flag);
  }
  if (!d->pipeline.tool) return;
  text_add(&d->pass_flags, " --with ");
  text_add_shell_word(&d->pass_flags, d->pipeline.tool);
  if (d->session->ctx->allow_unregistered)
    vec_push(&d->session->pass_flags, "--allow-unregistered-dialect");
  d->pipeline.flags = (Strings){d->session->pass_flags.items, d->session->pass_flags.count};
}

// The passes of another tool need not be known here, and --with may follow them.
static bool has_tool(int argc, char **argv) {
  for (int i = 0; i < argc; i++) {
    const char *name = argv[i] + strspn(argv[i], "-");
    if (name != argv[i] && (!strcmp(name, "with") || !strncmp(name, "with=", strlen("with="))))
      return true;
  }
  return false;
}

static const char usage[] =
    "weft diff FILE PASSES... [ARG...] [options]\n"
    "       weft diff BEFORE AFTER [ARG...] [options]\n\n"
    "Runs each public function of both programs on the same inputs, and compares what they do.\n"
    "ARGs are as for `weft run`. Exits with 0 for same, 1 for different and 2 for trouble.";

int run_diff_command(int argc, char **argv) {
  SCOPED_SESSION session = session_new();
  Diff d = {&session, .pipeline = {session.passes}};
  CompareOptions *o = &d.options;
  const Flag *flags = FLAGS(
      {"e", "FUNC", "Compare just this function", &o->entry},
      {"with", "COMMAND", "Have this tool, such as mlir-opt, apply the passes", &d.pipeline.tool},
      {"reduce", nullptr, "Shrink the program while it still shows the difference",
       .is_on = &d.reduces},
      {"ir", nullptr, "Show what each pass changes", .is_on = &d.shows_ir},
      {"json", nullptr, "Report as JSON", .is_on = &d.prints_json},
      {"o", "DIR", "Save a reproducer there, not in a new temporary directory", &d.directory},
      {"rtol", "X", "Relative tolerance for floats", &d.rtol},
      {"atol", "X", "Absolute tolerance for floats", &d.atol},
      {"ulp", "N", "Tolerance in units in the last place", .number = &o->tolerance.ulps},
      {"inputs", "N", "How many inputs to try for each function", .number = &d.num_inputs},
      INPUT_FLAGS(o->size, d.seed),
      {"overlap", "A,B,N", "Start argument B at element N of argument A", &d.overlap},
      {"no-overlap", nullptr, "Never pass memrefs that overlap", .is_on = &o->no_overlap},
      {"check-leaks", nullptr, "Count a leak in the second program as a difference",
       .is_on = &o->check_leaks},
      {"interpret", nullptr, "Interpret also large inputs", .is_on = &d.interprets},
      {"jit", nullptr, "Compile also for small inputs", .is_on = &d.compiles},
      {"timeout", "SECONDS", "For one run of compiled code (30)", .number = &d.seconds});
  CommandLine line = {usage, flags, .takes_passes = true,
                      .only_lists_passes = has_tool(argc, argv)};
  bool is_ready = session_read_flags(&session, line, argc, argv);
  note_pass_flags(&d);
  Verdict verdict = is_ready && finish_options(&d) ? run_diff(&d) : VERDICT_ERROR;
  text_free(&d.pass_flags);
  return session.showed_help ? 0 : (int)verdict;
}
