#include "ir/core/captures.h"
#include "ir/core/op_def.h"

void collect_captures(Op *op, ValueVec *captures) {
  SCOPED_MAP seen = {};
  WALK (inner, op)
    FOR_EACH (operand, inner->operands)
      if ((inner == op || !value_is_inside(operand, op)) && map_add(&seen, operand))
        vec_push(captures, operand);
}

bool op_is_loop_invariant(Op *op, Op *loop) {
  WALK (inner, op)
    FOR_EACH (operand, inner->operands)
      if (value_is_inside(operand, loop) && !value_is_inside(operand, op)) return false;
  return !op_has(op, TRAIT_TERMINATOR);
}
