// Turns branches into selects. In `a[i] > m ? a[i] : m`, and so in every MAX macro, an arm repeats
// loads of the condition; once those are shared, nothing in it can trap.
#include "frontend/c/translator.h"

enum { MAX_SEARCH_DISTANCE = 200, MAX_SPECULATED_OPS = 32 };

static bool are_equivalent(Op *a, Op *b) {
  if (a->def != b->def || !values_equal(a->operands, b->operands) ||
      a->attrs.count != b->attrs.count || op_get_result(a)->type != op_get_result(b)->type)
    return false;
  FOR_EACH (attr, a->attrs)
    if (attr.value != b->attrs.items[attr_index].value) return false;
  return true;
}

// Searches backwards through the enclosing branches. A store ends the search for a load.
static Op *find_available_op(Op *op) {
  bool is_load = op_is(op, &affine_load) || op_is(op, &memref_load);
  if (op->regions.count || op->results.count != 1 || (!is_load && op_get_effect_kinds(op)))
    return nullptr;
  Op *earlier = op;
  for (int distance = 0; distance < MAX_SEARCH_DISTANCE; distance++) {
    if (!earlier->prev) {
      earlier = op_get_parent(earlier);
      if (!op_is(earlier, &scf_if) && !op_is(earlier, &affine_if)) return nullptr;
      continue;
    }
    earlier = earlier->prev;
    if (are_equivalent(op, earlier)) return earlier;
    if (is_load && (op_get_effect_kinds(earlier) & EFFECT_WRITE)) return nullptr;
  }
  return nullptr;
}

static bool convert_if(Op *op) {
  if (!op_is(op, &scf_if) || op_count_tree(op) > MAX_SPECULATED_OPS || !op_is_speculatable(op))
    return false;
  Builder b = builder_before(op);
  SCOPED ValueVec results = {};
  for (int arm = 0; arm < 2; arm++) block_inline(op_get_block(op, arm), op, NO_VALUES);
  FOR_EACH (chosen, op_get_block(op, 0)->last->operands)
    vec_push(&results, build_select(&b, op_get_operand(op, 0), chosen,
                                    op_get_operand(op_get_block(op, 1)->last, chosen_index)));
  op_replace(op, results.span);
  return true;
}

void convert_ifs_to_selects(Op *function) {
  SCOPED OpVec ops = {};
  for (bool has_changed = true; has_changed;) {
    has_changed = false;
    ops.count = 0;
    collect_postorder(function, nullptr, &ops);
    FOR_EACH (op, ops) {
      Op *available = op->erased ? nullptr : find_available_op(op);
      if (available) op_replace(op, available->results);
      has_changed |= !op->erased && convert_if(op);
    }
  }
  FOR_EACH (op, ops)
    if (!op->erased && (op_is(op, &scf_if) || op_is(op, &affine_if)) && !op->results.count &&
        op_get_block(op, 1)->first == op_get_block(op, 1)->last)
      block_erase(op_get_block(op, 1));
}
