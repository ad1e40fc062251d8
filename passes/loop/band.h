// Bands: affine.for loops without iter_args, each the only op in the one before.
#pragma once
#include "passes/loop/passes.h"
#include "passes/loop/reschedule.h"

// Appends the band that starts with `outer`: nothing if that has iter_args.
void band_collect(Op *outer, OpVec *band);
// Appends the affine.for ops that the `loop` option selects or, without it, the outermost ones.
void collect_nests(Pass *pass, Op *function, OpVec *nests);
// Returns whether it changed the loop; if not, it has called pass_decline.
typedef bool LoopTransform(Pass *pass, Aliases *aliases, Op *loop);
// Applies `transform` to each of `loops` that the pass selects, and counts the changes.
bool transform_loops(Pass *pass, Op *function, Ops loops, LoopTransform *transform,
                     const char *statistic);
// Whether no loop's bounds use the induction variable of another.
bool band_is_rectangular(Ops band);
// Makes the loops of a rectangular band nest in another order: order[0] outermost, and so on.
void band_permute(Ops band, Ints order);
// Moves all ops of a loop's body but the terminator to the end of `to`.
void move_body(Op *loop, Block *to);

// Whether the nest is within the size limits of dependence analysis.
bool nest_is_within_model_limits(Op *nest);
// Adds the body of a loop as one statement.
Statement *scop_add_body(Scop *scop, Op *loop);

// Returns why the loop at `depth` of `band` is not parallel, for each depth; null where it is.
void find_carried_dependences(Aliases *aliases, Ops band, const char **reasons);

// One loop of a band's new schedule. Its axis is the induction variable at `depth` plus `skew`
// times the outermost one.
typedef struct {
  int depth;
  int64_t tile_size; // in values of the axis; 0 for a point loop
  int64_t skew;
} BandLevel;
typedef SPAN(const BandLevel) BandLevels;
typedef VEC_OF(BandLevel, BandLevels) BandLevelVec;

// Returns why the iterations may not run in the order of `levels`, or null.
const char *band_check_schedule(Aliases *aliases, Ops band, BandLevels levels);
// Replaces the band by one loop for each of `levels`, and appends those to `loops`, unless the band
// has no iterations. A point loop inherits the attributes of its loop, and a tile loop its label.
// Returns false if the new bounds would not be affine.
bool band_apply_schedule(Aliases *aliases, Ops band, BandLevels levels, OpVec *loops);
// Labels `tile_loop` "NAME.tile" if `loop` is labelled "NAME".
void label_tile_loop(Op *loop, Op *tile_loop);
