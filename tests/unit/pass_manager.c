// Pipelines, options and verification, with passes that are registered from outside.
#include "passes/manager/manager.h"
#include "tests/support/unit.h"
#include <string.h>

static bool describe(Pass *pass, Op *op) {
  text_printf(pass_report(pass), "%s:%d,%d,%d,%g,%s ", symbol_get_name(op), pass_flag(pass, "on"),
              (int)pass_int(pass, "n"), pass_ints(pass, "list").count, pass_real(pass, "x"),
              pass_text(pass, "text"));
  return true;
}

static bool run_nested(Pass *pass, Op *op) { return pass_run_nested(pass, op, "describe{n=9}"); }

static bool drop_terminator(Pass *pass, Op *function) {
  op_erase(op_get_body(function)->last);
  return true;
}

static const PassDef passes[] = {
    {"describe", "",
     OPTIONS({"on", OPTION_FLAG}, {"n", OPTION_INT, "4"}, {"list", OPTION_INTS}, {"x", OPTION_REAL},
             {"text", OPTION_TEXT}),
     true, describe},
    {"nest", "", nullptr, false, run_nested},
    {"damage", "", nullptr, true, drop_terminator},
};

// Checks the passes' report, or the end of the last diagnostic.
static void check_pipeline(const char *pipeline, const char *expected) {
  Context *ctx = test_context();
  Module *module = test_parse(ctx, "func.func @f() { return } func.func private @declared() module "
                                   "@m { func.func @g() { return } }");
  PassManager *manager = pass_manager_new(ctx, (PassSettings){});
  for (int i = 0; i < COUNT_OF(passes); i++)
    assert_true(pass_manager_register(manager, &passes[i]));
  bool is_valid = pass_manager_add_pipeline(manager, pipeline);
  if (!is_valid) assert_int_equal(manager->steps.count, 0);
  if (is_valid && pass_manager_run(manager, module))
    assert_string_equal(text_get_string(&manager->report), expected);
  else if (!*expected || !strstr(LAST(ctx->diagnostics).message, expected))
    fail_msg("'%s' gave '%s'", pipeline, LAST(ctx->diagnostics).message);
  pass_manager_free(manager);
  module_free(module);
  context_free(ctx);
}

static void anchors_choose_the_ops(void **state) {
  check_pipeline("builtin.module()", "");
  check_pipeline("describe", "f:0,4,0,0, g:0,4,0,0, ");
  check_pipeline("builtin.module( func.func( describe ) )", "f:0,4,0,0, ");
  check_pipeline("builtin.module(builtin.module(any(nest)),func.func(describe))",
                 "g:0,9,0,0, f:0,4,0,0, ");
}

static void options_have_their_kinds(void **state) {
  check_pipeline("func.func(describe{on n=-2 list={1,2,3} x=0.5 text='a b'})", "f:1,-2,3,0.5,a b ");
  check_pipeline("func.func(describe{on=false list=1,2})", "f:0,4,2,0, ");
  check_pipeline("describe{n=1x}", "must be an integer");
  check_pipeline("describe{n=99999999999999999999}", "must be an integer");
  check_pipeline("describe{list=1,}", "must be integers");
  check_pipeline("describe{x=nan}", "must be a number");
  check_pipeline("describe{text='a}", "must be closed");
  check_pipeline("describe{lisd=1}", "did you mean 'list'?");
}

static void invalid_pipelines_are_reported(void **state) {
  check_pipeline("describe,describ", "did you mean 'describe'?");
  check_pipeline("describe,", "expected the name of a pass at character 10");
  check_pipeline("func.func(describe", "expected ',' or ')'");
  check_pipeline("describe{n=1", "expected '}'");
  check_pipeline("affine.for(describe)", "cannot run on 'affine.for'");
  check_pipeline("damage,describe", "after the pass 'damage'");
}

int main() {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(anchors_choose_the_ops),
      cmocka_unit_test(options_have_their_kinds),
      cmocka_unit_test(invalid_pipelines_are_reported),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
