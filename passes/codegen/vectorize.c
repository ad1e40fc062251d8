#include "passes/codegen/vectorize.h"
#include "passes/codegen/address.h"
#include "passes/codegen/scalar_replacement.h"
#include "passes/codegen/strided.h"
#include "passes/codegen/unroll.h"

// Inner loops of up to SHORT_LOOP iterations are unrolled while the body grows less than this.
// The remainder of a loop of unknown length may be all of it, and gets a smaller allowance.
enum { SHORT_LOOP = 8, MAX_GROWTH = 27, MAX_REMAINDER_GROWTH = 9 };

static AppliedMap as_one_bound(Builder *b, const OpDef *extremum, AppliedMap bounds) {
  Module *module = b->block->module;
  return applied_map_compose(
      module, applied_map_from_values(module, VALUES(build_affine_folded(b, extremum, bounds))));
}

PeeledLoop peel_remainder(Op *loop, int64_t factor) {
  Builder b = builder_before(loop);
  if (affine_for_get_trip_count(loop) == DYNAMIC ||
      affine_for_get_lower(loop).map->results.count > 1) {
    AppliedMap lower = as_one_bound(&b, &affine_max, affine_for_get_lower(loop));
    affine_for_set_bounds(loop, lower, as_one_bound(&b, &affine_min, affine_for_get_upper(loop)),
                          affine_for_get_step(loop));
  }
  return loop_peel_remainder(loop, factor);
}

static bool is_shorter_than(Op *loop, int64_t trip_count) {
  return affine_for_get_trip_count(loop) != DYNAMIC && affine_for_get_trip_count(loop) < trip_count;
}

Op *unroll_loop(Op *loop, int factor) {
  if (is_shorter_than(loop, factor)) return loop;
  return loop_unroll_by(peel_remainder(loop, factor).groups, factor);
}

void jam_loop(Op *loop, int factor) {
  if (!is_shorter_than(loop, factor))
    loop_widen(peel_remainder(loop, factor).groups, (Widening){1, factor});
}

void unroll_for_transposing(Op *wide, int lanes) {
  SCOPED OpVec loops = {};
  collect_postorder(wide, &affine_for, &loops);
  FOR_EACH (loop, loops) {
    bool walks_rows = false, is_innermost = loop != wide;
    WALK (op, loop) {
      AffineAccess access;
      is_innermost &= op == loop || !op_is(op, &affine_for);
      if (!op_get_ints(op, LANE_STEP).count || !affine_get_access(op, &access)) continue;
      SCOPED IntVec steps = {};
      walks_rows |= compute_index_steps(access.index, loop_get_induction(loop), &steps) &&
                    (LAST(steps) == 1 || LAST(steps) == -1) && lanes_change_rows(op);
    }
    if (walks_rows && is_innermost) unroll_loop(loop, lanes);
  }
}

// Returns by how much the code in the block has grown, or more than `max_growth` if a loop is left.
static int64_t unroll_short_loops(Block *block, int64_t max_growth) {
  int64_t growth = 1;
  FOR_OPS (op, block) {
    int64_t inner = 1, trips = op_is(op, &affine_for) ? affine_for_get_trip_count(op) : 1;
    FOR_EACH (region, op->regions) {
      int64_t nested = region->first ? unroll_short_loops(region->first, max_growth) : 1;
      inner = MAX(inner, nested);
    }
    bool is_short = trips > 0 && trips <= SHORT_LOOP && inner * trips <= max_growth;
    if (is_short && trips > 1) {
      Op *once = unroll_loop(op, (int)trips);
      Builder b = builder_before(once);
      loop_inline(once, build_affine_folded(&b, &affine_max, affine_for_get_lower(once)));
    }
    growth = MAX(growth, is_short ? inner * trips : max_growth + 1);
  }
  return growth;
}

void vectorize_loop(Op *loop, Widening how) {
  if (how.lanes < 2 || !loop_fits_lanes(loop, how)) return;
  if (!how.reductions.count) hoist_from_parallel_loop(loop);
  bool is_dynamic = affine_for_get_trip_count(loop) == DYNAMIC;
  for (bool is_main = true; loop && how.unroll_factor; is_main = false) {
    PeeledLoop parts = peel_remainder(loop, (int64_t)how.lanes * how.unroll_factor);
    Op *wide = loop_widen(parts.groups, how);
    unroll_for_transposing(wide, how.lanes);
    if (is_main || is_dynamic)
      unroll_short_loops(op_get_body(wide), is_main ? MAX_GROWTH : MAX_REMAINDER_GROWTH);
    loop = parts.rest;
    how.unroll_factor = how.unroll_factor > 1;
  }
  if (loop && is_dynamic) unroll_short_loops(op_get_body(loop), MAX_REMAINDER_GROWTH);
}

// How many iterations pass before the loop's first store starts a vector in an aligned row; -1 if
// that is not known.
static int64_t build_alignment_distance(Op *loop, int lanes) {
  AppliedMap lower = affine_for_get_lower(loop);
  AffineExpr *first = lower.map->results.items[0];
  FOR_OPS (op, op_get_body(loop)) {
    AffineAccess store;
    Address *address =
        affine_get_access(op, &store) && store.is_store ? get_access_address(op) : nullptr;
    if (!address || !address->rank) continue;
    if (first->kind != EXPR_CONSTANT ||
        (address->rank > 1 && LAST(store.memref->type->shape) % lanes))
      break;
    return floor_mod(-address->subscripts[address->rank - 1].offset - first->value, lanes);
  }
  return -1;
}

static void widen_part(Op *loop, int64_t first, int64_t count, Widening how) {
  if (!count) return;
  Builder b = builder_before(loop);
  Op *part = build_clone(&b, loop, nullptr);
  AppliedMap lower = affine_for_get_lower(loop);
  affine_for_set_bounds(part, shift_index(lower, INTS(first), 1),
                        shift_index(lower, INTS(first + count), 1), 1);
  loop_widen(part, how);
}

bool vectorize_overlapping(Op *loop, Widening how) {
  int lanes = how.lanes;
  Widening single = how;
  single.unroll_factor = 1;
  int64_t trips = affine_for_get_trip_count(loop);
  if (lanes < 2 || trips == DYNAMIC || trips < lanes ||
      affine_for_get_lower(loop).map->results.count > 1 || !loop_fits_lanes(loop, single))
    return false;
  int64_t skipped = trips < 8 * (int64_t)lanes ? 0 : MAX(build_alignment_distance(loop, lanes), 0),
          rest = (trips - skipped) % lanes,
          singles = (trips - skipped - rest) % ((int64_t)lanes * how.unroll_factor);
  hoist_from_parallel_loop(loop);
  if (skipped) widen_part(loop, 0, lanes, single);
  widen_part(loop, skipped, trips - skipped - singles - rest, how);
  widen_part(loop, trips - singles - rest, singles, single);
  if (rest) widen_part(loop, trips - lanes, lanes, single);
  op_erase(loop);
  return true;
}

bool rows_may_be_aligned(Type *memref, int bytes) {
  if (type_get_rank(memref) < 2) return true;
  int64_t row_bytes = size_mul(LAST(memref->shape), type_get_storage_size(memref->element));
  return row_bytes == DYNAMIC || row_bytes % MIN(bytes, SUBVECTOR_BYTES) == 0;
}
