// The scheduler builds a schedule tree from the outside in. A strategy appends some nodes, which
// restrict the problem and its dependences, and hands what remains back to schedule_problem.
#pragma once
#include "passes/autoschedule/axis.h"
#include "passes/schedule/primitives.h"

typedef struct {
  Op *op;
  const char *text;
} Remark;
typedef VEC(Remark) RemarkVec;

// A value: what a strategy changes in its copy lasts until it returns.
typedef struct {
  Cursor cursor;
  const Target *target;
  const TuningParameters *parameters;
  RemarkVec *remarks;          // or null
  bool is_threaded;            // or threads are not to be used
  bool preserves_source_order; // only scalar loops in the order of the source are to be used
  bool is_blocked;             // packing or tiling can gain no more reuse
  bool is_greedy;              // the first strategy that applies is taken, without alternatives
} Scheduler;

// Decides which statements share loops, and schedules each group.
void schedule_problem(Scheduler s, SchedulingProblem problem);
// Schedules statements that stay together, by the strategy with the lowest cost.
void schedule_group(Scheduler s, SchedulingProblem problem);
// Runs `parts` of `whole` one after another, each as a group.
void schedule_parts(Scheduler s, SchedulingProblem whole, ProblemList parts);
// Returns the scheduler for `first`, which runs before the rest of `*problem`; see
// distribute_statements.
Scheduler distribute_first(Scheduler *s, SchedulingProblem *problem, SchedulingProblem first);
PRINTF_LIKE(3)
void add_remark(const Scheduler *s, SchedulingProblem problem, const char *format, ...);

// Completes the tree at the cursor and returns true, or returns false if it does not apply. Nodes
// that it has appended by then are discarded.
typedef bool Strategy(Scheduler s, SchedulingProblem problem);
Strategy schedule_contraction, schedule_pivot_splitting, schedule_blocked_reduction,
    schedule_parallel_loops, schedule_vector_reduction, schedule_wavefront_vectorization,
    schedule_temporal_tiling, schedule_overlapped_tiling, schedule_in_source_order;

typedef struct {
  Cursor subtree;
  RemarkVec remarks;
  double cost;
} Candidate;
// Returns whether the strategy gives a tree that is cheaper than `best_cost`, by the search margin.
// The caller frees the candidate's remarks either way.
bool try_alternative(Scheduler s, SchedulingProblem problem, Strategy *strategy, double best_cost,
                     Candidate *candidate);
// Lets isl spend its quota of operations again.
void renew_quota(Scop *scop);
// Also clears the failure of work whose result is discarded.
void resume_scop(Scop *scop);

// Whether a domain is a reduction that reuses its operands enough to be worth packing them.
bool problem_has_contraction(const Scheduler *s, SchedulingProblem problem);
// Whether it is a reduction so narrow and short that jammed rows beat a microkernel, whose packing
// and entry would not be repaid.
bool is_unpacked_block(const Scheduler *s, const StatementDomain *domain, int row, int column);
// Schedules the statements that fill the buffers of a schedule.pack.
void schedule_packing(Scheduler s, const ScheduleNode *node, bool is_panel);

// Steps that strategies share. Each returns the problem that remains inside.
bool should_parallelize(const Scheduler *s, SchedulingProblem problem);
// One parallel loop for all tiles. With `is_dynamic`, threads take tiles as they become idle.
SchedulingProblem open_parallel_tiles(Scheduler *s, SchedulingProblem problem, TileSpecs tiles,
                                      bool is_dynamic);
// Tiles two forward axes. If threads are to be used, the tiles of a diagonal run in parallel.
SchedulingProblem open_wavefront_tiles(Scheduler *s, SchedulingProblem problem, TileSpec rows,
                                       TileSpec columns);
// Works on a copy of what the tile uses of `memref`, if it can. `layout` is as for cache_array.
SchedulingProblem cache_tile(Scheduler *s, SchedulingProblem tile, Value *memref,
                             isl_multi_aff *layout);
// The minimum multiple of `unit` that covers `extent` with as few tiles as `max_size` would.
int64_t balance_tile_size(int64_t extent, int64_t max_size, int64_t unit);
