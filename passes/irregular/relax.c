// Relaxed affine form, in which any index value may be an operand of a bound or a subscript.
//
//   scf.for %k = %begin to %end step %c1 {        affine.for %k = %begin to %end {
//     %j = arith.addi %k, %offset            =>     affine.load %a[%k + %offset]
//     memref.load %a[%j]                          }
//   }
//
// Parallel loops without results become affine.for ops marked EXPLICIT and INDEPENDENT.
#include "passes/irregular/nest.h"
#include "passes/manager/manager.h"

enum { MAX_EXPRESSION_DEPTH = 6 };

static AffineExpr *get_linear_expr(Value *value, ValueVec *operands, int depth) {
  Context *ctx = value->type->ctx;
  Op *op = value->op;
  int64_t constant;
  if (value_get_int(value, &constant)) return expr_get_constant(ctx, constant);
  if (op && op->operands.count == 2 && depth < MAX_EXPRESSION_DEPTH) {
    bool has_constant = value_get_int(op_get_operand(op, 1), &constant);
    if (op_is(op, &arith_addi) || op_is(op, &arith_subi)) {
      AffineExpr *left = get_linear_expr(op_get_operand(op, 0), operands, depth + 1);
      AffineExpr *right = get_linear_expr(op_get_operand(op, 1), operands, depth + 1);
      return op_is(op, &arith_addi) ? expr_add(left, right) : expr_sub(left, right);
    }
    if (op_is(op, &arith_shli) && has_constant && constant >= 0 && constant < 24)
      return expr_apply_constant(EXPR_MUL,
                                 get_linear_expr(op_get_operand(op, 0), operands, depth + 1),
                                 INT64_C(1) << constant);
    if (op_is(op, &arith_muli) && has_constant &&
        range_contains(get_full_range(25), (ValueRange){constant, constant}))
      return expr_apply_constant(
          EXPR_MUL, get_linear_expr(op_get_operand(op, 0), operands, depth + 1), constant);
  }
  if (!CONTAINS(*operands, value)) vec_push(operands, value);
  return expr_get_dim(ctx, INDEX_OF(*operands, value));
}

static AppliedMap get_linear_map(Module *module, Values indices) {
  SCOPED ValueVec operands = {};
  SCOPED AffineExprVec results = {};
  FOR_EACH (index, indices) vec_push(&results, get_linear_expr(index, &operands, 0));
  AffineMap *map = affine_map_get(module->ctx, operands.count, 0, results.span);
  return applied_map_compose(module, (AppliedMap){map, operands.span});
}

AppliedMap get_linear_form(Value *index) {
  return get_linear_map(value_get_block(index)->module, VALUES(index));
}

static void collect_extremum_operands(Value *value, const OpDef *extremum, ValueVec *operands) {
  if (!op_is(value->op, extremum) || operands->count > MAX_EXPRESSION_DEPTH) {
    vec_push(operands, value);
    return;
  }
  FOR_EACH (operand, value->op->operands) collect_extremum_operands(operand, extremum, operands);
}

static AppliedMap build_bound(Builder *b, Mixed bound, const OpDef *extremum) {
  SCOPED ValueVec operands = {};
  collect_extremum_operands(
      build_integer_cast(b, build_mixed(b, bound), type_get_index(b->ctx), true), extremum,
      &operands);
  return get_linear_map(b->block->module, operands.span);
}

// Returns false unless the bounds and steps of `op` fit affine loops.
static bool collect_ranges(Builder *b, Op *op, AffineRange *ranges, int rank) {
  if (op_is(op, &affine_parallel)) {
    for (int dim = 0; dim < rank; dim++) ranges[dim] = affine_loop_get_range(op, dim);
    return true;
  }
  LoopRanges bounds = scf_get_loop_ranges(op);
  FOR_EACH (step, bounds.step) {
    int64_t constant = mixed_fold(step).constant;
    if (constant < 1 || constant > INT32_MAX || op_get_attr(op, "unsignedCmp")) return false;
    ranges[step_index] =
        (AffineRange){build_bound(b, bounds.lower.items[step_index], &arith_maxsi),
                      build_bound(b, bounds.upper.items[step_index], &arith_minsi), constant};
  }
  return true;
}

static void relax_loop(Op *op) {
  bool is_parallel = !op_is(op, &scf_for);
  int rank = op_get_body(op)->args.count - op->results.count;
  SCOPED_ARENA scratch = {};
  AffineRange *ranges = ARENA_NEW(&scratch, AffineRange, rank);
  Builder b = builder_before(op);
  if ((is_parallel && op->results.count) || rank < 1 || !collect_ranges(&b, op, ranges, rank))
    return;
  SCOPED ValueVec arguments = {};
  Op *loop = nullptr;
  for (int dim = 0; dim < rank; dim++) {
    loop = build_affine_for(&b, ranges[dim].lower, ranges[dim].upper, ranges[dim].step,
                            is_parallel ? NO_VALUES : loop_get_inits(op));
    if (is_parallel) {
      op_set_attr(loop, INDEPENDENT, attr_get_unit(b.ctx));
      op_set_attr(loop, EXPLICIT, attr_get_unit(b.ctx));
    } else {
      copy_discardable_attrs(op, loop);
    }
    b = builder_at_end(op_get_body(loop));
    vec_push(&arguments, build_integer_cast(&b, loop_get_induction(loop),
                                            op_get_body(op)->args.items[dim]->type, true));
  }
  vec_append(&arguments, loop_get_iter_args(loop));
  block_inline(op_get_body(op), b.before, arguments.span);
  if (!is_parallel) op_set_operands(b.before, op_get_body(op)->last->operands);
  op_replace(op, loop->results);
}

// A subscript `extend(x + c)` that is in bounds equals `extend(x) + c` for a positive `c`, since
// the sum could only wrap to a negative number.
static Value *build_promoted_subscript(Builder *b, Value *subscript) {
  Op *sum =
      op_is(subscript->op, &arith_index_cast) ? op_get_operand(subscript->op, 0)->op : nullptr;
  int64_t constant;
  if (!op_is(sum, &arith_addi) || !value_get_int(op_get_operand(sum, 1), &constant) || constant < 0)
    return subscript;
  Value *extended = build_integer_cast(b, op_get_operand(sum, 0), subscript->type, true);
  return build_binary(b, &arith_addi, extended, build_index(b, constant));
}

static void relax_access(Op *op) {
  bool is_store = op_is(op, &memref_store);
  Value *memref = op_get_operand(op, is_store);
  Builder b = builder_before(op);
  SCOPED ValueVec subscripts = {};
  FOR_EACH (subscript, DROP(op->operands, is_store + 1))
    vec_push(&subscripts,
             op_get_attr(op, "weft.checked") ? subscript : build_promoted_subscript(&b, subscript));
  AppliedMap index = get_linear_map(op->module, subscripts.span);
  Op *relaxed = is_store ? build_affine_store(&b, op_get_operand(op, 0), memref, index)
                         : build_affine_load(&b, op_get_result(op)->type, memref, index)->op;
  copy_discardable_attrs(op, relaxed);
  op_replace(op, relaxed->results);
}

// `value` extended to an index, with the extension moved past arithmetic that does not wrap.
static Value *build_promoted(Builder *b, RangeAnalysis *ranges, Value *value, int depth) {
  Op *op = value->op;
  Type *index = type_get_index(b->ctx);
  ValueRange full = get_full_range(value->type->width), range = get_value_range(ranges, value);
  int64_t constant;
  if (value_get_int(value, &constant)) return build_index(b, constant);
  if (op_is(op, &arith_index_cast) &&
      range_contains(full, get_value_range(ranges, op_get_operand(op, 0))))
    return op_get_operand(op, 0);
  bool is_exact = !range_contains(range, full);
  bool is_linear = op_is(op, &arith_addi) || op_is(op, &arith_subi) ||
                   (op_is(op, &arith_muli) && value_get_constant(op_get_operand(op, 1)));
  bool is_border = op_is(op, &arith_minsi) || op_is(op, &arith_maxsi) ||
                   (op_is(op, &arith_remsi) && is_safe_division(op));
  if (depth == MAX_EXPRESSION_DEPTH || !((is_linear && is_exact) || is_border))
    return build_integer_cast(b, value, index, true);
  Value *left = build_promoted(b, ranges, op_get_operand(op, 0), depth + 1);
  return build_binary(b, op->def, left,
                      build_promoted(b, ranges, op_get_operand(op, 1), depth + 1));
}

static void promote_index_casts(Op *root) {
  SCOPED OpVec casts = {};
  SCOPED_RANGES ranges = {};
  collect_preorder(root, &arith_index_cast, &casts);
  FOR_EACH (cast, casts) {
    if (op_get_result(cast)->type->kind != TYPE_INDEX) continue;
    Builder b = builder_before(cast);
    op_replace(cast, VALUES(build_promoted(&b, &ranges, op_get_operand(cast, 0), 0)));
  }
}

void relax_nest(Op *root) {
  SCOPED OpVec ops = {};
  collect_preorder(root, nullptr, &ops);
  FOR_EACH (op, ops)
    if (op_is(op, &scf_for) || op_is(op, &scf_parallel) || op_is(op, &scf_forall) ||
        op_is(op, &affine_parallel))
      relax_loop(op);
  promote_index_casts(root);
  FOR_EACH (op, ops)
    if (!op->erased && (op_is(op, &memref_load) || op_is(op, &memref_store))) relax_access(op);
}

static AppliedMap relax_map(Module *module, AppliedMap map) {
  AppliedMap operands = get_linear_map(module, map.operands);
  SCOPED AffineExprVec symbols = {}, results = {};
  for (int i = map.map->num_dims; i < map.operands.count; i++)
    vec_push(&symbols, expr_get_dim(module->ctx, i));
  FOR_EACH (expr, map.map->results)
    vec_push(&results, expr_replace(expr, (AffineExprs){}, symbols.span));
  return applied_map_chain(module, operands, results.span);
}

void relax_subscripts(Op *root) {
  promote_index_casts(root);
  WALK (op, root) {
    AffineAccess access;
    if (affine_get_access(op, &access))
      affine_access_set(op, access.memref, relax_map(op->module, access.index));
    if (op_is(op, &affine_for))
      affine_for_set_bounds(op, relax_map(op->module, affine_for_get_lower(op)),
                            relax_map(op->module, affine_for_get_upper(op)),
                            affine_for_get_step(op));
  }
}

void lower_affine_ops(Nest *nest) { pass_run_nested(nest->pass, nest->root, "lower-affine"); }
