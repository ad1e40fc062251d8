// Having an outside program, such as mlir-opt, apply passes.
#pragma once
#include "frontend/compare/pipeline.h"

// As pipeline_apply. With a watcher, the tool is run once for each pass.
Module *tool_apply(const char *tool, Strings flags, Module *module, Watcher *watcher);
// Parses `text`. If Weft cannot read it, the tool reprints it in generic form, in which Weft keeps
// the ops that it does not know. Returns null with errors in the context.
Module *tool_parse(Context *ctx, const char *tool, Strings flags, const char *file, Text *text);
// Has the tool reprint `text` with its own syntax for such ops, if it can.
void tool_print_custom_form(Context *ctx, const char *tool, Strings flags, Text *text);
// Replaces `text` by what the command prints when it reads that. Returns false, with an error that
// starts with `description`, if the command fails.
bool filter_through_shell(Context *ctx, const char *description, const char *command, Text *text);
// Appends a word so that a shell reads it back as it is.
void text_add_shell_word(Text *text, const char *word);
