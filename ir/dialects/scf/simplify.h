// The patterns that the rows of scf name.
#pragma once
#include "ir/dialects/scf/scf.h"

// For scf.if, scf.index_switch and scf.execute_region.
Pattern scf_simplify_alternatives;
Pattern scf_simplify_for, scf_simplify_while, scf_simplify_parallel;

// Moves constant bounds and steps into the attributes. Returns whether there were any.
bool scf_forall_fold_ranges(Op *loop);

// Replaces the uses of a value, and returns whether there were any.
bool redirect_uses(Value *from, Value *to);
// Replaces an op by one run of a block of it, or by nothing for null. Returns true.
bool replace_by_block(Op *op, Block *block, Values args);

// These drop the items whose `kept` is 0. It describes the last ones of their lists.
void filter_values(Values values, Ints kept, ValueVec *remaining);
void filter_operands(Op *op, Ints kept);
void filter_args(Block *block, Ints kept);
// Replaces the op by a copy with fewer results.
void filter_results(Builder *b, Op *op, Ints kept);
