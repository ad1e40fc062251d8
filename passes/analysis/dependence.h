// The one dependence check: which instances touch the same storage, one of them writing.
#pragma once
#include "passes/analysis/scop.h"

typedef struct {
  Statement *from, *to;
  const Access *source, *sink;
  isl_map *pairs; // instance of `from` -> later instance of `to`; never empty
} Dependence;
typedef VEC(Dependence) DependenceVec;

// Bounds that hold for all values of the parameters; INT64_MIN and INT64_MAX stand for none.
typedef struct {
  int64_t min, max;
} Distance;

// Instance of `a` -> instance of `b` that runs after it in the program.
isl_map *compute_program_order(Scop *scop, const Statement *a, const Statement *b);
// The pairs of instances in which the accesses may conflict, in either order; null if they never do
// or both only read.
isl_map *compute_access_conflicts(Scop *scop, const Statement *a, const Access *x,
                                  const Statement *b, const Access *y);
// Appends one dependence for each ordered pair of accesses that has any. Returns false if isl
// fails.
bool scop_compute_dependences(Scop *scop, DependenceVec *dependences);

// The values of `at_sink - at_source` over the pairs.
Distance compute_pairs_distance(isl_map *pairs, isl_aff *at_source, isl_aff *at_sink);
// The pairs that lie in one iteration of each of the `depth` outermost loops; null for none.
isl_map *restrict_to_same_iteration(Scop *scop, isl_map *pairs, int depth);
// How far the sink is behind the source in their common loop at `depth`.
Distance dependence_get_distance(Scop *scop, const Dependence *dependence, int depth);
// Whether the common loop at `depth` is the outermost in which some pair differs.
bool dependence_is_carried(Scop *scop, const Dependence *dependence, int depth);
// "the store at line 3 must come before the load at line 5", interned.
const char *describe_dependence(Op *source, Op *sink);
const char *dependence_to_text(const Dependence *dependence);
