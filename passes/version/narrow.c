// 32-bit sizes. `%n - 1 - %i` may wrap for an arbitrary i32, and is then not affine. The optimistic
// version truncates %n to 30 bits, which the entry test has shown to be exact.
#include "passes/version/version.h"

enum { SMALL_SIZE_BITS = 30 };

static bool is_index_arithmetic(Op *op) {
  return op_is(op, &arith_addi) || op_is(op, &arith_subi) || op_is(op, &arith_muli) ||
         op_is(op, &arith_shli) || op_is(op, &arith_divsi) || op_is(op, &arith_minsi) ||
         op_is(op, &arith_maxsi) || op_is(op, &arith_extsi);
}

static bool is_used_as_size(Value *parameter) {
  SCOPED ValueVec pending = {};
  SCOPED_MAP seen = {};
  vec_push(&pending, parameter);
  while (pending.count) {
    Value *value = vec_pop(&pending);
    FOR_USES (use, value) {
      Op *user = use->user;
      if (op_is(user, &arith_index_cast) || (op_is(user, &scf_for) && use->index < 2)) return true;
      if (is_index_arithmetic(user) && map_add(&seen, user))
        vec_push(&pending, op_get_result(user));
    }
  }
  return false;
}

void collect_narrow_sizes(Op *function, ValueVec *parameters) {
  FOR_EACH (parameter, op_get_body(function)->args)
    if (parameter->type == type_get_int(op_get_context(function), 32) && is_used_as_size(parameter))
      vec_push(parameters, parameter);
}

static Value *build_round_trip(Builder *b, Value *size) {
  Value *small = resize_integer(b, size, type_get_int(b->ctx, SMALL_SIZE_BITS), true);
  return resize_integer(b, small, size->type, true);
}

void assume_small_size(Value *parameter) {
  Builder b = builder_at_start(parameter->block);
  Value *bounded = build_round_trip(&b, parameter);
  value_replace_uses_except(parameter, bounded, op_get_operand(bounded->op, 0)->op);
}

Value *build_small_size_test(Builder *b, Value *argument) {
  return CMPI(EQ, build_round_trip(b, argument), argument);
}
