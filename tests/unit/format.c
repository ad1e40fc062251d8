// The format engine, on rows that an embedder might write.
#include "frontend/parse/parse.h"
#include "ir/dialects/constraints.h"
#include "ir/syntax/format_elements.h"
#include "tests/support/unit.h"
#include <string.h>

static const OpDef pick = {
    "t.pick",
    .operands = PARTS({"from", &any_vector}, {"at", &index_type, VARIADIC},
                      {"fallback", &any_type, OPTIONAL}),
    .results = PARTS({"result", &any_type}),
    .attrs = ATTR_PARTS({"checked", &unit_attr, OPTIONAL}, {"lanes", &i64_list_attr},
                        {"hot", &bool_attr, ONE, get_false_attr}),
    .rules = RULES({"result", "from", derive_element}, {"fallback", "result"}),
    .traits = TRAIT_SEGMENTED,
    .format = "{ checked$checked} $from[$at]{ or $fallback} lanes $lanes@attrs : @type(from)"};
static const OpDef broken = {"t.broken", .format = " $nothing"};
static const OpDef plain = {"t.plain"};
static const Dialect dialect = {"t", OP_DEFS(&pick, &broken, &plain)};

// Returns the printed module or the first error.
static const char *read_op(Context *ctx, const char *op) {
  const char *source = intern_printf(
      ctx, "func.func @f(%%v: vector<2xf32>, %%i: index, %%x: f32) {\n%s\nreturn\n}", op);
  context_truncate_diagnostics(ctx, 0);
  Module *module = parse_module(ctx, "test", source, strlen(source));
  if (!module) return ctx->diagnostics.items[0].message;
  const char *text = test_print(module);
  module_free(module);
  return text;
}

static void formats_read_and_print(void **state) {
  static const char *const cases[][2] = {
      {"t.pick %v[] lanes [] : vector<2xf32>", "%0 = t.pick %arg0[] lanes [] : vector<2xf32>\n"},
      {"t.pick checked %v[%i, %i] or %x lanes [1, -2] {hot = true, z} : vector<2xf32>",
       "t.pick checked %arg0[%arg1, %arg1] or %arg2 lanes [1, -2] {hot = true, z} : vector<2xf32>"},
      {"t.pick %v[] lanes [3] {hot = false} : vector<2xf32>", "lanes [3] : vector<2xf32>"},
      {"t.pick %v[] or %i lanes [] : vector<2xf32>", "f32"},
      {"t.pick %v[] or lanes [] : vector<2xf32>", "expected"},
      {"t.pick %x[] lanes [] : f32", "cannot take 'f32' as the type of 'from'"},
      {"return %i, %i : index", "has 2 operands, but 1 types"},
      {"t.broken", "its format has the unknown part 'nothing'"},
      {"t.plain", "generic form"},
      {"\"t.broken\"() : () -> ()", "\"t.broken\"() : () -> ()"},
  };
  Context *ctx = test_context();
  context_add_dialect(ctx, &dialect);
  for (int i = 0; i < COUNT_OF(cases); i++) {
    const char *actual = read_op(ctx, cases[i][0]);
    if (!strstr(actual, cases[i][1])) fail_msg("'%s' gave '%s'", cases[i][0], actual);
  }
  context_free(ctx);
}

static void all_standard_formats_compile(void **state) {
  Context *ctx = test_context();
  FOR_EACH (entry, ctx->ops) {
    const OpDef *def = entry.value;
    if (format_of(ctx, def)->mistake) fail_msg("%s: %s", def->name, format_of(ctx, def)->mistake);
  }
  context_free(ctx);
}

int main() {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(formats_read_and_print),
      cmocka_unit_test(all_standard_formats_compile),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
