// A context for each test of the C API, and what the test has compiled in it.
#pragma once
#include "frontend/api/include/weft.h"
#include "tests/support/unit.h"

typedef struct {
  WeftContext *context;
  WeftModule *module;
  WeftExecutable *code;
} Fixture;

int fixture_new(void **state);
int fixture_free(void **state);
#define API_TEST(test) cmocka_unit_test_setup_teardown(test, fixture_new, fixture_free)

// These replace the fixture's module or code, and fail the test on an error. The file is "k.mlir".
WeftModule *fixture_parse(Fixture *f, const char *source);
// Returns the function @f of `source` or, if that is null, of the fixture's module.
const WeftFunction *fixture_compile(Fixture *f, const char *source, WeftOptions options);

void assert_contains(const char *text, const char *part);
// Takes the diagnostics, which must contain `part`.
void assert_diagnosed(Fixture *f, const char *part);
// Fails the test unless the module's text contains `part`.
void assert_prints(Fixture *f, const char *part);

#define DATA(...) COUNT_OF(((WeftData[]){__VA_ARGS__})), ((WeftData[]){__VA_ARGS__})
