// Reading MLIR text.
#pragma once
#include "ir/core/op.h"

// Returns the verified module, or null with errors in the context. `text` needs no NUL and may be
// freed afterwards: the context keeps a copy under the name `file`, for showing diagnostics.
Module *parse_module(Context *ctx, const char *file, const char *text, size_t size);
// The same for a part of a file, whose first line has the number `first_line`. Render a part's
// diagnostics before reading the next.
Module *parse_module_at(Context *ctx, const char *file, int first_line, const char *text,
                        size_t size);

// One type or attribute and nothing else; null after an error.
Type *parse_type_text(Context *ctx, const char *text);
Attr *parse_attr_text(Context *ctx, const char *text);
