// What file tests cannot show of reading: odd bytes, the limits, and how diagnostics look.
#include <string.h>

#include "frontend/parse/diagnostics.h"
#include "frontend/parse/input_limits.h"
#include "frontend/parse/parse.h"
#include "ir/core/limits.h"
#include "tests/support/unit.h"

static void append_repeated(Text *text, const char *fragment, int count) {
  for (int i = 0; i < count; i++) text_add(text, fragment);
}

// `error` is part of the one error that the text must give, or null if it is valid.
static void expect_error(const char *bytes, size_t size, const char *error) {
  Context *ctx = test_context();
  ctx->allow_unregistered = true;
  Module *module = parse_module(ctx, "in.mlir", bytes, size);
  assert_int_equal(module == nullptr, error != nullptr);
  assert_int_equal(ctx->num_errors, error != nullptr);
  if (error && !strstr(ctx->diagnostics.items[0].message, error))
    fail_msg("%s", ctx->diagnostics.items[0].message);
  if (module) module_free(module);
  context_free(ctx);
}

static void expect_nested(const char *start, const char *open, const char *middle,
                          const char *close, const char *end, int depth, const char *error) {
  SCOPED_TEXT text = {};
  text_add(&text, start);
  append_repeated(&text, open, depth);
  text_add(&text, middle);
  append_repeated(&text, close, depth);
  text_add(&text, end);
  expect_error(text.bytes, text.size, error);
}

static void accepts_crlf_and_byte_order_mark(void **state) {
  static const char marked[] = "\xEF\xBB\xBF"
                               "func.func @f() { // \xFF\r\n\treturn\r\n}";
  expect_error(marked, sizeof marked - 1, nullptr);
  expect_error("", 0, nullptr);
  expect_error("#a = #b.c<\0>", 12, "null character");
  expect_error("// only a comment", 17, nullptr);
  expect_error("ML\xEFR\x0D", 5, "bytecode");
  expect_error("\177ELF\2\1", 6, "binary file");
  expect_error("func.func @f() {", 16, "before the end");
  expect_error("\x01\x02", 2, "expected an operation");
  expect_nested("#s = \"", "\\\"", "", "", "", 200000, "unterminated string");
}

static void refuses_deep_nesting(void **state) {
  const int valid = MAX_NESTING - 8, deep = 20000;
  expect_nested("", "module {", "", "}", "", valid, nullptr);
  expect_nested("", "module {", "", "}", "", deep, "limit");
  expect_nested("#m = affine_map<(i) -> (", "(", "i", ")", ")>", valid, nullptr);
  expect_nested("#m = affine_map<(i) -> (", "(", "i", ")", ")>", deep, "limit");
  expect_nested("#m = affine_map<(i) -> (", "-", "i", "", ")>", deep, "limit");
  expect_nested("#m = affine_map<(i, j) -> (i", " + j + i mod 3", "", "", ")>", deep, "limit");
  expect_nested("#a = ", "[", "", "]", "", deep, "limit");
  expect_nested("!t = ", "tuple<", "", ">", "", deep, "limit");
  expect_nested("#l = loc(", "\"a\"(", "unknown", ")", ")", deep, "limit");
  expect_nested("#d = dense<", "[", "1", "]", "> : tensor<1xi8>", MAX_NESTING, "shape");
  expect_nested("", "module {", "", "}", "", MAX_NESTING + 1, "limit");
  expect_nested("", "module {\n", "", "}\n", "", 200000, "limit");
  expect_nested("", "(>", "", "", "", 200000, "limit");
  expect_nested("#m = affine_map<(i) -> (", "-", "", "", "", 100000, "limit");
  expect_nested("#s = \"", "{", "\" // ", "(", "", deep, nullptr);
}

static void refuses_large_types(void **state) {
  expect_nested("!t = tensor<", "1x", "f32", "", ">", MAX_RANK, nullptr);
  expect_nested("!t = tensor<", "1x", "f32", "", ">", MAX_RANK + 1, "limit");
  expect_nested("!t = vector<", "65536x", "f32", "", ">", 2, "limit");
  expect_nested("!t = vector<", "65536x", "f32", "", ">", 8, "limit");
}

static void refuses_exponential_aliases(void **state) {
  SCOPED_TEXT doubling = {};
  SCOPED_TEXT chain = {};
  text_add(&doubling, "#a0 = 1\n");
  text_add(&chain, "!t0 = i1\n");
  for (int i = 0; i < 5000; i++) {
    text_printf(&doubling, "#a%d = [#a%d, #a%d]\n", i + 1, i, i);
    text_printf(&chain, "!t%d = tuple<!t%d>\n", i + 1, i);
  }
  expect_error(doubling.bytes, doubling.size, "limit");
  expect_error(chain.bytes, chain.size, "limit");
}

static void refuses_huge_dictionaries(void **state) {
  SCOPED_TEXT text = {};
  text_add(&text, "#d = {");
  for (int i = 0; i < MAX_DICTIONARY_ENTRIES; i++) text_printf(&text, "k%d, ", i);
  text_add(&text, "last}");
  expect_error(text.bytes, text.size, "limit");
}

static void stops_after_many_errors(void **state) {
  SCOPED_TEXT text = {};
  append_repeated(&text, "no.such %x\n", 10 * MAX_ERRORS);
  Context *ctx = test_context();
  assert_null(parse_module(ctx, "in.mlir", text.bytes, text.size));
  assert_int_equal(ctx->num_errors, MAX_ERRORS);
  context_free(ctx);
}

// Under a sanitizer, this also shows that the tree is freed.
static void aborts_on_unbounded_errors(void **state) {
  static const char *const cases[][2] = {{"", "!t = memref<4xf32,>\n"},
                                         {"!t = tuple<", "memref<f32 1 2>"},
                                         {"!t = tuple<", "loc(\"a\":) "},
                                         {"#m = affine_map<", "%a "},
                                         {"", "module {\n!t = memref<4xf32,>\n}\n"}};
  for (int i = 0; i < COUNT_OF(cases); i++) {
    SCOPED_TEXT text = {};
    text_printf(&text, "module {}\n%s", cases[i][0]);
    append_repeated(&text, cases[i][1], 200000);
    Context *ctx = test_context();
    assert_null(parse_module(ctx, "in.mlir", text.bytes, text.size));
    assert_in_range(ctx->diagnostics.items[0].loc.line, 2, 3);
    context_free(ctx);
  }
}

static void counts_tokens_before_parsing(void **state) {
  static const char text[] = "%a.b = x.y 1.5, \"a b\" // c d\n dense <[1, 2, 3]> 1.1.1";
  assert_true(has_more_tokens(text, strlen(text), 10));
  assert_false(has_more_tokens(text, strlen(text), 11));
  expect_nested("#a = [", "1,", "1", "", "]", MAX_TOKENS / 4, "more tokens than the limit");
  expect_nested("", "a,b,c,d,e,f,g,h\n}", "", "", "", MAX_TOKENS / 15,
                "more tokens than the limit");
}

static void shows_the_line_and_a_caret(void **state) {
  static const char part[] = "\n\t#a = [\"\xC3\xA9\", \033]\r\n";
  Context *ctx = test_context();
  SCOPED_TEXT plain = {};
  SCOPED_TEXT colored = {};
  assert_null(parse_module_at(ctx, "in.mlir", 10, part, sizeof part - 1));
  diagnostics_render(ctx, false, &plain);
  diagnostics_render(ctx, true, &colored);
  assert_string_equal(text_get_string(&plain), "in.mlir:11:14: error: expected an attribute value\n"
                                               "\t#a = [\"\xC3\xA9\", ?]\n"
                                               "\t           ^\n");
  assert_non_null(strstr(text_get_string(&colored), "\033[1;31merror: "));
  context_free(ctx);
}

// Long enough to be parsed in chunks, with a brace at the start of each line.
static void long_texts_keep_their_positions(void **state) {
  const char *const lines[] = {"module {\n  } ", "\"a.b\"() ({\n}) : () -> () ",
                               "\"a.b\"() {k = #a.b<{\n}>} : () -> () "};
  for (int i = 0; i < COUNT_OF(lines); i++) {
    SCOPED_TEXT text = {};
    text_add(&text, "module {");
    append_repeated(&text, lines[i], 12000);
    text_add(&text, "}");
    Context *ctx = test_context();
    ctx->allow_unregistered = true;
    Module *module = test_parse(ctx, text_get_string(&text));
    int line = 1, column = 9;
    FOR_OPS (op, op_get_body(module->root)) {
      assert_true(op->loc.line == line++ && op->loc.column == column);
      column = (int)strlen(strchr(lines[i], '\n'));
    }
    module_free(module);
    context_free(ctx);
  }
}

int main() {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(long_texts_keep_their_positions),
      cmocka_unit_test(accepts_crlf_and_byte_order_mark),
      cmocka_unit_test(refuses_deep_nesting),
      cmocka_unit_test(refuses_large_types),
      cmocka_unit_test(refuses_huge_dictionaries),
      cmocka_unit_test(refuses_exponential_aliases),
      cmocka_unit_test(stops_after_many_errors),
      cmocka_unit_test(aborts_on_unbounded_errors),
      cmocka_unit_test(counts_tokens_before_parsing),
      cmocka_unit_test(shows_the_line_and_a_caret),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
