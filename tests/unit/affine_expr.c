// Seeded random expressions keep their values when they are built, simplified and bounded.
#include "tests/support/unit.h"

enum { NUM_DIMS = 2, NUM_INPUTS = 4, ROUNDS = 4000, POINTS = 12 };

typedef struct {
  Context *ctx;
  uint64_t state;
  Interval ranges[NUM_INPUTS];
  int64_t points[POINTS][NUM_INPUTS];
} Sampler;

// An expression and what it should give at each point, computed without it.
typedef struct {
  AffineExpr *expr;
  int64_t values[POINTS];
} Sample;

static int64_t pick_random(Sampler *s, int64_t low, int64_t high) {
  s->state = s->state * 6364136223846793005U + 1442695040888963407U;
  return low + (int64_t)((s->state >> 33) % (uint64_t)(high - low + 1));
}

// The last input is positive, so that it can divide.
static void pick_points(Sampler *s) {
  for (int i = 0; i < NUM_INPUTS; i++) {
    int64_t unit = pick_random(s, 0, 1) ? 1 : pick_random(s, 2, 8);
    int64_t first = pick_random(s, i == NUM_INPUTS - 1 ? 1 : -3, 3),
            last = first + pick_random(s, 0, 7);
    s->ranges[i] = (Interval){first * unit, last * unit, unit};
    for (int p = 0; p < POINTS; p++) s->points[p][i] = pick_random(s, first, last) * unit;
  }
}

static Sample make_constant(Sampler *s, int64_t value) {
  Sample sample = {expr_get_constant(s->ctx, value)};
  for (int p = 0; p < POINTS; p++) sample.values[p] = value;
  return sample;
}

static Sample make_input(Sampler *s, int i) {
  Sample sample = {i < NUM_DIMS ? expr_get_dim(s->ctx, i) : expr_get_symbol(s->ctx, i - NUM_DIMS)};
  for (int p = 0; p < POINTS; p++) sample.values[p] = s->points[p][i];
  return sample;
}

static Sample combine(ExprKind kind, Sample left, Sample right) {
  Sample sample = {expr_get_binary(kind, left.expr, right.expr)};
  for (int p = 0; p < POINTS; p++) {
    int64_t a = left.values[p], b = right.values[p], rest = kind > EXPR_MUL ? (a % b + b) % b : 0;
    sample.values[p] = kind == EXPR_ADD   ? a + b
                       : kind == EXPR_MUL ? a * b
                       : kind == EXPR_MOD ? rest
                                          : (a - rest) / b + (kind == EXPR_CEILDIV && rest);
  }
  return sample;
}

static Sample make_random_sample(Sampler *s, int depth) {
  if (!depth || !pick_random(s, 0, 9))
    return pick_random(s, 0, 4) ? make_input(s, (int)pick_random(s, 0, NUM_INPUTS - 1))
                                : make_constant(s, pick_random(s, -9, 9));
  Sample left = make_random_sample(s, depth - 1);
  Sample right =
      pick_random(s, 0, 4) ? make_constant(s, pick_random(s, 1, 8)) : make_input(s, NUM_INPUTS - 1);
  ExprKind division = (ExprKind)pick_random(s, EXPR_MOD, EXPR_CEILDIV);
  switch (pick_random(s, 0, 6)) {
  case 0: return combine(EXPR_MUL, left, right);
  case 1: return combine(EXPR_MUL, left, make_constant(s, pick_random(s, -8, 8)));
  case 2:
  case 3: return combine(division, left, right);
  case 4: { // looks like a remainder, and sometimes is one
    Sample rounded = combine(EXPR_MUL, combine(division, left, right), right);
    return combine(EXPR_ADD, left, combine(EXPR_MUL, rounded, make_constant(s, -1)));
  }
  default: return combine(EXPR_ADD, left, make_random_sample(s, depth - 1));
  }
}

static void assert_values(Sampler *s, AffineExpr *expr, const Sample *sample) {
  for (int p = 0; p < POINTS; p++) {
    int64_t value;
    assert_true(expr_evaluate(expr, NUM_DIMS, s->points[p], &value));
    assert_int_equal(value, sample->values[p]);
  }
}

// The greedy driver simplifies until nothing changes.
static bool reaches_fixed_point(AffineExpr *expr, const Interval *ranges) {
  for (int round = 0; round < 8; round++) {
    AffineExpr *simpler = expr_simplify_within(expr, NUM_DIMS, ranges);
    if (simpler == expr) return true;
    expr = simpler;
  }
  return false;
}

static void rewrites_keep_values(void **state) {
  Sampler s = {context_new(), 1};
  for (int round = 0; round < ROUNDS; round++) {
    pick_points(&s);
    Sample sample = make_random_sample(&s, 1 + round % 5);
    assert_values(&s, sample.expr, &sample);
    assert_values(&s, expr_simplify(sample.expr, NUM_DIMS, NUM_INPUTS - NUM_DIMS), &sample);
    assert_values(&s, expr_simplify_within(sample.expr, NUM_DIMS, s.ranges), &sample);
    assert_true(reaches_fixed_point(sample.expr, nullptr) &&
                reaches_fixed_point(sample.expr, s.ranges));
    Interval range = expr_get_interval(sample.expr, NUM_DIMS, s.ranges);
    for (int p = 0; p < POINTS; p++) {
      int64_t value = sample.values[p];
      assert_true(range.low <= value && value <= range.high && value % range.divisor == 0);
    }
  }
  context_free(s.ctx);
}

static void cancels_divisions(void **state) {
  Context *ctx = context_new();
  AffineExpr *x = expr_get_dim(ctx, 0), *y = expr_get_dim(ctx, 1);
  AffineExpr *rounded = expr_apply_constant(EXPR_MUL, expr_apply_constant(EXPR_FLOORDIV, x, 4), 4);
  assert_ptr_equal(expr_simplify(expr_add(rounded, expr_apply_constant(EXPR_MOD, x, 4)), 2, 0), x);
  AffineExpr *joined =
      expr_apply_constant(EXPR_FLOORDIV, expr_add(expr_apply_constant(EXPR_MUL, x, 4), y), 8);
  Interval ranges[] = {ANY_INTEGER, {0, 3, 1}};
  assert_ptr_equal(expr_simplify_within(joined, 2, ranges),
                   expr_apply_constant(EXPR_FLOORDIV, x, 2));
  context_free(ctx);
}

// Under UBSan, any overflow on the way fails this too.
static void leaves_overflow_unfolded(void **state) {
  Context *ctx = context_new();
  Ints extremes = INTS(INT64_MIN, INT64_MIN + 1, -1, 0, 2, INT64_MAX);
  FOR_EACH (a, extremes)
    FOR_EACH (b, extremes)
      for (int kinds = 0; kinds < 25; kinds++) {
        AffineExpr *expr = expr_apply_constant(
            kinds / 5, expr_apply_constant(kinds % 5, expr_get_dim(ctx, 0), a), b);
        int64_t zero = 0, before, after;
        if (!expr_evaluate(expr, 1, &zero, &before)) continue;
        assert_true(expr_evaluate(expr_simplify(expr, 1, 0), 1, &zero, &after));
        if (kinds % 5 != EXPR_ADD) assert_int_equal(before, after);
      }
  assert_int_equal(expr_apply_constant(EXPR_ADD, expr_get_constant(ctx, INT64_MAX), 1)->kind,
                   EXPR_ADD);
  assert_int_equal(expr_apply_constant(EXPR_FLOORDIV, expr_get_constant(ctx, INT64_MIN), -1)->kind,
                   EXPR_FLOORDIV);
  context_free(ctx);
}

int main() {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(rewrites_keep_values),
      cmocka_unit_test(cancels_divisions),
      cmocka_unit_test(leaves_overflow_unfolded),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
