#include "passes/autoschedule/fusion.h"

ProblemList fuse_adjacent(const Scheduler *s, SchedulingProblem whole, ProblemList parts,
                          FusionPredicate *should_fuse, const void *data) {
  ProblemList groups = {ARENA_NEW(&whole.scop->arena, SchedulingProblem, parts.count), 0};
  FOR_EACH (part, parts) {
    if (groups.count) {
      SchedulingProblem both = problem_join(whole, PROBLEMS(LAST(groups), part));
      if (both.domains.count <= s->parameters->max_fused_statements &&
          should_fuse(s, (FusionCandidate){LAST(groups), part, both}, data)) {
        LAST(groups) = both;
        continue;
      }
    }
    groups.items[groups.count++] = part;
  }
  return groups;
}

// The bytes of the largest memref that both parts use; 0 for none.
static double count_shared_bytes(const Scheduler *s, FusionCandidate fusion,
                                 bool only_unallocated) {
  double bytes = 0;
  FOR_EACH (domain, fusion.next.domains)
    FOR_EACH (access, domain.statement->accesses) {
      if ((only_unallocated && !is_unallocated(s->cursor.scope, access.memref)) ||
          !problem_accesses(fusion.group, access.memref))
        continue;
      double footprint = estimate_footprint(fusion.both, access.memref);
      bytes = MAX(bytes, MAX(1, footprint));
    }
  return bytes;
}

static Axis find_common_axis(SchedulingProblem problem, AxisKind kind) {
  return find_axis(problem, (AxisSearch){kind, .is_aligned = true});
}

static bool is_innermost(SchedulingProblem problem) {
  FOR_EACH (domain, problem.domains)
    if (__builtin_popcount(get_free_dims(&domain)) > 1) return false;
  return true;
}

// How many accesses to matrices are contiguous along the axis.
static int count_row_accesses(SchedulingProblem problem, Axis axis) {
  int count = 0;
  FOR_EACH (domain, problem.domains)
    FOR_EACH (access, domain.statement->accesses)
      count += access.index && isl_multi_aff_size(access.index) > 1 &&
               get_stride(&access, axis[domain_index]) == STRIDE_UNIT;
  return count;
}

// Scalar loops stay fused where that keeps a temporary small, or lets recurrences overlap. A
// reduction is faster alone, with its accumulator in a register.
static bool should_fuse_in_source_order(const Scheduler *s, FusionCandidate fusion,
                                        const void *data) {
  Axis axis = count_shared_bytes(s, fusion, problem_has_reduction(fusion.both))
                  ? find_source_axis(fusion.both, nullptr)
                  : nullptr;
  return axis && compute_distance(fusion.both, schedule_from_axis(fusion.both, axis)).min >= 0;
}

// Whether `axis` of `whole` is the only parallel one of `part`.
static bool needs_axis(SchedulingProblem whole, Axis axis, SchedulingProblem part) {
  return !is_innermost(part) &&
         !find_axis(part, (AxisSearch){AXIS_PARALLEL,
                                       get_other_dims(part, restrict_axis(whole, axis, part))});
}

static bool should_fuse_in_parallel(const Scheduler *s, FusionCandidate fusion, const void *data) {
  SchedulingProblem both = fusion.both;
  // A short loop that shares nothing yet often initializes what follows it.
  bool is_unrelated = !count_shared_bytes(s, fusion, false);
  if ((is_unrelated && (!is_innermost(fusion.next) || is_innermost(fusion.group))) ||
      problem_has_contraction(s, both))
    return false;
  Axis axis = find_common_axis(both, AXIS_PARALLEL);
  if (!axis || is_unrelated || is_innermost(both)) return axis && axis_has_equal_ranges(both, axis);
  // Whole rows suit threads and overlapped tiling better, unless one of the two must go by columns.
  return !count_row_accesses(both, axis) || needs_axis(both, axis, fusion.group) ||
         needs_axis(both, axis, fusion.next);
}

// Tells the memrefs whose users should run together.
typedef bool MemrefPredicate(const Scheduler *s, SchedulingProblem whole, Value *memref);

// The parts from the first on, up to the last that shares such a memref with one of them.
static ProblemList find_connected_prefix(const Scheduler *s, SchedulingProblem whole,
                                         ProblemList parts, MemrefPredicate *connects) {
  SCOPED_MAP seen = {};
  ProblemList prefix = SLICE(parts, 0, 1);
  for (int i = 0; i < prefix.count; i++)
    FOR_EACH (domain, parts.items[i].domains)
      FOR_EACH (access, domain.statement->accesses) {
        if (!map_add(&seen, access.memref) || !connects(s, whole, access.memref)) continue;
        for (int last = prefix.count; last < parts.count; last++)
          if (problem_accesses(parts.items[last], access.memref)) prefix.count = last + 1;
      }
  return prefix;
}

static bool is_unallocated_scalar(const Scheduler *s, SchedulingProblem whole, Value *memref) {
  return is_unallocated(s->cursor.scope, memref) && as_temporary(memref)->kind == TEMPORARY_SCALAR;
}

static bool is_large_temporary(const Scheduler *s, SchedulingProblem whole, Value *memref) {
  return is_unallocated(s->cursor.scope, memref) &&
         estimate_footprint(whole, memref) > (double)s->target->l2_bytes / 2;
}

// The users of a scalar stay together if they can, so that it is not expanded.
static ProblemList fuse_scalar_users(const Scheduler *s, SchedulingProblem whole,
                                     ProblemList parts) {
  ProblemList groups = {ARENA_NEW(&whole.scop->arena, SchedulingProblem, parts.count), 0};
  while (parts.count) {
    ProblemList users = find_connected_prefix(s, whole, parts, is_unallocated_scalar);
    SchedulingProblem all = problem_join(whole, users);
    Axis axis = users.count > 1 && !problem_has_contraction(s, all)
                    ? find_axis(all, (AxisSearch){AXIS_PARALLEL})
                    : nullptr;
    // Whether to distribute a recurrence from its users is for the cost model to decide.
    if (!axis && users.count > 1 && !s->is_greedy && is_innermost(all))
      axis = find_source_axis(all, nullptr);
    if (!axis || (is_innermost(all) && !axis_has_equal_ranges(all, axis))) users.count = 1;
    groups.items[groups.count++] = users.count > 1 ? all : parts.items[0];
    parts = DROP(parts, users.count);
  }
  return groups;
}

// A large temporary, or the large result of a short reduction, is worth keeping in cache between a
// contraction and the adjacent statements.
static bool is_worth_tiling(const Scheduler *s, SchedulingProblem whole, Value *memref) {
  double bytes = estimate_footprint(whole, memref), cache = (double)s->target->l2_bytes;
  if (is_unallocated(s->cursor.scope, memref)) return bytes > 4 * cache;
  int reductions = 0;
  double updates = 0;
  FOR_EACH (domain, whole.domains)
    if (LAST(domain.statement->accesses).memref == memref && get_reduction_dims(&domain))
      reductions++, updates = get_volume(&domain);
  return reductions == 1 && bytes > 16 * cache &&
         updates * (double)type_get_storage_size(memref->type->element) <
             (double)s->parameters->short_reduction * bytes;
}

static ProblemList find_contraction_neighbors(const Scheduler *s, SchedulingProblem whole,
                                              ProblemList groups) {
  return find_connected_prefix(s, whole, groups, is_worth_tiling);
}

static void schedule_fused_tile(Scheduler s, SchedulingProblem tile) {
  schedule_parts(s, tile,
                 fuse_adjacent(&s, tile, find_components(tile), should_fuse_in_parallel, nullptr));
}

// Items of unknown size may be too small for threads inside each, so their rows are tasks as well.
static bool schedule_item_tiles(Scheduler s, SchedulingProblem problem, Axis batch,
                                TileSpec items) {
  Axis axis = find_axis(problem, (AxisSearch){AXIS_PARALLEL, get_other_dims(problem, batch), true});
  if (!axis || !is_dynamic_axis(problem, axis) || !should_parallelize(&s, problem)) return false;
  TileSpec rows = {schedule_from_axis(problem, axis), s.parameters->min_packing_rows,
                   .unit = s.parameters->max_block_rows};
  SchedulingProblem tile = open_parallel_tiles(&s, problem, TILE_SPECS(items, rows), true);
  schedule_fused_tile(s, tile);
  return true;
}

// A contraction shares the tiles of a parallel axis with its producers and consumers.
static bool schedule_contraction_tiles(Scheduler s, SchedulingProblem problem) {
  Axis axis =
      problem_has_contraction(&s, problem) ? find_common_axis(problem, AXIS_PARALLEL) : nullptr;
  if (!axis) return false;
  SCOPED_MAP seen = {};
  double bytes = 0;
  FOR_EACH (domain, problem.domains)
    FOR_EACH (access, domain.statement->accesses)
      if (map_add(&seen, access.memref) && is_worth_tiling(&s, problem, access.memref))
        bytes += estimate_footprint(problem, access.memref);
  if (!bytes) return false;
  int64_t extent = get_axis_extent(problem, axis), cores = s.target->cores,
          size = (int64_t)MAX((double)extent * (double)s.target->l2_bytes / bytes, 1), min_size = 1;
  FOR_EACH (domain, problem.domains)
    if (__builtin_popcount(get_free_dims(&domain) & ~get_reduction_dims(&domain)) == 2 &&
        problem_has_contraction(&s, (SchedulingProblem){problem.scop, {&domain, 1}}))
      min_size = s.parameters->min_packing_rows;
  size = MAX(size, min_size);
  // With too few tiles for many cores, they shrink if they can. Else all cores share each one.
  if (!s.is_threaded && cores >= s.parameters->many_cores && !is_dynamic_axis(problem, axis) &&
      extent < 2 * size * cores)
    size = extent >= 2 * min_size * cores ? extent / (2 * cores) : size * cores;
  if (extent < 2 * size) return false;
  add_remark(&s, problem, "is fused and tiled by %lld, which keeps intermediate values in cache",
             (long long)size);
  bool has_enough_tiles = extent >= 2 * size * cores || extent % (size * cores) == 0;
  TileSpec tiles = {schedule_from_axis(problem, axis), size};
  // A batch of unknown size may be 1. Large items get threads inside, and rows get smaller tiles.
  if (is_dynamic_axis(problem, axis)) {
    double tile_operations =
        count_operations(s.parameters, problem) * (double)size / (double)extent;
    has_enough_tiles = size >= s.parameters->min_packing_rows ||
                       tile_operations < (double)s.parameters->large_item_ops;
    if (size > 1) tiles.unit = MIN(size, s.parameters->max_block_rows);
    if (!has_enough_tiles && schedule_item_tiles(s, problem, axis, tiles)) return true;
  }
  SchedulingProblem tile = should_parallelize(&s, problem) && has_enough_tiles
                               ? open_parallel_tiles(&s, problem, TILE_SPECS(tiles), true)
                               : tile_axis(&s.cursor, problem, axis, size);
  schedule_fused_tile(s, tile);
  return true;
}

// Whether both parts traverse the same array, which fits no cache.
static bool share_stream(const Scheduler *s, FusionCandidate fusion) {
  return !s->is_threaded && count_shared_bytes(s, fusion, false) > (double)s->target->l3_bytes &&
         !problem_has_contraction(s, fusion.both) &&
         find_axis(fusion.group, (AxisSearch){AXIS_PARALLEL}) &&
         find_axis(fusion.next, (AxisSearch){AXIS_PARALLEL}) &&
         find_common_axis(fusion.both, AXIS_FORWARD);
}

static ProblemList find_stream_users(const Scheduler *s, SchedulingProblem whole,
                                     ProblemList groups) {
  ProblemList users = SLICE(groups, 0, 1);
  while (users.count < groups.count &&
         share_stream(s, (FusionCandidate){problem_join(whole, users), groups.items[users.count],
                                           problem_join(whole, SLICE(groups, 0, users.count + 1))}))
    users.count++;
  return users;
}

// Each tile of the matrix is read by one thread alone, which gives it to all statements in turn.
static bool schedule_stream_wavefront(Scheduler s, SchedulingProblem problem, Axis rows,
                                      Axis columns) {
  const TuningParameters *parameters = s.parameters;
  int64_t extent = get_axis_extent(problem, columns), cores = s.target->cores;
  double row_bytes = estimate_footprint(problem, nullptr) / (double)get_axis_extent(problem, rows);
  if (row_bytes < (double)(parameters->min_stream_tile_bytes * cores) ||
      is_dynamic_axis(problem, columns) || axis_is_non_rectangular(problem, columns) ||
      get_axis_extent(problem, rows) < 8 * cores * parameters->stream_tile_rows)
    return false;
  add_remark(&s, problem, "is fused in a wavefront of tiles, which are read from memory once");
  PartialSchedule schedule = schedule_from_axis(problem, rows);
  SchedulingProblem tile =
      open_wavefront_tiles(&s, problem, (TileSpec){schedule, parameters->stream_tile_rows},
                           (TileSpec){schedule_from_axis(problem, columns),
                                      ceil_div(extent, cores * CHUNK_UNIT) * CHUNK_UNIT});
  tile = tile_band(&s.cursor, tile, restrict_schedule(problem, schedule, tile),
                   parameters->stream_strip_rows);
  schedule_fused_tile(s, tile);
  return true;
}

static bool schedule_stream_tiles(Scheduler s, SchedulingProblem problem) {
  Axis axis = find_common_axis(problem, AXIS_FORWARD);
  if (!axis) return false;
  Axis other = find_axis(problem, (AxisSearch){AXIS_FORWARD, get_other_dims(problem, axis), true});
  if (other && count_row_accesses(problem, other) < count_row_accesses(problem, axis)) {
    Axis columns = axis;
    axis = other;
    other = columns;
  }
  if (count_row_accesses(problem, axis)) return false;
  if (other && schedule_stream_wavefront(s, problem, axis, other)) return true;
  // The statements divide a tile among the threads in different ways, so it is for the shared
  // cache.
  double tiles = 2 * estimate_footprint(problem, nullptr) / (double)s.target->l3_bytes;
  int64_t unit = CHUNK_UNIT * (int64_t)s.target->cores,
          size = (int64_t)((double)get_axis_extent(problem, axis) / tiles) / unit * unit;
  size = MAX(size, unit);
  if (2 * size > get_axis_extent(problem, axis)) return false;
  add_remark(&s, problem, "is fused and tiled by %lld rows, so that they are read from memory once",
             (long long)size);
  SchedulingProblem tile = tile_axis(&s.cursor, problem, axis, size);
  schedule_fused_tile(s, tile);
  return true;
}

static ProblemList find_pipeline_stages(const Scheduler *s, SchedulingProblem whole,
                                        ProblemList groups) {
  return find_connected_prefix(s, whole, groups, is_large_temporary);
}

// A way for groups that cannot share their loops to share tiles.
typedef struct {
  ProblemList (*find_prefix)(const Scheduler *s, SchedulingProblem whole, ProblemList groups);
  Strategy *schedule;
} TileFusion;

static const TileFusion tile_fusions[] = {{find_contraction_neighbors, schedule_contraction_tiles},
                                          {find_pipeline_stages, schedule_overlapped_tiling},
                                          {find_stream_users, schedule_stream_tiles}};

// Schedules some groups from the first on, removes them from `*rest`, and returns how many.
static int schedule_prefix(Scheduler *s, SchedulingProblem whole, SchedulingProblem *rest,
                           ProblemList groups) {
  for (int i = 0; !s->preserves_source_order && !s->is_blocked && i < COUNT_OF(tile_fusions); i++) {
    ProblemList prefix = tile_fusions[i].find_prefix(s, whole, groups);
    if (prefix.count == 1) continue;
    Scheduler trial = *s;
    SchedulingProblem fused = problem_join(whole, prefix), remaining = *rest;
    Scheduler inner = distribute_first(&trial, &remaining, fused);
    inner.is_greedy = true;
    if (tile_fusions[i].schedule(inner, fused)) {
      *s = trial;
      *rest = remaining;
      return prefix.count;
    }
    rewind_cursor(&s->cursor);
  }
  schedule_group(distribute_first(s, rest, groups.items[0]), groups.items[0]);
  return 1;
}

void schedule_components(Scheduler s, SchedulingProblem whole, ProblemList components) {
  if (!s.preserves_source_order) components = fuse_scalar_users(&s, whole, components);
  ProblemList groups = fuse_adjacent(
      &s, whole, components,
      s.preserves_source_order ? should_fuse_in_source_order : should_fuse_in_parallel, nullptr);
  for (SchedulingProblem rest = whole; groups.count && !scop_has_failed(whole.scop);) {
    int count = schedule_prefix(&s, whole, &rest, groups);
    groups = DROP(groups, count);
  }
}
