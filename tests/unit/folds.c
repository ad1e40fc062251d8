// Canonicalizes short chains of arith ops and evaluates them before and after: on every integer of
// a small width, and on the floats that break algebra.
#include "ir/core/verify.h"
#include "passes/rewrite/greedy.h"
#include "tests/support/unit.h"
#include <math.h>

#define DEFS(...) SPAN_LITERAL(OpDefs, const OpDef *, __VA_ARGS__)

// A function of two parameters that returns each value under test.
typedef struct {
  Module *module;
  Builder b;
  Value *x, *y;
  Ints domain;
  ValueVec leaves, tested;
} Trial;

static Trial trial_new(Type *type, Ints domain) {
  Trial t = {module_new_empty(type->ctx), .domain = INTERN_SPAN(type->ctx, domain)};
  t.b = builder_at_end(op_get_body(t.module->root));
  Block *body = op_get_body(
      build_func(&t.b, "f", type_get_function(type->ctx, TYPES(type, type), NO_TYPES), true, true));
  t.b = builder_at_end(body);
  t.x = body->args.items[0];
  t.y = body->args.items[1];
  vec_append(&t.leaves, body->args);
  FOR_EACH (scalar, domain)
    vec_push(&t.leaves, build_constant(&t.b, attr_get_scalar(type, scalar)));
  return t;
}

static Trial integer_trial(Context *ctx, int width) {
  SCOPED IntVec domain = {};
  for (int i = 0; i < 1 << width; i++) vec_push(&domain, scalar_wrap(type_get_int(ctx, width), i));
  return trial_new(type_get_int(ctx, width), domain.span);
}

static Trial float_trial(Context *ctx, TypeKind kind) {
  static const double specials[] = {0.0, -0.0, 1, -1, INFINITY, -INFINITY, NAN, 0.1};
  SCOPED IntVec domain = {};
  for (int i = 0; i < COUNT_OF(specials); i++)
    vec_push(&domain, scalar_from_double(type_get_float(ctx, kind), specials[i]));
  return trial_new(type_get_float(ctx, kind), domain.span);
}

// No narrow integer or float has these bits, and no wide one in these tests.
enum { UNDEFINED = -987654321, ANY_NAN = -123456789 };

static void evaluate_op(Op *op, Scalar *values) {
  Scalar in[3], out[2] = {op_get_int(op, "value")};
  bool is_defined = true;
  FOR_EACH (operand, op->operands)
    is_defined &= (in[operand_index] = values[operand->id]) != UNDEFINED;
  if (op->operands.count) {
    ScalarOp scalar_op = scalar_op_from_op(op);
    is_defined = is_defined && op->def->evaluate(&scalar_op, in, out) == EVALUATED;
  }
  FOR_EACH (result, op->results) values[result->id] = is_defined ? out[result_index] : UNDEFINED;
}

// Appends the returned values for each pair of arguments.
static void evaluate_all(Trial *t, IntVec *results) {
  SCOPED_ARENA arena = {};
  Scalar *values = ARENA_NEW(&arena, Scalar, t->module->num_values);
  Op *exit = t->b.block->last;
  FOR_EACH (x, t->domain)
    FOR_EACH (y, t->domain) {
      values[t->x->id] = x;
      values[t->y->id] = y;
      for (Op *op = t->b.block->first; op != exit; op = op->next) evaluate_op(op, values);
      FOR_EACH (value, exit->operands) {
        bool is_nan =
            type_is_float(value->type) && isnan(scalar_to_double(value->type, values[value->id]));
        vec_push(results, is_nan ? ANY_NAN : values[value->id]);
      }
    }
}

static void trial_finish(Trial *t) {
  SCOPED IntVec before = {}, after = {};
  Op *function = block_get_parent(t->b.block);
  op_set_attr(function, "function_type",
              attr_get_type(type_get_function(t->b.ctx, func_get_type(function)->inputs,
                                              values_get_types(t->tested.span))));
  BUILD(&t->b, &func_return, .operands = t->tested.span);
  evaluate_all(t, &before);
  assert_true(rewrite_greedily(function, nullptr, true));
  assert_true(op_verify(t->module->root));
  evaluate_all(t, &after);
  FOR_EACH (expected, before)
    if (expected != UNDEFINED && expected != after.items[expected_index])
      fail_msg("result #%d changed", expected_index % t->tested.count);
  vec_free(&t->leaves);
  vec_free(&t->tested);
  module_free(t->module);
}

static Value *build_binary_op(Trial *t, const OpDef *def, int64_t flags, Value *left,
                              Value *right) {
  Value *result = build_binary(&t->b, def, left, right);
  if (op_def_find_attr(def, "overflowFlags"))
    op_set_attr(result->op, "overflowFlags", attr_get_enum(t->b.ctx, &overflow_enum, flags));
  return result;
}

// Tests `outer(inner(x, leaf), leaf)` for all leaves and operand orders.
static void add_chains(Trial *t, const OpDef *inner, const OpDef *outer, int64_t flags) {
  FOR_EACH (first, t->leaves)
    for (int swap = 0; swap < 2; swap++) {
      Value *value = build_binary_op(t, inner, flags, swap ? first : t->x, swap ? t->x : first);
      FOR_EACH (second, t->leaves)
        vec_append(&t->tested, VALUES(build_binary_op(t, outer, flags, value, second),
                                      build_binary_op(t, outer, flags, second, value)));
    }
}

static void integer_chains_keep_their_values(void **state) {
  OpDefs defs = DEFS(&arith_addi, &arith_subi, &arith_muli, &arith_andi, &arith_ori, &arith_xori,
                     &arith_divsi, &arith_divui, &arith_ceildivsi, &arith_ceildivui,
                     &arith_floordivsi, &arith_remsi, &arith_remui, &arith_shli, &arith_shrsi,
                     &arith_shrui, &arith_maxsi, &arith_maxui, &arith_minsi, &arith_minui);
  for (int width = 1; width <= 3; width++)
    FOR_EACH (inner, defs) {
      Trial t = integer_trial(*state, width);
      FOR_EACH (outer, defs) {
        if (width < 3 || inner == outer || MAX(inner_index, outer_index) < 3)
          add_chains(&t, inner, outer, 0);
        for (int flag = FLAG_NSW; width == 2 && inner_index < 3 && flag <= FLAG_NUW; flag++)
          add_chains(&t, inner, outer, flag);
      }
      trial_finish(&t);
    }
}

static void float_chains_keep_their_values(void **state) {
  OpDefs defs = DEFS(&arith_addf, &arith_subf, &arith_mulf, &arith_divf, &arith_remf,
                     &arith_maximumf, &arith_minimumf, &arith_maxnumf, &arith_minnumf);
  for (TypeKind kind = TYPE_F16; kind <= TYPE_F64; kind++) {
    Trial t = float_trial(*state, kind);
    FOR_EACH (leaf, VALUES(t.x, t.y)) vec_push(&t.leaves, build_unary(&t.b, &arith_negf, leaf));
    FOR_EACH (left, t.leaves)
      FOR_EACH (right, t.leaves) {
        FOR_EACH (def, defs) vec_push(&t.tested, build_binary_op(&t, def, 0, left, right));
        for (int predicate = 0; predicate <= CMPF_TRUE; predicate++)
          vec_push(&t.tested, build_cmpf(&t.b, predicate, left, right));
      }
    trial_finish(&t);
  }
}

static void add_comparisons(Trial *t, Value *left, Value *right) {
  for (int predicate = 0; predicate <= CMPI_UGE; predicate++) {
    Value *holds = build_cmpi(&t->b, predicate, left, right);
    Value *fails = build_binary(&t->b, &arith_xori, holds,
                                build_constant(&t->b, attr_get_bool(t->b.ctx, true)));
    Value *chosen = build_select(&t->b, holds, left, right);
    vec_append(&t->tested,
               VALUES(holds, fails, chosen, build_select(&t->b, fails, left, right),
                      build_select(&t->b, holds, t->x->type == left->type ? t->x : left, chosen)));
  }
}

static void comparisons_and_wide_ops_keep_their_values(void **state) {
  for (int width = 1; width <= 3; width++) {
    Trial t = integer_trial(*state, width);
    Type *type = t.x->type, *wide = type_get_int(*state, 5);
    FOR_EACH (left, t.leaves)
      FOR_EACH (right, t.leaves) {
        add_comparisons(&t, left, right);
        vec_push(&t.tested, build_select(&t.b, build_cmpi(&t.b, CMPI_SLT, t.x, t.y), left, right));
        for (int signs = 0; signs < 4 && !left->op; signs++) {
          Value *a = build_integer_cast(&t.b, left, wide, signs & 1),
                *b = build_integer_cast(&t.b, right, wide, signs & 2);
          add_comparisons(&t, a, b);
          vec_push(&t.tested,
                   build_binary(&t.b, &arith_xori, build_integer_cast(&t.b, left, wide, signs & 1),
                                build_integer_cast(&t.b, right, wide, signs & 2)));
        }
        for (int is_signed = 0; is_signed < 2; is_signed++) {
          Value *product =
              build_binary_op(&t, &arith_muli, 0, build_integer_cast(&t.b, left, wide, is_signed),
                              build_integer_cast(&t.b, right, wide, is_signed));
          Value *high = build_binary_op(&t, &arith_shrui, 0, product,
                                        build_constant(&t.b, attr_get_scalar(wide, width)));
          vec_push(&t.tested, build_integer_cast(&t.b, high, type, false));
        }
        FOR_EACH (def, DEFS(&arith_addui_extended, &arith_mulsi_extended, &arith_mului_extended))
          vec_append(&t.tested,
                     BUILD(&t.b, def, .operands = VALUES(left, right),
                           .results = TYPES(type, def_index ? type : type_get_int(*state, 1)))
                         ->results);
      }
    trial_finish(&t);
  }
}

static void cast_chains_keep_their_values(void **state) {
  Context *ctx = *state;
  Types types = TYPES(type_get_int(ctx, 1), type_get_int(ctx, 3), type_get_int(ctx, 5),
                      type_get_int(ctx, 64), type_get_index(ctx));
  Type *f32 = type_get_float(ctx, TYPE_F32);
  Trial t = integer_trial(ctx, 3);
  FOR_EACH (first, types)
    FOR_EACH (second, types)
      FOR_EACH (third, types)
        for (int signs = 0; signs < 8; signs++) {
          Value *value = build_integer_cast(&t.b, build_integer_cast(&t.b, t.x, first, signs & 1),
                                            second, signs & 2);
          vec_push(&t.tested, build_integer_cast(&t.b, value, third, signs & 4));
          if (second->kind != TYPE_INT) continue;
          Value *real =
              build_value(&t.b, signs & 4 ? &arith_sitofp : &arith_uitofp, VALUES(value), f32);
          Value *bound = build_constant(
              &t.b, attr_get_scalar(f32, scalar_from_double(f32, 1.5 * third_index - 3)));
          for (int predicate = 0; predicate <= CMPF_TRUE; predicate++)
            vec_push(&t.tested, build_cmpf(&t.b, predicate, real, bound));
        }
  trial_finish(&t);
}

int main() {
  Context *ctx = test_context();
  const struct CMUnitTest tests[] = {
      cmocka_unit_test_prestate(integer_chains_keep_their_values, ctx),
      cmocka_unit_test_prestate(float_chains_keep_their_values, ctx),
      cmocka_unit_test_prestate(comparisons_and_wide_ops_keep_their_values, ctx),
      cmocka_unit_test_prestate(cast_chains_keep_their_values, ctx)};
  int failures = cmocka_run_group_tests(tests, nullptr, nullptr);
  context_free(ctx);
  return failures;
}
