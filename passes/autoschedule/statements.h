// From loop nests to statements that share nothing but memory.
#pragma once
#include "passes/analysis/scop.h"

// Null if `nest` is an affine.for, parallel or if that holds only what statements can; else the
// first op that is in the way.
Op *find_unmodelled_op(Op *nest);
// Replaces an affine.parallel without results by one affine.for for each of its dimensions. Returns
// the outermost.
Op *serialize_parallel_loop(Op *parallel);
// Rewrites such a nest so that it has no parallel loops, iter_args or allocations, and so that each
// store can be computed, where it stands, from loads of its own. What it allocates and the loads of
// its results go around it. Returns the nest, which may be a new op.
Op *nest_prepare(Op *nest, Aliases *aliases);
// Adds a statement for each op of prepared nests that writes, with all that it is computed from.
void scop_add_stores(Scop *scop);
// Finds the statement's accumulator and its combiner.
void statement_classify(Statement *statement, bool fast_math);
