// Affine maps and integer sets.
#include "ir/affine/expr.h"
#include "ir/core/context.h"
#include <string.h>

AffineMap *affine_map_get(Context *ctx, int num_dims, int num_symbols, AffineExprs results) {
  struct AffineMap key;
  memset(&key, 0, sizeof key);
  key.ctx = ctx;
  key.num_dims = num_dims;
  key.num_symbols = num_symbols;
  INTERN_INTO(ctx, key.results, results);
  return intern_bytes(ctx, &key, sizeof key);
}

AffineMap *affine_map_with_results(AffineMap *map, AffineExprs results) {
  return affine_map_get(map->ctx, map->num_dims, map->num_symbols, results);
}

AffineMap *affine_map_get_identity(Context *ctx, int rank) {
  SCOPED AffineExprVec dims = {};
  for (int i = 0; i < rank; i++) vec_push(&dims, expr_get_dim(ctx, i));
  return affine_map_get(ctx, rank, 0, dims.span);
}

AffineMap *affine_map_get_constant(Context *ctx, int64_t value) {
  return affine_map_get(ctx, 0, 0, EXPRS(expr_get_constant(ctx, value)));
}

AffineExpr *affine_map_get_input(AffineMap *map, int position) {
  return position < map->num_dims ? expr_get_dim(map->ctx, position)
                                  : expr_get_symbol(map->ctx, position - map->num_dims);
}

AffineMap *affine_map_replace(AffineMap *map, AffineExprs dims, AffineExprs symbols, int num_dims,
                              int num_symbols) {
  SCOPED AffineExprVec results = {};
  FOR_EACH (result, map->results) vec_push(&results, expr_replace(result, dims, symbols));
  return affine_map_get(map->ctx, num_dims, num_symbols, results.span);
}

AffineMap *affine_map_compose(AffineMap *outer, AffineMap *inner) {
  int num_symbols = outer->num_symbols + inner->num_symbols;
  SCOPED AffineExprVec shifted = {};
  for (int i = outer->num_symbols; i < num_symbols; i++)
    vec_push(&shifted, expr_get_symbol(outer->ctx, i));
  inner = affine_map_replace(inner, (AffineExprs){}, shifted.span, inner->num_dims, num_symbols);
  return affine_map_replace(outer, inner->results, (AffineExprs){}, inner->num_dims, num_symbols);
}

bool affine_map_is_constant(AffineMap *map, int64_t *value) {
  if (map->results.count != 1 || map->results.items[0]->kind != EXPR_CONSTANT) return false;
  *value = map->results.items[0]->value;
  return true;
}

bool affine_map_is_identity(AffineMap *map) {
  return map->num_dims == map->results.count && affine_map_is_minor_identity(map);
}

bool affine_map_is_minor_identity(AffineMap *map) {
  int skipped = map->num_dims - map->results.count;
  FOR_EACH (result, map->results)
    if (result->kind != EXPR_DIM || result->value != skipped + result_index) return false;
  return true;
}

bool affine_map_is_permutation(AffineMap *map) {
  return map->num_dims == map->results.count && affine_map_is_projected_permutation(map, false);
}

bool affine_map_is_projected_permutation(AffineMap *map, bool allow_zeros) {
  if (map->num_symbols || map->results.count > map->num_dims) return false;
  FOR_EACH (result, map->results) {
    bool is_new_dim = result->kind == EXPR_DIM && INDEX_OF(map->results, result) == result_index;
    if (!is_new_dim && !(allow_zeros && result->kind == EXPR_CONSTANT && result->value == 0))
      return false;
  }
  return true;
}

IntegerSet *integer_set_get(AffineMap *constraints, Ints is_equality) {
  struct IntegerSet key;
  memset(&key, 0, sizeof key);
  key.constraints = constraints;
  INTERN_INTO(constraints->ctx, key.is_equality, is_equality);
  return intern_bytes(constraints->ctx, &key, sizeof key);
}
