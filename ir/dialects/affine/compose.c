// Maps together with their operands.
#include "ir/dialects/affine/affine.h"
#include "ir/dialects/arith/arith.h"

// A definition further up or larger than this stays an operand, so that composing takes bounded
// time and cannot double a map at each link of a chain.
enum { MAX_COMPOSED_DEPTH = 12, MAX_COMPOSED_SIZE = 120 };

AppliedMap applied_map_new(Module *module, AffineMap *map, Values operands) {
  Value **copy = ARENA_NEW(&module->arena, Value *, operands.count);
  FOR_EACH (operand, operands) copy[operand_index] = operand;
  return (AppliedMap){map, {copy, operands.count}};
}

AppliedMap applied_map_from_constant(Context *ctx, int64_t value) {
  return (AppliedMap){affine_map_get_constant(ctx, value)};
}

AppliedMap applied_map_from_values(Module *module, Values values) {
  return applied_map_new(module, affine_map_get_identity(module->ctx, values.count), values);
}

AppliedMap applied_map_slice(AppliedMap applied, int first, int count) {
  applied.map = affine_map_with_results(applied.map, SLICE(applied.map->results, first, count));
  return applied;
}

Value *applied_map_get_operand(AppliedMap applied, AffineExpr *input) {
  return applied.operands.items[input->value + (input->has_dims ? 0 : applied.map->num_dims)];
}

bool applied_map_equal(AppliedMap a, AppliedMap b) {
  return a.map == b.map && values_equal(a.operands, b.operands);
}

// The operands of a map under construction.
typedef struct {
  Context *ctx;
  ValueVec dims, symbols;
  Map exprs[2]; // value -> its expression, in a dim position or in a symbol position
} Inputs;

static void inputs_free(Inputs *inputs) {
  vec_free(&inputs->dims);
  vec_free(&inputs->symbols);
  map_free(&inputs->exprs[0]);
  map_free(&inputs->exprs[1]);
}
#define SCOPED_INPUTS [[gnu::cleanup(inputs_free)]] Inputs

static AffineExpr *add_input(Inputs *inputs, Value *value, bool is_symbol) {
  ValueVec *list = is_symbol ? &inputs->symbols : &inputs->dims;
  if (!CONTAINS(*list, value)) vec_push(list, value);
  return (is_symbol ? expr_get_symbol : expr_get_dim)(inputs->ctx, INDEX_OF(*list, value));
}

static AppliedMap finish_map(Module *module, Inputs *inputs, AffineExprs results) {
  AffineMap *map = affine_map_get(module->ctx, inputs->dims.count, inputs->symbols.count, results);
  vec_append(&inputs->dims, inputs->symbols.span);
  return applied_map_new(module, map, inputs->dims.span);
}

static void append_replaced(AffineMap *map, AffineExprs inputs, AffineExprVec *results) {
  FOR_EACH (expr, map->results)
    vec_push(results,
             expr_replace(expr, SLICE(inputs, 0, map->num_dims), DROP(inputs, map->num_dims)));
}

static bool uses_input(AffineMap *map, int position) {
  AffineExpr *input = affine_map_get_input(map, position);
  FOR_EACH (expr, map->results)
    if (expr_uses(expr, input)) return true;
  return false;
}

// Appends the results over `inputs`, which gain the operands that are used.
static void append_results(Inputs *inputs, AppliedMap applied, AffineExprVec *results) {
  SCOPED AffineExprVec leaves = {};
  FOR_EACH (operand, applied.operands)
    vec_push(&leaves, uses_input(applied.map, operand_index)
                          ? add_input(inputs, operand, operand_index >= applied.map->num_dims)
                          : nullptr);
  append_replaced(applied.map, leaves.span, results);
}

AppliedMap applied_map_join(Module *module, AppliedMap first, AppliedMap second) {
  SCOPED_INPUTS inputs = {module->ctx};
  SCOPED AffineExprVec results = {};
  append_results(&inputs, first, &results);
  append_results(&inputs, second, &results);
  return finish_map(module, &inputs, results.span);
}

static AppliedMap drop_unused_operands(Module *module, AppliedMap applied) {
  return applied_map_join(module, applied, (AppliedMap){affine_map_get_identity(module->ctx, 0)});
}

static AffineExpr *get_operand_expr(Inputs *inputs, Value *value, bool needs_symbol, int depth);

static void append_composed(Inputs *inputs, AppliedMap applied, bool needs_symbols, int depth,
                            AffineExprVec *results) {
  SCOPED AffineExprVec operands = {};
  FOR_EACH (operand, applied.operands) {
    bool needs_symbol = needs_symbols || operand_index >= applied.map->num_dims;
    vec_push(&operands, get_operand_expr(inputs, operand, needs_symbol, depth));
  }
  append_replaced(applied.map, operands.span, results);
}

static AffineExpr *get_operand_expr(Inputs *inputs, Value *value, bool needs_symbol, int depth) {
  int64_t constant;
  if (value_get_int(value, &constant)) return expr_get_constant(inputs->ctx, constant);
  AffineExpr *expr = map_get(&inputs->exprs[needs_symbol], value);
  if (expr) return expr;
  if (depth > 0 && op_is(value->op, &affine_apply)) {
    SCOPED AffineExprVec results = {};
    append_composed(inputs, affine_op_get_map(value->op), needs_symbol, depth - 1, &results);
    expr = results.items[0];
  }
  if (!expr || expr->size > MAX_COMPOSED_SIZE)
    expr =
        add_input(inputs, value,
                  value_is_affine_symbol(value) || (needs_symbol && !value_is_affine_dim(value)));
  map_set(&inputs->exprs[needs_symbol], value, expr);
  return expr;
}

static bool compose_map(Module *module, AppliedMap *applied, int depth) {
  SCOPED_INPUTS inputs = {module->ctx};
  SCOPED AffineExprVec results = {};
  append_composed(&inputs, *applied, false, depth, &results);
  FOR_EACH (expr, results)
    if (!expr_is_affine(expr)) return false;
  AppliedMap composed = finish_map(module, &inputs, results.span);
  composed.map = affine_map_simplify(composed.map);
  composed = drop_unused_operands(module, composed);
  // An affine.apply at a function's top level is a symbol whatever its operands are.
  if (depth && !applied_map_is_valid(composed) && applied_map_is_valid(*applied)) return false;
  *applied = composed;
  return true;
}

AppliedMap applied_map_compose(Module *module, AppliedMap applied) {
  if (compose_map(module, &applied, MAX_COMPOSED_DEPTH) || compose_map(module, &applied, 0))
    return applied;
  return applied_map_new(module, applied.map, applied.operands);
}

AppliedMap applied_map_chain(Module *module, AppliedMap inner, AffineExprs outer) {
  inner.map = affine_map_compose(affine_map_get(module->ctx, inner.map->results.count, 0, outer),
                                 inner.map);
  return applied_map_compose(module, inner);
}

AppliedMap applied_map_substitute(Module *module, AppliedMap applied, Value *operand,
                                  AppliedMap replacement) {
  SCOPED AffineExprVec inputs = {}, results = {};
  int count = applied.operands.count;
  FOR_EACH (old, applied.operands)
    vec_push(&inputs, expr_get_dim(module->ctx, old == operand ? count : old_index));
  append_replaced(applied.map, inputs.span, &results);
  AppliedMap all =
      applied_map_join(module, applied_map_from_values(module, applied.operands), replacement);
  return applied_map_chain(module, all, results.span);
}

static bool has_division(AffineExpr *expr) {
  return expr->left &&
         (expr->kind > EXPR_MUL || has_division(expr->left) || has_division(expr->right));
}

static int64_t get_map_size(AffineMap *map) {
  int64_t size = 0;
  FOR_EACH (expr, map->results) size += expr->size;
  return size;
}

// Substitutes the expressions for the results of an affine.delinearize_index.
static AppliedMap expand_delinearized_operands(Module *module, AppliedMap applied, Op *split) {
  AppliedMap index = applied_map_from_values(module, VALUES(op_get_operand(split, 0)));
  FOR_EACH (component, split->results)
    applied = applied_map_substitute(
        module, applied, component,
        applied_map_chain(module, index, EXPRS(affine_get_linearization_expr(component))));
  return applied;
}

// A map that linearizes the results of an affine.delinearize_index needs only the linear index.
static AppliedMap fold_relinearization(Module *module, AppliedMap applied) {
  FOR_EACH (operand, applied.operands) {
    Op *split = operand->op;
    if (!op_is(split, &affine_delinearize_index) || !affine_get_linearization_expr(operand) ||
        !value_is_affine_dim(op_get_operand(split, 0)))
      continue;
    AppliedMap expanded = expand_delinearized_operands(module, applied, split);
    if (get_map_size(expanded.map) < get_map_size(applied.map) && applied_map_is_valid(expanded))
      return expanded;
  }
  return applied;
}

AppliedMap applied_map_simplify(Module *module, AppliedMap applied) {
  applied = fold_relinearization(module, applied_map_compose(module, applied));
  bool divides = false;
  FOR_EACH (expr, applied.map->results) divides |= has_division(expr);
  if (!divides) return applied;
  SCOPED IntervalVec inputs = {};
  SCOPED AffineExprVec results = {};
  FOR_EACH (operand, applied.operands) vec_push(&inputs, value_get_interval(operand));
  FOR_EACH (expr, applied.map->results)
    vec_push(&results, expr_simplify_within(expr, applied.map->num_dims, inputs.items));
  applied.map = affine_map_with_results(applied.map, results.span);
  return drop_unused_operands(module, applied);
}

static AppliedMap drop_result(AppliedMap applied, int position) {
  SCOPED AffineExprVec rest = {};
  FOR_EACH (expr, applied.map->results)
    if (expr_index != position) vec_push(&rest, expr);
  return (AppliedMap){affine_map_with_results(applied.map, rest.span), applied.operands};
}

// Results are compared in pairs, so an extremum of more than these stays as it is.
enum { MAX_COMPARED_RESULTS = 32 };

static AppliedMap merge_nested_extrema(Module *module, AppliedMap applied, const OpDef *def) {
  for (int i = applied.map->results.count - 1; i >= 0; i--) {
    AffineExpr *expr = applied.map->results.items[i];
    if (expr->kind < EXPR_DIM) continue;
    Op *nested = applied_map_get_operand(applied, expr)->op;
    if (!op_is(nested, def)) continue;
    AppliedMap merged =
        applied_map_join(module, drop_result(applied, i), affine_op_get_map(nested));
    if (merged.map->results.count <= MAX_COMPARED_RESULTS) applied = merged;
  }
  return applied;
}

// Whether result `a` is never less than result `b`.
static bool is_at_least(AppliedMap applied, int a, int b) {
  AffineMap *map = applied.map;
  AffineExpr *excess = expr_simplify(expr_sub(map->results.items[a], map->results.items[b]),
                                     map->num_dims, map->num_symbols);
  applied.map = affine_map_with_results(map, EXPRS(excess));
  return applied_map_get_interval(applied, 0).low >= 0;
}

AppliedMap applied_extremum_simplify(Module *module, AppliedMap applied, bool is_max) {
  AppliedMap merged = merge_nested_extrema(module, applied, is_max ? &affine_max : &affine_min);
  if (applied_map_is_valid(merged) || !applied_map_is_valid(applied)) applied = merged;
  applied = applied_map_simplify(module, applied);
  if (applied.map->results.count > MAX_COMPARED_RESULTS) return applied;
  for (int i = applied.map->results.count - 1; i >= 0; i--)
    for (int j = 0; j < applied.map->results.count; j++)
      if (i != j && (is_max ? is_at_least(applied, j, i) : is_at_least(applied, i, j))) {
        applied = drop_result(applied, i);
        break;
      }
  return drop_unused_operands(module, applied);
}
