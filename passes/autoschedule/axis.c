#include "passes/autoschedule/axis.h"

// Bounds the backtracking.
enum { MAX_TRIES = 2000 };

static bool spans_matrix(const StatementDomain *domain, const Access *access) {
  return access->index &&
         __builtin_popcount(get_dims_in(access->index) & get_free_dims(domain)) > 1;
}

static bool are_aligned(const StatementDomain *a, int a_dim, const StatementDomain *b, int b_dim) {
  bool share_matrix = false;
  FOR_EACH (x, a->statement->accesses)
    FOR_EACH (y, b->statement->accesses) {
      if (x.memref != y.memref || !spans_matrix(a, &x) || !spans_matrix(b, &y)) continue;
      if (get_dependent_subscripts(&x, a_dim) & get_dependent_subscripts(&y, b_dim)) return true;
      share_matrix = true;
    }
  return !share_matrix;
}

// Whether a backward dependence joins statements that run different ones of their common loops
// along the axis. Ordering them then takes a scalar loop, which is idle but for two iterations.
static bool crosses_common_loops(SchedulingProblem problem, const Edge *edge, const int *dims) {
  const Statement *from = problem.domains.items[edge->from].statement,
                  *to = problem.domains.items[edge->to].statement;
  return from->id > to->id && dims[edge->from] != dims[edge->to] &&
         MAX(dims[edge->from], dims[edge->to]) < get_common_depth(to, from);
}

// Whether the choice for domain `last` is compatible with those for the domains before it.
static bool is_compatible(SchedulingProblem problem, AxisSearch search, const int *dims, int last) {
  FOR_EACH (edge, problem.edges) {
    if (MAX(edge.from, edge.to) != last ||
        (search.kind == AXIS_FORWARD && edge.kind == EDGE_COMMUTING))
      continue;
    if (search.kind == AXIS_PARALLEL && crosses_common_loops(problem, &edge, dims)) return false;
    Distance distance = get_edge_distance(problem, &edge, dims[edge.from], dims[edge.to]);
    if (distance.min < 0 || (search.kind == AXIS_PARALLEL && distance.max > 0)) return false;
  }
  for (int other = 0; search.is_aligned && other < last; other++)
    if (!are_aligned(&problem.domains.items[other], dims[other], &problem.domains.items[last],
                     dims[last]))
      return false;
  return true;
}

static bool choose_dims(SchedulingProblem problem, AxisSearch search, int *dims, int next,
                        int *tries) {
  if (next == problem.domains.count) return true;
  const StatementDomain *domain = &problem.domains.items[next];
  Dims allowed = search.allowed ? search.allowed[next] : get_free_dims(domain);
  FOR_DIMS (dim, allowed & (DIM(statement_get_depth(domain->statement)) - 1)) {
    dims[next] = dim;
    if (++*tries < MAX_TRIES && is_compatible(problem, search, dims, next) &&
        choose_dims(problem, search, dims, next + 1, tries))
      return true;
  }
  return false;
}

Axis find_axis(SchedulingProblem problem, AxisSearch search) {
  int *dims = PER_DOMAIN(problem, int), tries = 0;
  return choose_dims(problem, search, dims, 0, &tries) ? dims : nullptr;
}

Dims *get_other_dims(SchedulingProblem problem, Axis axis) {
  Dims *dims = PER_DOMAIN(problem, Dims);
  FOR_EACH (domain, problem.domains)
    dims[domain_index] = get_free_dims(&domain) & ~DIM(axis[domain_index]);
  return dims;
}

static bool needs_loop(SchedulingProblem problem, int dim) {
  FOR_EACH (domain, problem.domains)
    if (get_extent(&domain, dim) > 1) return true;
  FOR_EACH (edge, problem.edges)
    if (get_edge_distance(problem, &edge, dim, dim).max > 0) return true;
  return false;
}

Axis find_source_axis(SchedulingProblem problem, Axis skipped) {
  int *dims = PER_DOMAIN(problem, int);
  int common =
      get_common_depth(problem.domains.items[0].statement, LAST(problem.domains).statement);
  for (int dim = 0; dim < common; dim++) {
    int skip_count = 0;
    for (int i = 0; i < problem.domains.count; i++) {
      dims[i] = dim;
      skip_count += skipped && skipped[i] == dim;
    }
    if (skip_count < problem.domains.count && needs_loop(problem, dim))
      return skip_count ? nullptr : dims;
  }
  return nullptr;
}

Axis restrict_axis(SchedulingProblem whole, Axis axis, SchedulingProblem part) {
  int *dims = PER_DOMAIN(part, int);
  FOR_EACH (domain, part.domains) dims[domain_index] = axis[find_domain(whole, domain.name)];
  return dims;
}

int64_t get_axis_extent(SchedulingProblem problem, Axis axis) {
  int64_t extent = 1;
  FOR_EACH (domain, problem.domains) extent = MAX(extent, get_extent(&domain, axis[domain_index]));
  return extent;
}

bool axis_is_non_rectangular(SchedulingProblem problem, Axis axis) {
  FOR_EACH (domain, problem.domains)
    if (is_non_rectangular(&domain, DIM(axis[domain_index]))) return true;
  return false;
}

// Whether `part` is `whole` for some values of the parameters, and empty for the others.
static bool is_equal_or_empty(Scop *scop, isl_set *part, isl_set *whole) {
  return isl_set_is_equal(
             part, KEEP(scop, isl_set_intersect_params(COPY(whole), isl_set_params(COPY(part))))) ==
         isl_bool_true;
}

bool axis_has_equal_ranges(SchedulingProblem problem, Axis axis) {
  PartialSchedule schedule = schedule_from_axis(problem, axis);
  isl_set *widest = nullptr;
  FOR_EACH (domain, problem.domains) {
    isl_set *values = compute_schedule_range((SchedulingProblem){problem.scop, {&domain, 1}},
                                             &schedule[domain_index]);
    if (widest && is_equal_or_empty(problem.scop, values, widest)) continue;
    if (widest && !is_equal_or_empty(problem.scop, widest, values)) return false;
    widest = values;
  }
  return true;
}

bool axis_is_temporal(SchedulingProblem problem, Axis axis) {
  FOR_EACH (domain, problem.domains) {
    Access store = LAST(domain.statement->accesses);
    if (!is_temporary(store.memref) && get_stride(&store, axis[domain_index]) != STRIDE_NONE)
      return false;
  }
  return true;
}

bool is_dynamic_axis(SchedulingProblem problem, Axis axis) {
  int main = find_main_domain(problem);
  return get_dynamic_dims(&problem.domains.items[main]) & DIM(axis[main]);
}
