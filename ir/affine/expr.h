// Affine expressions, maps and integer sets. Constructors simplify locally just as MLIR's do, so
// that both print the same text; `a - b` is `a + b * -1`.
#pragma once
#include "ir/core/handles.h"

typedef enum {
  EXPR_ADD,
  EXPR_MUL,
  EXPR_MOD,
  EXPR_FLOORDIV,
  EXPR_CEILDIV,
  EXPR_CONSTANT,
  EXPR_DIM,
  EXPR_SYMBOL,
} ExprKind;

struct AffineExpr {
  Context *ctx;
  ExprKind kind;
  int depth;     // of the tree; 0 for a leaf
  int64_t value; // a constant, or a dim's or symbol's position
  AffineExpr *left, *right;
  int64_t divisor; // of all its values; 0 if they are all zero
  int size;        // nodes in the tree, up to INT_MAX
  bool has_dims;
};

struct AffineMap {
  Context *ctx;
  int num_dims, num_symbols;
  AffineExprs results;
};

// The points where each result of `constraints` is zero (an equality) or at least zero.
struct IntegerSet {
  AffineMap *constraints;
  Ints is_equality;
};

AffineExpr *expr_get_constant(Context *ctx, int64_t value);
AffineExpr *expr_get_dim(Context *ctx, int position);
AffineExpr *expr_get_symbol(Context *ctx, int position);
AffineExpr *expr_get_binary(ExprKind kind, AffineExpr *left, AffineExpr *right);
AffineExpr *expr_add(AffineExpr *left, AffineExpr *right);
AffineExpr *expr_sub(AffineExpr *left, AffineExpr *right);
// `expr` combined with a constant on its right: expr_apply_constant(EXPR_MUL, e, 4).
AffineExpr *expr_apply_constant(ExprKind kind, AffineExpr *expr, int64_t constant);
// Substitutes dims[i] for dim i and symbols[i] for symbol i; those past the lists stay.
AffineExpr *expr_replace(AffineExpr *expr, AffineExprs dims, AffineExprs symbols);
// Whether `leaf`, a dim or symbol, occurs in it.
bool expr_uses(AffineExpr *expr, AffineExpr *leaf);
// Whether no dim multiplies another, or divides.
bool expr_is_affine(AffineExpr *expr);
// Whether it only multiplies and divides by constants, and divisors are positive.
bool expr_is_pure_affine(AffineExpr *expr);
// Collects like terms and cancels divisions.
AffineExpr *expr_simplify(AffineExpr *expr, int num_dims, int num_symbols);
// `inputs` are the dims, then the symbols. Returns false for a divisor that is not positive.
bool expr_evaluate(AffineExpr *expr, int num_dims, const int64_t *inputs, int64_t *result);

AffineMap *affine_map_get(Context *ctx, int num_dims, int num_symbols, AffineExprs results);
AffineMap *affine_map_get_identity(Context *ctx, int rank);
AffineMap *affine_map_get_constant(Context *ctx, int64_t value);
// `outer` applied to the results of `inner`; its symbols are outer's, then inner's.
AffineMap *affine_map_compose(AffineMap *outer, AffineMap *inner);
// Substitutes as expr_replace does, in a map with other numbers of inputs.
AffineMap *affine_map_replace(AffineMap *map, AffineExprs dims, AffineExprs symbols, int num_dims,
                              int num_symbols);
// The same inputs with other results.
AffineMap *affine_map_with_results(AffineMap *map, AffineExprs results);
static inline int affine_map_count_inputs(AffineMap *map) {
  return map->num_dims + map->num_symbols;
}
// The dim or symbol at a position among all inputs.
AffineExpr *affine_map_get_input(AffineMap *map, int position);
// Whether it has one result, a constant, and which.
bool affine_map_is_constant(AffineMap *map, int64_t *value);
AffineMap *affine_map_simplify(AffineMap *map);
bool affine_map_is_identity(AffineMap *map);
// Whether the results are the last dims, in order.
bool affine_map_is_minor_identity(AffineMap *map);
bool affine_map_is_permutation(AffineMap *map);
// Whether the results are distinct dims or, if allowed, the constant 0.
bool affine_map_is_projected_permutation(AffineMap *map, bool allow_zeros);

IntegerSet *integer_set_get(AffineMap *constraints, Ints is_equality);

// For a divisor other than 0, and a quotient that fits.
int64_t floor_div(int64_t a, int64_t b);
int64_t ceil_div(int64_t a, int64_t b);
int64_t floor_mod(int64_t a, int64_t b);
// Of the magnitudes. The most negative number counts as half of itself.
int64_t gcd(int64_t a, int64_t b);
