// Steps that strategies share.
#include "passes/autoschedule/scheduler.h"

// The size of the problem, as a multiple of the size from which threads pay.
static double estimate_relative_size(const Scheduler *s, SchedulingProblem problem) {
  // Starting and joining 64 threads takes so much longer than 2 that it needs 3 times the work.
  double team_factor = (s->target->cores + 30) / 32.0;
  // A microkernel shares its loads, and runs about 3 times as many ops in a cycle as a loop does.
  double ops = count_vector_operations(s->target, s->parameters, problem) /
               (double)s->parameters->min_parallel_ops;
  if (ops >= team_factor && ops < 3 * team_factor && problem_has_contraction(s, problem)) ops /= 3;
  if (ops >= team_factor) return ops / team_factor;
  double kib = estimate_footprint(problem, nullptr) / 1024;
  return MAX(ops, kib / (double)s->parameters->min_parallel_kib) / team_factor;
}

bool should_parallelize(const Scheduler *s, SchedulingProblem problem) {
  return !s->is_threaded && problem.domains.count && estimate_relative_size(s, problem) >= 1;
}

// The instances of the main domain from which threads pay, or 0 if it has that many for any sizes.
static int64_t get_min_parallel_volume(const Scheduler *s, SchedulingProblem problem) {
  if (!problem.domains.count) return 0;
  const StatementDomain *main = &problem.domains.items[find_main_domain(problem)];
  Dims free_dims = get_free_dims(main), dynamic_dims = get_dynamic_dims(main);
  double min_volume = multiply_extents(main, free_dims) / estimate_relative_size(s, problem);
  return dynamic_dims && multiply_extents(main, free_dims & ~dynamic_dims) < min_volume
             ? (int64_t)MIN(min_volume, 1 << 30)
             : 0;
}

SchedulingProblem open_parallel_tiles(Scheduler *s, SchedulingProblem problem, TileSpecs tiles,
                                      bool is_dynamic) {
  s->is_threaded = true;
  return parallelize_band(
      &s->cursor, problem, tiles,
      (ParallelSpec){s->target->cores, is_dynamic, get_min_parallel_volume(s, problem)});
}

SchedulingProblem open_wavefront_tiles(Scheduler *s, SchedulingProblem problem, TileSpec rows,
                                       TileSpec columns) {
  // Updates that commute may go back along an axis, but not between tiles that run together.
  if (s->is_threaded || compute_distance(problem, rows.schedule).min < 0 ||
      compute_distance(problem, columns.schedule).min < 0) {
    SchedulingProblem row = tile_band(&s->cursor, problem, rows.schedule, rows.size);
    return tile_band(&s->cursor, row, restrict_schedule(problem, columns.schedule, row),
                     columns.size);
  }
  s->is_threaded = true;
  return parallelize_wavefront(&s->cursor, problem, rows, columns);
}

SchedulingProblem cache_tile(Scheduler *s, SchedulingProblem tile, Value *memref,
                             isl_multi_aff *layout) {
  if (is_unallocated(s->cursor.scope, memref) || !can_cache(tile, memref)) return tile;
  const ScheduleNode *node = cache_array(&s->cursor, tile, memref, layout);
  FOR_EACH (copy, PROBLEMS(node->before, node->after)) {
    if (!copy.domains.count) continue;
    Scheduler copier = *s;
    copier.cursor = enter_region(&s->cursor, node, copy_index);
    copier.is_blocked = true;
    schedule_problem(copier, copy);
  }
  return node->inner;
}

int64_t balance_tile_size(int64_t extent, int64_t max_size, int64_t unit) {
  return ceil_div(ceil_div(extent, ceil_div(extent, MAX(max_size, 1))), unit) * unit;
}
