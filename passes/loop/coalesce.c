// Makes one loop of perfectly nested affine.for or scf.for loops.
//
//   affine.for %i = 0 to 4 {               affine.for %n = 0 to 24 {
//     affine.for %j = 0 to 6 {       =>      %i = affine.apply (%n floordiv 6)
//       "use"(%i, %j)                        %j = affine.apply (%n mod 6)
//                                            "use"(%i, %j)
//
// The order stays, so it is legal if the inner bounds are the same in each outer iteration, and the
// carried values only pass through the outer loop.
#include "ir/dialects/dialects.h"
#include "passes/codegen/normalize.h"
#include "passes/codegen/remap.h"
#include "passes/loop/passes.h"
#include "passes/manager/loop_selection.h"

// The loop of the same kind that is all of the body, or null.
static Op *get_only_child(Op *loop) {
  Op *first = op_get_body(loop)->first;
  return first->def == loop->def && first->next == op_get_body(loop)->last ? first : nullptr;
}

static bool passes_carried_values_through(Op *outer, Op *inner) {
  FOR_EACH (carried, loop_get_iter_args(outer))
    if (!value_has_one_use(carried)) return false;
  return values_equal(loop_get_iter_args(outer), loop_get_inits(inner)) &&
         values_equal(inner->results, op_get_body(outer)->last->operands);
}

static bool has_bounds_outside(Op *loop, Op *root) {
  FOR_EACH (operand, SLICE(loop->operands, 0, loop->operands.count - loop->results.count))
    if (value_is_inside(operand, root) ||
        (op_is(loop, &affine_for) && !value_is_affine_symbol(operand)))
      return false;
  return true;
}

static bool can_be_outer_loop(Op *loop) {
  return op_is(loop, &affine_for) ? can_normalize(loop) : !op_get_attr(loop, "unsignedCmp");
}

static void find_band(Op *root, OpVec *band) {
  vec_push(band, root);
  if (!can_be_outer_loop(root)) return;
  for (Op *inner = get_only_child(root); inner; inner = get_only_child(inner)) {
    if (!can_be_outer_loop(inner) || !has_bounds_outside(inner, root) ||
        !passes_carried_values_through(LAST(*band), inner))
      return;
    vec_push(band, inner);
  }
}

// Both loops count from 0 in steps of 1, and the inner bound's operands lie outside.
static void merge_affine(Op *outer, Op *inner) {
  Module *module = outer->module;
  Builder before = builder_before(outer), inside = builder_at_start(op_get_body(outer));
  Value *min_bound = build_affine_folded(&before, &affine_min, affine_for_get_upper(inner));
  AppliedMap clamped = applied_map_join(module, applied_map_from_values(module, VALUES(min_bound)),
                                        applied_map_from_constant(module->ctx, 0));
  Value *count =
      build_affine_folded(&before, &affine_max, applied_extremum_simplify(module, clamped, true));
  AppliedMap upper = affine_for_get_upper(outer);
  AffineExpr *factor = expr_get_dim(module->ctx, 0);
  SCOPED AffineExprVec products = {};
  for (int i = 1; i <= upper.map->results.count; i++)
    vec_push(&products, expr_get_binary(EXPR_MUL, expr_get_dim(module->ctx, i), factor));
  upper = applied_map_join(module, applied_map_from_values(module, VALUES(count)), upper);
  affine_for_set_bounds(outer, affine_for_get_lower(outer),
                        applied_map_chain(module, upper, products.span), 1);

  Value *counter = loop_get_induction(outer);
  AppliedMap inputs = applied_map_from_values(module, VALUES(count, counter));
  AffineExpr *index = expr_get_dim(module->ctx, 1);
  Value *row = build_affine(
      &inside, &affine_apply,
      applied_map_chain(module, inputs, EXPRS(expr_get_binary(EXPR_FLOORDIV, index, factor))));
  value_replace_uses_except(counter, row, row->op);
  loop_inline(inner,
              build_affine(&inside, &affine_apply,
                           applied_map_chain(module, inputs,
                                             EXPRS(expr_get_binary(EXPR_MOD, index, factor)))));
}

static Value *cast_to_type(Builder *b, Value *value, Type *type) {
  return value->type == type ? value : build_value(b, &arith_index_cast, VALUES(value), type);
}

// Counts in index, since the product of narrow trip counts may not fit their type.
static void merge_scf(Ops band) {
  Op *root = band.items[0];
  Builder b = builder_before(root);
  Type *index = type_get_index(b.ctx);
  Value *zero = build_index(&b, 0), *total = nullptr;
  SCOPED ValueVec counts = {};
  FOR_EACH (loop, band) {
    Value *lower = cast_to_type(&b, op_get_operand(loop, 0), index);
    Value *span =
        build_binary(&b, &arith_subi, cast_to_type(&b, op_get_operand(loop, 1), index), lower);
    // A step of 0 is harmless in a loop that is never reached.
    Value *step = build_binary(&b, &arith_maxsi, cast_to_type(&b, op_get_operand(loop, 2), index),
                               build_index(&b, 1));
    vec_push(&counts,
             build_binary(&b, &arith_maxsi, build_binary(&b, &arith_ceildivsi, span, step), zero));
    total = total ? build_binary(&b, &arith_muli, total, LAST(counts)) : LAST(counts);
  }
  Op *merged = build_scf_for(&b, zero, total, build_index(&b, 1), loop_get_inits(root));
  copy_discardable_attrs(root, merged);
  FOR_EACH (result, root->results) value_replace_uses(result, merged->results.items[result_index]);
  op_move_before(root, op_get_body(merged)->last);
  op_set_group(root, "initArgs", loop_get_iter_args(merged));
  op_set_operands(op_get_body(merged)->last, root->results);
  Value *rest = loop_get_induction(merged);
  for (int i = band.count - 1; i >= 0; i--) {
    Op *loop = band.items[i];
    b = builder_before(root);
    Value *delinearized = i ? build_binary(&b, &arith_remui, rest, counts.items[i]) : rest;
    if (i) rest = build_binary(&b, &arith_divui, rest, counts.items[i]);
    delinearized = cast_to_type(&b, delinearized, loop_get_induction(loop)->type);
    Value *offset = build_binary(&b, &arith_muli, delinearized, op_get_operand(loop, 2));
    loop_inline(loop, build_binary(&b, &arith_addi, op_get_operand(loop, 0), offset));
  }
}

static void coalesce_band(Pass *pass, Op *root) {
  SCOPED OpVec band = {};
  find_band(root, &band);
  if (band.count == 1) {
    if (get_only_child(root) || pass_has_loop_selection(pass))
      pass_decline(pass, root,
                   "its body is not just a loop with fixed bounds and its carried values");
    return;
  }
  pass_remark(pass, root, "coalesced %d loops", band.count);
  pass_count(pass, "nests coalesced");
  if (op_is(root, &scf_for)) {
    merge_scf(band.span);
    return;
  }
  normalize_loop(root);
  FOR_EACH (inner, DROP(band.span, 1)) {
    // What normalizing puts before the inner loop must be known before the outer one.
    Op *previous = inner->prev;
    normalize_loop(inner);
    if (inner->prev != previous) op_move_before(inner->prev, root);
    merge_affine(root, inner);
  }
}

static bool run_pass(Pass *pass, Op *function) {
  SCOPED OpVec ops = {};
  collect_preorder(function, nullptr, &ops);
  FOR_EACH (op, ops)
    if (!op->erased && (op_is(op, &affine_for) || op_is(op, &scf_for)) &&
        pass_selects_loop(pass, op))
      coalesce_band(pass, op);
  legalize_applies(function);
  return true;
}

const PassDef coalesce_pass = {"affine-loop-coalescing", "Makes one loop of perfectly nested ones.",
                               OPTIONS(LOOP_SELECTION_OPTION), .per_function = true,
                               .run = run_pass};
