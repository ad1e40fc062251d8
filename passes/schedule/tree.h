// A schedule tree is ops of the schedule dialect, which refer to no isl object. Expanding a node
// gives its meaning for the problem at that point. The primitives, the verifier, the cost model and
// the code generator all take it from here.
#pragma once
#include "passes/schedule/dialect.h"
#include "passes/schedule/problem.h"

typedef struct Allocation {
  Value *temporary;
  SchedulingProblem users; // it has the box around the elements that these use
  const struct Allocation *outer;
} Allocation;

typedef SPAN(isl_id *) Symbols;

// What the nodes around a point of the tree have established.
typedef struct {
  Symbols symbols; // of maps and sets: the scop's parameters, then those that loops bind
  Values arrays;   // called a0, a1 and so on: those of the program, then those that nodes add
  const Allocation *allocations;
  const SchedulingProblem *root;
  int64_t replication; // the product of the factors by which loops are unrolled
  bool is_parallel, is_vectorized;
} Scope;

// The chunks of a parallel loop are a multiple of this, so that threads meet at the ends of cache
// lines.
enum { CHUNK_UNIT = 16 };

// Tiles of `size` consecutive values of a schedule.
typedef struct {
  PartialSchedule schedule;
  int64_t size;      // in a parallel loop, 0 for equal chunks
  isl_id *start;     // the parameter for a tile's first value
  isl_id *chunk;     // the parameter for the size of a chunk
  int64_t max_chunk; // or DYNAMIC
  // In a parallel loop, if not 0: `size` is only a maximum. The tiles are equal chunks, a multiple
  // of `unit`, whose size is chosen at run time.
  int64_t unit;
} TileSpec;
typedef SPAN(TileSpec) TileSpecs;
#define TILE_SPECS(...) SPAN_LITERAL(TileSpecs, TileSpec, __VA_ARGS__)

// The values from `first` to `first + size - 1` of a dimension.
typedef struct {
  int dim;
  isl_aff *first;
  int64_t size;
} TileRange;
typedef SPAN(const TileRange) TileRanges;
#define TILE_RANGES(...) SPAN_LITERAL(TileRanges, TileRange, __VA_ARGS__)

typedef struct {
  Op *op;
  SchedulingProblem outer, inner; // at the node, and for what follows it in its block
  // Run before and after `inner`, as the op's regions say: distributed statements and copies.
  SchedulingProblem before, after;
  Scope scope;        // for all three
  TileSpecs tiles;    // of a loop
  Values temporaries; // that the node allocates
  TileRange block[2]; // the rows and columns of a microkernel
} ScheduleNode;

// The scope at the root of a tree for `problem`.
Scope create_root_scope(SchedulingProblem problem);
// Refuses the schedule if the op does not fit the problem.
ScheduleNode expand_node(Op *op, Scope scope, SchedulingProblem problem);
// Makes the scop fail, and records the first reason in its `error`. Returns false.
PRINTF_LIKE(3) bool reject_schedule(Scop *scop, Op *op, const char *format, ...);
// Whether it is a temporary that has no storage in this scope.
bool is_unallocated(Scope scope, Value *memref);
// Appends, once each, the temporaries of the problem that have no storage.
void collect_unallocated(Scope scope, SchedulingProblem problem, ValueVec *temporaries);
// The unallocated temporaries that the node needs allocated in front of it, since their values pass
// between its iterations or its parts.
void collect_shared_temporaries(const ScheduleNode *node, ValueVec *temporaries);
// The instances within one tile. Gives `tile` a parameter if it has none.
SchedulingProblem restrict_to_tile(SchedulingProblem problem, TileSpec *tile);
// Whether the domain, wherever it has a value of the range, has all of them.
bool fills_range(Scop *scop, const StatementDomain *domain, TileRange range);
// Whether schedule.cache fits `memref`.
bool can_cache(SchedulingProblem problem, Value *memref);
// Where schedule.snapshot saves what an instance loads.
isl_multi_aff *get_snapshot_index(Scop *scop, const StatementDomain *domain, const Access *load);
// The dimension along which a schedule.pack makes blocks.
static inline int get_packed_dim(const ScheduleNode *node) { return node->block[0].dim; }
// The first node in a region of `parent`, or null.
Op *get_first_node(Op *parent, int region);

// Appends to a span whose items may be shared with other scopes.
#define APPEND_TO_SPAN(scop, span, item) \
  do { \
    typeof_unqual(*(span).items) *items_ = \
        arena_alloc(&(scop)->arena, sizeof *items_ * ((span).count + 1)); \
    for (int n_ = 0; n_ < (span).count; n_++) items_[n_] = (span).items[n_]; \
    items_[(span).count++] = (item); \
    (span).items = items_; \
  } while (0)
