// The values that loops carry and that regions yield, in one view for all such ops.
#pragma once
#include "ir/dialects/dialects.h"

bool is_carrying_loop(Op *op);
// The inits of a loop, or what a terminator passes on.
Values get_carried_operands(Op *op);
void set_carried_operands(Op *op, Values values);
// Of a loop's block: the arguments that are not induction variables.
Values get_carried_arguments(Block *body);
// What a terminator's operands become: the next iteration's arguments, or else the results.
Values get_carried_targets(Op *terminator);
// Appends the terminators that leave the op's regions.
void collect_exits(Op *op, OpVec *exits);
