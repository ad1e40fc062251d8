// --verify-diagnostics: comments such as `// expected-error @+1 {{text}}` in the input.
#pragma once
#include "ir/core/context.h"

// Replaces the context's diagnostics with errors about those that `text`, which starts at `start`,
// does not expect and about expected ones that are missing. Notes need not be expected.
void check_expectations(Context *ctx, Location start, const char *text, size_t size);
