#include "passes/autoschedule/vector_loops.h"
#include "passes/autoschedule/fusion.h"
#include "passes/codegen/address.h"

double score_contiguity(const Scheduler *s, SchedulingProblem problem, Axis axis) {
  static const double scores[] = {
      [STRIDE_NONE] = 0, [STRIDE_UNIT] = 1, [STRIDE_SHORT] = 0.5, [STRIDE_LONG] = -1.5};
  double sum = 0, total = 1;
  FOR_EACH (domain, problem.domains)
    FOR_EACH (access, domain.statement->accesses) {
      // An accumulator stays in a register, and the layout of a temporary is still open.
      double weight = access.is_accumulator && get_reduction_dims(&domain) ? 0.1
                      : is_unallocated(s->cursor.scope, access.memref)     ? 0.1
                      : access.is_write                                    ? 2
                                                                           : 1;
      sum += scores[get_stride(&access, axis[domain_index])] * weight * get_volume(&domain);
      total += weight * get_volume(&domain);
    }
  return sum / total;
}

bool is_interleaved(SchedulingProblem problem, Axis axis) {
  if (get_axis_extent(problem, axis) > MAX_INTERLEAVED) return false;
  FOR_EACH (domain, problem.domains)
    FOR_EACH (access, domain.statement->accesses)
      if (get_stride(&access, axis[domain_index]) == STRIDE_UNIT && !is_temporary(access.memref))
        return true;
  return false;
}

double get_inner_volume(SchedulingProblem problem, Axis axis) {
  double volume = 1;
  FOR_EACH (domain, problem.domains)
    volume = MAX(volume, get_volume(&domain) / (double)get_extent(&domain, axis[domain_index]));
  return volume;
}

typedef struct {
  SchedulingProblem whole;
  Axis axis;
} ProblemAxis;

// Fuses the components of `problem` as far as `should_fuse` allows along the axis.
static ProblemList fuse_along(const Scheduler *s, SchedulingProblem problem, Axis axis,
                              FusionPredicate *should_fuse) {
  return fuse_adjacent(s, problem, find_components(problem), should_fuse,
                       &(ProblemAxis){problem, axis});
}

static bool have_equal_ranges(const Scheduler *s, FusionCandidate fusion, const void *data) {
  const ProblemAxis *along = data;
  return axis_has_equal_ranges(fusion.both, restrict_axis(along->whole, along->axis, fusion.both));
}

int count_accesses(SchedulingProblem problem) {
  int count = 0;
  FOR_EACH (domain, problem.domains) count += domain.statement->accesses.count;
  return count;
}

// Whether `b` reads one of the next two elements in the row that `a` reads.
static bool is_next_in_row(Scop *scop, const Access *a, const Access *b) {
  int rank = a->index && b->index && a->memref == b->memref ? isl_multi_aff_size(a->index) : 0;
  for (int i = 0; i < rank; i++) {
    int64_t offset = get_subscript_offset(scop, a, b, i);
    if (i < rank - 1 ? offset != 0 : offset != 1 && offset != 2) return false;
  }
  return rank > 0 && !a->is_write && !b->is_write;
}

static bool loads_adjacent_elements(SchedulingProblem problem) {
  FOR_EACH (domain, problem.domains)
    FOR_EACH (a, domain.statement->accesses)
      FOR_EACH (b, domain.statement->accesses)
        if (is_next_in_row(problem.scop, &a, &b)) return true;
  return false;
}

// A tiny stencil that is not jammed takes two vectors at a time, or counting would limit its speed.
static int choose_overlap_factor(const Scheduler *s, SchedulingProblem problem, int64_t vectors) {
  bool is_tiny_stencil =
      s->cursor.scope.replication <= 1 && vectors >= s->parameters->short_loop_iterations / 2 &&
      count_accesses(problem) < s->parameters->tiny_body_ops && loads_adjacent_elements(problem);
  return is_tiny_stencil ? 2 : 1;
}

void schedule_vector_loop(Scheduler s, SchedulingProblem problem, Axis axis,
                          int64_t unroll_factor) {
  ProblemList groups = fuse_along(&s, problem, axis, have_equal_ranges);
  if (groups.count > 1) {
    schedule_parts(s, problem, groups);
    return;
  }
  int64_t extent = get_axis_extent(problem, axis);
  int lanes = count_lanes(s.target, problem);
  while (lanes > extent) lanes /= 2;
  if (lanes < 2 || !axis_has_equal_ranges(problem, axis) ||
      axis_is_non_rectangular(problem, axis)) {
    problem = tile_axis(&s.cursor, problem, axis, 1);
  } else {
    bool is_innermost = get_inner_volume(problem, axis) == 1;
    // Consecutive vectors give those between them by shuffles.
    bool shares_loads = is_innermost && s.target->vector_bytes == CACHE_LINE &&
                        extent >= 2 * s.parameters->stencil_unroll * lanes &&
                        count_accesses(problem) <= s.parameters->max_jammed_accesses &&
                        loads_adjacent_elements(problem);
    if (shares_loads) unroll_factor = s.parameters->stencil_unroll;
    VectorSpec spec = {lanes, (int)MAX(MIN(unroll_factor, extent / lanes), 1)};
    if (is_innermost && is_idempotent(problem))
      spec.overlap_factor =
          shares_loads ? (int)unroll_factor : choose_overlap_factor(&s, problem, extent / lanes);
    problem = vectorize_band(&s.cursor, problem, schedule_from_axis(problem, axis), spec);
  }
  s.preserves_source_order = true;
  schedule_problem(s, problem);
}

static bool has_unallocated_array(const Scheduler *s, SchedulingProblem problem) {
  SCOPED ValueVec temporaries = {};
  collect_unallocated(s->cursor.scope, problem, &temporaries);
  FOR_EACH (temporary, temporaries)
    if (as_temporary(temporary)->kind != TEMPORARY_SCALAR) return true;
  return false;
}

static Axis find_row_axis(SchedulingProblem problem, Axis columns) {
  return find_axis(problem, (AxisSearch){AXIS_FORWARD, get_other_dims(problem, columns), true});
}

static bool have_common_row_axis(const Scheduler *s, FusionCandidate fusion, const void *data) {
  const ProblemAxis *along = data;
  return find_row_axis(fusion.both, restrict_axis(along->whole, along->axis, fusion.both));
}

// Whether it is one reduction whose vectors all stay within their rows, as in a 1-D filter. Such
// loops need no tiling, however long they are.
static bool is_sliding_window(SchedulingProblem problem, Axis axis) {
  if (!problem_is_reduction(problem)) return false;
  const StatementDomain *domain = &problem.domains.items[0];
  FOR_EACH (access, domain->statement->accesses)
    FOR_DIMS (dim, get_free_dims(domain) & ~DIM(axis[0]))
      if (get_stride(&access, axis[0]) != STRIDE_NONE && get_stride(&access, dim) == STRIDE_LONG)
        return false;
  return true;
}

static int64_t choose_unroll_factor(const Scheduler *s, SchedulingProblem problem, Axis axis) {
  const TuningParameters *parameters = s->parameters;
  // A long window with a small body is bound by the latency of its accumulator.
  if (get_inner_volume(problem, axis) > (double)parameters->short_loop_iterations &&
      count_accesses(problem) <= parameters->tiny_body_ops && is_sliding_window(problem, axis))
    return 2 * parameters->reduction_unroll;
  if (get_inner_volume(problem, axis) > 1)
    return problem_has_reduction(problem) || has_unallocated_array(s, problem)
               ? parameters->reduction_unroll
               : parameters->stream_unroll;
  // In a long loop with a tiny body, counting would take as long as the work.
  int64_t extent = get_axis_extent(problem, axis);
  bool is_tiny =
      count_operations(parameters, problem) <= (double)(parameters->tiny_body_ops * extent);
  return !s->is_blocked && extent >= ASSUMED_EXTENT && is_tiny ? parameters->stream_unroll : 1;
}

void schedule_contiguous_axis(Scheduler s, SchedulingProblem problem, Axis axis) {
  double inner = get_inner_volume(problem, axis);
  bool is_rectangular = !axis_is_non_rectangular(problem, axis);
  if (is_rectangular && (inner <= (double)s.parameters->short_loop_iterations ||
                         has_unallocated_array(&s, problem) || is_sliding_window(problem, axis))) {
    schedule_vector_loop(s, problem, axis, choose_unroll_factor(&s, problem, axis));
    return;
  }
  ProblemList groups = fuse_along(&s, problem, axis, have_common_row_axis);
  Axis rows = groups.count > 1 ? nullptr : find_row_axis(problem, axis);
  if (groups.count > 1) {
    schedule_parts(s, problem, groups);
  } else if (rows) {
    // Rows that are in cache take no streams of the hardware prefetcher.
    bool is_cached = estimate_footprint(problem, nullptr) <= (double)s.target->l2_bytes;
    int64_t max_rows =
        MIN(s.parameters->rows_per_pass * (is_cached ? 2 : 1), s.parameters->short_loop_iterations);
    double size = is_rectangular ? (double)(max_rows * get_axis_extent(problem, rows)) / inner : 1;
    problem = tile_axis(&s.cursor, problem, rows, (int64_t)MAX(size, 1));
    schedule_problem(s, problem);
  } else {
    schedule_vector_loop(s, problem, axis, 1);
  }
}

// The dimension along which a reduction whose updates commute can be vectorized, or -1.
static int find_vector_reduction_dim(const Scheduler *s, SchedulingProblem problem) {
  if (!problem_is_reduction(problem) || !problem.domains.items[0].statement->combiner) return -1;
  const StatementDomain *domain = &problem.domains.items[0];
  for (int dim = statement_get_depth(domain->statement) - 1; dim >= 0; dim--)
    if ((get_reduction_dims(domain) & DIM(dim)) &&
        get_extent(domain, dim) >= 2 * (int64_t)count_lanes(s->target, problem) &&
        score_contiguity(s, problem, &dim) >= 0)
      return dim;
  return -1;
}

static bool accesses_only_unallocated(const Scheduler *s, SchedulingProblem problem) {
  FOR_EACH (domain, problem.domains)
    FOR_EACH (access, domain.statement->accesses)
      if (!is_unallocated(s->cursor.scope, access.memref)) return false;
  return true;
}

// Whether the part only computes scalars from elements that depend either on the axis alone or not
// at all, as the distance of a pair does. An outer vector loop then needs no transposition.
static bool is_pairwise(const Scheduler *s, SchedulingProblem part, Axis axis) {
  FOR_EACH (domain, part.domains)
    FOR_EACH (access, domain.statement->accesses) {
      if (is_unallocated(s->cursor.scope, access.memref) &&
          as_temporary(access.memref)->kind == TEMPORARY_SCALAR)
        continue;
      Dims dims = access.index ? get_dims_in(access.index) & get_free_dims(&domain) : ~0U,
           row = DIM(axis[domain_index]);
      if (access.is_write || ((dims & row) && dims != row)) return false;
    }
  return true;
}

// Which loop some statements are best vectorized along: a bit set.
typedef enum { PREFERS_INNER = 1, PREFERS_OUTER = 2, PREFERS_BOTH = 3 } VectorPreference;

// The outer loop is vectorized if no loop within a row can be.
static unsigned get_preference(const Scheduler *s, SchedulingProblem part, Axis axis) {
  double inner_volume = get_inner_volume(part, axis);
  // The layout of temporaries suits either loop, but a long sum waits for each addition.
  bool is_long_chain = problem_is_reduction(part) && !part.domains.items[0].statement->combiner &&
                       inner_volume > (double)s->parameters->short_loop_iterations;
  if (inner_volume == 1 || (accesses_only_unallocated(s, part) && !is_long_chain)) return 0;
  if (!problem_has_reduction(part) && is_pairwise(s, part, axis)) return 0;
  Dims *allowed = get_other_dims(part, axis);
  for (Axis inner; (inner = find_axis(part, (AxisSearch){AXIS_PARALLEL, allowed}));) {
    if (!is_interleaved(part, inner) && score_contiguity(s, part, inner) > 0) return PREFERS_INNER;
    for (int i = 0; i < part.domains.count; i++) allowed[i] &= ~DIM(inner[i]);
  }
  return find_vector_reduction_dim(s, part) >= 0 ? PREFERS_INNER : PREFERS_OUTER;
}

static unsigned collect_preferences(const Scheduler *s, const ProblemAxis *along,
                                    SchedulingProblem problem) {
  unsigned preferences = 0;
  FOR_EACH (part, find_components(problem))
    preferences |= get_preference(s, part, restrict_axis(along->whole, along->axis, part));
  return preferences;
}

static bool have_same_preference(const Scheduler *s, FusionCandidate fusion, const void *data) {
  return collect_preferences(s, data, fusion.both) != PREFERS_BOTH;
}

bool can_peel_rows(SchedulingProblem problem, Axis axis) {
  return problem.domains.count == 1 &&
         can_peel_tiles(&problem.domains.items[0], *get_other_dims(problem, axis));
}

void schedule_peeled_rows(Scheduler s, SchedulingProblem problem, Axis axis, int64_t rows,
                          int64_t unroll_factor) {
  SchedulingProblem tile = tile_axis(&s.cursor, problem, axis, rows);
  if (!tile.domains.count) return;
  isl_aff *first = get_tile_start(&s.cursor, tile.domains.items[0].statement);
  PeeledTile parts = peel_tile(&s.cursor, tile, TILE_RANGES({axis[0], first, rows}),
                               *get_other_dims(problem, axis));
  FOR_EACH (part, PROBLEMS(parts.head, parts.core, parts.tail)) {
    if (!part.domains.count) continue;
    Scheduler inner = distribute_first(&s, &parts.all, part);
    inner.preserves_source_order = part_index != 1;
    if (inner.preserves_source_order)
      schedule_parts(inner, part, find_components(part));
    else
      schedule_vector_loop(inner, part, axis, unroll_factor);
  }
}

int64_t choose_block_rows(const Scheduler *s, SchedulingProblem problem, Axis rows) {
  int main = find_main_domain(problem);
  const StatementDomain *domain = &problem.domains.items[main];
  Dims columns = get_free_dims(domain) & ~get_reduction_dims(domain) & ~DIM(rows[main]);
  if (__builtin_popcount(columns) != 1 ||
      !is_unpacked_block(s, domain, rows[main], __builtin_ctz(columns)) ||
      count_accesses(problem) > s->parameters->max_jammed_accesses ||
      axis_is_non_rectangular(problem, rows) || !axis_has_equal_ranges(problem, rows))
    return 1;
  int64_t vectors =
      ceil_div(get_extent(domain, __builtin_ctz(columns)), count_lanes(s->target, problem));
  return balance_tile_size(get_axis_extent(problem, rows),
                           2 * s->parameters->reduction_unroll / vectors, 1);
}

void schedule_strided_axis(Scheduler s, SchedulingProblem problem, Axis axis) {
  unsigned preferences = collect_preferences(&s, &(ProblemAxis){problem, axis}, problem);
  bool is_slow = problem_has_slow_op(s.parameters, problem) && !problem_has_reduction(problem),
       is_outer = preferences == PREFERS_OUTER;
  int64_t lanes = count_lanes(s.target, problem),
          unroll_factor = MAX(s.parameters->outer_vector_rows * (is_slow ? 2 : 1) / lanes, 1),
          rows = lanes * unroll_factor;
  if (is_outer && !axis_is_non_rectangular(problem, axis)) {
    add_remark(&s, problem,
               "has its outer loop vectorized: %lld rows at once, each in source order",
               (long long)rows);
    schedule_vector_loop(s, problem, axis, unroll_factor);
  } else if (is_outer && problem_is_reduction(problem) && can_peel_rows(problem, axis)) {
    schedule_peeled_rows(s, problem, axis, rows, unroll_factor);
  } else if (is_outer && find_components(problem).count > 1) {
    schedule_parts(s, problem, find_components(problem));
  } else if (preferences != PREFERS_BOTH) {
    problem = unroll_and_jam(&s.cursor, problem, schedule_from_axis(problem, axis),
                             choose_block_rows(&s, problem, axis));
    schedule_problem(s, problem);
  } else if (get_axis_extent(problem, axis) > rows) {
    problem = tile_axis(&s.cursor, problem, axis, rows);
    schedule_problem(s, problem);
  } else {
    schedule_parts(s, problem, fuse_along(&s, problem, axis, have_same_preference));
  }
}

bool schedule_vector_reduction(Scheduler s, SchedulingProblem problem) {
  int dim = find_vector_reduction_dim(&s, problem);
  if (dim < 0 ||
      get_reduction_dims(&problem.domains.items[0]) != get_free_dims(&problem.domains.items[0]))
    return false;
  add_remark(&s, problem, "is a vectorized reduction: its updates commute");
  problem = promote_accumulator(&s.cursor, problem);
  for (Axis outer; problem.domains.count && (outer = find_source_axis(problem, &dim));)
    problem = tile_axis(&s.cursor, problem, outer, 1);
  if (!problem.domains.count) return true;
  int lanes = count_lanes(s.target, problem);
  int64_t unroll_factor =
      MIN(s.parameters->reduction_unroll, MAX(get_axis_extent(problem, &dim) / lanes / 4, 1));
  vectorize_band(&s.cursor, problem, schedule_from_dim(problem, dim),
                 (VectorSpec){lanes, (int)unroll_factor, .is_reduction = true});
  return true;
}
