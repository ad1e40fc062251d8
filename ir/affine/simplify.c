// Simplifies an expression by flattening it into a sum of terms. A term's atom is a dim, a symbol,
// or a division or product whose operands are simplified in turn.
#include "ir/affine/interval.h"
#include <stdckdint.h>

// Terms are found by search, so an expression beyond this many nodes stays as it is.
enum { MAX_SIMPLIFIED_SIZE = 2000 };

typedef struct {
  AffineExpr *atom;
  int64_t scale;
} Term;

typedef struct {
  VEC(Term) terms; // dims, then symbols, then the rest as they came
  int64_t constant;
} Sum;

static void sum_free(Sum *sum) { vec_free(&sum->terms); }
#define SCOPED_SUM [[gnu::cleanup(sum_free)]] Sum

typedef struct {
  Context *ctx;
  int num_dims;
  const Interval *inputs;
  bool overflowed; // then the result is discarded
} Simplifier;

static int64_t multiply_checked(Simplifier *s, int64_t a, int64_t b) {
  int64_t product;
  s->overflowed |= ckd_mul(&product, a, b) || product == INT64_MIN;
  return s->overflowed ? 1 : product;
}

static int64_t add_checked(Simplifier *s, int64_t a, int64_t b) {
  int64_t sum;
  s->overflowed |= ckd_add(&sum, a, b) || sum == INT64_MIN;
  return s->overflowed ? 1 : sum;
}

static bool precedes_term(AffineExpr *a, AffineExpr *b) {
  return !a->left && (b->left || (a->kind != b->kind ? a->kind < b->kind : a->value < b->value));
}

static void add_term(Simplifier *s, Sum *sum, AffineExpr *atom, int64_t scale) {
  int at = 0;
  while (at < sum->terms.count && sum->terms.items[at].atom != atom) at++;
  if (at == sum->terms.count) {
    vec_push(&sum->terms, (Term){});
    for (; at > 0 && precedes_term(atom, sum->terms.items[at - 1].atom); at--)
      sum->terms.items[at] = sum->terms.items[at - 1];
    sum->terms.items[at] = (Term){atom, 0};
  }
  sum->terms.items[at].scale = add_checked(s, sum->terms.items[at].scale, scale);
  if (sum->terms.items[at].scale) return;
  for (sum->terms.count--; at < sum->terms.count; at++)
    sum->terms.items[at] = sum->terms.items[at + 1];
}

static void add_constant(Simplifier *s, Sum *sum, int64_t constant, int64_t scale) {
  sum->constant = add_checked(s, sum->constant, multiply_checked(s, constant, scale));
}

static void add_sum(Simplifier *s, Sum *sum, const Sum *added, int64_t scale) {
  FOR_EACH (term, added->terms) add_term(s, sum, term.atom, multiply_checked(s, term.scale, scale));
  add_constant(s, sum, added->constant, scale);
}

static AffineExpr *sum_to_expr(Simplifier *s, const Sum *sum) {
  AffineExpr *expr = expr_get_constant(s->ctx, 0);
  FOR_EACH (term, sum->terms)
    expr = expr_add(expr, expr_apply_constant(EXPR_MUL, term.atom, term.scale));
  return expr_apply_constant(EXPR_ADD, expr, sum->constant);
}

static Interval compute_sum_interval(Simplifier *s, const Sum *sum) {
  return expr_get_interval(sum_to_expr(s, sum), s->num_dims, s->inputs);
}

// Adds an expression whose divisions and products are atoms already.
static void add_simple(Simplifier *s, Sum *sum, AffineExpr *expr, int64_t scale) {
  if (expr->kind == EXPR_CONSTANT) {
    add_constant(s, sum, expr->value, scale);
  } else if (expr->kind == EXPR_ADD) {
    add_simple(s, sum, expr->left, scale);
    add_simple(s, sum, expr->right, scale);
  } else if (expr->kind == EXPR_MUL && expr->right->kind == EXPR_CONSTANT) {
    add_simple(s, sum, expr->left, multiply_checked(s, scale, expr->right->value));
  } else {
    add_term(s, sum, expr, scale);
  }
}

// A number that divides all values of the term.
static int64_t get_term_divisor(Simplifier *s, Term term) {
  return gcd(
      multiply_checked(s, term.scale, expr_get_interval(term.atom, s->num_dims, s->inputs).divisor),
      0);
}

// Splits `whole` into the terms that `unit` divides and a remainder. Returns whether the remainder
// lies within [0, unit), once a multiple of `unit` has moved from it into the constant of
// `multiples`.
static bool split_at(Simplifier *s, const Sum *whole, int64_t unit, Sum *multiples,
                     Sum *remainder) {
  FOR_EACH (term, whole->terms)
    add_term(s, get_term_divisor(s, term) % unit ? remainder : multiples, term.atom, term.scale);
  remainder->constant = whole->constant;
  Interval range = compute_sum_interval(s, remainder);
  if (range.low == INT64_MIN || range.high == INT64_MAX ||
      floor_div(range.low, unit) != floor_div(range.high, unit))
    return false;
  multiples->constant = multiply_checked(s, floor_div(range.low, unit), unit);
  add_constant(s, remainder, multiples->constant, -1);
  return true;
}

static void add_division(Simplifier *s, Sum *sum, ExprKind kind, const Sum *left, int64_t divisor,
                         int64_t scale);

// With 0 <= y < 4, `(x * 4 + y) floordiv 8` needs no y, and `(x * 4 + y) mod 8` keeps it outside.
static bool add_without_remainder(Simplifier *s, Sum *sum, ExprKind kind, const Sum *left,
                                  int64_t divisor, int64_t scale) {
  for (int i = -1; i < left->terms.count; i++) {
    int64_t unit = i < 0 ? divisor : gcd(divisor, get_term_divisor(s, left->terms.items[i]));
    SCOPED_SUM multiples = {}, remainder = {};
    if (unit == 1 || !split_at(s, left, unit, &multiples, &remainder)) continue;
    bool is_decided = kind == EXPR_MOD && unit == divisor;
    if (!is_decided && !remainder.terms.count && (!remainder.constant || kind == EXPR_MOD))
      continue;
    if (kind == EXPR_MOD) add_sum(s, sum, &remainder, scale);
    if (!is_decided) add_division(s, sum, kind, &multiples, divisor, scale);
    return true;
  }
  return false;
}

static bool divides_by_constant(AffineExpr *expr, ExprKind kind) {
  return expr->kind == kind && expr->right->kind == EXPR_CONSTANT && expr->right->value > 0;
}

// Adds `scale * (left KIND divisor)`, where the divisor divides no scale in `left`.
static void add_reduced_division(Simplifier *s, Sum *sum, ExprKind kind, Sum *left, int64_t divisor,
                                 int64_t scale) {
  int64_t common = kind == EXPR_MOD ? 1 : gcd(divisor, left->constant);
  FOR_EACH (term, left->terms) common = gcd(common, term.scale);
  FOR_EACH (term, left->terms) left->terms.items[term_index].scale = term.scale / common;
  left->constant /= common;
  divisor /= common;
  AffineExpr *expr = sum_to_expr(s, left);
  Interval range =
      expr_get_interval(expr_apply_constant(kind, expr, divisor), s->num_dims, s->inputs);
  if (range.low == range.high)
    add_constant(s, sum, range.low, scale);
  else if (kind != EXPR_MOD && divides_by_constant(expr, kind))
    add_simple(
        s, sum,
        expr_apply_constant(kind, expr->left, multiply_checked(s, expr->right->value, divisor)),
        scale);
  else
    add_simple(s, sum, expr_apply_constant(kind, expr, divisor), scale);
}

// Adds `scale * (left KIND divisor)`, for a positive divisor.
static void add_division(Simplifier *s, Sum *sum, ExprKind kind, const Sum *left, int64_t divisor,
                         int64_t scale) {
  if (s->overflowed) return;
  SCOPED_SUM rest = {};
  FOR_EACH (term, left->terms) {
    if (term.scale % divisor)
      add_term(s, &rest, term.atom, term.scale);
    else if (kind != EXPR_MOD)
      add_term(s, sum, term.atom, multiply_checked(s, term.scale / divisor, scale));
  }
  if (left->constant % divisor)
    rest.constant = left->constant;
  else if (kind != EXPR_MOD)
    add_constant(s, sum, left->constant / divisor, scale);
  if (kind == EXPR_CEILDIV || !rest.terms.count ||
      !add_without_remainder(s, sum, kind, &rest, divisor, scale))
    add_reduced_division(s, sum, kind, &rest, divisor, scale);
}

// `atom / divisor` if the divisor is one of the atom's factors, else null.
static AffineExpr *divide_by_factor(AffineExpr *atom, AffineExpr *divisor) {
  if (atom == divisor) return expr_get_constant(atom->ctx, 1);
  if (atom->kind != EXPR_MUL) return nullptr;
  AffineExpr *left = divide_by_factor(atom->left, divisor);
  if (left) return expr_get_binary(EXPR_MUL, left, atom->right);
  AffineExpr *right = divide_by_factor(atom->right, divisor);
  return right ? expr_get_binary(EXPR_MUL, atom->left, right) : nullptr;
}

// Adds `scale * (left KIND divisor)`, for a divisor that is no positive constant.
static void add_symbolic_division(Simplifier *s, Sum *sum, ExprKind kind, const Sum *left,
                                  AffineExpr *divisor, int64_t scale) {
  SCOPED_SUM rest = {.constant = left->constant};
  FOR_EACH (term, left->terms) {
    AffineExpr *quotient = divide_by_factor(term.atom, divisor);
    if (!quotient)
      add_term(s, &rest, term.atom, term.scale);
    else if (kind != EXPR_MOD)
      add_simple(s, sum, quotient, multiply_checked(s, term.scale, scale));
  }
  AffineExpr *expr = sum_to_expr(s, &rest);
  if (divisor->kind != EXPR_CONSTANT && !rest.terms.count && !rest.constant) return;
  if (expr == divisor && divisor->kind != EXPR_CONSTANT)
    add_constant(s, sum, kind != EXPR_MOD, scale);
  else if (expr->kind != EXPR_MOD || expr->right != divisor || kind == EXPR_CEILDIV)
    add_simple(s, sum, expr_get_binary(kind, expr, divisor), scale);
  else if (kind == EXPR_MOD)
    add_simple(s, sum, expr, scale);
}

static int64_t get_sum_size(const Sum *sum) {
  int64_t size = sum->constant != 0;
  FOR_EACH (term, sum->terms) size += term.atom->size + 1;
  return size;
}

// Since x == (x floordiv c) * c + x mod c, floordiv and mod can replace each other. Does so for one
// term if that makes the sum smaller.
static bool exchange_floordiv_and_mod(Simplifier *s, Sum *sum, Term term) {
  bool is_mod = divides_by_constant(term.atom, EXPR_MOD);
  if (!is_mod && !divides_by_constant(term.atom, EXPR_FLOORDIV)) return false;
  int64_t divisor = term.atom->right->value;
  if (!is_mod && term.scale % divisor) return false;
  int64_t copies = is_mod ? term.scale : term.scale / divisor;
  SCOPED_SUM dividend = {}, exchanged = {};
  add_simple(s, &dividend, term.atom->left, 1);
  add_sum(s, &exchanged, sum, 1);
  add_term(s, &exchanged, term.atom, -term.scale);
  add_sum(s, &exchanged, &dividend, copies);
  add_division(s, &exchanged, is_mod ? EXPR_FLOORDIV : EXPR_MOD, &dividend, divisor,
               multiply_checked(s, -copies, is_mod ? divisor : 1));
  if (s->overflowed || get_sum_size(&exchanged) >= get_sum_size(sum)) return false;
  sum->terms.count = 0;
  sum->constant = 0;
  add_sum(s, sum, &exchanged, 1);
  return true;
}

static void add_expr(Simplifier *s, Sum *sum, AffineExpr *expr, int64_t scale);

static void flatten_expr(Simplifier *s, Sum *sum, AffineExpr *expr) {
  add_expr(s, sum, expr, 1);
  for (int i = 0; i < sum->terms.count; i++)
    if (exchange_floordiv_and_mod(s, sum, sum->terms.items[i])) i = -1;
}

static void add_expr(Simplifier *s, Sum *sum, AffineExpr *expr, int64_t scale) {
  if (!expr->left) {
    add_simple(s, sum, expr, scale);
    return;
  }
  if (expr->kind == EXPR_ADD) {
    add_expr(s, sum, expr->left, scale);
    add_expr(s, sum, expr->right, scale);
    return;
  }
  SCOPED_SUM left = {}, right = {};
  flatten_expr(s, &left, expr->left);
  flatten_expr(s, &right, expr->right);
  if (expr->kind == EXPR_MUL && !right.terms.count)
    add_sum(s, sum, &left, multiply_checked(s, scale, right.constant));
  else if (expr->kind == EXPR_MUL)
    add_simple(s, sum, expr_get_binary(EXPR_MUL, sum_to_expr(s, &left), sum_to_expr(s, &right)),
               scale);
  else if (!right.terms.count && right.constant > 0)
    add_division(s, sum, expr->kind, &left, right.constant, scale);
  else
    add_symbolic_division(s, sum, expr->kind, &left, sum_to_expr(s, &right), scale);
}

AffineExpr *expr_simplify_within(AffineExpr *expr, int num_dims, const Interval *inputs) {
  if (!expr->left || expr->size > MAX_SIMPLIFIED_SIZE) return expr;
  Simplifier s = {expr->ctx, num_dims, inputs};
  SCOPED_SUM sum = {};
  flatten_expr(&s, &sum, expr);
  return s.overflowed ? expr : sum_to_expr(&s, &sum);
}

AffineExpr *expr_simplify(AffineExpr *expr, int num_dims, int num_symbols) {
  return expr_simplify_within(expr, num_dims, nullptr);
}

AffineMap *affine_map_simplify(AffineMap *map) {
  SCOPED AffineExprVec results = {};
  FOR_EACH (result, map->results)
    vec_push(&results, expr_simplify(result, map->num_dims, map->num_symbols));
  return affine_map_with_results(map, results.span);
}
