// Tiles that advance several iterations of an outer loop while their data are in cache. The other
// axis of a tile is one of a grid, skewed so that its dependences go forward, or one of columns
// that each iteration reuses.
#include "passes/autoschedule/scheduler.h"
#include "passes/autoschedule/skew.h"

typedef struct {
  PartialSchedule time;
  SkewedSchedule down,
      up; // the grid's first dimension, and the same negated, if threads can use that
  int64_t rows;
} Stencil;

// A temporary may have been expanded by loops, so it counts only if all arrays are local.
static int get_grid_rank(SchedulingProblem problem) {
  int rank = 0, local_rank = 0;
  FOR_EACH (domain, problem.domains) {
    Value *memref = LAST(domain.statement->accesses).memref;
    if (!is_temporary(memref))
      rank = MAX(rank, type_get_rank(memref->type));
    else if (as_temporary(memref)->kind == TEMPORARY_ARRAY)
      local_rank = MAX(local_rank, isl_multi_aff_size(LAST(domain.statement->accesses).index));
  }
  return rank ?: local_rank;
}

// Where each instance writes, along a dimension of the grid. Null if some domain is off the grid.
static PartialSchedule get_grid_position(SchedulingProblem problem, int dim) {
  isl_aff **position = PER_DOMAIN(problem, isl_aff *);
  FOR_EACH (domain, problem.domains) {
    isl_multi_aff *index = LAST(domain.statement->accesses).index;
    int subscript = index ? isl_multi_aff_size(index) - get_grid_rank(problem) + dim : -1;
    if (subscript < 0 || dim >= get_grid_rank(problem)) return nullptr;
    position[domain_index] = KEEP(problem.scop, isl_multi_aff_get_at(index, subscript));
  }
  return position;
}

static int64_t get_grid_extent(SchedulingProblem problem, PartialSchedule position) {
  int64_t extent = set_extent(compute_schedule_range(problem, position), 0);
  return extent == DYNAMIC ? ASSUMED_EXTENT : MAX(extent, 1);
}

// Whether a point depends on another of the same time step and statement.
static bool updates_in_place(SchedulingProblem problem, Axis time) {
  FOR_EACH (edge, problem.edges)
    if (edge.from == edge.to && edge.kind == EDGE_ORDER &&
        get_edge_distance(problem, &edge, time[edge.from], time[edge.to]).min == 0)
      return true;
  return false;
}

// A skewed schedule that starts anew with the innermost tile of time steps, plus `offset`.
static PartialSchedule rebase_skew(const Scheduler *s, SchedulingProblem problem,
                                   SkewedSchedule skewed, SchedulingProblem tile, int64_t offset) {
  isl_aff **schedule = PER_DOMAIN(problem, isl_aff *);
  FOR_EACH (domain, problem.domains) {
    isl_aff *start = COPY(get_tile_start(&s->cursor, domain.statement));
    schedule[domain_index] =
        KEEP(problem.scop,
             aff_add_constant(
                 aff_combine(start, -skewed.slope, COPY(skewed.schedule[domain_index])), offset));
  }
  return restrict_schedule(problem, schedule, tile);
}

// Opens the loops over `height` steps of about `rows` rows. With diamond tiling all threads start
// together on tiles that narrow from step to step, and then fill the gaps between those.
static SchedulingProblem open_stencil_tiles(Scheduler *s, SchedulingProblem problem,
                                            Stencil stencil, int64_t height, int64_t rows) {
  add_remark(s, problem, "is a stencil: temporal tiles of %lld steps, skewed by %lld",
             (long long)height, (long long)stencil.down.slope);
  if (!s->is_threaded && !stencil.up.schedule)
    return open_wavefront_tiles(s, problem, (TileSpec){stencil.time, height},
                                (TileSpec){stencil.down.schedule, rows});
  SchedulingProblem tile = tile_band(&s->cursor, problem, stencil.time, height);
  if (s->is_threaded || !tile.domains.count) return tile;
  return open_wavefront_tiles(
      s, tile, (TileSpec){rebase_skew(s, problem, stencil.down, tile, 0), rows},
      (TileSpec){rebase_skew(s, problem, stencil.up, tile, rows - 1), rows});
}

// Tiles `tile`, a part of `problem`, along a schedule of that.
static SchedulingProblem tile_part(Scheduler *s, SchedulingProblem problem, SchedulingProblem tile,
                                   PartialSchedule schedule, int64_t size) {
  return tile_band(&s->cursor, tile, restrict_schedule(problem, schedule, tile), size);
}

// The grid is in cache as it is, and each thread keeps one chunk of it.
static bool schedule_cached_stencil(Scheduler s, SchedulingProblem problem, Stencil stencil,
                                    int64_t steps) {
  int64_t chunk = ceil_div(stencil.rows + 2, s.target->cores),
          height = MIN(chunk / MAX(stencil.down.slope + stencil.up.slope + 1, 2),
                       s.parameters->max_cached_time_tile);
  if (!stencil.up.schedule || height < 2 ||
      count_operations(s.parameters, problem) * (double)height <
          4 * (double)s.parameters->min_parallel_ops * (double)steps)
    return false;
  SchedulingProblem tile = open_stencil_tiles(&s, problem, stencil, height, chunk);
  tile = tile_part(&s, problem, tile, stencil.time, 1);
  schedule_problem(s, tile);
  return true;
}

static void schedule_large_stencil(Scheduler s, SchedulingProblem problem, Stencil stencil,
                                   bool is_in_place) {
  const TuningParameters *parameters = s.parameters;
  double row_bytes = estimate_footprint(problem, nullptr) / (double)stencil.rows,
         cached_rows =
             (double)(parameters->stencil_l2_percent * s.target->l2_bytes) / 100 / row_bytes;
  int64_t min_strip = is_in_place                   ? parameters->in_place_strip_rows
                      : get_grid_rank(problem) == 2 ? parameters->stencil_strip_rows
                                                    : 1,
          strip = MAX(min_strip, (int64_t)((double)parameters->stencil_strip_bytes / row_bytes)),
          slope = MAX(stencil.down.slope, 1),
          height = MIN(((int64_t)cached_rows - strip - 2) / slope, parameters->max_time_tile);
  PartialSchedule columns =
      height < parameters->min_time_tile && !is_in_place ? get_grid_position(problem, 1) : nullptr;
  SkewedSchedule across = find_skew(parameters, problem, stencil.time, columns);
  // Memory costs more than the shared cache, as long as enough tiles are left for the cores.
  if (height >= parameters->min_time_tile && !is_in_place)
    height = MAX(height, MIN(MIN(3 * height, parameters->spilled_time_tile),
                             stencil.rows / (8 * slope * s.target->cores)));
  height = MAX(height, parameters->min_time_tile);
  // A wavefront needs many tiles, and a grid of unknown size small ones.
  bool is_static =
      set_extent(compute_schedule_range(problem, get_grid_position(problem, 0)), 0) != DYNAMIC;
  int64_t tasks = (!is_static            ? 16
                   : stencil.up.schedule ? 2
                                         : 8) *
                  (int64_t)s.target->cores,
          rows = MAX(ceil_div(stencil.rows + 2, tasks), 2 * slope * height);
  SchedulingProblem tile = open_stencil_tiles(&s, problem, stencil, height,
                                              balance_tile_size(stencil.rows + 2, rows, strip));
  if (across.schedule) {
    int64_t width = (int64_t)(cached_rows * (double)get_grid_extent(problem, columns)) /
                    (slope * height + strip + 2);
    tile = tile_part(&s, problem, tile, across.schedule, MAX(width, 8));
  }
  tile = tile_part(&s, problem, tile, stencil.down.schedule, strip);
  tile = tile_part(&s, problem, tile, stencil.time, 1);
  schedule_problem(s, tile);
}

static bool schedule_stencil(Scheduler s, SchedulingProblem problem, Axis time) {
  bool is_cached = estimate_footprint(problem, nullptr) < 2 * (double)s.target->l2_bytes;
  if ((is_cached && !should_parallelize(&s, problem)) || !axis_is_temporal(problem, time))
    return false;
  PartialSchedule rows = get_grid_position(problem, 0);
  Stencil stencil = {schedule_from_axis(problem, time)};
  stencil.down = find_skew(s.parameters, problem, stencil.time, rows);
  if (!stencil.down.schedule) return false;
  stencil.rows = get_grid_extent(problem, rows);
  if (!s.is_threaded)
    stencil.up = find_skew(s.parameters, problem, stencil.time,
                           skew_schedule(problem, rows, -2, rows, nullptr));
  if (is_cached)
    return schedule_cached_stencil(s, problem, stencil, get_axis_extent(problem, time));
  schedule_large_stencil(s, problem, stencil, updates_in_place(problem, time));
  return true;
}

// A matrix of which each step of the statement uses one column is better transposed; else null.
static isl_multi_aff *choose_layout(Scop *scop, const Statement *statement, int time,
                                    Value *matrix) {
  FOR_EACH (access, statement->accesses)
    if (access.memref == matrix && get_stride(&access, time) == STRIDE_UNIT &&
        isl_multi_aff_size(access.index) == 2)
      return KEEP(scop, isl_multi_aff_read_from_str(scop->isl, "{ [i, j] -> [j, i] }"));
  return nullptr;
}

// Loop rotation: the statements after the main one move to the start of the next step, so that an
// update of the columns shares one pass with the reduction that reads them next. The column that
// the step itself starts from is split off and updated first.
static SchedulingProblem rotate_steps(Scheduler *s, SchedulingProblem tile, Axis time, Axis columns,
                                      int main) {
  int64_t *shifts = PER_DOMAIN(tile, int64_t);
  for (int i = main + 1; i < tile.domains.count; i++) shifts[i] = 1;
  PartialSchedule steps = schedule_from_axis(tile, time),
                  rotated = skew_schedule(tile, steps, 0, steps, shifts),
                  offsets =
                      skew_schedule(tile, schedule_from_axis(tile, columns), -1, rotated, nullptr);
  if (main == tile.domains.count - 1 || compute_distance(tile, rotated).min < 0) return tile;
  SchedulingProblem step = tile_band(&s->cursor, tile, rotated, 1), parts[2];
  offsets = restrict_schedule(tile, offsets, step);
  isl_set **first = PER_DOMAIN(step, isl_set *), **rest = PER_DOMAIN(step, isl_set *);
  FOR_EACH (domain, step.domains) {
    rest[domain_index] = domain.instances;
    if (find_domain(tile, domain.name) <= main) continue;
    isl_aff *offset = offsets[domain_index];
    first[domain_index] = KEEP(tile.scop, aff_get_nonnegative_set(isl_aff_neg(COPY(offset))));
    rest[domain_index] =
        KEEP(tile.scop, aff_get_nonnegative_set(aff_add_constant(COPY(offset), -1)));
  }
  return split_index_sets(&s->cursor, step, (Subsets[]){first, rest}, 2, parts);
}

// Each step passes over the same columns again, as in an orthogonalization.
static bool schedule_column_tiles(Scheduler s, SchedulingProblem problem, Axis time) {
  double cache = (double)s.target->l2_bytes, reused = 1;
  if (estimate_footprint(problem, nullptr) < 4 * cache) return false;
  Dims *allowed = PER_DOMAIN(problem, Dims);
  int main = find_main_domain(problem);
  FOR_EACH (domain, problem.domains)
    allowed[domain_index] =
        domain_index == main ? ~DIM(time[main]) & ~get_reduction_dims(&domain) : ~0U;
  Axis columns = find_axis(problem, (AxisSearch){AXIS_FORWARD, allowed});
  if (!columns) return false;
  const Statement *statement = problem.domains.items[main].statement;
  FOR_EACH (access, statement->accesses)
    if (get_stride(&access, time[main]) == STRIDE_NONE &&
        get_stride(&access, columns[main]) != STRIDE_NONE)
      reused = MAX(reused, estimate_footprint(problem, access.memref));
  double fraction = (double)s.parameters->column_tile_l2_percent / 100 * cache / reused;
  int64_t extent = get_axis_extent(problem, columns), height = s.parameters->column_tile_steps,
          width = (int64_t)MAX(1, fraction * (double)extent / CHUNK_UNIT) * CHUNK_UNIT;
  if (reused < 2 * cache || extent < 4 * width) return false;
  add_remark(&s, problem, "has temporal tiles of %lld steps on %lld columns, in a wavefront",
             (long long)height, (long long)width);
  SchedulingProblem tile =
      open_wavefront_tiles(&s, problem, (TileSpec){schedule_from_axis(problem, columns), width},
                           (TileSpec){schedule_from_axis(problem, time), height});
  SCOPED ValueVec matrices = {};
  FOR_EACH (domain, tile.domains)
    FOR_EACH (access, domain.statement->accesses)
      if (estimate_footprint(tile, access.memref) > (double)s.target->l1_bytes &&
          !CONTAINS(matrices, access.memref))
        vec_push(&matrices, access.memref);
  FOR_EACH (matrix, matrices)
    tile = cache_tile(&s, tile, matrix, choose_layout(problem.scop, statement, time[main], matrix));
  if (tile.domains.count == problem.domains.count)
    tile = rotate_steps(&s, tile, time, columns, main);
  schedule_problem(s, tile);
  return true;
}

bool schedule_temporal_tiling(Scheduler s, SchedulingProblem problem) {
  Axis time = s.is_blocked ? nullptr : find_source_axis(problem, nullptr);
  return time && (schedule_stencil(s, problem, time) || schedule_column_tiles(s, problem, time));
}
