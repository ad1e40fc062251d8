// The choice of a strategy for a group of statements: a limited discrepancy search. Strategies are
// tried in the order of how often they win. An alternative is completed greedily, and the search
// ends once the cost is near the ideal.
#include "passes/autoschedule/scheduler.h"
#include "passes/autoschedule/cost_model.h"
#include "passes/autoschedule/fusion.h"

void add_remark(const Scheduler *s, SchedulingProblem problem, const char *format, ...) {
  if (!s->remarks || s->is_blocked || s->preserves_source_order) return;
  SCOPED_TEXT text = {};
  TEXT_ADD_ARGUMENTS(&text, format);
  Op *op = statement_get_op(problem.domains.items[find_main_domain(problem)].statement);
  vec_push(s->remarks, (Remark){op, intern(op_get_context(op), text_get_string(&text))});
}

Scheduler distribute_first(Scheduler *s, SchedulingProblem *problem, SchedulingProblem first) {
  Scheduler inner = *s;
  inner.cursor = distribute_statements(&s->cursor, problem, first);
  return inner;
}

// Promotes the accumulator of a reduction to one element, unless that is a scalar slot already.
static SchedulingProblem promote_if_useful(Scheduler *s, SchedulingProblem problem) {
  const StatementDomain *domain = &problem.domains.items[0];
  if (!problem_is_reduction(problem) || get_reduction_dims(domain) != get_free_dims(domain))
    return problem;
  const Access *accumulator = get_accumulator(domain->statement);
  bool is_slot =
      !isl_multi_aff_size(accumulator->index) &&
      (is_temporary(accumulator->memref) || op_is(accumulator->memref->op, &memref_alloca));
  return is_slot ? problem : promote_accumulator(&s->cursor, problem);
}

// The domains that share more loops with the first one than all domains do.
static SchedulingProblem select_first_nest(SchedulingProblem problem) {
  const Statement *first = problem.domains.items[0].statement;
  int common = get_common_depth(first, LAST(problem.domains).statement);
  bool *is_member = PER_DOMAIN(problem, bool);
  FOR_EACH (domain, problem.domains)
    is_member[domain_index] = !domain_index || get_common_depth(first, domain.statement) > common;
  return problem_get_subset(problem, is_member);
}

bool schedule_in_source_order(Scheduler s, SchedulingProblem problem) {
  if (!problem.domains.count || scop_has_failed(problem.scop)) return true;
  problem = promote_if_useful(&s, problem);
  Axis axis = problem.domains.count ? find_source_axis(problem, nullptr) : nullptr;
  if (axis) {
    problem = tile_axis(&s.cursor, problem, axis, 1);
    return schedule_in_source_order(s, problem);
  }
  if (problem.domains.count < 2) return true;
  SchedulingProblem part = select_first_nest(problem);
  schedule_in_source_order(distribute_first(&s, &problem, part), part);
  return schedule_in_source_order(s, problem);
}

// Keeps the outermost source loop, and schedules its body anew. Always applies.
static bool schedule_outer_loop(Scheduler s, SchedulingProblem problem) {
  problem = promote_if_useful(&s, problem);
  Axis axis = problem.domains.count ? find_source_axis(problem, nullptr) : nullptr;
  if (axis) {
    problem = tile_axis(&s.cursor, problem, axis, 1);
    schedule_problem(s, problem);
  } else if (problem.domains.count > 1) {
    ProblemList components = find_components(problem);
    if (components.count == 1) scop_set_error(problem.scop);
    schedule_parts(s, problem, components);
  }
  return true;
}

// Gives each strongly connected component loops of its own, which may expand scalars to arrays.
static bool schedule_distribution(Scheduler s, SchedulingProblem problem) {
  ProblemList components = find_components(problem);
  if (components.count > 1) schedule_parts(s, problem, components);
  return components.count > 1;
}

// Undoes a fusion of nests, and searches for the schedule of each.
static bool schedule_source_nests(Scheduler s, SchedulingProblem problem) {
  if (problem.domains.count < 2 || find_source_axis(problem, nullptr)) return false;
  s.is_greedy = false;
  while (problem.domains.count > 1 && !find_source_axis(problem, nullptr) &&
         !scop_has_failed(problem.scop)) {
    SchedulingProblem nest = select_first_nest(problem);
    schedule_problem(distribute_first(&s, &problem, nest), nest);
  }
  schedule_problem(s, problem);
  return true;
}

static Strategy *const strategies[] = {
    schedule_contraction,     schedule_pivot_splitting,  schedule_blocked_reduction,
    schedule_parallel_loops,  schedule_vector_reduction, schedule_wavefront_vectorization,
    schedule_temporal_tiling, schedule_outer_loop,       schedule_distribution,
    schedule_in_source_order,
};

// Returns false if the strategy does not apply.
static bool build_candidate(Scheduler s, SchedulingProblem problem, Strategy *strategy,
                            Candidate *candidate) {
  bool is_ranked = !s.is_greedy;
  s.cursor = candidate->subtree = begin_subtree(&s.cursor);
  if (s.remarks) s.remarks = &candidate->remarks;
  // Below any other strategy, an alternative would undo what that one has planned for.
  s.is_greedy |= strategy != schedule_outer_loop;
  if (!strategy(s, problem)) return false;
  if (is_ranked && !scop_has_failed(problem.scop))
    candidate->cost = estimate_cost(&s, s.cursor.block, problem);
  return true;
}

void renew_quota(Scop *scop) { isl_ctx_reset_operations(scop->isl); }

void resume_scop(Scop *scop) {
  isl_ctx_resume(scop->isl);
  isl_ctx_reset_error(scop->isl);
  scop->error = (Diagnostic){};
  renew_quota(scop);
}

bool try_alternative(Scheduler s, SchedulingProblem problem, Strategy *strategy, double best_cost,
                     Candidate *candidate) {
  Scop *scop = problem.scop;
  double max_cost = best_cost * 100 / (double)s.parameters->search_margin;
  if (estimate_min_cost(&s, problem, strategy == schedule_in_source_order) >= max_cost ||
      scop_has_failed(scop))
    return false;
  // An alternative has a quota of its own, and only fails itself.
  unsigned long quota = isl_ctx_get_max_operations(scop->isl);
  isl_ctx_set_max_operations(scop->isl, quota / 4 + 1);
  renew_quota(scop);
  s.is_greedy = true;
  bool applies = build_candidate(s, problem, strategy, candidate);
  if (applies && !scop_has_failed(scop))
    candidate->cost = estimate_cost(&s, candidate->subtree.block, problem);
  bool is_better = applies && !scop_has_failed(scop) && candidate->cost < max_cost;
  isl_ctx_set_max_operations(scop->isl, quota);
  resume_scop(scop);
  return is_better;
}

// Returns whether the strategy's tree has replaced `*best`.
static bool keep_better(Scheduler s, SchedulingProblem problem, Strategy *strategy,
                        Candidate *best) {
  Candidate other = {};
  bool is_better = try_alternative(s, problem, strategy, best->cost, &other);
  vec_free(is_better ? &best->remarks : &other.remarks);
  if (is_better) *best = other;
  return is_better;
}

void schedule_group(Scheduler s, SchedulingProblem problem) {
  if (!problem.domains.count || scop_has_failed(problem.scop)) return;
  if (s.preserves_source_order ||
      (problem.domains.count == 1 && !get_free_dims(&problem.domains.items[0]))) {
    schedule_outer_loop(s, problem);
    return;
  }
  Candidate best = {};
  int next = 0;
  for (int64_t rank = s.is_greedy ? 1 : s.parameters->strategy_rank;
       rank && next < COUNT_OF(strategies);) {
    best.remarks.count = 0;
    rank -= build_candidate(s, problem, strategies[next++], &best);
  }
  for (; !s.is_greedy && s.parameters->strategy_rank == 1 && next < COUNT_OF(strategies); next++) {
    bool is_better = keep_better(s, problem, strategies[next], &best);
    // One nest may be what makes the whole group lose against the source order.
    if (is_better && strategies[next] == schedule_in_source_order)
      keep_better(s, problem, schedule_source_nests, &best);
  }
  attach_subtree(&s.cursor, &best.subtree);
  if (s.remarks) vec_append(s.remarks, best.remarks);
  vec_free(&best.remarks);
}

void schedule_parts(Scheduler s, SchedulingProblem whole, ProblemList parts) {
  FOR_EACH (part, parts) schedule_group(distribute_first(&s, &whole, part), part);
}

void schedule_problem(Scheduler s, SchedulingProblem problem) {
  if (problem.domains.count < 2)
    schedule_group(s, problem);
  else if (!scop_has_failed(problem.scop))
    schedule_components(s, problem, find_components(problem));
}
