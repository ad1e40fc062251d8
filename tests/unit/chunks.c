// Chunked and unchunked parsing give the same tokens, for any chunk size.
#include "frontend/parse/chunks.h"

#include <string.h>

#include "backend/runtime/random.h"
#include "tests/support/unit.h"

// Each has a line that starts with a brace, in a different syntactic context.
static const char *const fragments[] = {
    "func.func @f(%a: f32) -> f32 {\n  return %a : f32\n}\n",
    "module {\n  module {\n  }\n} ",
    "\"a.b\"() ({\n}, {\n}) : () -> ()\n",
    "\"a.b\"() {k = {\n}, l = [{\n}]\n} : () -> ()\n",
    "\"a.b\"() {k = #a.b<{\n}>} : () -> ()\n",
    "!t = memref<4xf32, {a = {\n}\n}>\n",
    "#l = loc(fused<{\n}>[unknown])\n",
    "// {-# \xC3\xA9\xE2\x82\xAC\n",
    "#s = \"#-} \xF0\x9F\x98\x80\"\n",
    "{-#\n  dialect_resources: {\n    builtin: {\n      w: \"0x04000000\"\n    }\n  }\n#-}\n",
    "{-# external_resources: { a: {\r\n b: true\r\n}, // #-}\r\n c: {\r\n}\r\n} #-}",
};

static bool tokens_equal(Token a, Token b) {
  return a.start == b.start && a.size == b.size && a.line == b.line && a.column == b.column &&
         a.kind == b.kind;
}

static void chunk_size_does_not_change_tokens(void **state) {
  uint64_t seed = 0;
  for (int round = 0; round < 60; round++) {
    SCOPED_TEXT text = {};
    for (int i = 0; i < 5; i++)
      text_add(&text, fragments[random_draw_below(&seed, COUNT_OF(fragments))]);
    SCOPED TokenVec expected = {};
    assert_int_equal(tokenize_in_chunks(text.size, text.bytes, text.size, 1, &expected),
                     TOKENS_ALL);
    for (size_t chunk_bytes = 1; chunk_bytes < text.size; chunk_bytes += 1 + chunk_bytes / 8) {
      SCOPED TokenVec actual = {};
      assert_int_equal(tokenize_in_chunks(chunk_bytes, text.bytes, text.size, 1, &actual),
                       TOKENS_ALL);
      FOR_EACH (token, expected)
        if (actual.count != expected.count || !tokens_equal(token, actual.items[token_index]))
          fail_msg("token %d differs in chunks of %zu bytes:\n%s", token_index, chunk_bytes,
                   text.bytes);
    }
  }
}

static void reads_large_resource_section(void **state) {
  SCOPED_TEXT text = {};
  text_add(&text,
           "module {\n}\n{-#\n  dialect_resources: {\n    builtin: {\n      w: \"0x04000000");
  for (int i = 0; i < 20000; i++) text_add(&text, "0000803F");
  text_add(&text, "\"\n    }\n  }\n#-}\n");
  Context *ctx = test_context();
  Module *module = test_parse(ctx, text_get_string(&text));
  assert_non_null(module->resources);
  module_free(module);
  context_free(ctx);
}

int main() {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(chunk_size_does_not_change_tokens),
      cmocka_unit_test(reads_large_resource_section),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
