// cmocka with the headers that it needs, and IR from and to text.
#pragma once
#include "ir/dialects/dialects.h"
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

// A context with the standard dialects.
Context *test_context();
// Parses and verifies, and fails the test with the diagnostics if either goes wrong.
Module *test_parse(Context *ctx, const char *source);
// The module's text, which lives as long as its context.
const char *test_print(Module *module);
