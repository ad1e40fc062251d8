// Diagnostics as people read them.
#pragma once
#include "ir/core/context.h"

// Keeps a copy of a file's text, or of its part from `first_line` on, in place of any earlier one.
// Returns the copy.
const char *source_register(Context *ctx, const char *file, int first_line, const char *text,
                            size_t size);
// "error", "warning", "remark" or "note".
const char *get_severity_name(Severity severity);
// Appends `file:line:col: error: message`, then the source line and a caret if the file is known.
void diagnostic_render(Context *ctx, Diagnostic diagnostic, bool color, Text *out);
// Appends all of the context's diagnostics, and leaves them there.
void diagnostics_render(Context *ctx, bool color, Text *out);
