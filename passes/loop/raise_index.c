// Machine integers wrap and affine expressions do not. So an op on a narrow integer is read only if
// its result provably fits, and nothing is divided, or scaled by much, whose range is unknown.
#include "passes/loop/raise_index.h"
#include "ir/dialects/arith/arith.h"

enum { MAX_RAISED_DEPTH = 64, MAX_RAISED_SIZE = 200, MAX_RAISED_RESULTS = 16, NO_SIGNED_WRAP = 1 };
static const AppliedMap not_affine = {};

void raiser_free(Raiser *raiser) {
  for (int i = raiser->raised.count - 1; i >= 0; i--) {
    Op *op = ((Value *)raiser->raised.items[i].key)->op;
    if (op && !op->erased && op_has(op, TRAIT_PURE | TRAIT_MAY_TRAP) && op_is_dead(op))
      op_erase(op);
  }
  map_free(&raiser->raised);
}

static AffineExpr *get_only_result(AppliedMap applied) { return applied.map->results.items[0]; }
static Interval get_range(AppliedMap applied) { return applied_map_get_interval(applied, 0); }
static bool is_nonnegative(AppliedMap applied) {
  return applied.map && get_range(applied).low >= 0;
}

// Moves the ops that compute the value to the function's top level, if all of them may go there.
static bool hoist_to_top_level(Value *value, int depth) {
  if (op_has(block_get_parent(value_get_block(value)), TRAIT_AFFINE_SCOPE)) return true;
  Op *op = value->op, *top = op;
  if (!op || depth > 8 || op->regions.count || !op_is_speculatable(op) ||
      !(op->operands.count || op_has(op, TRAIT_CONSTANT)))
    return false;
  for (; !op_has(op_get_parent(top), TRAIT_AFFINE_SCOPE); top = op_get_parent(top))
    if (op_has(op_get_parent(top), TRAIT_ISOLATED | TRAIT_UNREGISTERED)) return false;
  FOR_EACH (operand, op->operands)
    if (!hoist_to_top_level(operand, depth + 1)) return false;
  op_move_before(op, top);
  return true;
}

static AppliedMap raise_leaf(Raiser *raiser, Value *value) {
  if (value->type->kind != TYPE_INDEX) {
    if (!hoist_to_top_level(value, 0)) return not_affine;
    Builder b = value->op ? builder_after(value->op) : builder_at_start(value->block);
    value = build_value(&b, &arith_index_cast, VALUES(value), type_get_index(b.ctx));
    map_set(&raiser->raised, value, nullptr); // to be erased if it stays unused
  } else if (!value_is_affine_dim(value) && !hoist_to_top_level(value, 0)) {
    return not_affine;
  }
  return applied_map_compose(raiser->module,
                             applied_map_from_values(raiser->module, VALUES(value)));
}

static AppliedMap raise_value(Raiser *raiser, Value *value, int depth);

// `outer` is over d0 and d1.
static AppliedMap combine_maps(Raiser *raiser, AffineExpr *outer, AppliedMap left,
                               AppliedMap right) {
  return applied_map_chain(raiser->module, applied_map_join(raiser->module, left, right),
                           EXPRS(outer));
}

static bool is_any(Op *op, const OpDef *const *defs) {
  while (*defs && !op_is(op, *defs)) defs++;
  return *defs;
}

static bool is_shift(Op *op) {
  return is_any(op, OP_DEFS(&arith_shli, &arith_shrsi, &arith_shrui));
}

// For an op whose right side is the constant `n`.
static AffineExpr *get_division_expr(Op *op, AppliedMap left, int64_t n) {
  AffineExpr *x = expr_get_dim(op_get_context(op), 0);
  if (is_shift(op)) n = n >= 0 && n < MIN(31, op_get_result(op)->type->width) ? (int64_t)1 << n : 0;
  if (op_is(op, &arith_shli)) return n ? expr_apply_constant(EXPR_MUL, x, n) : nullptr;
  int64_t low = get_range(left).low;
  if (n < 1 || n > INT32_MAX || low == INT64_MIN) return nullptr;
  if (op_is(op, &arith_andi))
    return n & (n + 1) ? nullptr : expr_apply_constant(EXPR_MOD, x, n + 1);
  if (low < 0 && !is_any(op, OP_DEFS(&arith_floordivsi, &arith_ceildivsi, &arith_shrsi)))
    return nullptr;
  if (is_any(op, OP_DEFS(&arith_remsi, &arith_remui))) return expr_apply_constant(EXPR_MOD, x, n);
  bool rounds_up = is_any(op, OP_DEFS(&arith_ceildivsi, &arith_ceildivui));
  return expr_apply_constant(rounds_up ? EXPR_CEILDIV : EXPR_FLOORDIV, x, n);
}

static AffineExpr *get_binary_expr(Op *op, AppliedMap left, AppliedMap right) {
  AffineExpr *x = expr_get_dim(op_get_context(op), 0), *y = expr_get_dim(op_get_context(op), 1);
  int64_t constant;
  if (op_is(op, &arith_addi)) return expr_add(x, y);
  if (op_is(op, &arith_subi)) return expr_sub(x, y);
  if (op_is(op, &arith_muli))
    return get_only_result(left)->has_dims && get_only_result(right)->has_dims
               ? nullptr
               : expr_get_binary(EXPR_MUL, x, y);
  return affine_map_is_constant(right.map, &constant) ? get_division_expr(op, left, constant)
                                                      : nullptr;
}

static AppliedMap raise_binary(Raiser *raiser, Op *op, int depth) {
  AppliedMap left = raise_value(raiser, op_get_operand(op, 0), depth + 1);
  AppliedMap right = left.map ? raise_value(raiser, op_get_operand(op, 1), depth + 1) : not_affine;
  AffineExpr *expr = right.map ? get_binary_expr(op, left, right) : nullptr;
  return expr ? combine_maps(raiser, expr, left, right) : not_affine;
}

static bool append_raised(Raiser *raiser, AppliedMap one, AppliedMap *all) {
  if (one.map) *all = all->map ? applied_map_join(raiser->module, *all, one) : one;
  return one.map;
}

// A map of the op's operands, over their raised forms.
static AppliedMap raise_operands(Raiser *raiser, Op *op, AffineMap *map, int depth) {
  AppliedMap inputs = applied_map_from_values(raiser->module, NO_VALUES);
  SCOPED AffineExprVec symbols = {};
  FOR_EACH (operand, op->operands) {
    if (!append_raised(raiser, raise_value(raiser, operand, depth + 1), &inputs)) return not_affine;
    if (operand_index >= map->num_dims) vec_push(&symbols, expr_get_dim(map->ctx, operand_index));
  }
  map = affine_map_replace(map, (AffineExprs){}, symbols.span, op->operands.count, 0);
  AppliedMap applied = applied_map_chain(raiser->module, inputs, map->results);
  FOR_EACH (expr, applied.map->results)
    if (!expr_is_affine(expr)) return not_affine;
  return applied;
}

static AppliedMap raise_definition(Raiser *raiser, Value *value, int depth) {
  Op *op = value->op;
  if (op_is(op, &affine_apply)) return raise_operands(raiser, op, affine_op_get_map(op).map, depth);
  if (is_any(op, OP_DEFS(&affine_linearize_index, &affine_delinearize_index))) {
    AffineExpr *expr = affine_get_linearization_expr(value);
    if (!expr) return not_affine;
    return raise_operands(raiser, op, affine_map_get(expr->ctx, op->operands.count, 0, EXPRS(expr)),
                          depth);
  }
  if (is_any(op, OP_DEFS(&arith_index_cast, &arith_extsi, &arith_trunci)))
    return raise_value(raiser, op_get_operand(op, 0), depth + 1);
  if (is_any(op, OP_DEFS(&arith_index_castui, &arith_extui))) {
    AppliedMap source = raise_value(raiser, op_get_operand(op, 0), depth + 1);
    return is_nonnegative(source) ? source : not_affine;
  }
  bool is_binary =
      is_shift(op) || is_any(op, OP_DEFS(&arith_addi, &arith_subi, &arith_muli, &arith_andi,
                                         &arith_divsi, &arith_divui, &arith_remsi, &arith_remui,
                                         &arith_floordivsi, &arith_ceildivsi, &arith_ceildivui));
  return is_binary ? raise_binary(raiser, op, depth) : not_affine;
}

static bool has_large_constant(AffineExpr *expr) {
  if (expr->left) return has_large_constant(expr->left) || has_large_constant(expr->right);
  return expr->value > INT32_MAX || expr->value < INT32_MIN;
}

static bool is_exact(Value *value, AppliedMap applied) {
  if (get_only_result(applied)->size > MAX_RAISED_SIZE ||
      has_large_constant(get_only_result(applied)))
    return false;
  int width = value->type->width;
  if (width == 64 || (op_get_int(value->op, "overflowFlags") & NO_SIGNED_WRAP)) return true;
  Interval range = get_range(applied);
  int64_t limit = (int64_t)1 << (width - 1);
  return range.low >= -limit && range.high < limit;
}

static AppliedMap raise_uncached(Raiser *raiser, Value *value, int depth) {
  int64_t constant;
  if (!type_is_int_or_index(value->type)) return not_affine;
  if (value_get_int(value, &constant))
    return applied_map_from_constant(raiser->module->ctx, constant);
  AppliedMap applied =
      depth < MAX_RAISED_DEPTH ? raise_definition(raiser, value, depth) : not_affine;
  if (!applied.map || !is_exact(value, applied)) return raise_leaf(raiser, value);
  // A product of symbols is better off as one symbol.
  AppliedMap leaf =
      expr_is_pure_affine(get_only_result(applied)) || get_only_result(applied)->has_dims
          ? not_affine
          : raise_leaf(raiser, value);
  return leaf.map ? leaf : applied;
}

// An op in a block that is listed later may have been raised since.
static bool has_erased_operand(AppliedMap applied) {
  FOR_EACH (operand, applied.operands)
    if (operand->op && operand->op->erased) return true;
  return false;
}

static AppliedMap raise_value(Raiser *raiser, Value *value, int depth) {
  AppliedMap *known = map_get(&raiser->raised, value);
  if (known && !has_erased_operand(*known)) return *known;
  AppliedMap applied = raise_uncached(raiser, value, depth);
  map_set(&raiser->raised, value, arena_copy(&raiser->module->arena, &applied, sizeof applied));
  return applied;
}

bool raise_index(Raiser *raiser, Value *value, AppliedMap *all) {
  return append_raised(raiser, raise_value(raiser, value, 0), all);
}

// Makes the op one of those that are erased if they end up unused.
static void mark_read(Raiser *raiser, Op *op) {
  if (!map_get(&raiser->raised, op_get_result(op)))
    map_set(&raiser->raised, op_get_result(op), nullptr);
}

static bool is_within_size_limit(AppliedMap *all, int depth) {
  return depth < MAX_RAISED_RESULTS && (!all->map || all->map->results.count < MAX_RAISED_RESULTS);
}

static bool append_bound(Raiser *raiser, Value *value, bool is_max, AppliedMap *all, int depth) {
  Op *op = value->op;
  AppliedMap more = *all;
  bool splits =
      is_within_size_limit(all, depth) &&
      (op_is(op, is_max ? &affine_max : &affine_min)
           ? append_raised(raiser, raise_operands(raiser, op, affine_op_get_map(op).map, 0), &more)
           : op_is(op, is_max ? &arith_maxsi : &arith_minsi) &&
                 append_bound(raiser, op_get_operand(op, 0), is_max, &more, depth + 1) &&
                 append_bound(raiser, op_get_operand(op, 1), is_max, &more, depth + 1));
  if (!splits) return raise_index(raiser, value, all);
  mark_read(raiser, op);
  *all = more;
  return true;
}

bool raise_bound(Raiser *raiser, Value *value, bool is_max, AppliedMap *all) {
  return append_bound(raiser, value, is_max, all, 0);
}

static bool append_comparison(Raiser *raiser, Op *op, bool expected, AppliedMap *all,
                              IntVec *is_equality) {
  AppliedMap left = raise_value(raiser, op_get_operand(op, 0), 0),
             right = raise_value(raiser, op_get_operand(op, 1), 0);
  int64_t predicate = op_get_int(op, "predicate");
  if (predicate >= CMPI_ULT) {
    if (!is_nonnegative(left) || !is_nonnegative(right)) return false;
    predicate -= CMPI_ULT - CMPI_SLT;
  }
  if (!left.map || !right.map || predicate == (expected ? CMPI_NE : CMPI_EQ)) return false;
  bool is_less =
      predicate >= CMPI_SLT && (predicate == CMPI_SLT || predicate == CMPI_SLE) == expected;
  bool is_strict =
      predicate >= CMPI_SLT && (predicate == CMPI_SLT || predicate == CMPI_SGT) == expected;
  Context *ctx = op_get_context(op);
  AffineExpr *excess = expr_sub(expr_get_dim(ctx, is_less), expr_get_dim(ctx, !is_less));
  AppliedMap constraint =
      combine_maps(raiser, expr_apply_constant(EXPR_ADD, excess, -is_strict), left, right);
  vec_push(is_equality, predicate < CMPI_SLT);
  // The difference of two arbitrary values may overflow where comparing them does not.
  AffineExpr *difference = get_only_result(constraint);
  Interval range = get_range(constraint);
  bool is_bounded = range.low != INT64_MIN && range.high != INT64_MAX;
  return (difference->has_dims || is_bounded) && !has_large_constant(difference) &&
         append_raised(raiser, constraint, all);
}

static bool append_condition(Raiser *raiser, Value *value, bool expected, AppliedMap *all,
                             IntVec *is_equality, int depth) {
  Op *op = value->op;
  bool holds;
  if (!is_within_size_limit(all, depth)) return false;
  if (op_is(op, &arith_cmpi))
    holds = append_comparison(raiser, op, expected, all, is_equality);
  else
    holds =
        op_is(op, expected ? &arith_andi : &arith_ori) &&
        append_condition(raiser, op_get_operand(op, 0), expected, all, is_equality, depth + 1) &&
        append_condition(raiser, op_get_operand(op, 1), expected, all, is_equality, depth + 1);
  if (holds) mark_read(raiser, op);
  return holds;
}

bool raise_condition(Raiser *raiser, Value *value, bool expected, AppliedMap *all,
                     IntVec *is_equality) {
  return append_condition(raiser, value, expected, all, is_equality, 0);
}
