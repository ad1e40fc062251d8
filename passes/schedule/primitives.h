// The primitives that build a schedule tree, from the outside in. Each appends a node at a cursor,
// after any allocations that it needs, and returns the problem that remains inside. None checks
// that the result is legal; verify_schedule does. On an empty problem they do nothing.
#pragma once
#include "passes/schedule/tree.h"

typedef struct {
  Module *module; // owns the ops
  Op *root;       // a schedule.nest in no block
  SchedulingProblem problem;
  Scope scope; // at the root
  Map nodes;   // Op -> ScheduleNode
} ScheduleTree;

// A value: a copy keeps its position while the original advances.
typedef struct {
  ScheduleTree *tree;
  Block *block;
  Op *last; // the node after which the next one goes, or null
  Scope scope;
} Cursor;

// The tree lives as long as the scop.
Cursor create_schedule_tree(SchedulingProblem problem);
// Erases the nodes that copies of the cursor have appended.
void rewind_cursor(const Cursor *cursor);
// A cursor for a subtree in no tree yet, which attach_subtree moves to `cursor`.
Cursor begin_subtree(const Cursor *cursor);
void attach_subtree(const Cursor *cursor, const Cursor *subtree);

// Appends `op`, which is in no block.
const ScheduleNode *append_node(Cursor *cursor, SchedulingProblem problem, Op *op);
// Where the node's `before` (region 0) or `after` (region 1) is scheduled.
Cursor enter_region(const Cursor *cursor, const ScheduleNode *node, int region);
// The start of the innermost tile, as a function on the instances of `statement`.
isl_aff *get_tile_start(const Cursor *cursor, const Statement *statement);

// The order of these calls interchanges loops, a skewed schedule skews them, and statements that
// are not distributed are fused.
SchedulingProblem tile_band(Cursor *cursor, SchedulingProblem problem, PartialSchedule schedule,
                            int64_t size);
SchedulingProblem tile_dim(Cursor *cursor, SchedulingProblem problem, int dim, int64_t size);
SchedulingProblem tile_axis(Cursor *cursor, SchedulingProblem problem, Axis axis, int64_t size);
SchedulingProblem unroll_and_jam(Cursor *cursor, SchedulingProblem problem,
                                 PartialSchedule schedule, int64_t factor);

typedef struct {
  int lanes, unroll_factor;
  int overlap_factor; // if not 0, the unroll factor of a form whose last vector overlaps the others
  bool is_reduction;
} VectorSpec;
SchedulingProblem vectorize_band(Cursor *cursor, SchedulingProblem problem,
                                 PartialSchedule schedule, VectorSpec spec);

typedef struct {
  int chunk_count; // that the tiles whose size is chosen at run time are to give, with the others
  bool is_dynamic; // threads take tiles as they become idle
  int64_t min_volume; // if not 0, threads are used only if the main domain has so many instances
} ParallelSpec;
SchedulingProblem parallelize_band(Cursor *cursor, SchedulingProblem problem, TileSpecs tiles,
                                   ParallelSpec spec);
SchedulingProblem parallelize_wavefront(Cursor *cursor, SchedulingProblem problem, TileSpec rows,
                                        TileSpec columns);
// Overlapped tiling: each domain that `tile` has no schedule for is recomputed in each tile, as far
// as its namesake in `needed` says, in terms of the tile's `start`.
SchedulingProblem tile_overlapped(Cursor *cursor, SchedulingProblem problem, TileSpec tile,
                                  SchedulingProblem needed, bool is_parallel);

// For each domain: some of its instances, or null for none.
typedef isl_set *const *Subsets;
// Index-set splitting. The `count` lists of `subsets` partition the problem. Each of `parts` gets
// the domains of one list.
SchedulingProblem split_index_sets(Cursor *cursor, SchedulingProblem problem,
                                   const Subsets *subsets, int count, SchedulingProblem *parts);
// Runs `first` before the rest of `*problem`, which becomes that rest. Returns the cursor for
// `first`.
Cursor distribute_statements(Cursor *cursor, SchedulingProblem *problem, SchedulingProblem first);

// A tile that is split along its reduction loops, so that these have the same bounds for all
// elements of its core. The parts run in this order.
typedef struct {
  SchedulingProblem all, head, core, tail;
} PeeledTile;
// For one domain, within `ranges`, whose dependences run only along `reduction_dims`.
PeeledTile peel_tile(Cursor *cursor, SchedulingProblem tile, TileRanges ranges,
                     Dims reduction_dims);
bool can_peel_tiles(const StatementDomain *domain, Dims reduction_dims);

// Allocates all temporaries of the problem that have no storage yet.
void allocate_temporaries(Cursor *cursor, SchedulingProblem problem);
SchedulingProblem promote_accumulator(Cursor *cursor, SchedulingProblem problem);
// `layout` (or null) maps an element to its index in the copy.
const ScheduleNode *cache_array(Cursor *cursor, SchedulingProblem problem, Value *memref,
                                isl_multi_aff *layout);
// `operand` is the position of a load among the accesses of each domain of `readers`.
SchedulingProblem snapshot_operand(Cursor *cursor, SchedulingProblem problem,
                                   SchedulingProblem readers, int operand);
const ScheduleNode *pack_operands(Cursor *cursor, SchedulingProblem problem, int dim, int64_t size,
                                  int invariant_dim, bool is_row_major);

typedef struct {
  int row_dim, column_dim;
  int rows, columns, lanes, unroll_factor;
  bool prefetches;
} MicrokernelSpec;
// Leaves nothing to schedule.
void append_microkernel(Cursor *cursor, SchedulingProblem problem, MicrokernelSpec spec);
