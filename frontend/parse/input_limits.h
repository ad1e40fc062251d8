// Quick looks at a text, which spare Tree-sitter one that is far past a limit.
#pragma once
#include <stddef.h>

// Where brackets nest far past MAX_NESTING, or null.
const char *find_excessive_nesting(const char *text, size_t size);
// Whether it has more than `limit` words, numbers, strings and marks, outside comments and the
// elements of `dense<...>`. The text ends with a null character, at `size` or later.
bool has_more_tokens(const char *text, size_t size, size_t limit);
