#include "passes/bufferize/carried.h"

bool is_carrying_loop(Op *op) {
  return op_is(op, &scf_for) || op_is(op, &affine_for) || op_is(op, &scf_while) ||
         op_is(op, &scf_forall);
}

Values get_carried_operands(Op *op) {
  if (op->def == &scf_condition) return DROP(op->operands, 1);
  return is_carrying_loop(op) && op->def != &scf_while ? loop_get_inits(op) : op->operands;
}

Values get_carried_arguments(Block *body) {
  Op *loop = block_get_parent(body);
  return loop->def == &scf_while ? body->args
                                 : DROP(body->args, body->args.count - loop->results.count);
}

void set_carried_operands(Op *op, Values values) {
  if (op_has(op, TRAIT_SEGMENTED)) {
    op_set_group(op, op->def->operands[count_parts(op->def->operands) - 1].name, values);
    return;
  }
  SCOPED ValueVec operands = {};
  vec_append(&operands,
             SLICE(op->operands, 0, op->operands.count - get_carried_operands(op).count));
  vec_append(&operands, values);
  op_set_operands(op, operands.span);
}

Values get_carried_targets(Op *terminator) {
  Op *owner = op_get_parent(terminator);
  if (!is_carrying_loop(owner)) return owner->results;
  return get_carried_arguments(op_get_block(owner, terminator->def == &scf_condition));
}

void collect_exits(Op *op, OpVec *exits) {
  FOR_EACH (region, op->regions)
    FOR_BLOCKS (block, region)
      if (op_has(block->last, TRAIT_TERMINATOR) && !block->last->successors.count)
        vec_push(exits, block->last);
}
