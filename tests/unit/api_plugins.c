// What dialect plugins use of weft.h: types, type conversion, and cloning, moving and inlining ops.
#include <string.h>

#include "tests/support/api.h"

static WeftOp *find_op(WeftModule *module, const char *name) {
  WeftOp *root = weft_module_op(module), *op = root;
  while (op && strcmp(weft_op_name(op), name) != 0) op = weft_walk(op, root);
  return op;
}

static const char *verify_word(WeftType *type) {
  int64_t width;
  return weft_attr_integer(weft_type_parameter(type, 0), &width) ? nullptr : "expected a width";
}

static WeftType *lower_word(WeftType *type) {
  int64_t width = 0;
  weft_attr_integer(weft_type_parameter(type, 0), &width);
  return weft_type(weft_type_context(type), width == 32 ? "i32" : "vector<2xi32>");
}

static void add_word_type(Fixture *f) {
  static const WeftTypeRow types[] = {{"bits.word", "", verify_word, lower_word}, {}};
  assert_false(weft_add_types(f->context, types));
  assert_diagnosed(f, "'bits.word' must start with a name given to weft_add_dialect");
  assert_true(weft_add_dialect(f->context, "bits", nullptr) && weft_add_types(f->context, types));
}

static void types_are_verified_and_canonical(void **state) {
  Fixture *f = *state;
  add_word_type(f);
  WeftType *word = weft_type(f->context, "!bits.word< 32,f32 >");
  assert_ptr_equal(word, weft_type(f->context, "!bits.word<32 : i64, f32>"));
  assert_string_equal(weft_type_text(word), "!bits.word<32, f32>");
  assert_string_equal(weft_type_name(word), "bits.word");
  assert_ptr_equal(weft_attr_type(weft_type_parameter(word, 1)), weft_type(f->context, "f32"));
  assert_null(weft_type_parameter(word, 2));
  assert_null(weft_type(f->context, "!bits.word"));
  assert_diagnosed(f, "invalid type '!bits.word': expected a width");
  assert_null(weft_type(f->context, "!bits.byte"));
  assert_diagnosed(f, "unknown type '!bits.byte'");
  assert_null(weft_type(f->context, "!bits.word<a b>"));
  assert_diagnosed(f, "must be attributes or types");
}

static void types_are_lowered_through_memory_and_control_flow(void **state) {
  Fixture *f = *state;
  add_word_type(f);
  fixture_parse(f, "!w = !bits.word<32>\n"
                   "memref.global \"private\" @g : memref<!w> = uninitialized\n"
                   "func.func @f(%c: i1, %a: !w, %b: !w) -> !w {\n"
                   "  %m = memref.get_global @g : memref<!w>\n"
                   "  cf.cond_br %c, ^next(%a : !w), ^next(%b : !w)\n"
                   "^next(%x: !w):\n"
                   "  memref.store %x, %m[] : memref<!w>\n"
                   "  %y = memref.load %m[] : memref<!w>\n"
                   "  return %y : !w\n}");
  assert_true(weft_optimize(f->module, "lower-custom-ops", nullptr));
  WeftData result;
  assert_true(weft_call(fixture_compile(f, nullptr, (WeftOptions){WEFT_O0}),
                        DATA(weft_integer(0), weft_integer(5), weft_integer(7)), 1, &result,
                        nullptr));
  assert_int_equal(result.integer, 7);
  fixture_parse(f, "func.func @f(%v: vector<4x!bits.word<64>>) { return }");
  assert_false(weft_optimize(f->module, "lower-custom-ops", nullptr));
  assert_diagnosed(f, "would become the invalid type 'vector<4xvector<2xi32>>'");
}

static WeftType *widen_floats(WeftType *type, void *context) {
  return type == weft_type(context, "f32") ? weft_type(context, "f64") : nullptr;
}

static void a_pass_converts_types(void **state) {
  Fixture *f = *state;
  fixture_parse(f, "func.func @f(%m: memref<2xf32>) -> f32 {\n"
                   "  %x = affine.load %m[0] : memref<2xf32>\n  return %x : f32\n}");
  assert_true(weft_convert_types(weft_module_op(f->module), widen_floats, f->context));
  assert_prints(f, "func.func @f(%arg0: memref<2xf64>) -> f64");
}

static const char square_in_region[] = "func.func @f(%x: i32) -> i32 {\n"
                                       "  %r = scf.execute_region -> i32 {\n"
                                       "    %xx = arith.muli %x, %x {b = 1, a = [2, 3]} : i32\n"
                                       "    scf.yield %xx : i32\n  }\n"
                                       "  return %r : i32\n}";

static void lists_attributes_and_uses(void **state) {
  Fixture *f = *state;
  WeftOp *product = find_op(fixture_parse(f, square_in_region), "arith.muli");
  assert_string_equal(weft_op_attr_name(product, 0), "a");
  assert_string_equal(weft_op_attr_name(product, 1), "b");
  assert_null(weft_op_attr_name(product, 3));
  assert_string_equal(weft_attr_text(weft_attr_element(weft_op_attr(product, "a"), 1)), "3 : i64");
  WeftValue *x = weft_op_operand(product, 0);
  assert_string_equal(weft_value_name(x), "x");
  int operand_mask = 0;
  for (WeftUse *use = weft_value_first_use(x); use; use = weft_use_next(use)) {
    assert_ptr_equal(weft_use_op(use), product);
    operand_mask |= 1 << weft_use_index(use);
  }
  assert_int_equal(operand_mask, 3);
}

static void clones_moves_and_inlines(void **state) {
  Fixture *f = *state;
  WeftOp *region = find_op(fixture_parse(f, square_in_region), "scf.execute_region");
  WeftBuilder *b = weft_builder_new(f->module);
  weft_builder_before(b, region);
  WeftValue *inlined;
  assert_true(weft_build_inline(b, weft_op_block(region, 0), 0, nullptr, 1, &inlined));
  WeftOp *clone = weft_build_clone(b, region);
  WeftType *type = weft_value_type(inlined);
  WeftOp *adopter = weft_build(b, &(WeftOpState){"scf.execute_region", 0, nullptr, 1, &type});
  assert_true(weft_move_region(region, 0, adopter, 0));
  WeftValue *terms[] = {weft_op_result(clone, 0), weft_op_result(adopter, 0)};
  WeftOp *sum = weft_build(b, &(WeftOpState){"arith.addi", 2, terms, WEFT_INFER_RESULTS});
  WeftValue *total = weft_build_binary(b, "arith.addi", weft_op_result(sum, 0), inlined);
  assert_true(weft_value_replace_uses(weft_op_result(region, 0), total));
  weft_builder_before(b, sum);
  assert_true(weft_op_replace(region, 0, nullptr) && weft_build_move(b, clone));
  assert_ptr_equal(weft_op_next(clone), sum);
  assert_true(weft_builder_finish(b));
  WeftData result;
  assert_true(weft_call(fixture_compile(f, nullptr, (WeftOptions){WEFT_O0}), DATA(weft_integer(5)),
                        1, &result, nullptr));
  assert_int_equal(result.integer, 75);
}

static void refuses_invalid_moves(void **state) {
  Fixture *f = *state;
  WeftOp *region = find_op(fixture_parse(f, square_in_region), "scf.execute_region");
  WeftBuilder *b = weft_builder_new(f->module);
  weft_builder_in(b, weft_op_block(region, 0));
  assert_false(weft_build_move(b, region));
  assert_diagnosed(f, "contains the builder's position");
  assert_false(weft_move_region(weft_op_parent(region), 0, region, 0));
  assert_diagnosed(f, "cannot move a region into itself");
  assert_false(weft_build_inline(b, weft_op_block(region, 0), 0, nullptr, 0, nullptr));
  assert_diagnosed(f, "the block has 0 arguments and 1 results, not 0 and 0");
  assert_null(weft_build(b, &(WeftOpState){"memref.alloc", .num_results = WEFT_INFER_RESULTS}));
  assert_diagnosed(f, "needs a type for its result 'memref'");
  weft_builder_finish(b);
}

int main() {
  const struct CMUnitTest tests[] = {
      API_TEST(types_are_verified_and_canonical),
      API_TEST(types_are_lowered_through_memory_and_control_flow),
      API_TEST(a_pass_converts_types),
      API_TEST(lists_attributes_and_uses),
      API_TEST(clones_moves_and_inlines),
      API_TEST(refuses_invalid_moves),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
