#include "frontend/compare/report.h"
#include "tests/support/unit.h"
#include <string.h>

static const char program[] =
    "func.func @other(%x: i32) -> i32 {\n"
    "  return %x : i32\n"
    "}\n"
    "func.func @kernel(%a: memref<8x8xi32>, %b: memref<8x8xi32>, %k: i32) {\n"
    "  affine.for %i = 0 to 8 {\n"
    "    affine.for %j = 0 to 8 {\n"
    "      %x = affine.load %a[%i, %j] : memref<8x8xi32>\n"
    "      %y = affine.load %a[%j, %i] : memref<8x8xi32>\n"
    "      %product = arith.muli %x, %y : i32\n"
    "      %less = arith.subi %product, %k : i32\n"
    "      %mixed = arith.xori %less, %x : i32\n"
    "      affine.store %mixed, %b[%i, %j] : memref<8x8xi32>\n"
    "    }\n"
    "  }\n"
    "  affine.store %k, %a[0, 0] : memref<8x8xi32>\n"
    "  return\n"
    "}\n";

static bool swap_subtractions(Pass *pass, Op *root) {
  WALK (op, root)
    if (op_is(op, &arith_subi))
      op_set_operands(op, VALUES(op_get_operand(op, 1), op_get_operand(op, 0)));
  return true;
}

static bool run_inner_passes(Pass *pass, Op *root) {
  return pass_run_nested(pass, root, "cse,wrong");
}

static const PassDef wrong = {"wrong", "Takes subtraction to be commutative.",
                              .run = swap_subtractions};
static const PassDef outer = {"outer", "Runs the wrong pass.", .run = run_inner_passes};

static Pipeline create_pipeline(Context *ctx, const char *text) {
  PassManager *manager = pass_manager_new(ctx, (PassSettings){});
  assert_true(pass_manager_register(manager, &wrong) && pass_manager_register(manager, &outer));
  assert_true(pass_manager_add_pipeline(manager, text));
  return (Pipeline){manager};
}

static int count_ops(Module *module, const OpDef *def) {
  int count = 0;
  WALK (op, module->root) count += !def || op_is(op, def);
  return count;
}

static void check_failing_pass(const char *passes, const char *expected) {
  Context *ctx = test_context();
  Module *before = test_parse(ctx, program);
  Pipeline pipeline = create_pipeline(ctx, passes);
  Module *after = pipeline_apply(&pipeline, before, nullptr);
  CompareOptions options = {};
  SCOPED_COMPARISON comparison = compare_modules(before, after, &options);
  assert_int_equal(comparison.verdict, VERDICT_DIFFERENT);
  assert_string_equal(comparison.difference.function, "kernel");
  assert_string_equal(comparison.difference.subject, "argument 1 (%b)");

  options = get_repeat_options(&options, &comparison);
  SCOPED_FAILING_PASS failing_pass = find_failing_pass(&pipeline, before, &options);
  assert_string_equal(failing_pass.pass, expected);

  Module *reduced = reduce_module(&pipeline, before, &options, comparison.difference.kind);
  assert_int_equal(count_ops(reduced, &arith_subi), 1);
  assert_int_equal(count_ops(reduced, &affine_for), 0);
  assert_int_equal(count_ops(reduced, &func_func), 1);
  assert_in_range(count_ops(reduced, nullptr), 5, 8);
  assert_int_equal(ctx->diagnostics.count, 0);

  module_free(reduced);
  module_free(after);
  module_free(before);
  pass_manager_free(pipeline.manager);
  context_free(ctx);
}

static void names_and_reduces_a_wrong_pass(void **state) {
  check_failing_pass("cse,lower-affine,wrong,cse", "wrong");
}

static void names_a_pass_within_another(void **state) {
  check_failing_pass("lower-affine,outer", "wrong, within outer");
}

static void diffs_lines(void **state) {
  SCOPED_TEXT diff = {};
  text_add_line_diff(&diff, "a\nb\n", "a\nb\n", false);
  assert_string_equal(text_get_string(&diff), "");
  text_add_line_diff(&diff, "1\n2\n3\n4\n5\n6\n7\n", "1\n2\n3\n4\nfive\n6\n7\n8\n", false);
  assert_string_equal(text_get_string(&diff),
                      "@@ -2,6 +2,7 @@\n 2\n 3\n 4\n-5\n+five\n 6\n 7\n+8\n");
}

int main() {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(names_and_reduces_a_wrong_pass),
      cmocka_unit_test(names_a_pass_within_another),
      cmocka_unit_test(diffs_lines),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
