// Stages that pass large temporaries on, as in image filters. Each tile of the last stage's rows
// computes just what it needs of the earlier stages, and so recomputes their halo. The temporaries
// shrink to a tile, and tiles are independent.
#include "passes/autoschedule/scheduler.h"

// The outermost long subscript of what the last stages write, with null for each producer. Null if
// a last stage has none.
static PartialSchedule find_output_rows(const Scheduler *s, SchedulingProblem problem,
                                        int64_t *extent) {
  isl_aff **rows = PER_DOMAIN(problem, isl_aff *);
  *extent = 0;
  FOR_EACH (domain, problem.domains) {
    Access store = LAST(domain.statement->accesses);
    if (is_unallocated(s->cursor.scope, store.memref)) continue;
    int dim = 0, depth = statement_get_depth(domain.statement);
    while (dim < depth && (get_extent(&domain, dim) < 4 * s->parameters->min_strip_rows ||
                           get_stride(&store, dim) == STRIDE_NONE))
      dim++;
    if (dim == depth) return nullptr;
    rows[domain_index] = statement_get_iterator(problem.scop, domain.statement, dim);
    *extent = MAX(*extent, get_extent(&domain, dim));
  }
  return *extent ? rows : nullptr;
}

// Whether a producer may run at any time before its consumer, and more than once.
static bool are_tiles_independent(const Scheduler *s, SchedulingProblem problem,
                                  PartialSchedule rows) {
  FOR_EACH (edge, problem.edges) {
    if (rows[edge.from] && rows[edge.to]) {
      Distance distance = compute_pairs_distance(edge.pairs, rows[edge.from], rows[edge.to]);
      if (distance.min || distance.max) return false;
    } else if (rows[edge.from] || !is_unallocated(s->cursor.scope, edge.memref) ||
               edge.from > edge.to) {
      return false;
    }
  }
  return true;
}

static isl_set *compute_sources(const Edge *edge, isl_set *sinks) {
  return isl_map_domain(isl_map_intersect_range(COPY(edge->pairs), COPY(sinks)));
}

// What a tile needs of each domain; no domains if a producer depends on too much of itself.
static SchedulingProblem compute_needed_instances(SchedulingProblem problem, TileSpec tile) {
  Scop *scop = problem.scop;
  isl_set **needed = PER_DOMAIN(problem, isl_set *);
  for (int i = problem.domains.count - 1; i >= 0; i--) {
    isl_set *instances = problem.domains.items[i].instances;
    isl_aff *row = tile.schedule[i];
    if (row) {
      needed[i] = KEEP(
          scop, isl_set_intersect(COPY(instances),
                                  aff_get_range_set(aff_combine(aff_from_parameter(row, tile.start),
                                                                -1, COPY(row)),
                                                    tile.size)));
      continue;
    }
    isl_set *sources = isl_set_empty(isl_set_get_space(instances));
    FOR_EACH (edge, problem.edges)
      if (edge.from == i && edge.to != i)
        sources = isl_set_union(sources, compute_sources(&edge, needed[edge.to]));
    sources =
        isl_set_remove_divs(isl_set_from_basic_set(isl_set_simple_hull(isl_set_coalesce(sources))));
    needed[i] = KEEP(scop, isl_set_intersect(sources, COPY(instances)));
    FOR_EACH (edge, problem.edges)
      if (edge.from == i && edge.to == i &&
          isl_set_is_subset(KEEP(scop, compute_sources(&edge, needed[i])), needed[i]) !=
              isl_bool_true)
        return (SchedulingProblem){scop};
  }
  problem.edges.count = 0;
  return problem_select(problem, needed);
}

bool schedule_overlapped_tiling(Scheduler s, SchedulingProblem problem) {
  const TuningParameters *parameters = s.parameters;
  int64_t extent;
  PartialSchedule rows = find_output_rows(&s, problem, &extent);
  if (!rows || problem_has_contraction(&s, problem) || !are_tiles_independent(&s, problem, rows))
    return false;
  SCOPED ValueVec temporaries = {};
  collect_unallocated(s.cursor.scope, problem, &temporaries);
  double bytes = 1;
  FOR_EACH (temporary, temporaries)
    bytes += as_temporary(temporary)->kind != TEMPORARY_SCALAR
                 ? estimate_footprint(problem, temporary)
                 : 0;
  int64_t cached_rows = (int64_t)((double)extent * (double)s.target->l2_bytes / 2 / bytes);
  TileSpec tile = {rows,
                   MIN(MAX(cached_rows, parameters->min_strip_rows), parameters->max_strip_rows),
                   scop_get_parameter(problem.scop, nullptr)};
  double max_ops_per_row = (double)parameters->max_recomputation / 100 *
                           count_operations(parameters, problem) / (double)extent;
  SchedulingProblem needed;
  for (;; tile.size *= 2) {
    needed = compute_needed_instances(problem, tile);
    if (!needed.domains.count || tile.size > extent / 4) return false;
    if (count_operations(parameters, needed) <= max_ops_per_row * (double)tile.size) break;
  }
  add_remark(&s, problem, "is fused by overlapped tiling: tiles of %lld rows recompute their halo",
             (long long)tile.size);
  bool is_parallel = should_parallelize(&s, problem);
  problem = tile_overlapped(&s.cursor, problem, tile, needed, is_parallel);
  s.is_threaded |= is_parallel;
  s.is_blocked = true;
  schedule_problem(s, problem);
  return true;
}
