// `weft opt`: reads IR, runs passes and prints the result.
#include "backend/target/target.h"
#include "frontend/cli/cli.h"
#include "frontend/cli/expectations.h"
#include "frontend/launcher/launcher.h"
#include "frontend/parse/parse.h"
#include "ir/syntax/printer.h"
#include "passes/schedule/file.h"
#include <stdio.h>
#include <string.h>

static const char split_marker[] = "// -----";

typedef struct {
  PassObserver observer; // first, so that its callbacks can find the rest
  const char *output, *target;
  PrintOptions print;
  bool print_schedule, split, verify_diagnostics, timing, statistics;
  bool dump_before_all, dump_after_all, dump_after_change;
  const char *dump_before, *dump_after; // names of passes, with commas between
  double reading_seconds, printing_seconds;
} Opt;

static bool is_listed(const char *name, const char *list) {
  for (size_t size; list && *list; list += size + (list[size] == ',')) {
    size = strcspn(list, ",");
    if (size == strlen(name) && !strncmp(list, name, size)) return true;
  }
  return false;
}

static void dump_ir(const Opt *opt, const char *when, const PassStep *step, Op *root) {
  SCOPED_TEXT text = {};
  text_printf(&text, "// -----// IR Dump %s %s //----- //\n", when, step->text);
  op_print(root, opt->print, &text);
  fprintf(stderr, "%s\n\n", text_get_string(&text));
}

static void before_pass(PassObserver *self, const PassStep *step, Op *root) {
  const Opt *opt = (const Opt *)self;
  if (opt->dump_before_all || is_listed(step->def->name, opt->dump_before))
    dump_ir(opt, "Before", step, root);
}

static void after_pass(PassObserver *self, const PassStep *step, Op *root, bool changed) {
  const Opt *opt = (const Opt *)self;
  bool is_chosen =
      opt->dump_after ? is_listed(step->def->name, opt->dump_after) : opt->dump_after_change;
  if ((is_chosen || opt->dump_after_all) && (changed || !opt->dump_after_change))
    dump_ir(opt, "After", step, root);
}

static void show_time(const char *name, double seconds, double total) {
  fprintf(stderr, "%10.4f (%5.1f%%)  %s\n", seconds, 100 * seconds / total, name);
}

static void show_timing(const Opt *opt, PassManager *passes, double total) {
  fprintf(stderr, "Execution time report, in seconds\n");
  show_time("Parser", opt->reading_seconds, total);
  FOR_EACH (entry, passes->totals)
    show_time(((const PassDef *)entry.key)->name, ((PassTotals *)entry.value)->seconds, total);
  show_time("Output", opt->printing_seconds, total);
  show_time("Rest", total - opt->reading_seconds - passes->seconds - opt->printing_seconds, total);
  show_time("Total", total, total);
}

static void show_statistics(PassManager *passes) {
  fprintf(stderr, "Pass statistics report\n");
  FOR_EACH (entry, passes->totals) {
    fprintf(stderr, "%s\n", ((const PassDef *)entry.key)->name);
    FOR_EACH (statistic, ((PassTotals *)entry.value)->statistics)
      fprintf(stderr, "%10td  %s\n", POINTER_TO_INT(statistic.value), (const char *)statistic.key);
  }
}

static bool transform_case(Session *session, Opt *opt, Location at, const char *text, size_t size,
                           Text *out) {
  double start = read_clock_seconds();
  Module *module = cli_has_ending(at.file, ".c")
                       ? load_c_file(session->ctx, at.file, false)
                       : parse_module_at(session->ctx, at.file, at.line, text, size);
  opt->reading_seconds += read_clock_seconds() - start;
  ScheduleFiles *schedules = session->passes->settings.schedule_files;
  if (opt->print_schedule) start_recording_schedules(schedules, session->ctx);
  bool succeeded = module && pass_manager_run(session->passes, module);
  SCOPED_TEXT discarded = {};
  if (opt->print_schedule) print_recorded_schedules(schedules, succeeded ? out : &discarded);
  Text *report = &session->passes->report;
  if (report->size) fwrite(report->bytes, 1, report->size, stdout);
  text_free(report);
  if (succeeded && !opt->print_schedule) {
    start = read_clock_seconds();
    op_print(module->root, opt->print, out);
    text_add_char(out, '\n');
    opt->printing_seconds += read_clock_seconds() - start;
  }
  if (module) module_free(module);
  if (opt->verify_diagnostics) check_expectations(session->ctx, at, text, size);
  return session_report(session);
}

// A case that fails prints nothing, and the rest go on.
static bool transform_cases(Session *session, Opt *opt, const char *file, Text *input, Text *out) {
  Location at = {intern(session->ctx, file), 1, 1};
  const char *text = input->bytes, *end = text + input->size;
  for (bool succeeded = true;;) {
    const char *marker =
        opt->split ? memmem(text, end - text, split_marker, strlen(split_marker)) : nullptr;
    succeeded &= transform_case(session, opt, at, text, (marker ? marker : end) - text, out);
    if (!marker) return succeeded;
    text_printf(out, "%s\n", split_marker);
    for (; text < marker; text++) at.line += *text == '\n';
    text += strlen(split_marker);
    text += strspn(text, "-");
  }
}

static bool read_flags(Session *session, Opt *opt, int argc, char **argv) {
  bool ignored;
  const Flag *flags = FLAGS(
      {"o", "FILE", "Write there instead of to standard output", &opt->output},
      {"target", "NAME", "Tune for one of: " TARGET_NAMES, &opt->target},
      {"print-schedule", nullptr, "Print the schedule that -O3 chooses, instead of the IR",
       .is_on = &opt->print_schedule},
      {"split-input-file", nullptr, "Treat the parts between `// -----` as files of their own",
       .is_on = &opt->split},
      {"verify-diagnostics", nullptr, "Hold diagnostics against `expected-error {{...}}` comments",
       .is_on = &opt->verify_diagnostics},
      {"verify-each", nullptr, "Verify after each pass (on unless =false)",
       .is_on = &session->passes->verify_each},
      {"mlir-print-op-generic", nullptr, "Print the generic form", .is_on = &opt->print.generic},
      {"mlir-print-debuginfo", nullptr, "Print locations", .is_on = &opt->print.debug_info},
      {"mlir-print-local-scope", nullptr, "Print no aliases", .is_on = &opt->print.local_scope},
      {"mlir-print-ir-before-all", nullptr, "Show the IR before each pass",
       .is_on = &opt->dump_before_all},
      {"mlir-print-ir-after-all", nullptr, "Show the IR after each pass",
       .is_on = &opt->dump_after_all},
      {"mlir-print-ir-after-change", nullptr, "Show the IR after the passes that change it",
       .is_on = &opt->dump_after_change},
      {"mlir-print-ir-before", "PASS,...", "Show the IR before these passes", &opt->dump_before},
      {"mlir-print-ir-after", "PASS,...", "Show the IR after these passes", &opt->dump_after},
      {"mlir-timing", nullptr, "Show how long each pass took", .is_on = &opt->timing},
      {"mlir-pass-statistics", nullptr, "Show how much each pass did", .is_on = &opt->statistics},
      // Weft always behaves as these ask.
      {"mlir-disable-threading", .is_on = &ignored},
      {"mlir-print-ir-module-scope", .is_on = &ignored});
  CommandLine line = {"weft opt [FILE] [passes] [options]", flags, .takes_passes = true};
  if (!session_read_flags(session, line, argc, argv)) return false;
  FOR_EACH (argument, session->arguments)
    if (session->arguments.count > 1 && strchr(argument, '='))
      return cli_report_error("a pass takes its options after '=', as in --PASS=\"%s\"", argument);
  if (session->arguments.count > 1)
    return cli_report_error("`weft opt` reads one file, but got '%s' and '%s'",
                            session->arguments.items[0], session->arguments.items[1]);
  if (opt->print_schedule && !session_add_optimizer(session)) return false;
  return find_target(session->ctx, opt->target, &session->passes->settings.target);
}

int run_opt_command(int argc, char **argv) {
  double start = read_clock_seconds();
  SCOPED_SESSION session = session_new();
  SCOPED_TEXT input = {};
  SCOPED_TEXT out = {};
  Opt opt = {{before_pass, after_pass}, .output = "-"};
  if (!read_flags(&session, &opt, argc, argv)) return !session.showed_help;
  const char *path = session.arguments.count ? session.arguments.items[0] : "-";
  if (!cli_read_file(path, &input)) return 1;
  session.passes->observer = &opt.observer;
  bool succeeded = transform_cases(&session, &opt, cli_get_file_name(path), &input, &out);
  if (succeeded || !strcmp(opt.output, "-"))
    succeeded &= cli_write_file(opt.output, out.bytes, out.size);
  if (opt.statistics) show_statistics(session.passes);
  if (opt.timing) show_timing(&opt, session.passes, read_clock_seconds() - start);
  return !succeeded;
}
