// Printing and reading back: floats keep their bits, and generated IR is a fixed point.
#include "ir/syntax/printer.h"
#include "frontend/parse/parse.h"
#include "tests/support/unit.h"
#include <stdlib.h>
#include <string.h>

typedef struct {
  Context *ctx;
  unsigned short seed[3];
} Random;

static int random_index(Random *r, int limit) { return (int)(nrand48(r->seed) % limit); }

static uint64_t random_bits(Random *r) {
  return (uint64_t)jrand48(r->seed) << 32 ^ (uint32_t)jrand48(r->seed);
}

static void floats_read_back_to_the_same_bits(void **state) {
  Random r = {test_context(), {1}};
  for (TypeKind kind = TYPE_F16; kind <= TYPE_F64; kind++)
    for (int i = 0; i < 2000; i++) {
      Type *type = type_get_float(r.ctx, kind);
      Scalar plain = scalar_from_double(type, (random_index(&r, 200000) - 100000) / 1000.0);
      Attr *attr = attr_get_scalar(
          type, i % 2 ? plain : (Scalar)(random_bits(&r) >> random_index(&r, 2) * 20));
      assert_ptr_equal(parse_attr_text(r.ctx, attr_to_text(attr)), attr);
    }
  context_free(r.ctx);
}

static void floats_are_printed_as_in_mlir(void **state) {
  static const char *const texts[] = {
      "1.000000e-01 : f32",     "0.699999988 : f32",    "-0.000000e+00 : f64",
      "9.999940e-41 : f32",     "1.23456789E-5 : f64",  "0.0012345678899999999 : f64",
      "0x4B800000 : f32",       "0x7FC00000 : f32",     "3.339840e-01 : bf16",
      "1.2345678901E+30 : f64", "3.40282347E+38 : f32", "6.550400e+04 : f16"};
  Context *ctx = test_context();
  for (int i = 0; i < COUNT_OF(texts); i++)
    assert_string_equal(attr_to_text(parse_attr_text(ctx, texts[i])), texts[i]);
  context_free(ctx);
}

static AffineExpr *random_expr(Random *r, int depth) {
  if (!depth)
    return (random_index(r, 2) ? expr_get_dim : expr_get_symbol)(r->ctx, random_index(r, 2));
  AffineExpr *left = random_expr(r, random_index(r, depth));
  ExprKind kind = random_index(r, EXPR_CONSTANT);
  if (kind == EXPR_ADD && random_index(r, 2)) return expr_add(left, random_expr(r, 0));
  return expr_apply_constant(kind, left,
                             kind <= EXPR_MUL ? random_index(r, 9) - 4 : random_index(r, 7) + 2);
}

static Type *random_scalar_type(Random *r) {
  if (random_index(r, 2)) return type_get_float(r->ctx, TYPE_F16 + random_index(r, 4));
  return random_index(r, 4) ? type_get_int(r->ctx, random_index(r, 3) ? 1 + random_index(r, 64) : 1)
                            : type_get_index(r->ctx);
}

static Type *random_type(Random *r, int depth) {
  Ints shape =
      SLICE(INTS(1 + random_index(r, 4), random_index(r, 2) ? DYNAMIC : 3), 0, random_index(r, 3));
  switch (depth ? random_index(r, 5) : 0) {
  case 1: return type_get_vector(SLICE(shape, 0, MIN(shape.count, 1)), random_scalar_type(r));
  case 2: return type_get_tensor(shape, random_scalar_type(r));
  case 3:
    return type_get_memref(shape, random_scalar_type(r),
                           attr_get_strided(r->ctx, shape, random_index(r, 3)),
                           attr_get_i64(r->ctx, 1));
  case 4:
    return type_get_function(
        r->ctx, TYPES(random_type(r, depth - 1)),
        SLICE(TYPES(random_type(r, depth - 1), random_scalar_type(r)), 0, random_index(r, 3)));
  default: return random_scalar_type(r);
  }
}

static const char *random_name(Random *r) {
  char name[4] = {};
  for (int i = random_index(r, 3); i >= 0; i--)
    name[i] = (char)(random_index(r, 3) ? 'a' + random_index(r, 26) : 1 + random_index(r, 255));
  return intern(r->ctx, name);
}

static Attr *random_dense(Random *r) {
  Type *type =
      type_get_tensor(INTS(1 + random_index(r, 3), 1 + random_index(r, 60)), random_scalar_type(r));
  SCOPED IntVec elements = {};
  while (elements.count < type_count_elements(type))
    vec_push(&elements, scalar_wrap(type->element, random_bits(r)));
  return attr_get_dense(type, elements.span);
}

static Attr *random_attr(Random *r, int depth) {
  switch (random_index(r, depth ? 9 : 7)) {
  case 0: return attr_get_scalar(random_scalar_type(r), (Scalar)random_bits(r));
  case 1: return attr_get_string(r->ctx, random_name(r));
  case 2: return attr_get_symbol(r->ctx, random_name(r));
  case 3: return attr_get_type(random_type(r, 2));
  case 4: return attr_get_map(affine_map_get(r->ctx, 2, 2, EXPRS(random_expr(r, 3))));
  case 5:
    return attr_get_list(r->ctx, 32, SLICE(INTS(random_index(r, 9) - 4, 7), 0, random_index(r, 3)));
  case 6: return random_dense(r);
  case 7:
    return attr_get_array(r->ctx, ATTRS(random_attr(r, depth - 1), random_attr(r, depth - 1)));
  default: return attr_get_dict(r->ctx, NAMED_ATTRS({random_name(r), random_attr(r, depth - 1)}));
  }
}

static void fill_block(Random *r, Block *block, ValueVec *visible, int depth);

static void fill_region(Random *r, Region *region, ValueVec *visible, int depth) {
  for (int i = random_index(r, 4); i > 0; i--)
    region_add_block(region, SLICE(TYPES(random_type(r, 1)), 0, random_index(r, 2)));
  FOR_BLOCKS (block, region) {
    fill_block(r, block, visible, depth);
    Builder b = {r->ctx, block};
    BUILD(&b, context_get_unregistered_op(r->ctx, "x.end", 5),
          .successors = SLICE(BLOCKS(region->last, region->last), 0,
                              region->first == region->last ? 0 : random_index(r, 3)));
  }
}

static void fill_block(Random *r, Block *block, ValueVec *visible, int depth) {
  int outer = visible->count;
  Builder b = {r->ctx, block};
  vec_append(visible, block->args);
  for (int i = random_index(r, 5); i > 0; i--) {
    if (!random_index(r, 3)) vec_push(visible, build_index(&b, random_index(r, 3)));
    Region *region = region_new(block->module);
    Op *op = BUILD(
        &b, context_get_unregistered_op(r->ctx, "x.op", 4),
        .operands =
            visible->count ? SLICE(visible->span, random_index(r, visible->count), 1) : NO_VALUES,
        .results = SLICE(TYPES(random_type(r, 2), random_type(r, 1)), 0, random_index(r, 3)),
        .attrs = NAMED_ATTRS({random_name(r), random_attr(r, 2)}), .regions = {&region, depth > 0});
    if (depth) fill_region(r, region, visible, depth - 1);
    vec_append(visible, op->results);
  }
  visible->count = outer;
}

static void generated_ir_is_a_fixed_point(void **state) {
  for (unsigned short seed = 0; seed < 200; seed++) {
    Random r = {test_context(), {seed, seed, 7}};
    r.ctx->allow_unregistered = true;
    Module *module = module_new_empty(r.ctx);
    SCOPED ValueVec visible = {};
    fill_block(&r, op_get_body(module->root), &visible, 2);
    PrintOptions options = {seed & 1, seed & 2, seed & 4};
    SCOPED_TEXT first = {}, second = {};
    op_print(module->root, options, &first);
    Module *reparsed = test_parse(r.ctx, text_get_string(&first));
    op_print(reparsed->root, options, &second);
    assert_string_equal(text_get_string(&first), text_get_string(&second));
    module_free(reparsed);
    module_free(module);
    context_free(r.ctx);
  }
}

int main() {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(floats_read_back_to_the_same_bits),
      cmocka_unit_test(floats_are_printed_as_in_mlir),
      cmocka_unit_test(generated_ir_is_a_fixed_point),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
