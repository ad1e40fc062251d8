// Lowers the affine dialect to arith, scf, memref and vector.
//
//   affine.for %i = 0 to %n {                 scf.for %i = %c0 to %n step %c1 {
//     %x = affine.load %A[%i floordiv 4]  =>    %0 = arith.shrsi %i, %c2
//   }                                           %x = memref.load %A[%0]
//                                             }
//
// Always legal. Inner ops go first, while the loops around them still tell which indices cannot be
// negative; the others get divisions that round as the affine ones do.
#include "ir/dialects/dialects.h"
#include "passes/lower/conversions.h"
#include "passes/rewrite/conversion.h"

typedef struct {
  Builder *b;
  AppliedMap applied;
  Map values; // expression -> its value
} Expansion;

static Value *expand_expr(Expansion *x, AffineExpr *expr);

static Interval get_interval(Expansion *x, AffineExpr *expr) {
  AffineMap *map = affine_map_with_results(x->applied.map, EXPRS(expr));
  return applied_map_get_interval((AppliedMap){map, x->applied.operands}, 0);
}

// All ones if the value is negative, else zero.
static Value *build_sign(Builder *b, Value *value) {
  return build_binary(b, &arith_shrsi, value, build_index(b, 63));
}

// Corrects machine division, which rounds toward zero, by the sign of its remainder.
static Value *build_signed_division(Builder *b, ExprKind kind, Value *left, Value *right) {
  Value *rest = build_binary(b, &arith_remsi, left, right);
  if (kind == EXPR_MOD)
    return build_binary(b, &arith_addi, rest,
                        build_binary(b, &arith_andi, build_sign(b, rest), right));
  Value *quotient = build_binary(b, &arith_divsi, left, right);
  if (kind == EXPR_FLOORDIV) return build_binary(b, &arith_addi, quotient, build_sign(b, rest));
  Value *negated = build_binary(b, &arith_subi, build_index(b, 0), rest);
  return build_binary(b, &arith_subi, quotient, build_sign(b, negated));
}

static Value *expand_division(Expansion *x, AffineExpr *expr) {
  Builder *b = x->b;
  Value *left = expand_expr(x, expr->left);
  int64_t divisor = expr->right->kind == EXPR_CONSTANT ? expr->right->value : 0;
  if (expr->kind != EXPR_CEILDIV && divisor > 0 && !(divisor & (divisor - 1)))
    return expr->kind == EXPR_MOD
               ? build_binary(b, &arith_andi, left, build_index(b, divisor - 1))
               : build_binary(b, &arith_shrsi, left, build_index(b, __builtin_ctzll(divisor)));
  Value *right = expand_expr(x, expr->right);
  // The affine op cannot trap, and may have been hoisted from under a guard.
  if (get_interval(x, expr->right).low < 1)
    right = build_binary(b, &arith_maxsi, right, build_index(b, 1));
  if (expr->kind != EXPR_CEILDIV && get_interval(x, expr->left).low >= 0)
    return build_binary(b, expr->kind == EXPR_MOD ? &arith_remui : &arith_divui, left, right);
  return build_signed_division(b, expr->kind, left, right);
}

static Value *expand_uncached(Expansion *x, AffineExpr *expr) {
  if (expr->kind == EXPR_CONSTANT) return build_index(x->b, expr->value);
  if (!expr->left) return applied_map_get_operand(x->applied, expr);
  if (expr->kind > EXPR_MUL) return expand_division(x, expr);
  Value *left = expand_expr(x, expr->left);
  AffineExpr *right = expr->right;
  if (expr->kind == EXPR_ADD && right->kind == EXPR_MUL &&
      right->right == expr_get_constant(expr->ctx, -1))
    return build_binary(x->b, &arith_subi, left, expand_expr(x, right->left));
  return build_binary(x->b, expr->kind == EXPR_ADD ? &arith_addi : &arith_muli, left,
                      expand_expr(x, right));
}

static Value *expand_expr(Expansion *x, AffineExpr *expr) {
  if (!map_get(&x->values, expr)) map_set(&x->values, expr, expand_uncached(x, expr));
  return map_get(&x->values, expr);
}

static void expand_results(Builder *b, AppliedMap applied, ValueVec *results) {
  Expansion x = {b, applied};
  FOR_EACH (expr, applied.map->results) vec_push(results, expand_expr(&x, expr));
  map_free(&x.values);
}

static Value *expand_combined(Builder *b, const OpDef *combiner, AppliedMap applied) {
  SCOPED ValueVec results = {};
  expand_results(b, applied, &results);
  Value *combined = results.items[0];
  FOR_EACH (result, DROP(results.span, 1)) combined = build_binary(b, combiner, combined, result);
  return combined;
}

static bool replace_op_with(Op *op, Op *lowered) {
  copy_discardable_attrs(op, lowered);
  op_replace(op, lowered->results);
  return true;
}

static bool lower_apply(const Conversion *conversion, Builder *b, Op *op, Values operands) {
  const OpDef *combiner = op_is(op, &affine_max) ? &arith_maxsi : &arith_minsi;
  op_replace(op, VALUES(expand_combined(b, combiner, affine_op_get_map(op))));
  return true;
}

// Moves a body into a block that ends in scf.yield.
static void move_body(Block *from, Block *to) {
  block_inline(from, to->last, to->args);
  op_set_operands(to->last, from->last->operands);
}

static bool lower_for(const Conversion *conversion, Builder *b, Op *op, Values operands) {
  Value *lower = expand_combined(b, &arith_maxsi, affine_for_get_lower(op));
  Value *upper = expand_combined(b, &arith_minsi, affine_for_get_upper(op));
  Op *loop =
      build_scf_for(b, lower, upper, build_index(b, affine_for_get_step(op)), loop_get_inits(op));
  move_body(op_get_body(op), op_get_body(loop));
  return replace_op_with(op, loop);
}

static bool lower_if(const Conversion *conversion, Builder *b, Op *op, Values operands) {
  SCOPED ValueVec sides = {};
  expand_results(b, affine_op_get_map(op), &sides);
  Value *zero = build_index(b, 0), *all = nullptr;
  FOR_EACH (is_equality, op_get_attr(op, "condition")->set->is_equality) {
    Value *holds =
        build_cmpi(b, is_equality ? CMPI_EQ : CMPI_SGE, sides.items[is_equality_index], zero);
    all = all ? build_binary(b, &arith_andi, all, holds) : holds;
  }
  if (!all) all = build_constant(b, attr_get_bool(b->ctx, true));
  Op *branch = build_scf_if(b, all, values_get_types(op->results), op_get_block(op, 1));
  for (int i = 0; i < 2 && op_get_block(op, i); i++)
    move_body(op_get_block(op, i), op_get_block(branch, i));
  return replace_op_with(op, branch);
}

static Region *build_reduction_region(Module *module, Location loc, RmwKind kind, Type *type) {
  Region *region = region_new(module);
  Block *block = region_add_block(region, TYPES(type, type));
  Builder b = {module->ctx, block, nullptr, loc};
  Value *combined =
      get_rmw_op(kind) ? build_value(&b, get_rmw_op(kind), block->args, type) : LAST(block->args);
  BUILD(&b, &scf_reduce_return, .operands = VALUES(combined));
  return region;
}

static bool lower_parallel(const Conversion *conversion, Builder *b, Op *op, Values operands) {
  SCOPED ValueVec lower = {}, upper = {}, steps = {}, inits = {};
  SCOPED RegionVec reductions = {};
  FOR_EACH (step, op_get_ints(op, "steps")) {
    vec_push(&lower, expand_combined(b, &arith_maxsi, affine_parallel_get_lower(op, step_index)));
    vec_push(&upper, expand_combined(b, &arith_minsi, affine_parallel_get_upper(op, step_index)));
    vec_push(&steps, build_index(b, step));
  }
  if (!steps.count) { // an scf.parallel has at least one dim
    vec_push(&lower, build_index(b, 0));
    vec_push(&upper, build_index(b, 1));
    vec_push(&steps, LAST(upper));
    block_add_arg(op_get_body(op), type_get_index(b->ctx));
  }
  FOR_EACH (kind, op_get_ints(op, "reductions")) {
    Type *type = op->results.items[kind_index]->type;
    vec_push(&inits,
             build_constant(b, attr_get_splat(type, affine_get_reduction_start(kind, type))));
    vec_push(&reductions, build_reduction_region(op->module, op->loc, kind, type));
  }
  Op *loop = build_grouped(b, (OpState){&scf_parallel, .results = values_get_types(op->results)},
                           GROUPS(lower.span, upper.span, steps.span, inits.span));
  Op *yield = op_get_body(op)->last;
  Builder end = builder_before(yield);
  BUILD(&end, &scf_reduce, .operands = yield->operands, .regions = reductions.span);
  op_erase(yield);
  region_move_blocks(op->regions.items[0], loop->regions.items[0], nullptr);
  return replace_op_with(op, loop);
}

static void expand_address(Builder *b, Op *op, int which, ValueVec *operands) {
  AffineAddress address = affine_get_address(op, which);
  vec_push(operands, address.memref);
  expand_results(b, address.index, operands);
}

static bool lower_access(const Conversion *conversion, Builder *b, Op *op, Values operands) {
  SCOPED ValueVec lowered = {};
  SCOPED NamedAttrVec attrs = {};
  vec_append(&lowered, SLICE(operands, 0, affine_get_address(op, 0).position));
  expand_address(b, op, 0, &lowered);
  FOR_EACH (attr, op->attrs)
    if (attr.name != intern(b->ctx, "map")) vec_push(&attrs, attr);
  const OpDef *def = op_is(op, &affine_load)           ? &memref_load
                     : op_is(op, &affine_store)        ? &memref_store
                     : op_is(op, &affine_vector_load)  ? &vector_load
                     : op_is(op, &affine_vector_store) ? &vector_store
                                                       : &memref_prefetch;
  op_replace(op, BUILD(b, def, .operands = lowered.span, .results = values_get_types(op->results),
                       .attrs = attrs.span)
                     ->results);
  return true;
}

static bool lower_dma(const Conversion *conversion, Builder *b, Op *op, Values operands) {
  SCOPED ValueVec lowered = {};
  Values counts = affine_get_trailing_operands(op);
  bool starts = op_is(op, &affine_dma_start);
  for (int i = 0; i < (starts ? 2 : 1); i++) expand_address(b, op, i, &lowered);
  vec_push(&lowered, counts.items[0]);
  if (starts) expand_address(b, op, 2, &lowered);
  vec_append(&lowered, DROP(counts, 1));
  // The DMA ops do not declare their maps, which would be copied as discardable attributes.
  op_set_attr(op, "src_map", nullptr);
  op_set_attr(op, "dst_map", nullptr);
  op_set_attr(op, "tag_map", nullptr);
  return replace_op_with(
      op, BUILD(b, starts ? &memref_dma_start : &memref_dma_wait, .operands = lowered.span));
}

static Value *expand_binary(Builder *b, ExprKind kind, Value *left, Mixed right) {
  AffineExpr *side =
      right.value ? expr_get_symbol(b->ctx, 0) : expr_get_constant(b->ctx, right.constant);
  AffineMap *map =
      affine_map_get(b->ctx, 1, 1, EXPRS(expr_get_binary(kind, expr_get_dim(b->ctx, 0), side)));
  return expand_combined(b, nullptr,
                         (AppliedMap){map, VALUES(left, right.value ? right.value : left)});
}

static bool lower_delinearize(const Conversion *conversion, Builder *b, Op *op, Values operands) {
  Mixeds basis = affine_get_basis(op);
  Value *rest = operands.items[0];
  for (int i = basis.count - 1; i > 0; i--) {
    value_replace_uses(op->results.items[i], expand_binary(b, EXPR_MOD, rest, basis.items[i]));
    rest = expand_binary(b, EXPR_FLOORDIV, rest, basis.items[i]);
  }
  value_replace_uses(op_get_result(op), rest);
  op_erase(op);
  return true;
}

static bool lower_linearize(const Conversion *conversion, Builder *b, Op *op, Values operands) {
  Value *index = operands.items[0];
  FOR_EACH (size, DROP(affine_get_basis(op), 1))
    index = build_binary(b, &arith_addi, expand_binary(b, EXPR_MUL, index, size),
                         operands.items[size_index + 1]);
  op_replace(op, VALUES(index));
  return true;
}

static bool run_pass(Pass *pass, Op *op) {
  Conversion conversion = {
      CONVERSIONS({&affine_load, lower_access}, {&affine_store, lower_access},
                  {&affine_for, lower_for}, {&affine_apply, lower_apply},
                  {&affine_min, lower_apply}, {&affine_max, lower_apply}, {&affine_if, lower_if},
                  {&affine_parallel, lower_parallel}, {&affine_vector_load, lower_access},
                  {&affine_vector_store, lower_access}, {&affine_prefetch, lower_access},
                  {&affine_dma_start, lower_dma}, {&affine_dma_wait, lower_dma},
                  {&affine_delinearize_index, lower_delinearize},
                  {&affine_linearize_index, lower_linearize}),
      .backwards = true};
  return convert_ops(op, &conversion);
}

const PassDef lower_affine_pass = {
    "lower-affine", "Lowers affine ops to arith, scf, memref and vector.", .run = run_pass};
