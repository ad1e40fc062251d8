#include "ir/affine/expr.h"
#include "ir/core/context.h"
#include <limits.h>
#include <stdckdint.h>
#include <string.h>

int64_t floor_div(int64_t a, int64_t b) { return a / b - (a % b != 0 && (a < 0) != (b < 0)); }
int64_t ceil_div(int64_t a, int64_t b) { return a / b + (a % b != 0 && (a < 0) == (b < 0)); }
int64_t floor_mod(int64_t a, int64_t b) { return a % b < 0 ? a % b + b : a % b; }

static int64_t get_magnitude(int64_t n) { return n == INT64_MIN ? -(n / 2) : n < 0 ? -n : n; }

int64_t gcd(int64_t a, int64_t b) {
  for (a = get_magnitude(a), b = get_magnitude(b); b;) {
    int64_t rest = a % b;
    a = b;
    b = rest;
  }
  return a;
}

static bool is_constant(AffineExpr *expr) { return expr->kind == EXPR_CONSTANT; }
static bool is_number(AffineExpr *expr, int64_t n) { return is_constant(expr) && expr->value == n; }

// Whether it is `left KIND constant`.
static bool has_constant_rhs(ExprKind kind, AffineExpr *expr) {
  return expr->kind == kind && is_constant(expr->right);
}

static int64_t get_known_divisor(ExprKind kind, AffineExpr *left, AffineExpr *right) {
  int64_t product;
  if (kind == EXPR_ADD || kind == EXPR_MOD) return gcd(left->divisor, right->divisor);
  if (kind == EXPR_MUL) return ckd_mul(&product, left->divisor, right->divisor) ? 1 : product;
  bool is_exact = is_constant(right) && right->value > 0 && left->divisor % right->value == 0;
  return is_exact ? left->divisor / right->value : 1;
}

static AffineExpr *make_leaf(Context *ctx, ExprKind kind, int64_t value) {
  struct AffineExpr key;
  memset(&key, 0, sizeof key);
  key.ctx = ctx;
  key.kind = kind;
  key.value = value;
  key.divisor = kind == EXPR_CONSTANT ? get_magnitude(value) : 1;
  key.size = 1;
  key.has_dims = kind == EXPR_DIM;
  return intern_bytes(ctx, &key, sizeof key);
}

static AffineExpr *make_node(ExprKind kind, AffineExpr *left, AffineExpr *right) {
  struct AffineExpr key;
  memset(&key, 0, sizeof key);
  key.ctx = left->ctx;
  key.kind = kind;
  key.depth = 1 + MAX(left->depth, right->depth);
  key.left = left;
  key.right = right;
  key.divisor = get_known_divisor(kind, left, right);
  key.size = (int)MIN((int64_t)left->size + right->size + 1, INT_MAX);
  key.has_dims = left->has_dims || right->has_dims;
  return intern_bytes(key.ctx, &key, sizeof key);
}

AffineExpr *expr_get_constant(Context *ctx, int64_t value) {
  return make_leaf(ctx, EXPR_CONSTANT, value);
}
AffineExpr *expr_get_dim(Context *ctx, int position) { return make_leaf(ctx, EXPR_DIM, position); }
AffineExpr *expr_get_symbol(Context *ctx, int position) {
  return make_leaf(ctx, EXPR_SYMBOL, position);
}

// Returns false if the result is undefined or does not fit.
static bool evaluate_binary(ExprKind kind, int64_t a, int64_t b, int64_t *result) {
  if (kind == EXPR_ADD) return !ckd_add(result, a, b);
  if (kind == EXPR_MUL) return !ckd_mul(result, a, b);
  if (b == 0 || (kind == EXPR_MOD && b < 0) || (a == INT64_MIN && b == -1)) return false;
  *result = (kind == EXPR_MOD ? floor_mod : kind == EXPR_FLOORDIV ? floor_div : ceil_div)(a, b);
  return true;
}

// The simplify_ functions return null when there is nothing simpler.

// Constants go last, and symbols after dims.
static bool should_swap_operands(AffineExpr *left, AffineExpr *right) {
  return is_constant(left) || (!left->has_dims && right->has_dims);
}

// `(x + 2) + 3` is `x + 5` and `(x + 2) + y` is `(x + y) + 2`; the same for products.
static AffineExpr *simplify_chain(ExprKind kind, AffineExpr *left, AffineExpr *right) {
  int64_t merged;
  if (!has_constant_rhs(kind, left) || is_constant(left->left)) return nullptr;
  if (!is_constant(right))
    return expr_get_binary(kind, expr_get_binary(kind, left->left, right), left->right);
  if (!evaluate_binary(kind, left->right->value, right->value, &merged)) return nullptr;
  return expr_apply_constant(kind, left->left, merged);
}

// `x * 2 + x * 3` is `x * 5`.
static AffineExpr *simplify_like_terms(AffineExpr *left, AffineExpr *right) {
  bool left_scaled = has_constant_rhs(EXPR_MUL, left),
       right_scaled = has_constant_rhs(EXPR_MUL, right);
  AffineExpr *term = left_scaled ? left->left : left;
  int64_t sum;
  if (term != (right_scaled ? right->left : right) ||
      !evaluate_binary(EXPR_ADD, left_scaled ? left->right->value : 1,
                       right_scaled ? right->right->value : 1, &sum))
    return nullptr;
  return expr_apply_constant(EXPR_MUL, term, sum);
}

static AffineExpr *simplify_add(AffineExpr *left, AffineExpr *right);

// `x - (x floordiv q) * q` is `x mod q`.
static AffineExpr *simplify_remainder(AffineExpr *left, AffineExpr *right) {
  if (right->kind != EXPR_MUL) return nullptr;
  AffineExpr *scaled = right->left;
  if (is_number(right->right, -1) && scaled->kind == EXPR_MUL &&
      scaled->left->kind == EXPR_FLOORDIV && scaled->left->left == left &&
      scaled->left->right == scaled->right)
    return expr_get_binary(EXPR_MOD, left, scaled->right);
  if (scaled->kind != EXPR_FLOORDIV) return nullptr;
  if (scaled->left == left && is_constant(scaled->right) && scaled->right->value > 0 &&
      is_number(right->right, -scaled->right->value))
    return expr_get_binary(EXPR_MOD, left, scaled->right);
  AffineExpr *tail = left->kind == EXPR_ADD ? simplify_add(left->right, right) : nullptr;
  return tail ? expr_add(left->left, tail) : nullptr;
}

static AffineExpr *simplify_add(AffineExpr *left, AffineExpr *right) {
  if (should_swap_operands(left, right)) return expr_add(right, left);
  if (is_number(right, 0)) return left;
  AffineExpr *simpler = simplify_like_terms(left, right);
  if (!simpler) simpler = simplify_chain(EXPR_ADD, left, right);
  return simpler ? simpler : simplify_remainder(left, right);
}

static AffineExpr *simplify_mul(AffineExpr *left, AffineExpr *right) {
  if (left->has_dims && right->has_dims) return nullptr;
  if (should_swap_operands(left, right)) return expr_get_binary(EXPR_MUL, right, left);
  if (is_number(right, 1)) return left;
  return is_number(right, 0) ? right : simplify_chain(EXPR_MUL, left, right);
}

static AffineExpr *simplify_division(ExprKind kind, AffineExpr *left, int64_t divisor) {
  if (divisor == 1) return left;
  if (divisor == 0 || divisor == -1) return nullptr;
  if (has_constant_rhs(EXPR_MUL, left) && left->right->value % divisor == 0)
    return expr_apply_constant(EXPR_MUL, left->left, left->right->value / divisor);
  if (kind == EXPR_FLOORDIV && left->kind == EXPR_ADD &&
      (left->left->divisor % divisor == 0 || left->right->divisor % divisor == 0))
    return expr_add(expr_apply_constant(kind, left->left, divisor),
                    expr_apply_constant(kind, left->right, divisor));
  return nullptr;
}

static AffineExpr *simplify_mod(AffineExpr *left, int64_t divisor) {
  if (divisor < 1) return nullptr;
  if (left->divisor % divisor == 0) return expr_get_constant(left->ctx, 0);
  if (left->kind == EXPR_ADD && left->left->divisor % divisor == 0)
    return expr_apply_constant(EXPR_MOD, left->right, divisor);
  if ((left->kind == EXPR_ADD && left->right->divisor % divisor == 0) ||
      (has_constant_rhs(EXPR_MOD, left) && left->right->value > 0 &&
       left->right->value % divisor == 0))
    return expr_apply_constant(EXPR_MOD, left->left, divisor);
  return nullptr;
}

static AffineExpr *simplify_binary(ExprKind kind, AffineExpr *left, AffineExpr *right) {
  int64_t value;
  if (is_constant(left) && is_constant(right))
    return evaluate_binary(kind, left->value, right->value, &value)
               ? expr_get_constant(left->ctx, value)
               : nullptr;
  if (kind == EXPR_ADD) return simplify_add(left, right);
  if (kind == EXPR_MUL) return simplify_mul(left, right);
  if (!is_constant(right)) return nullptr;
  return kind == EXPR_MOD ? simplify_mod(left, right->value)
                          : simplify_division(kind, left, right->value);
}

AffineExpr *expr_get_binary(ExprKind kind, AffineExpr *left, AffineExpr *right) {
  AffineExpr *simpler = simplify_binary(kind, left, right);
  if (simpler) return simpler;
  bool swaps = kind <= EXPR_MUL && left->kind >= EXPR_DIM && left->kind == right->kind &&
               left->value > right->value;
  return make_node(kind, swaps ? right : left, swaps ? left : right);
}

AffineExpr *expr_add(AffineExpr *left, AffineExpr *right) {
  return expr_get_binary(EXPR_ADD, left, right);
}

AffineExpr *expr_sub(AffineExpr *left, AffineExpr *right) {
  return expr_add(left, expr_apply_constant(EXPR_MUL, right, -1));
}

AffineExpr *expr_apply_constant(ExprKind kind, AffineExpr *expr, int64_t constant) {
  return expr_get_binary(kind, expr, expr_get_constant(expr->ctx, constant));
}

AffineExpr *expr_replace(AffineExpr *expr, AffineExprs dims, AffineExprs symbols) {
  if (is_constant(expr)) return expr;
  if (!expr->left) {
    AffineExprs list = expr->kind == EXPR_DIM ? dims : symbols;
    return expr->value < list.count ? list.items[expr->value] : expr;
  }
  AffineExpr *left = expr_replace(expr->left, dims, symbols);
  AffineExpr *right = expr_replace(expr->right, dims, symbols);
  return left == expr->left && right == expr->right ? expr
                                                    : expr_get_binary(expr->kind, left, right);
}

bool expr_uses(AffineExpr *expr, AffineExpr *leaf) {
  return expr == leaf ||
         (expr->left && (expr_uses(expr->left, leaf) || expr_uses(expr->right, leaf)));
}

bool expr_is_affine(AffineExpr *expr) {
  if (!expr->left || !expr->has_dims) return true;
  return (expr->kind == EXPR_ADD || !expr->right->has_dims) && expr_is_affine(expr->left) &&
         expr_is_affine(expr->right);
}

bool expr_is_pure_affine(AffineExpr *expr) {
  if (!expr->left) return true;
  if (expr->kind == EXPR_ADD)
    return expr_is_pure_affine(expr->left) && expr_is_pure_affine(expr->right);
  return is_constant(expr->right) && (expr->kind == EXPR_MUL || expr->right->value > 0) &&
         expr_is_pure_affine(expr->left);
}

bool expr_evaluate(AffineExpr *expr, int num_dims, const int64_t *inputs, int64_t *result) {
  if (!expr->left) {
    *result = is_constant(expr) ? expr->value
                                : inputs[expr->value + (expr->kind == EXPR_SYMBOL ? num_dims : 0)];
    return true;
  }
  int64_t a, b;
  if (!expr_evaluate(expr->left, num_dims, inputs, &a) ||
      !expr_evaluate(expr->right, num_dims, inputs, &b) || (expr->kind > EXPR_MUL && b < 1))
    return false;
  evaluate_binary(expr->kind, a, b, result); // sums and products wrap, as in compiled code
  return true;
}
