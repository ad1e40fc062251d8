// A conversion from f16 to f32.
#include "passes/rewrite/conversion.h"
#include "ir/core/verify.h"
#include "tests/support/unit.h"
#include <string.h>

static Type *widen_type(const Conversion *conversion, Type *type) {
  return type->kind == TYPE_F16 ? type_get_float(type->ctx, TYPE_F32) : type;
}

static Value *build_float_cast(const Conversion *conversion, Builder *b, Value *value, Type *type) {
  return build_value(b, type->width > value->type->width ? &arith_extf : &arith_truncf,
                     VALUES(value), type);
}

static bool is_legal(const Conversion *conversion, Op *op) {
  return !(op_is(op, &arith_addf) || op_is(op, &arith_mulf)) ||
         op_get_result(op)->type->kind != TYPE_F16;
}

static bool widen_add(const Conversion *conversion, Builder *b, Op *op, Values operands) {
  op_replace(op, VALUES(build_value(b, &arith_addf, operands, operands.items[0]->type)));
  return true;
}

static const ConversionRow patterns[] = {{&arith_addf, widen_add}, {}};
static const Conversion widening = {patterns, is_legal, widen_type, build_float_cast};

static void converts_signatures_branches_and_references(void **state) {
  Context *ctx = test_context();
  Module *module = test_parse(ctx, "func.func @f(%x: f16, %n: index) -> f16 {\n"
                                   "  cf.br ^late(%x : f16)\n"
                                   "^early:\n"
                                   "  %g = func.constant @f : (f16, index) -> f16\n"
                                   "  %c = call_indirect %g(%sum, %n) : (f16, index) -> f16\n"
                                   "  %d = call @f(%c, %n) : (f16, index) -> f16\n"
                                   "  return %d : f16\n"
                                   "^late(%y: f16):\n"
                                   "  %sum = affine.for %i = 0 to %n iter_args(%a = %y) -> f16 {\n"
                                   "    %b = arith.addf %a, %y : f16\n"
                                   "    affine.yield %b : f16\n"
                                   "  }\n"
                                   "  cf.br ^early\n"
                                   "}");
  assert_true(convert_ops(module->root, &widening) && op_verify(module->root));
  assert_null(strstr(test_print(module), "f16"));
  module_free(module);
  context_free(ctx);
}

static const char mixed_source[] = "func.func @f(%x: f16) -> f16 {\n"
                                   "  %a = arith.negf %x : f16\n"
                                   "  %b = arith.addf %a, %x : f16\n"
                                   "  return %b : f16\n"
                                   "}";

static void casts_around_legal_ops(void **state) {
  Context *ctx = test_context();
  Module *module = test_parse(ctx, mixed_source);
  assert_true(convert_ops(module->root, &widening) && op_verify(module->root));
  assert_non_null(strstr(test_print(module), "%0 = arith.truncf %arg0 : f32 to f16\n"
                                             "    %1 = arith.negf %0 : f16\n"
                                             "    %2 = arith.extf %1 : f16 to f32\n"
                                             "    %3 = arith.addf %2, %arg0 : f32\n"));
  module_free(module);
  context_free(ctx);
}

static void assert_refused(const char *source, const Conversion *conversion, const char *message) {
  Context *ctx = test_context();
  Module *module = test_parse(ctx, source);
  assert_false(convert_ops(module->root, conversion));
  assert_non_null(strstr(ctx->diagnostics.items[0].message, message));
  module_free(module);
  context_free(ctx);
}

static void reports_illegal_ops(void **state) {
  assert_refused("func.func @f(%x: f16) {\n %a = arith.mulf %x, %x : f16\n return\n}",
                 &(Conversion){patterns, is_legal}, "'arith.mulf' op is not legal");
  assert_refused(mixed_source, &(Conversion){patterns, is_legal, widen_type},
                 "cannot be made from 'f16'");
}

int main() {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(converts_signatures_branches_and_references),
      cmocka_unit_test(casts_around_legal_ops),
      cmocka_unit_test(reports_illegal_ops),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
