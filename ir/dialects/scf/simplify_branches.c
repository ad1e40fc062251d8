// Simplifying scf.if, scf.index_switch and scf.execute_region.
#include "ir/dialects/arith/simplify.h"
#include "ir/dialects/scf/simplify.h"

static void collect_yields(Op *op, OpVec *yields) {
  FOR_EACH (region, op->regions)
    FOR_BLOCKS (block, region)
      if (op_is(block->last, &scf_yield)) vec_push(yields, block->last);
}

// What a result equals if all that is yielded for it comes from outside; else null.
static Value *get_invariant_result(Builder *b, Op *op, Ops yields, int index) {
  bool all_same = yields.count > 0;
  FOR_EACH (yield, yields) {
    if (value_is_inside(op_get_operand(yield, index), op)) return nullptr;
    all_same &= op_get_operand(yield, index) == op_get_operand(yields.items[0], index);
  }
  if (all_same) return op_get_operand(yields.items[0], index);
  if (!op_is(op, &scf_if)) return nullptr;
  return build_select(b, op_get_operand(op, 0), op_get_operand(yields.items[0], index),
                      op_get_operand(yields.items[1], index));
}

static bool drop_redundant_results(Builder *b, Op *op) {
  SCOPED OpVec yields = {};
  SCOPED IntVec kept = {};
  collect_yields(op, &yields);
  FOR_EACH (result, op->results) {
    Value *same =
        result->first_use ? get_invariant_result(b, op, yields.span, result_index) : nullptr;
    if (same) redirect_uses(result, same);
    vec_push(&kept, result->first_use != nullptr);
  }
  if (!CONTAINS(kept, 0)) return false;
  FOR_EACH (yield, yields) filter_operands(yield, kept.span);
  filter_results(b, op, kept.span);
  return true;
}

static bool is_empty(Block *block) { return block && block->first == block->last; }

static bool simplify_else(Op *op) {
  Block *then = op_get_block(op, 0), *otherwise = op_get_block(op, 1);
  if (is_empty(otherwise) && !op->results.count) {
    block_erase(otherwise);
    return true;
  }
  Value *opposite = find_inverse(op_get_operand(op, 0));
  if (!otherwise || !opposite) return false;
  block_insert(otherwise, op->regions.items[0], nullptr);
  block_insert(then, op->regions.items[1], nullptr);
  op_set_operand(op, 0, opposite);
  return true;
}

// `if a { if b {...} }` becomes `if a & b {...}`.
static bool merge_nested_if(Builder *b, Op *op) {
  Op *inner = op_get_body(op)->first;
  if (!op_is(inner, &scf_if) || inner->next->next ||
      !values_equal(inner->results, inner->next->operands))
    return false;
  Block *outer_else = op_get_block(op, 1), *inner_else = op_get_block(inner, 1);
  if ((outer_else || inner_else) &&
      !(is_empty(outer_else) && is_empty(inner_else) &&
        values_equal(outer_else->last->operands, inner_else->last->operands)))
    return false;
  op_set_operand(op, 0,
                 build_binary(b, &arith_andi, op_get_operand(op, 0), op_get_operand(inner, 0)));
  return replace_by_block(inner, op_get_body(inner), NO_VALUES);
}

// Moves the ops of a branch of `op` to the end of a branch of `earlier`, which yields more for it.
static void append_branch(Op *earlier, int region, Block *branch) {
  if (!branch) return;
  if (!op_get_block(earlier, region)) {
    Builder b = builder_at_end(region_add_block(earlier->regions.items[region], NO_TYPES));
    BUILD(&b, &scf_yield);
  }
  Op *yield = op_get_block(earlier, region)->last;
  SCOPED ValueVec yielded = {};
  FOR_EACH (result, earlier->results)
    FOR_USES (use, result)
      if (op_find_ancestor_in(use->user, branch))
        op_set_operand(use->user, use->index, op_get_operand(yield, result_index));
  vec_append(&yielded, yield->operands);
  vec_append(&yielded, branch->last->operands);
  block_inline(branch, yield, NO_VALUES);
  op_set_operands(yield, yielded.span);
}

// Merges an scf.if into the previous one, if they have the same or opposite conditions. Each merge
// copies the results, so the result count is bounded.
static bool merge_adjacent_ifs(Op *op) {
  enum { MAX_JOINED_RESULTS = 32 };
  Op *earlier = op->prev;
  if (!op_is(earlier, &scf_if) || earlier->results.count > MAX_JOINED_RESULTS) return false;
  Value *first = op_get_operand(earlier, 0), *second = op_get_operand(op, 0);
  bool are_opposite = find_inverse(first) == second || find_inverse(second) == first;
  if (first != second && !are_opposite) return false;
  // A result may serve as an affine symbol, which what is yielded for it may not.
  FOR_EACH (result, earlier->results)
    FOR_USES (use, result)
      if (result->type->kind == TYPE_INDEX && op_contains(op, use->user)) return false;
  for (int region = 0; region < 2; region++)
    append_branch(earlier, region, op_get_block(op, region ^ are_opposite));
  if (!op->results.count) return replace_by_block(op, nullptr, NO_VALUES);
  Builder b = builder_before(earlier);
  Values joined = build_like(&b, earlier, earlier->operands,
                             values_get_types(op_get_body(earlier)->last->operands))
                      ->results;
  op_replace(op, DROP(joined, earlier->results.count));
  op_replace(earlier, joined);
  return true;
}

// Within a branch, its condition is a constant.
static bool assume_condition(Block *block, Value *condition, bool holds) {
  Value *constant = nullptr;
  if (!block || value_has_one_use(condition) || value_get_constant(condition)) return false;
  for (Op *top = block->first; top; top = top->next)
    WALK (op, top)
      FOR_EACH (operand, op->operands) {
        if (operand != condition) continue;
        Builder b = builder_at_start(block);
        if (!constant) constant = build_constant(&b, attr_get_bool(b.ctx, holds));
        op_set_operand(op, operand_index, constant);
      }
  return constant;
}

static bool simplify_if(Builder *b, Op *op) {
  return simplify_else(op) || merge_adjacent_ifs(op) ||
         assume_condition(op_get_block(op, 0), op_get_operand(op, 0), true) ||
         assume_condition(op_get_block(op, 1), op_get_operand(op, 0), false) ||
         merge_nested_if(b, op);
}

bool scf_simplify_alternatives(Builder *b, Op *op) {
  int64_t selector;
  if (op_get_attr(op, "no_inline")) return false;
  if (op->regions.count == 1 && !op_get_body(op)->next && op_is(op_get_body(op)->last, &scf_yield))
    return replace_by_block(op, op_get_body(op), NO_VALUES);
  if (op->operands.count && value_get_int(op_get_operand(op, 0), &selector))
    return replace_by_block(op, op_get_block(op, scf_get_taken_region(op, selector)), NO_VALUES);
  return drop_redundant_results(b, op) || (op_is(op, &scf_if) && simplify_if(b, op));
}
