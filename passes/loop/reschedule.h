// The named passes' use of schedule trees: they build one with the primitives, have the verifier
// check it, and have the code generator replace the nest.
#pragma once
#include "passes/schedule/primitives.h"

// Appends nodes for all loops of `problem`. The statements that remain run in program order.
typedef struct {
  void (*append)(Cursor *cursor, SchedulingProblem *problem, const void *data);
  const void *data;
} TreeBuilder;

extern const char too_complex[];

// Returns why the tree is illegal for the statements of `scop`, or null. After a reason, the scop
// has failed.
const char *check_tree(Scop *scop, const DependenceVec *dependences, TreeBuilder builder);

// isl cannot represent a product of values, so each such bound that is invariant in `band` becomes
// a parameter: an affine.apply before the band, which is appended to `applies`.
void hoist_semi_affine_bounds(Ops band, OpVec *applies);
// Composes them into the bounds again.
void restore_semi_affine_bounds(Ops band, Ops applies);

typedef SPAN(const Ops) OpLists;
// Replaces `band` by the code of the tree, without checking it. Each of `statements` lists ops of
// the innermost body that use no value of the others. Appends the new outermost loops to `nests`.
// Returns false, with `band` intact, if the new bounds would not be affine.
bool regenerate_band(Aliases *aliases, Ops band, OpLists statements, TreeBuilder builder,
                     OpVec *nests);
// Composes the subscripts in a regenerated nest, and erases the pure ops that are left unused.
void compose_and_prune_nest(Op *nest);
