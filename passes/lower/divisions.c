// Checks of integer divisions.
//
//   %q = arith.divui %a, %b    ->    "weft.assert"(%b != 0) {msg = "division by zero"}
//                                    %q = arith.divui %a, %b
#include "passes/lower/lower.h"

static void assert_in_all_lanes(Builder *b, Value *holds, const char *message) {
  if (holds->type->kind == TYPE_VECTOR) {
    SCOPED TypeVec types = {};
    for (int64_t i = 0; i < type_count_elements(holds->type); i++)
      vec_push(&types, holds->type->element);
    Values lanes =
        BUILD(b, &vector_to_elements, .operands = VALUES(holds), .results = types.span)->results;
    holds = lanes.items[0];
    FOR_EACH (lane, DROP(lanes, 1)) holds = OP(andi, holds, lane);
  }
  build_weft_assert(b, holds, message, NO_VALUES);
}

static bool may_be(Value *value, Scalar candidate) {
  Attr *constant = value_get_constant(value);
  return !constant || (attr_is_splat(constant) ? attr_read_element(constant, 0) == candidate
                                               : CONTAINS(attr_read_ints(constant), candidate));
}

// The remainder by -1 is 0, as that by 1 is, but the processor traps on it as on the quotient.
static void guard_division(Op *op, bool is_checked) {
  Builder *b = (Builder[]){builder_before(op)};
  Value *x = op_get_operand(op, 0), *y = op_get_operand(op, 1);
  if (is_checked && may_be(y, 0))
    assert_in_all_lanes(b, CMPI(NE, y, build_int_like(b, y, 0)), "division by zero");
  if (op->def == &arith_divui || op->def == &arith_remui || !may_be(y, -1)) return;
  Value *is_harmless = CMPI(NE, y, build_int_like(b, y, -1));
  int64_t least = (int64_t)(1ULL << (type_get_element_or_self(x->type)->width - 1));
  if (op->def == &arith_remsi)
    op_set_operand(op, 1, SELECT(is_harmless, y, build_int_like(b, y, 1)));
  else if (is_checked)
    assert_in_all_lanes(b, OP(ori, is_harmless, CMPI(NE, x, build_int_like(b, x, least))),
                        "overflow in a signed division");
}

void guard_divisions(Op *function, bool is_checked) {
  SCOPED OpVec divisions = {};
  WALK (op, function)
    if (op->def == &arith_divsi || op->def == &arith_divui || op->def == &arith_remsi ||
        op->def == &arith_remui)
      vec_push(&divisions, op);
  FOR_EACH (op, divisions) guard_division(op, is_checked);
}
