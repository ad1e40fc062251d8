// Visiting and copying trees of ops.
#pragma once
#include "ir/core/op.h"

// The op after `op` in a pre-order walk of `root`, or null.
Op *walk_next(Op *op, Op *root);
// The same, skipping what `op` contains.
Op *walk_skip(Op *op, Op *root);

// Visits `root` and all it contains, outer ops first. The body must not erase or move `op`; to
// rewrite, collect first and skip the ops that have been `erased` meanwhile.
#define WALK(op, root) \
  for (Op *op##_root = (root), *op = op##_root; op; op = walk_next(op, op##_root))

// These append `root` and all it contains: the ops of kind `def`, or all of them if that is null.
void collect_preorder(Op *root, const OpDef *def, OpVec *ops);
void collect_postorder(Op *root, const OpDef *def, OpVec *ops);
// How many ops it contains, plus one for itself.
int op_count_tree(Op *root);

// What `mapping` gives for the value, or the value itself.
Value *remap_value(const Map *mapping, Value *value);
void map_values(Map *mapping, Values from, Values to);

// Returns a deep copy in no block. `mapping` (or null) takes values and blocks to their
// replacements, and gains those that the copy defines.
Op *op_clone(Op *op, Module *into, Map *mapping);
// Appends copies of the blocks of `from`.
void region_clone(Region *from, Region *to, Map *mapping);
