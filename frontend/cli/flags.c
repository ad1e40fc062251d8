// Reading a command's flags, and its help.
#include "frontend/cli/cli.h"
#include "ir/support/spelling.h"
#include "passes/manager/pipeline.h"
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { HELP_COLUMN = 36 };

typedef struct {
  Session *session;
  CommandLine line;
  VEC(Flag) flags;
  SPAN(char *) rest; // the arguments that are not yet read
  bool shows_help;
} FlagReader;

static void show_row(int indent, const char *name, const char *value, const char *help) {
  int width = printf("%*s%s%s", indent, "", name, value);
  bool fits = width <= HELP_COLUMN - 2;
  printf("%s%*s%s\n", fits ? "" : "\n", HELP_COLUMN - (fits ? width : 0), "", help);
}

static void show_pass(Context *ctx, const PassDef *def) {
  static const char *const values[] = {[OPTION_FLAG] = "",
                                       [OPTION_INT] = "=N",
                                       [OPTION_REAL] = "=X",
                                       [OPTION_INTS] = "=N,...",
                                       [OPTION_TEXT] = "=TEXT"};
  show_row(2, intern_printf(ctx, "--%s", def->name), "", def->summary);
  for (const PassOption *option = def->options; option && option->name; option++)
    show_row(6, option->name, values[option->kind],
             option->initial ? intern_printf(ctx, "%s (default: %s)", option->help, option->initial)
                             : option->help);
}

static int compare_passes(const void *a, const void *b) {
  return strcmp((*(const PassDef *const *)a)->name, (*(const PassDef *const *)b)->name);
}

static const char *add_dashes(Context *ctx, const char *name) {
  return intern_printf(ctx, "%s%s", name[0] && name[1] ? "--" : "-", name);
}

static void show_help(FlagReader *r) {
  Context *ctx = r->session->ctx;
  printf("Usage: %s\n\nOptions:\n", r->line.usage);
  show_row(2, "-O0, -O1, -O2, -O3", "", "How much to optimize");
  FOR_EACH (flag, r->flags)
    if (flag.help)
      show_row(2, add_dashes(ctx, flag.name),
               flag.value_name ? intern_printf(ctx, " %s", flag.value_name) : "", flag.help);
  if (!r->line.takes_passes) return;
  SCOPED VEC(const PassDef *) passes = {};
  vec_append(&passes, r->session->passes->registry);
  if (passes.count) qsort(passes.items, passes.count, sizeof(const PassDef *), compare_passes);
  printf("\nPasses, which take options as --pass=\"name=value name=value\":\n");
  FOR_EACH (def, passes) show_pass(ctx, def);
}

static bool reject_flag(FlagReader *r, const char *name) {
  Context *ctx = r->session->ctx;
  if (pass_manager_find(r->session->passes, name))
    return cli_report_error("this command takes no passes; run '--%s' with `weft opt` first", name);
  if (is_llvm_lowering(name)) return cli_report_error(LLVM_LOWERING_ERROR, name);
  FOR_EACH (later, r->rest)
    if (r->line.takes_passes && strstr(later, "-load-pass-plugin"))
      return cli_report_error("unknown option '%s'; name a plugin before its passes",
                              add_dashes(ctx, name));
  Spelling spelling = {name};
  FOR_EACH (flag, r->flags) spelling_consider(&spelling, flag.name);
  FOR_EACH (def, r->session->passes->registry)
    if (r->line.takes_passes) spelling_consider(&spelling, def->name);
  if (!spelling.best)
    return cli_report_error("unknown option '%s'; see --help", add_dashes(ctx, name));
  return cli_report_error("unknown option '%s'; did you mean '%s'?", add_dashes(ctx, name),
                          add_dashes(ctx, spelling.best));
}

static const char *take_argument(FlagReader *r) {
  if (!r->rest.count) return nullptr;
  r->rest = DROP(r->rest, 1);
  return r->rest.items[-1];
}

static bool set_flag(FlagReader *r, Flag flag, const char *value) {
  const char *name = add_dashes(r->session->ctx, flag.name);
  if (flag.is_on)
    return text_to_bool(value ? value : "true", flag.is_on) ||
           cli_report_error("'%s' takes true or false, not '%s'", name, value);
  value = value ? value : take_argument(r);
  if (!value) return cli_report_error("'%s' needs a value", name);
  if (flag.number)
    return text_to_int(value, flag.number) ||
           cli_report_error("'%s' takes an integer, not '%s'", name, value);
  if (flag.apply) return flag.apply(r->session, value);
  *flag.text = value;
  return true;
}

static bool list_pipeline(Session *session, const char *text) {
  vec_push(&session->pass_flags, intern_printf(session->ctx, "--pass-pipeline=%s", text));
  return true;
}

static bool add_pipeline(Session *session, const char *text) {
  return list_pipeline(session, text) && pass_manager_add_pipeline(session->passes, text);
}

static bool load_plugin(Session *session, const char *path) {
  return weft_load_plugin(session->api, path);
}

static bool load_schedule(Session *session, const char *path) {
  SCOPED_TEXT text = {};
  return cli_read_file(path, &text) && weft_set_schedule(session->api, cli_get_file_name(path),
                                                         text_get_string(&text), text.size);
}

bool session_add_optimizer(Session *session) {
  FOR_EACH (step, session->passes->steps)
    if (!strcmp(step.def->name, "weft-optimize")) return true;
  vec_push(&session->pass_flags, "-O3");
  return pass_manager_add_level(session->passes, 3);
}

// A schedule implies the optimizer that applies it.
static bool prepare_schedule(const FlagReader *r) {
  Session *session = r->session;
  if (!session->api->schedules.input) return true;
  if (session->level == 0 || session->level == 1 || r->line.only_lists_passes)
    return cli_report_error("'--schedule' needs Weft's optimizer, at -O2 or -O3");
  return !r->line.takes_passes || r->line.compiles || session_add_optimizer(session);
}

static bool set_level(FlagReader *r, const char *level) {
  if (level[0] < '0' || level[0] > '3' || level[1])
    return cli_report_error("there is no level '-O%s'; they go from -O0 to -O3", level);
  r->session->level = level[0] - '0';
  return !r->line.takes_passes || r->line.compiles ||
         pass_manager_add_level(r->session->passes, r->session->level);
}

static bool read_flag(FlagReader *r, const char *written) {
  const char *argument = written + (written[1] == '-' ? 2 : 1);
  size_t size = strcspn(argument, "=");
  const char *name = intern_bytes(r->session->ctx, argument, size);
  const char *value = argument[size] ? argument + size + 1 : nullptr;

  FOR_EACH (flag, r->flags)
    if (!strcmp(flag.name, name)) return set_flag(r, flag, value);
  vec_push(&r->session->pass_flags, written);
  if (r->line.only_lists_passes) return true;
  if (name[0] == 'O') return set_level(r, argument + 1);
  if (r->line.takes_passes && pass_manager_find(r->session->passes, name))
    return pass_manager_add(r->session->passes, name, value);
  return reject_flag(r, name);
}

static bool is_flag(const char *argument) {
  if (argument[0] != '-' || !argument[1]) return false;
  return !isdigit((unsigned char)argument[1]) && argument[1] != '.' &&
         strcasecmp(argument, "-inf") != 0 && strcasecmp(argument, "-nan") != 0;
}

static void add_flags(FlagReader *r, const Flag *flags) {
  for (; flags && flags->name; flags++) vec_push(&r->flags, *flags);
}

bool session_read_flags(Session *session, CommandLine line, int argc, char **argv) {
  FlagReader r = {session, line, .rest = {argv, argc}};
  add_flags(&r, line.flags);
  if (line.takes_passes)
    add_flags(&r,
              FLAGS({"pass-pipeline", "TEXT", "Run passes, as in builtin.module(func.func(cse))",
                     .apply = line.only_lists_passes ? list_pipeline : add_pipeline}));
  add_flags(&r, FLAGS({"fast-math", nullptr, "Allow floating-point results to change",
                       .is_on = &session->passes->settings.fast_math},
                      {"no-cache", nullptr, "Neither use nor keep compiled code from other runs",
                       .is_on = &session->no_cache},
                      {"schedule", "FILE", "Optimize loops as this schedule says",
                       .apply = load_schedule},
                      {"remarks", nullptr, "Say what each pass did or declined to do",
                       .is_on = &session->ctx->emits_remarks},
                      {"allow-unregistered-dialect", nullptr, "Keep ops of unknown dialects",
                       .is_on = &session->ctx->allow_unregistered},
                      {"load-pass-plugin", "FILE",
                       "Add a plugin's passes, for the flags after this", .apply = load_plugin},
                      {"load-dialect-plugin", "FILE", "Add a plugin's ops", .apply = load_plugin},
                      {"help", nullptr, "Show this text", .is_on = &r.shows_help},
                      {"h", .is_on = &r.shows_help}));
  bool is_valid = true, takes_flags = true;
  for (const char *argument; is_valid && !r.shows_help && (argument = take_argument(&r));) {
    if (takes_flags && !strcmp(argument, "--"))
      takes_flags = false;
    else if (takes_flags && is_flag(argument))
      is_valid = read_flag(&r, argument);
    else
      vec_push(&session->arguments, argument);
  }
  is_valid = is_valid && (r.shows_help || prepare_schedule(&r));
  session->showed_help = r.shows_help;
  if (r.shows_help) show_help(&r);
  vec_free(&r.flags);
  return session_report(session) && is_valid && !r.shows_help;
}
