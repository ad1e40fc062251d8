// Dominance of blocks, ops and values.
#pragma once
#include "ir/core/op.h"

// A zeroed Dominance is ready. It holds until a region's blocks or branches change.
typedef struct {
  Arena arena;
  Map nodes;
} Dominance;

void dominance_free(Dominance *dominance);
#define SCOPED_DOMINANCE [[gnu::cleanup(dominance_free)]] Dominance

// Appends the reachable blocks in reverse post-order: each comes after its dominators.
void region_collect_reverse_postorder(Region *region, BlockVec *blocks);
// Null for an entry block or an unreachable one.
Block *get_immediate_dominator(Dominance *dominance, Block *block);
bool block_is_reachable(Dominance *dominance, Block *block);
// For two blocks of one region. Every block dominates itself and the unreachable ones.
bool block_dominates(Dominance *dominance, Block *a, Block *b);
// Whether `a` has finished whenever `b` starts.
bool op_dominates(Dominance *dominance, Op *a, Op *b);
// Whether `user` may use the value.
bool value_dominates(Dominance *dominance, Value *value, Op *user);
