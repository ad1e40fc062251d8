// What the files of the optimizer for irregular nests share.
//
// A nest is optimized in *relaxed affine form*: each counted loop is an affine.for and each access
// an affine.load or affine.store, whose operands may be any index values. Linear subscripts are
// thus explicit, and the dependence check and the vectorizer apply. Different memrefs do not alias.
#pragma once
#include "ir/dialects/weft/weft.h"
#include "passes/analysis/alias.h"
#include "passes/analysis/uniformity.h"
#include "passes/analysis/value_range.h"
#include "passes/autoschedule/parameters.h"
#include "passes/codegen/widen.h"

// Unit attributes of loops, which exist only within this optimizer.
#define INDEPENDENT "weft.independent" // no dependence through memory crosses its iterations
#define EXPLICIT "weft.explicit"       // it was a parallel loop in the source
#define SCALAR "weft.scalar"           // a border or remainder: not worth vectorizing
// Of the loop over one thread's chunk or one compressed tile: its expected trip count.
#define CHUNK "weft.chunk"
#define PREFETCHING "weft.prefetching" // see choose_prefetching_loop
// Of an scf.if whose first region runs rarely, as to report a fault.
#define UNLIKELY "weft.unlikely"

typedef struct {
  Pass *pass;
  const Target *target;
  const TuningParameters *parameters;
  Aliases *aliases;
  Op *root;                  // an scf.execute_region around a copy of the nest
  bool owns_masked_elements; // see Widening
  Text actions;              // for the remark
} Nest;

// A tuning parameter as a double.
#define CYCLES(nest, name) ((double)(nest)->parameters->name)
#define HUNDREDTHS(nest, name) (CYCLES(nest, name) / 100)

// Every target with FMA has them.
static inline bool has_permutes(const Nest *nest) { return nest->target->has_fma; }

// irregular.c
// Adds a phrase to the nest's remark, unless it has that already.
PRINTF_LIKE(2) void record_action(Nest *nest, const char *format, ...);

// selection.c
// Why `nest` is a candidate; null if it is not.
const char *find_irregularity(Op *nest);
// The same for an affine nest.
const char *find_other_reason(Aliases *aliases, Op *nest);
// Whether it uses a temporary buffer, which fusion with other nests may remove.
bool may_be_fused(Op *nest);
// Whether it has a matrix product or the like, which needs tiling.
bool has_contraction(Op *nest);
// Whether it contains a large affine nest.
bool has_dense_inner_nest(Op *nest);
// Why it cannot be brought into relaxed affine form; null if it can.
const char *find_obstacle(Aliases *aliases, Op *nest);

// relax.c
// Brings all within `root` into relaxed affine form.
void relax_nest(Op *root);
// Makes linear what has become so in the operands of bounds and subscripts.
void relax_subscripts(Op *root);
// One result, linear in index values.
AppliedMap get_linear_form(Value *index);
// As lower-affine does, but only within `root`.
void lower_affine_ops(Nest *nest);

// queries.c
// The op after `op` in a pre-order walk of `root` that skips the unlikely regions.
Op *walk_next_likely(Op *op, Op *root);
#define WALK_LIKELY(op, root) for (Op *op = (root); op; op = walk_next_likely(op, root))
// Appends the outermost affine.for ops that `op` contains outside unlikely regions.
void collect_inner_loops(Op *op, OpVec *loops);
// Appends the affine accesses to `memref` within `root`. Returns false if another op there uses it.
bool collect_accesses(Op *root, Value *memref, OpVec *accesses);
bool is_written_in(Op *root, Value *memref);
// The size in bytes of a memref, or DYNAMIC.
int64_t get_memref_bytes(Type *memref);
bool is_in_bounds(RangeAnalysis *ranges, AffineAccess access, int dim);
// The greatest lower and the least upper bound.
Value *build_lower_bound(Builder *b, Op *loop);
Value *build_upper_bound(Builder *b, Op *loop);
// Clones the ops within `scope` that compute `value`, but for the values in `mapping`.
Value *clone_slice(Builder *b, Value *value, Op *scope, Map *mapping);
// Opens a loop over each of `sizes`, and moves the builder into the innermost. Appends their
// induction variables, and returns the outermost loop.
Op *enter_loops(Builder *b, Ints sizes, ValueVec *inductions);

// simplify.c
// Folds, removes common subexpressions and loads, and hoists loop-invariant code.
void simplify_all(Nest *nest);
// The same without removing accesses, which may still be marked as checked.
void simplify_values(Nest *nest);
// Moves the ops of both regions of an scf.if in front of it, and selects its results.
void convert_to_selects(Op *branch);
// Turns cheap conditionals without effects into selects.
void convert_conditionals(Op *root);
// Turns `a ? (b ? x : y) : y` into `a && b ? x : y`.
void merge_nested_selects(Op *root);
// Fully unrolls the short loops that `op` contains.
void unroll_short_inner_loops(Op *op);
bool is_short_loop(Op *loop);
// Unrolls the innermost loops within a widened one in which a gather walks along its rows, so that
// coalesce_gathers can load several columns at once.
void unroll_for_coalescing(Op *wide);
// Unrolls a long innermost loop whose counting would take as long as its body.
void unroll_if_tiny(Op *loop);

// promote.c
// Keeps elements that a loop accesses in every iteration in registers. Returns whether it did.
bool promote_to_registers(Nest *nest);

// independence.c
// Marks those that `root` contains.
void mark_independent_loops(Nest *nest, Op *root);
// Adds the memrefs through which dependences cross iterations. Returns false if that is unknown.
bool find_carried_memrefs(Nest *nest, Op *loop, Map *memrefs);
// Whether the iterations may run in any order, given partial results for the iter_args.
bool is_reorderable(Nest *nest, Op *loop);

// checks.c
// Turns the marks of checked accesses, which must not be affine ops, into assertions.
void materialize_checks(Nest *nest);
// Removes repeated assertions, and moves those that are linear in a loop out of it.
void hoist_assertions(Nest *nest, Op *root);

// extrema.c
// Whether `loop` is long, writes nothing, and carries `min < x ? min : x` or the like.
bool has_running_extremum(Op *loop);
void invert_running_extrema(Op *loop);

// narrow.c
// Computes integers in the narrowest types that their ranges allow. Returns whether it changed any.
bool narrow_integers(Op *root);

// popcounts.c
void merge_popcounts(Op *root);

// borders.c
void split_borders(Nest *nest);

// cost.c
double estimate_trip_count(Op *loop);
bool is_cheap_op(Op *op);
typedef struct {
  int lanes, unroll_factor; // 1 and 1 if the loop itself is not to be vectorized
  double cycles;            // of the whole loop
} LoopPlan;
LoopPlan plan_loop(Nest *nest, Op *loop);
// The cycles of one iteration of `loop`, unless it is vectorized.
double estimate_iteration(Nest *nest, Op *loop);

// pack.c
// A memref of which each iteration of a loop uses its own block.
typedef struct {
  Value *memref;
  AppliedMap block; // the leading subscripts
  int64_t element_count;
  bool copies_in, copies_out;
} PackedBlock;
typedef VEC(PackedBlock) PackedBlockVec;
// Appends the blocks that are worth transposing into buffers of vectors of `lanes` elements.
void find_packed_blocks(Nest *nest, const Uniformity *uniformity, int lanes,
                        PackedBlockVec *blocks);
void pack_blocks(Nest *nest, Op *loop, int lanes, PackedBlockVec *blocks);

// threads.c
// Distributes `loop` among threads, in chunks of a multiple of `granule` iterations, if that is
// legal and pays. Returns the loop over one chunk, or null.
Op *parallelize_loop(Nest *nest, Op *loop, double cycles, int granule);
// An empty scf.parallel from 0 to `count`, with a dynamic schedule.
Op *build_parallel_loop(Builder *b, Value *count);
// Whether `op` is in a loop that has threads.
bool runs_in_threads(Op *op);

// sections.c
// Replaces a serial loop by two that run in parallel, and returns those, if that is legal and pays.
bool distribute_into_sections(Nest *nest, Op *loop, double cycles, Op *sections[2]);

// inspector.c
// Whether each iteration of `loop` accesses `memref` only at the rows that an inner loop visits,
// whose bounds are known in advance. `*segment` is that inner loop; if set already, it must agree.
bool match_segments(Op *loop, Value *memref, Op **segment);
// Returns whether those rows ascend from each iteration to the next.
Value *build_segment_inspector(Op *loop, Op *segment);

// fission.c
// Splits a loop that cannot be vectorized into tiles with a loop that can and a serial one. Returns
// the loop over the tiles, or null if that does not pay.
Op *split_vectorizable_part(Nest *nest, Op *loop);

// scans.c
// Whether `loop` is long, carries only integer sums or the like, and uses their running values.
bool has_scan(Op *loop);

// memory_hints.c
void prefetch_indirect_rows(Nest *nest, Op *loop);
// Marks the longest inner loop of `loop` as the one that prefetch_next_blocks fills.
void choose_prefetching_loop(Op *loop);
// `wide` has replaced the loop of `induction`, for which `blocks` were packed.
void prefetch_next_blocks(Nest *nest, Op *wide, Value *induction, const PackedBlockVec *blocks);
// Makes the last inner loop of `tiles` that has the attribute SCALAR, which touches only buffers,
// prefetch what the others access in later tiles.
void prefetch_next_tile(Nest *nest, Op *tiles);
void prefetch_streams(Nest *nest);
void add_nontemporal_stores(Nest *nest);
