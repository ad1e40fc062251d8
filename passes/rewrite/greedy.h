// Applying patterns until none applies.
#pragma once
#include "ir/ir.h"

typedef struct {
  const OpDef *root; // null for any op
  Pattern *rewrite;
} PatternRow;
#define PATTERNS(...) ((const PatternRow[]){__VA_ARGS__, {}})

// Rewrites all that `root` contains with `patterns` (or null) and, if `canonicalize`, with each
// op's own. Folds, erases dead ops and keeps one copy of each constant. Returns whether it changed
// anything.
bool rewrite_greedily(Op *root, const PatternRow *patterns, bool canonicalize);
// Erases the dead ops within `root`, and nothing else.
void erase_dead_ops(Op *root);
