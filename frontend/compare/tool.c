#include "frontend/compare/tool.h"
#include "frontend/parse/parse.h"
#include "ir/support/file.h"
#include "ir/syntax/printer.h"
#include <errno.h>
#include <spawn.h>

#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

typedef VEC_OF(const char *, Strings) StringVec;
enum { NUM_STREAMS = 3, MAX_STDERR_BYTES = 2000 };

void text_add_shell_word(Text *text, const char *word) {
  static const char safe_characters[] =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_=+.,/:@";
  if (*word && !word[strspn(word, safe_characters)]) {
    text_add(text, word);
    return;
  }
  text_add_char(text, '\'');
  for (; *word; word++) text_add(text, *word == '\'' ? "'\\''" : (char[]){*word, 0});
  text_add_char(text, '\'');
}

// Feeds it streams[0] and collects the other two. Returns whether it succeeded.
static bool run_shell(const char *command, Text *streams) {
  int files[NUM_STREAMS], status = -1;
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (int i = 0; i < NUM_STREAMS; i++) {
    files[i] = memfd_create("stream", MFD_CLOEXEC);
    posix_spawn_file_actions_adddup2(&actions, files[i], i);
  }
  pid_t child = 0;
  if (pwrite(files[0], streams[0].bytes, streams[0].size, 0) == (ssize_t)streams[0].size &&
      !posix_spawn(&child, "/bin/sh", &actions, nullptr,
                   (char *[]){"sh", "-c", (char *)command, nullptr}, environ))
    while (waitpid(child, &status, 0) < 0 && errno == EINTR) continue;
  posix_spawn_file_actions_destroy(&actions);
  for (int i = 0; i < NUM_STREAMS; i++) {
    if (i && (lseek(files[i], 0, SEEK_SET) || !descriptor_read(files[i], &streams[i]))) status = -1;
    close(files[i]);
  }
  return !status;
}

bool filter_through_shell(Context *ctx, const char *description, const char *command, Text *text) {
  Text streams[NUM_STREAMS] = {*text};
  bool succeeded = run_shell(command, streams) ||
                   report_error_at(ctx, (Location){}, "%s failed:\n%.*s", description,
                                   MAX_STDERR_BYTES, text_get_string(&streams[2]));
  text_free(&streams[succeeded ? 0 : 1]);
  text_free(&streams[2]);
  *text = streams[succeeded];
  return succeeded;
}

static bool filter_through_tool(Context *ctx, const char *tool, Strings flags, Text *text) {
  SCOPED_TEXT command = {};
  text_add(&command, tool);
  FOR_EACH (flag, flags) {
    text_add_char(&command, ' ');
    text_add_shell_word(&command, flag);
  }
  return filter_through_shell(ctx, intern_printf(ctx, "`%s`", text_get_string(&command)),
                              text_get_string(&command), text);
}

static bool starts_with(const char *text, const char *prefix) {
  return !strncmp(text, prefix, strlen(prefix));
}

// Whether the flag is one that every run of the tool needs, and no pass.
static bool is_setting(const char *flag) {
  const char *name = flag + strspn(flag, "-");
  return starts_with(name, "mlir-") || starts_with(name, "allow-") || starts_with(name, "load-");
}

// Leaves `text` as it is, with no diagnostic, if the tool fails. Without `runs_passes`, it only
// reprints.
static bool try_tool(Context *ctx, const char *tool, Strings flags, bool runs_passes,
                     bool is_generic, Text *text) {
  SCOPED StringVec chosen = {};
  FOR_EACH (flag, flags)
    if ((runs_passes || is_setting(flag)) && !strstr(flag, "print-op-generic"))
      vec_push(&chosen, flag);
  if (is_generic) vec_push(&chosen, "--mlir-print-op-generic");
  int first_diagnostic = ctx->diagnostics.count;
  bool succeeded = filter_through_tool(ctx, tool, chosen.span, text);
  context_truncate_diagnostics(ctx, first_diagnostic);
  return succeeded;
}

void tool_print_custom_form(Context *ctx, const char *tool, Strings flags, Text *text) {
  try_tool(ctx, tool, flags, false, false, text);
}

// Forgets the errors of the first attempt, which start at `first_diagnostic`.
static Module *parse_generic_form(Context *ctx, int first_diagnostic, const char *file,
                                  Text *text) {
  context_truncate_diagnostics(ctx, first_diagnostic);
  bool allows_unregistered = ctx->allow_unregistered;
  ctx->allow_unregistered = true;
  Module *module = parse_module(ctx, intern_printf(ctx, "%s in generic form", file),
                                text_get_string(text), text->size);
  ctx->allow_unregistered = allows_unregistered;
  return module;
}

Module *tool_parse(Context *ctx, const char *tool, Strings flags, const char *file, Text *text) {
  int first_diagnostic = ctx->diagnostics.count;
  Module *module = parse_module(ctx, file, text_get_string(text), text->size);
  if (module || !try_tool(ctx, tool, flags, false, true, text)) return module;
  return parse_generic_form(ctx, first_diagnostic, file, text);
}

// The second attempt uses the generic form both ways: Weft knows no syntax of other dialects, and
// some of MLIR's own, such as a bare `vector.print`, is ambiguous.
static Module *run_tool(const char *tool, Strings flags, Module *module) {
  Context *ctx = module->ctx;
  const char *file = intern_printf(ctx, "<output of %s>", tool);
  int first_diagnostic = ctx->diagnostics.count;
  SCOPED_TEXT text = {};
  op_print(module->root, (PrintOptions){}, &text);
  Module *result = filter_through_tool(ctx, tool, flags, &text)
                       ? parse_module(ctx, file, text_get_string(&text), text.size)
                       : nullptr;
  if (result) return result;
  text.size = 0;
  op_print(module->root, (PrintOptions){.generic = true}, &text);
  if (!try_tool(ctx, tool, flags, true, true, &text)) return nullptr;
  return parse_generic_form(ctx, first_diagnostic, file, &text);
}

// Adds one `--pass-pipeline=outer(inner(pass))` for each pass of a pipeline.
static void split_pipeline(Context *ctx, const char *text, StringVec *steps) {
  SCOPED_TEXT anchors = {};
  SCOPED IntVec outer_sizes = {};
  const char *start = text;
  for (int braces = 0;; text++) {
    braces += (*text == '{') - (*text == '}');
    if (*text && (braces || !strchr("(),", *text))) continue;
    start += strspn(start, " \t\n");
    if (*text == '(') {
      vec_push(&outer_sizes, (int64_t)anchors.size);
      text_add_bytes(&anchors, start, (size_t)(text + 1 - start));
    } else if (start < text) {
      SCOPED_TEXT step = {};
      text_printf(&step, "--pass-pipeline=%s%.*s", text_get_string(&anchors), (int)(text - start),
                  start);
      for (int i = 0; i < outer_sizes.count; i++) text_add_char(&step, ')');
      vec_push(steps, intern(ctx, text_get_string(&step)));
    }
    if (!*text) return;
    if (*text == ')' && outer_sizes.count) anchors.size = (size_t)vec_pop(&outer_sizes);
    start = text + 1;
  }
}

Module *tool_apply(const char *tool, Strings flags, Module *module, Watcher *watcher) {
  if (!watcher) return run_tool(tool, flags, module);
  SCOPED StringVec steps = {};
  SCOPED StringVec settings = {};
  FOR_EACH (flag, flags) {
    const char *name = flag + strspn(flag, "-");
    if (starts_with(name, "pass-pipeline="))
      split_pipeline(module->ctx, strchr(name, '=') + 1, &steps);
    else if (is_setting(flag))
      vec_push(&settings, flag);
    else
      vec_push(&steps, flag);
  }
  Module *current = module_clone(module);
  FOR_EACH (step, steps) {
    vec_push(&settings, step);
    Module *next = run_tool(tool, settings.span, current);
    settings.count--;
    module_free(current);
    if (!next) return nullptr;
    watcher->changed(watcher, step + strspn(step, "-"), current = next);
  }
  return current;
}
