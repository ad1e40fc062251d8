// The edits that the patterns of scf share.
#include "ir/dialects/scf/simplify.h"

bool redirect_uses(Value *from, Value *to) {
  bool is_used = from->first_use && from != to;
  if (is_used) value_replace_uses(from, to);
  return is_used;
}

bool replace_by_block(Op *op, Block *block, Values args) {
  if (block) block_inline(block, op, args);
  op_replace(op, block ? block->last->operands : NO_VALUES);
  return true;
}

void filter_values(Values values, Ints kept, ValueVec *remaining) {
  int first = values.count - kept.count;
  FOR_EACH (value, values)
    if (value_index < first || kept.items[value_index - first]) vec_push(remaining, value);
}

void filter_operands(Op *op, Ints kept) {
  SCOPED ValueVec operands = {};
  filter_values(op->operands, kept, &operands);
  op_set_operands(op, operands.span);
}

void filter_args(Block *block, Ints kept) {
  for (int i = kept.count - 1, at = block->args.count - 1; i >= 0; i--, at--)
    if (!kept.items[i]) block_erase_arg(block, at);
}

void filter_results(Builder *b, Op *op, Ints kept) {
  SCOPED ValueVec results = {};
  filter_values(op->results, kept, &results);
  Op *smaller = build_like(b, op, op->operands, values_get_types(results.span));
  FOR_EACH (result, results) value_replace_uses(result, smaller->results.items[result_index]);
  op_erase(op);
}
