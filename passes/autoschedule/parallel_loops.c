// A problem with parallel axes: one of them goes to threads and one to the lanes of vectors.
#include "passes/autoschedule/vector_loops.h"
#include "passes/codegen/address.h"

typedef SPAN(Axis) Axes;

static Axes remove_interleaved_axes(SchedulingProblem problem, Axes axes) {
  Axes others = {ARENA_NEW(&problem.scop->arena, Axis, axes.count), 0};
  bool has_long_axis = false;
  FOR_EACH (axis, axes) {
    has_long_axis |= get_axis_extent(problem, axis) >= 4 * (int64_t)MAX_INTERLEAVED;
    if (!is_interleaved(problem, axis)) others.items[others.count++] = axis;
  }
  return has_long_axis ? others : axes;
}

// From the outermost in.
static Axes find_parallel_axes(SchedulingProblem problem) {
  Axes axes = {ARENA_NEW(&problem.scop->arena, Axis, MAX_DEPTH), 0};
  Dims *allowed = PER_DOMAIN(problem, Dims);
  FOR_EACH (domain, problem.domains) allowed[domain_index] = get_free_dims(&domain);
  for (bool is_aligned = true;;) {
    Axis axis = find_axis(problem, (AxisSearch){AXIS_PARALLEL, allowed, is_aligned});
    if (!axis && (axes.count || !is_aligned)) return axes;
    is_aligned &= axis != nullptr;
    for (int i = 0; axis && i < problem.domains.count; i++) allowed[i] &= ~DIM(axis[i]);
    if (axis) axes.items[axes.count++] = axis;
  }
}

static Axis choose_vector_axis(const Scheduler *s, SchedulingProblem problem, Axes axes) {
  Axis best = nullptr;
  double best_score = 0;
  FOR_EACH (axis, axes) {
    double utilization =
        MIN(1, (double)get_axis_extent(problem, axis) / count_lanes(s->target, problem));
    double score = (2 + score_contiguity(s, problem, axis)) * utilization * utilization;
    if (!best || score >= best_score) best = axis, best_score = score;
  }
  return best;
}

// Another axis along which some matrix is contiguous, if `vector` runs down its columns.
static Axis find_transposed_axis(SchedulingProblem problem, Axes axes, Axis vector) {
  if (axes.count < 2 || problem_has_reduction(problem)) return nullptr;
  FOR_EACH (axis, axes)
    FOR_EACH (domain, problem.domains)
      FOR_EACH (access, domain.statement->accesses)
        if (axis != vector && get_stride(&access, vector[domain_index]) == STRIDE_LONG &&
            get_stride(&access, axis[domain_index]) == STRIDE_UNIT)
          return axis;
  return nullptr;
}

// Whether a loop that is too short for threads at the assumed sizes may be long in a call. The test
// for that is too slow for an inner loop, such as one over a row of a sparse matrix.
static bool may_be_long(const Scheduler *s, SchedulingProblem problem, Axes axes) {
  if (s->is_threaded || s->cursor.scope.symbols.count > s->cursor.tree->scope.symbols.count)
    return false;
  FOR_EACH (parameter, problem.scop->parameters)
    for (Op *op = block_get_parent(value_get_block((Value *)parameter.key)); op;
         op = op_get_parent(op))
      if (op_has(op, TRAIT_LOOP)) return false;
  FOR_EACH (axis, axes)
    if (is_dynamic_axis(problem, axis)) return true;
  return false;
}

// An axis that is split as well if the dynamic one that was chosen turns out to be short, as a
// batch of 1 is; null if one iteration of that never has enough work.
static Axis find_second_axis(const Scheduler *s, SchedulingProblem problem, Axes axes, Axis chosen,
                             Axis vector) {
  double work = count_operations(s->parameters, problem) / (double)get_axis_extent(problem, chosen);
  Axis second = nullptr;
  FOR_EACH (axis, axes)
    if (axis != chosen && (!second || second == vector) &&
        !axis_is_non_rectangular(problem, axis) &&
        get_axis_extent(problem, axis) >= 2 * (axis == vector ? CHUNK_UNIT : s->target->cores) &&
        (work >= (double)s->parameters->min_parallel_ops || is_dynamic_axis(problem, axis)))
      second = axis;
  return second;
}

static void schedule_threads(Scheduler s, SchedulingProblem problem, Axes axes, Axis vector) {
  const TuningParameters *parameters = s.parameters;
  int64_t tasks = parameters->tasks_per_core * s.target->cores;
  Axis chosen = vector;
  for (int i = axes.count - 1; i >= 0; i--)
    if (axes.items[i] != vector &&
        get_axis_extent(problem, axes.items[i]) >= MIN(tasks, get_axis_extent(problem, vector)))
      chosen = axes.items[i];
  int64_t extent = get_axis_extent(problem, chosen),
          size = MIN(MAX(extent / tasks, 1), parameters->max_task_rows);
  bool is_imbalanced = axis_is_non_rectangular(problem, chosen);
  // A batch of unknown size may well be small.
  if (count_operations(parameters, problem) >=
      (double)parameters->min_parallel_ops * (double)extent)
    size = get_inner_volume(problem, vector) == (double)extent && chosen != vector
               ? MIN(size, parameters->jam_factor) // rows that may be jammed
               : 1;
  Axis transposed = find_transposed_axis(problem, axes, vector);
  if (transposed && size > 1) size = parameters->transpose_tile;
  if (chosen == transposed)
    size = balance_tile_size(extent, MIN(extent / tasks, parameters->transpose_run),
                             parameters->transpose_tile);
  if (chosen == vector)
    size = score_contiguity(&s, problem, vector) > 0
               ? (is_imbalanced ? balance_tile_size(extent, extent / tasks, CHUNK_UNIT) : 0)
               : ceil_div(size, CHUNK_UNIT) * CHUNK_UNIT;
  add_remark(&s, problem, "is parallelized: a loop of up to %lld iterations carries no dependence",
             (long long)extent);
  TileSpec tiles[2] = {{schedule_from_axis(problem, chosen), size}};
  bool is_dynamic = is_dynamic_axis(problem, chosen) && !is_imbalanced;
  if (is_dynamic && size > 1) tiles[0].unit = chosen == vector || transposed ? CHUNK_UNIT : 1;
  Axis second = is_dynamic ? find_second_axis(&s, problem, axes, chosen, vector) : nullptr;
  if (second)
    tiles[1] = (TileSpec){schedule_from_axis(problem, second),
                          .unit = second == vector || second == transposed ? CHUNK_UNIT : 1};
  problem = open_parallel_tiles(&s, problem, (TileSpecs){tiles, second ? 2 : 1}, is_imbalanced);
  schedule_problem(s, problem);
}

// Tiles that stay in cache, and within them squares that fit the registers.
static void schedule_transposition(Scheduler s, SchedulingProblem problem, Axis vector,
                                   Axis other) {
  int64_t run = s.parameters->transpose_run, tile = s.parameters->transpose_tile;
  Axis tiled = get_axis_extent(problem, other) > run     ? other
               : get_axis_extent(problem, vector) > tile ? vector
                                                         : nullptr;
  if (tiled && !s.is_blocked) {
    problem = tile_axis(&s.cursor, problem, tiled, tiled == vector ? tile : run);
    schedule_problem(s, problem);
  } else if (!axis_is_non_rectangular(problem, vector)) {
    // One cache line of the result at a time: more rows than that would evict each other.
    schedule_vector_loop(s, problem, vector,
                         s.is_blocked || s.target->vector_bytes >= CACHE_LINE ? 1 : 2);
  } else if (can_peel_rows(problem, vector)) {
    schedule_peeled_rows(s, problem, vector, count_lanes(s.target, problem), 1);
  } else {
    problem = tile_axis(&s.cursor, problem, other, 1);
    schedule_problem(s, problem);
  }
}

// Whether adjacent rows load some of the same vectors.
static bool rows_share_loads(SchedulingProblem problem, Axis rows, Axis vector) {
  FOR_EACH (domain, problem.domains)
    FOR_EACH (x, domain.statement->accesses) {
      int row = rows[domain_index];
      if (x.is_write || !x.index || get_stride(&x, vector[domain_index]) == STRIDE_NONE) continue;
      if (get_stride(&x, row) == STRIDE_NONE) return true;
      isl_multi_aff *step =
          isl_multi_aff_identity_on_domain_space(isl_set_get_space(domain.instances));
      step = isl_multi_aff_set_at(
          step, row,
          aff_add_constant(COPY(statement_get_iterator(problem.scop, domain.statement, row)), 1));
      isl_map *next =
          KEEP(problem.scop,
               isl_map_from_multi_aff(isl_multi_aff_pullback_multi_aff(COPY(x.index), step)));
      FOR_EACH (y, domain.statement->accesses)
        if (y.memref == x.memref && isl_map_is_equal(next, y.elements) == isl_bool_true)
          return true;
    }
  return false;
}

// Whether the problem turns many loads, of temporaries too, into an output that fits no cache.
// Non-temporal stores to one row at a time then save more than shared loads would.
static bool is_streamed_stage(const Scheduler *s, SchedulingProblem problem) {
  bool reads_temporary = false, is_streamed = false;
  FOR_EACH (domain, problem.domains)
    FOR_EACH (access, domain.statement->accesses) {
      Type *type = access.memref->type;
      if (is_temporary(access.memref) && access.is_write) return false; // not just the last stage
      if (is_temporary(access.memref))
        reads_temporary |= as_temporary(access.memref)->kind != TEMPORARY_SCALAR;
      else if (access.is_write && !problem_reads(problem, access.memref))
        is_streamed |= size_mul(type_count_elements(type), type_get_storage_size(type->element)) >
                       s->target->l3_bytes;
    }
  return reads_temporary && is_streamed && count_accesses(problem) > s->parameters->tiny_body_ops;
}

// How many rows of a rectangle to run in one vector loop. Short copies are jammed whole, so that
// their cache misses overlap.
static int64_t choose_jam_factor(const Scheduler *s, SchedulingProblem problem, Axis rows,
                                 Axis vector) {
  int64_t extent = get_axis_extent(problem, rows), accesses = count_accesses(problem),
          factor = s->parameters->jam_factor, max_accesses = s->parameters->max_jammed_accesses;
  if (get_inner_volume(problem, vector) != (double)extent)
    return choose_block_rows(s, problem, rows);
  int64_t min_vectors = s->is_blocked ? 4 : 2;
  if (accesses > max_accesses || is_streamed_stage(s, problem) ||
      get_axis_extent(problem, vector) < min_vectors * count_lanes(s->target, problem) ||
      score_contiguity(s, problem, vector) <= 0 || axis_is_non_rectangular(problem, rows) ||
      !axis_has_equal_ranges(problem, rows))
    return 1;
  if (s->is_blocked && accesses == 2 && extent <= 2 * factor) return extent;
  return rows_share_loads(problem, rows, vector)
             ? MIN(extent, accesses > max_accesses / 2 ? factor / 2 : factor)
             : 1;
}

bool schedule_parallel_loops(Scheduler s, SchedulingProblem problem) {
  Axes axes = find_parallel_axes(problem);
  if (!s.is_blocked) axes = remove_interleaved_axes(problem, axes);
  if (!axes.count) return false;
  Axis vector = choose_vector_axis(&s, problem, axes),
       transposed = find_transposed_axis(problem, axes, vector), outer = nullptr;
  for (int i = axes.count - 1; i >= 0; i--)
    if (axes.items[i] != vector && axes.items[i] != transposed) outer = axes.items[i];
  if (should_parallelize(&s, problem) || may_be_long(&s, problem, axes)) {
    schedule_threads(s, problem, axes, vector);
  } else if (outer) {
    problem = unroll_and_jam(&s.cursor, problem, schedule_from_axis(problem, outer),
                             choose_jam_factor(&s, problem, outer, vector));
    schedule_problem(s, problem);
  } else if (transposed) {
    schedule_transposition(s, problem, vector, transposed);
  } else if (score_contiguity(&s, problem, vector) >= 0 || get_inner_volume(problem, vector) == 1) {
    schedule_contiguous_axis(s, problem, vector);
  } else {
    schedule_strided_axis(s, problem, vector);
  }
  return true;
}
