// The cf dialect.
#pragma once
#include "ir/ir.h"

// clang-format off
#define CF_OPS(X) \
  X(cf_br) X(cf_cond_br) X(cf_switch) X(cf_assert)
// clang-format on
CF_OPS(DECLARE_OP)
extern const Dialect cf_dialect;

Op *build_branch(Builder *b, Block *to, Values arguments);
Op *build_cond_branch(Builder *b, Value *condition, Block *if_true, Values true_arguments,
                      Block *if_false, Values false_arguments);
// The operands that a terminator passes to one of its successors.
Values get_successor_operands(Op *branch, int successor);
void set_successor_operands(Op *branch, int successor, Values operands);
// The successor that a cf.cond_br or cf.switch takes for this value of its first operand.
int cf_get_taken_successor(Op *branch, Scalar selector);
// Replaces `op` by a branch to the blocks of `body`, which move into the op's own region. Their
// `exit` ops branch to what followed the op, with the values for its results.
void replace_by_blocks(Op *op, Region *body, Values arguments, const OpDef *exit);
