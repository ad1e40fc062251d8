// A reduction in a dependence cycle with other statements, as in a factorization or a dynamic
// program. Within a tile, most of its updates depend on nothing else there, or nothing depends on
// them. Those are split off, and run before or after the rest as a reduction of their own.
#include "passes/autoschedule/scheduler.h"

// A tile in two parts that run in this order.
typedef struct {
  Subsets parts[2];
  bool is_independent_first;
  double gain; // how much larger the independent part is than the rest
} Partition;

static bool is_large_reduction(const Scheduler *s, const StatementDomain *domain,
                               double max_volume) {
  return __builtin_popcount(get_free_dims(domain)) > 1 && get_reduction_dims(domain) &&
         get_volume(domain) * (double)s->parameters->small_block > max_volume;
}

static double get_max_volume(SchedulingProblem problem) {
  return problem.domains.count ? get_volume(&problem.domains.items[find_main_domain(problem)]) : 0;
}

// The instances of a domain that something in the tile depends on or, with `are_sinks`, that depend
// on something. Each update of an element has an edge to every later one, so one step finds all.
static isl_set *compute_dependent_instances(SchedulingProblem tile, int domain, bool are_sinks) {
  isl_set *dependent = isl_set_empty(isl_set_get_space(tile.domains.items[domain].instances));
  FOR_EACH (edge, tile.edges)
    if ((are_sinks ? edge.to : edge.from) == domain && edge.kind != EDGE_COMMUTING &&
        (edge.kind == EDGE_ORDER || edge.from != edge.to))
      dependent = isl_set_union(dependent, are_sinks ? isl_map_range(COPY(edge.pairs))
                                                     : isl_map_domain(COPY(edge.pairs)));
  dependent = isl_set_coalesce(dependent);
  FOR_EACH (edge, tile.edges)
    if (edge.kind == EDGE_CHAIN && edge.from == domain && edge.to == domain)
      dependent = isl_set_union(
          dependent, isl_set_apply(COPY(dependent), are_sinks ? COPY(edge.pairs)
                                                              : isl_map_reverse(COPY(edge.pairs))));
  return KEEP(tile.scop, isl_set_coalesce(dependent));
}

// Null if the set is empty. Raises `*volume` to that of the part.
static isl_set *find_largest_convex_part(Scop *scop, const StatementDomain *domain, isl_set *set,
                                         double *volume) {
  SchedulingProblem parts = problem_from_instances(scop, domain->name, domain->statement, set);
  const StatementDomain *largest = nullptr;
  for (const StatementDomain *part = parts.domains.items;
       part < parts.domains.items + parts.domains.count; part++)
    if (!largest || get_volume(part) > get_volume(largest)) largest = part;
  if (largest) *volume = MAX(*volume, get_volume(largest));
  return largest ? largest->instances : nullptr;
}

// Whether no instance of `first` depends on one of `second`.
static bool can_run_before(SchedulingProblem tile, Subsets first, Subsets second) {
  FOR_EACH (edge, tile.edges) {
    if (edge.kind == EDGE_COMMUTING || !second[edge.from] || !first[edge.to]) continue;
    isl_map *reversed = isl_map_intersect_domain(COPY(edge.pairs), COPY(second[edge.from]));
    if (isl_map_is_empty(KEEP(
            tile.scop, isl_map_intersect_range(reversed, COPY(first[edge.to])))) != isl_bool_true)
      return false;
  }
  return true;
}

static Partition partition_tile(const Scheduler *s, SchedulingProblem tile,
                                bool is_independent_first) {
  Scop *scop = tile.scop;
  isl_set **independent = PER_DOMAIN(tile, isl_set *), **rest = PER_DOMAIN(tile, isl_set *);
  double max_volume = get_max_volume(tile), independent_volume = 0, rest_volume = 1;
  FOR_EACH (domain, tile.domains) {
    rest[domain_index] = domain.instances;
    if (!is_large_reduction(s, &domain, max_volume)) continue;
    isl_set *dependent = compute_dependent_instances(tile, domain_index, is_independent_first);
    // Only one convex part is split off, which keeps the code small.
    isl_set *part = find_largest_convex_part(
        scop, &domain, KEEP(scop, isl_set_subtract(COPY(domain.instances), COPY(dependent))),
        &independent_volume);
    independent[domain_index] = part;
    if (part) rest[domain_index] = KEEP(scop, isl_set_subtract(COPY(domain.instances), COPY(part)));
  }
  Partition partition = {.is_independent_first = is_independent_first};
  partition.parts[!is_independent_first] = independent;
  partition.parts[is_independent_first] = rest;
  if (independent_volume * 2 < max_volume ||
      !can_run_before(tile, partition.parts[0], partition.parts[1]))
    return (Partition){};
  FOR_EACH (domain, tile.domains)
    find_largest_convex_part(scop, &domain, rest[domain_index], &rest_volume);
  partition.gain = independent_volume / rest_volume;
  return partition;
}

static Partition choose_partition(const Scheduler *s, SchedulingProblem tile) {
  Partition partition = partition_tile(s, tile, false);
  return partition.gain >= 2 ? partition : partition_tile(s, tile, true);
}

// The cycle often runs only through the corner where all loops are within the tile's range, as in
// the diagonal block of a factorization. What lies beyond it then has a parallel axis.
static SchedulingProblem split_off_corner(Scheduler *s, SchedulingProblem rest, int64_t size) {
  Scop *scop = rest.scop;
  isl_set **corners = PER_DOMAIN(rest, isl_set *), **others = PER_DOMAIN(rest, isl_set *);
  FOR_EACH (domain, rest.domains) {
    isl_set *corner = COPY(domain.instances);
    FOR_DIMS (dim, get_free_dims(&domain)) {
      if (get_extent(&domain, dim) <= size) continue;
      isl_aff *distance = aff_combine(COPY(statement_get_iterator(scop, domain.statement, dim)), -1,
                                      COPY(get_tile_start(&s->cursor, domain.statement)));
      corner =
          isl_set_intersect(corner, aff_get_nonnegative_set(aff_add_constant(distance, size - 1)));
    }
    corners[domain_index] = KEEP(scop, corner);
    others[domain_index] =
        KEEP(scop, isl_set_coalesce(isl_set_subtract(COPY(domain.instances), COPY(corner))));
    if (isl_set_n_basic_set(others[domain_index]) > 1) return rest;
  }
  Cursor trial = s->cursor;
  SchedulingProblem parts[2],
      split = split_index_sets(&trial, rest, (Subsets[]){corners, others}, 2, parts);
  FOR_EACH (part, find_components(split))
    if (get_max_volume(part) * 2 > get_max_volume(rest) &&
        !find_axis(part, (AxisSearch){AXIS_PARALLEL})) {
      rewind_cursor(&s->cursor);
      return rest;
    }
  s->cursor = trial;
  return split;
}

// `corner_size` is 0, or the size of the tile whose corner is split off its first part.
static void schedule_partition(Scheduler s, SchedulingProblem tile, Partition partition,
                               int64_t corner_size) {
  SchedulingProblem parts[2];
  tile = split_index_sets(&s.cursor, tile, partition.parts, 2, parts);
  Scheduler first = distribute_first(&s, &tile, parts[0]);
  if (corner_size) parts[0] = split_off_corner(&first, parts[0], corner_size);
  schedule_problem(first, parts[0]);
  schedule_problem(s, parts[1]);
}

// A forward axis on which the main domain has this dimension.
static Axis find_axis_through(SchedulingProblem problem, int main, int dim) {
  Dims *allowed = PER_DOMAIN(problem, Dims);
  bool is_reduction_dim = get_reduction_dims(&problem.domains.items[main]) & DIM(dim);
  FOR_EACH (domain, problem.domains)
    allowed[domain_index] = domain_index == main ? DIM(dim)
                            : is_reduction_dim && get_reduction_dims(&domain)
                                ? get_reduction_dims(&domain)
                                : ~0U;
  return find_axis(problem, (AxisSearch){AXIS_FORWARD, allowed});
}

// Tiles one of `dims`.
static bool schedule_panels(Scheduler s, SchedulingProblem problem, int main, Dims dims) {
  const StatementDomain *domain = &problem.domains.items[main];
  int64_t small = s.parameters->small_block, large = s.parameters->large_block;
  // One thread factorizes the diagonal block while all others wait.
  if (!s.is_threaded && s.target->cores >= s.parameters->many_cores) large = MAX(large / 2, 1);
  // Then the source order leaves nothing to vectorize.
  bool reduces_innermost =
      get_reduction_dims(domain) & DIM(statement_get_depth(domain->statement) - 1);
  FOR_DIMS (dim, dims) {
    int64_t extent = get_extent(domain, dim), size = extent > 4 * large ? large : small;
    Axis axis = extent >= 3 * small ? find_axis_through(problem, main, dim) : nullptr;
    if (!axis) continue;
    Scheduler trial = s;
    SchedulingProblem tile = tile_axis(&trial.cursor, problem, axis, size);
    Partition partition = choose_partition(&s, tile);
    if (partition.gain < 2) {
      rewind_cursor(&s.cursor);
      continue;
    }
    add_remark(&s, problem,
               "is a blocked reduction: in tiles of %lld, most updates are independent",
               (long long)size);
    bool has_corner = !partition.is_independent_first &&
                      !find_axis(problem, (AxisSearch){AXIS_PARALLEL}) &&
                      (size == large || reduces_innermost);
    schedule_partition(trial, tile, partition, has_corner ? size : 0);
    return true;
  }
  return false;
}

// Tiles both of `parallel_dims`.
static bool schedule_squares(Scheduler s, SchedulingProblem problem, int main, Dims parallel_dims) {
  if (__builtin_popcount(parallel_dims) != 2) return false;
  int64_t size = s.parameters->square_block;
  // Larger tiles pack less, but a diagonal must keep several for each core.
  if (get_extent(&problem.domains.items[main], __builtin_ctz(parallel_dims)) >=
      16 * size * s.target->cores)
    size *= 2;
  SCOPED VEC(TileSpec) tiles = {};
  FOR_DIMS (dim, parallel_dims) {
    Axis axis = get_extent(&problem.domains.items[main], dim) > 3 * size
                    ? find_axis_through(problem, main, dim)
                    : nullptr;
    if (!axis) return false;
    vec_push(&tiles, (TileSpec){schedule_from_axis(problem, axis), size});
  }
  SchedulingProblem square = open_wavefront_tiles(&s, problem, tiles.items[0], tiles.items[1]);
  Partition partition = choose_partition(&s, square);
  if (partition.gain < 2) return false;
  add_remark(
      &s, problem,
      "is a blocked reduction: in a wavefront of %lld x %lld tiles, most updates are independent",
      (long long)size, (long long)size);
  schedule_partition(s, square, partition, 0);
  return true;
}

// The cycle may just be an outer loop with a contraction in each iteration, as in a recurrent
// network.
static bool schedule_contraction_sequence(Scheduler s, SchedulingProblem problem) {
  Axis time = find_source_axis(problem, nullptr);
  if (!time) return false;
  Scheduler trial = s;
  SchedulingProblem step = tile_axis(&trial.cursor, problem, time, 1);
  if (!problem_has_contraction(&s, step) ||
      should_parallelize(&s, problem) != should_parallelize(&s, step)) {
    rewind_cursor(&s.cursor);
    return false;
  }
  schedule_problem(trial, step);
  return true;
}

bool schedule_blocked_reduction(Scheduler s, SchedulingProblem problem) {
  double max_volume = get_max_volume(problem);
  if (s.is_blocked || max_volume < (double)s.parameters->min_blocked_volume ||
      problem_is_reduction(problem) || find_components(problem).count > 1)
    return false;
  int main = find_main_domain(problem);
  const StatementDomain *domain = &problem.domains.items[main];
  if (!is_large_reduction(&s, domain, max_volume)) return false;
  Dims reduction_dims = get_reduction_dims(domain),
       parallel_dims = get_free_dims(domain) & ~reduction_dims;
  Axis parallel = find_axis(problem, (AxisSearch){AXIS_PARALLEL});
  if (!problem_has_contraction(&s, problem))
    return !parallel && (schedule_panels(s, problem, main, parallel_dims) ||
                         schedule_panels(s, problem, main, reduction_dims));
  if (schedule_contraction_sequence(s, problem)) return true;
  if (parallel && should_parallelize(&s, problem)) {
    int64_t extent = get_axis_extent(problem, parallel), small = s.parameters->small_block,
            cores = s.target->cores;
    // Within a tile of a factorization, the extent is only a maximum.
    bool is_shrinking = s.cursor.scope.symbols.count > s.cursor.tree->scope.symbols.count;
    int64_t rounds = cores < s.parameters->many_cores ? 2
                     : is_shrinking                   ? s.parameters->tasks_per_core
                                                      : 1,
            size = MIN(ceil_div(extent, rounds * cores), s.parameters->large_block);
    TileSpec tile = {schedule_from_axis(problem, parallel),
                     balance_tile_size(extent, size, size < small ? 1 : small)};
    problem = open_parallel_tiles(&s, problem, TILE_SPECS(tile), true);
    schedule_problem(s, problem);
    return true;
  }
  return schedule_panels(s, problem, main, reduction_dims) ||
         schedule_squares(s, problem, main, parallel_dims);
}
