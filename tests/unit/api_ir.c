// Reading, building, walking and transforming IR through weft.h.
#include <string.h>

#include "tests/support/api.h"

static const char add_zero[] = "func.func @f(%x: i32) -> i32 {\n  %c = arith.constant 0 : i32\n"
                               "  %y = arith.addi %x, %c : i32\n  return %y : i32\n}";

static void errors_are_diagnostics(void **state) {
  Fixture *f = *state;
  WeftDiagnostic diagnostic;
  assert_null(weft_compile(weft_parse(f->context, "bad.mlir", "\n  oops", 7), nullptr));
  assert_true(weft_diagnostic(f->context, 0, &diagnostic));
  assert_true(diagnostic.severity == WEFT_ERROR && diagnostic.location.line == 2);
  assert_false(weft_diagnostic(f->context, 1, &diagnostic));
  assert_diagnosed(f, "bad.mlir:2:3: error: unknown op 'oops'");
  assert_false(weft_optimize(fixture_parse(f, add_zero), "canonicalise", nullptr));
  assert_diagnosed(f, "did you mean 'canonicalize'");
  assert_null(weft_compile(f->module, &(WeftOptions){.target = "z80"}));
  assert_diagnosed(f, "unknown target");
  assert_false(weft_load_plugin(f->context, "absent.so"));
  assert_diagnosed(f, "cannot load the plugin");
}

static WeftOp *find_op(WeftModule *module, const char *name) {
  WeftOp *root = weft_module_op(module), *op = root;
  while (op && strcmp(weft_op_name(op), name) != 0) op = weft_walk(op, root);
  return op;
}

static void clones_optimizes_and_compares(void **state) {
  Fixture *f = *state;
  WeftModule *before = weft_module_clone(fixture_parse(f, add_zero));
  assert_true(weft_optimize(f->module, "canonicalize", nullptr));
  assert_null(find_op(f->module, "arith.addi"));
  assert_int_equal(weft_op_location(find_op(before, "arith.addi")).line, 3);
  assert_int_equal(weft_compare(before, f->module, nullptr), WEFT_SAME);

  weft_op_set_attr(find_op(before, "arith.constant"), "value", weft_attr(f->context, "1 : i32"));
  char *report;
  assert_int_equal(weft_compare(before, f->module, &report), WEFT_DIFFERENT);
  assert_contains(report, "@f");
  weft_free(report);
  weft_module_free(before);
}

static void builds_a_loop_that_carries_a_sum(void **state) {
  Fixture *f = *state;
  WeftBuilder *b = weft_builder_new(f->module = weft_module_new(f->context));
  WeftType *f64 = weft_type(f->context, "f64");
  WeftType *array = weft_memref_type(f64, 1, (int64_t[]){WEFT_DYNAMIC});
  WeftValue *x = weft_block_argument(weft_build_function(b, "f", 1, &array, 1, &f64), 0);
  WeftValue *sum = weft_build_constant(b, weft_real_attr(f64, 0.5));
  WeftExpr *size = weft_expr_value(b, weft_build_dim(b, x, 0));
  WeftBlock *body = weft_build_for(b, weft_expr_constant(b, 0), size, 2, 1, &sum);
  WeftExpr *next = weft_expr(b, weft_expr_value(b, weft_block_argument(body, 0)), WEFT_ADD,
                             weft_expr_constant(b, 1));
  weft_builder_locate(b, (WeftLocation){"sum.dsl", 7, 3});
  sum = weft_build_binary(b, "arith.addf", weft_block_argument(body, 1),
                          weft_build_load(b, x, 1, &next));
  sum = weft_op_result(weft_build_end(b, 1, &sum), 0);
  weft_build_end(b, 1, &sum);
  assert_true(weft_builder_finish(b));

  const WeftFunction *function = fixture_compile(f, nullptr, (WeftOptions){});
  double data[] = {1, 2, 3, 4};
  WeftData result;
  WeftCallError error;
  assert_true(weft_call(function, DATA({WEFT_F64, 1, {4}, data}), 1, &result, nullptr));
  assert_true(result.real == 6.5);
  assert_false(weft_call(function, DATA({WEFT_F64, 1, {3}, data}), 1, &result, &error));
  assert_string_equal(error.location.file, "sum.dsl");
}

static void a_failed_build_reports_its_location(void **state) {
  Fixture *f = *state;
  WeftBuilder *b = weft_builder_new(f->module = weft_module_new(f->context));
  WeftType *i32 = weft_type(f->context, "i32");
  WeftValue *x = weft_block_argument(weft_build_function(b, "f", 1, &i32, 0, nullptr), 0);
  weft_builder_locate(b, (WeftLocation){"a.dsl", 4, 2});
  assert_null(weft_build_unary(b, "math.absi", weft_build_binary(b, "arith.adi", x, x)));
  weft_build_binary(b, "arith.addf", x, x);
  weft_build_end(b, 0, nullptr);
  assert_false(weft_builder_finish(b));
  assert_diagnosed(f, "a.dsl:4:2: error: unknown op 'arith.adi'");
  assert_null(weft_compile(f->module, nullptr));
  assert_diagnosed(f, "a.dsl:4:2: error: 'arith.addf' op");
  assert_prints(f, "\"arith.addf\"(");
}

static bool tag_function(WeftPass *pass, WeftOp *function) {
  WeftAttr *value = weft_attr(weft_op_context(function), weft_pass_option(pass, "with"));
  weft_op_set_attr(function, "my.tag", value);
  return value != nullptr;
}

static void runs_a_pass_of_the_host(void **state) {
  static const WeftOptionRow options[] = {{"with", "1"}, {}};
  static const WeftPassRow row = {"tag", "Tag functions", tag_function, true, options};
  Fixture *f = *state;
  assert_true(weft_add_pass(f->context, &row));
  assert_true(weft_optimize(fixture_parse(f, add_zero), "tag", nullptr));
  assert_prints(f, "my.tag = 1 : i64");
  assert_true(weft_optimize(f->module, "cse,tag{with=true}", nullptr));
  assert_prints(f, "my.tag = true");
  assert_false(weft_add_pass(f->context, &row));
}

static void null_from_a_failed_call_propagates(void **state) {
  WeftOp *root = weft_module_op(nullptr);
  assert_null(weft_walk(root, root));
  assert_null(weft_op_context(root));
  assert_false(weft_op_error(root, "unheard"));
  assert_false(weft_apply_patterns(root, nullptr));
  WeftExecutable *code = weft_compile(nullptr, nullptr);
  weft_set_fault_handler(code, nullptr);
  assert_null(weft_function_name(weft_function(code, "f")));
  assert_int_equal(weft_function_num_results(weft_function(code, "f")), 0);
}

static bool lower_to_float_product(WeftBuilder *b, WeftOp *op) {
  WeftValue *x = weft_op_operand(op, 0), *product = weft_build_binary(b, "arith.mulf", x, x);
  return weft_op_replace(op, 1, &product);
}

static void an_invalid_lowering_is_not_compiled(void **state) {
  static const WeftPart x[] = {{"x"}, {}}, result[] = {{"result"}, {}};
  static const WeftOpRow ops[] = {
      {"my.square", .operands = x, .results = result, .lower = lower_to_float_product}, {}};
  Fixture *f = *state;
  assert_true(weft_add_dialect(f->context, "my", ops));
  fixture_parse(f, "func.func @f(%x: i32) -> i32 {\n"
                   "  %y = \"my.square\"(%x) : (i32) -> i32\n  return %y : i32\n}");
  assert_null(weft_compile(f->module, nullptr));
  assert_diagnosed(f, "'arith.mulf' op operand 'lhs' must be a float");
}

static void writes_files_for_other_compilers(void **state) {
  size_t size;
  char *object = weft_compile_file(fixture_parse(*state, add_zero), nullptr, WEFT_OBJECT, &size);
  assert_true(size > 4);
  assert_memory_equal(object, "\177ELF", 4);
  weft_free(object);
}

int main() {
  const struct CMUnitTest tests[] = {
      API_TEST(errors_are_diagnostics),
      API_TEST(clones_optimizes_and_compares),
      API_TEST(builds_a_loop_that_carries_a_sum),
      API_TEST(a_failed_build_reports_its_location),
      API_TEST(runs_a_pass_of_the_host),
      API_TEST(writes_files_for_other_compilers),
      API_TEST(null_from_a_failed_call_propagates),
      API_TEST(an_invalid_lowering_is_not_compiled),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
