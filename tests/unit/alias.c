// Each case queries whether the operands of its one memref.copy may alias.
#include "passes/analysis/alias.h"
#include "tests/support/unit.h"

typedef enum { NO_ALIAS, NO_ALIAS_IF_DISJOINT, MAY_ALIAS } AliasResult;

static AliasResult query_alias(const char *source) {
  Context *ctx = test_context();
  Module *module = test_parse(ctx, intern_printf(ctx, "!m = memref<4xf32>\n%s", source));
  Pass pass = {.ctx = ctx};
  AliasResult alias_result = MAY_ALIAS;
  WALK (op, module->root) {
    if (!op_is(op, &memref_copy)) continue;
    SCOPED_ALIASES *aliases = aliases_new(&pass, op_find_enclosing(op, &func_func));
    if (!may_alias(aliases, op_get_operand(op, 0), op_get_operand(op, 1))) alias_result = NO_ALIAS;
    op_set_attr(op, "changed", attr_get_unit(ctx));
  }
  WALK (op, module->root)
    if (op_get_attr(op, "weft.disjoint")) alias_result = NO_ALIAS_IF_DISJOINT;
  map_free(&pass.symbols);
  map_free(&pass.aliases);
  module_free(module);
  context_free(ctx);
  return alias_result;
}

#define COPY_AB "memref.copy %a, %b : !m to !m\n return }\n"
#define ALLOC_AB "%a = memref.alloc() : !m\n %b = memref.alloc() : !m\n"
#define CALLEE "func.func private @f(%a: !m, %b: !m) {" COPY_AB
#define CALL(x, y) "call @f(" x ", " y ") : (!m, !m) -> ()\n"

static void parameters_follow_their_callers(void **state) {
  assert_int_equal(query_alias("func.func @f(%a: !m, %b: !m) {" COPY_AB), NO_ALIAS_IF_DISJOINT);
  assert_int_equal(
      query_alias("func.func @f(%a: !m, %b: !m) attributes {weft.overlapping} {" COPY_AB),
      MAY_ALIAS);
  assert_int_equal(
      query_alias(CALLEE "func.func @g() {" ALLOC_AB CALL("%a", "%b") CALL("%b", "%a") "return }"),
      NO_ALIAS);
  assert_int_equal(query_alias(CALLEE "func.func @g(%a: !m, %b: !m) {" CALL("%a", "%b") "return }"),
                   NO_ALIAS_IF_DISJOINT);
  assert_int_equal(query_alias(CALLEE "func.func @g(%a: !m) {" CALL("%a", "%a") "return }"),
                   MAY_ALIAS);
  assert_int_equal(
      query_alias(CALLEE "func.func @g() { %p = constant @f : (!m, !m) -> ()\n return }"),
      MAY_ALIAS);
  assert_int_equal(query_alias("func.func @f(%a: !m, %b: !m) {" CALL("%b", "%b") COPY_AB),
                   MAY_ALIAS);
}

static void values_follow_their_flows(void **state) {
  assert_int_equal(query_alias("func.func @f() {" ALLOC_AB COPY_AB), NO_ALIAS);
  assert_int_equal(query_alias("func.func @f(%c: i1, %x: !m) { %a = memref.alloc() : !m\n"
                               "%b = arith.select %c, %x, %a : !m\n" COPY_AB),
                   MAY_ALIAS);
  assert_int_equal(
      query_alias("func.func @f(%x: !m) { %a = memref.alloc() : !m\n"
                  "%b = affine.for %i = 0 to 2 iter_args(%y = %x) -> !m { affine.yield %a : "
                  "!m }\n" COPY_AB),
      MAY_ALIAS);
  assert_int_equal(
      query_alias(
          "func.func @f() { %a = memref.alloc() : !m\n cf.br ^b(%a : !m)\n^b(%b: !m):" COPY_AB),
      MAY_ALIAS);
}

static void results_follow_their_callees(void **state) {
  assert_int_equal(
      query_alias(
          "func.func private @new() -> !m { %m = memref.alloc() : !m\n return %m : !m }\n"
          "func.func @f() { %a = call @new() : () -> !m\n %b = call @new() : () -> !m\n" COPY_AB),
      NO_ALIAS);
  assert_int_equal(
      query_alias(
          "func.func private @same(%m: !m) -> !m { return %m : !m }\n"
          "func.func @f() { %a = memref.alloc() : !m\n %b = call @same(%a) : (!m) -> !m\n" COPY_AB),
      MAY_ALIAS);
}

#define LOADED \
  "func.func @f(%p: memref<!m>) { %a = memref.alloc() : !m\n %b = memref.load %p[] : memref<!m>\n"
#define GLOBAL \
  "memref.global \"private\" @g : !m\n func.func private @f(%a: !m) { %b = memref.get_global @g " \
  ": !m\n" COPY_AB

static void unknown_storage_aliases_escaped_buffers(void **state) {
  assert_int_equal(query_alias(LOADED COPY_AB), NO_ALIAS);
  assert_int_equal(query_alias(LOADED "memref.store %a, %p[] : memref<!m>\n" COPY_AB), MAY_ALIAS);
  assert_int_equal(query_alias(GLOBAL), NO_ALIAS);
  assert_int_equal(
      query_alias(
          GLOBAL
          "func.func @h() { %g = memref.get_global @g : !m\n call @f(%g) : (!m) -> ()\n return }"),
      MAY_ALIAS);
}

int main() {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(parameters_follow_their_callers),
      cmocka_unit_test(values_follow_their_flows),
      cmocka_unit_test(results_follow_their_callees),
      cmocka_unit_test(unknown_storage_aliases_escaped_buffers),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
