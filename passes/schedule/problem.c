#include "passes/schedule/problem.h"
#include "ir/support/graph.h"

typedef VEC(Edge) EdgeVec;

#define KEEP_SPAN(scop, to, from) \
  ((to).count = (from).count, \
   (to).items = arena_copy(&(scop)->arena, (from).items, sizeof *(from).items * (from).count))

static void add_edge(Scop *scop, EdgeVec *edges, Edge edge) {
  if (isl_map_is_empty(edge.pairs) != isl_bool_false) return;
  edge.distances =
      ARENA_NEW(&scop->arena, Distance *,
                isl_map_dim(edge.pairs, isl_dim_in) * isl_map_dim(edge.pairs, isl_dim_out));
  vec_push(edges, edge);
}

static EdgeKind classify_edge(const Statement *a, const Access *x, const Statement *b,
                              const Access *y) {
  if (!x->is_accumulator || !y->is_accumulator) return EDGE_ORDER;
  if (a->combiner && a->combiner == b->combiner) return EDGE_COMMUTING;
  return a == b ? EDGE_CHAIN : EDGE_ORDER;
}

// Adds one edge for each memref and kind.
static void connect_statements(Scop *scop, Statements statements, EdgeVec *edges, int from,
                               int to) {
  Statement *a = statements.items[from], *b = statements.items[to];
  SCOPED EdgeVec found = {};
  FOR_EACH (x, a->accesses)
    FOR_EACH (y, b->accesses) {
      // An accumulator's load conflicts with nothing that its store does not.
      if (x.memref != y.memref || (x.is_accumulator && !x.is_write) ||
          (y.is_accumulator && !y.is_write))
        continue;
      Edge edge = {from,
                   to,
                   classify_edge(a, &x, b, &y),
                   x.memref,
                   compute_access_conflicts(scop, a, &x, b, &y),
                   x.op,
                   y.op};
      for (Edge *same = found.items; edge.pairs && same && same < found.items + found.count; same++)
        if (same->kind == edge.kind && same->memref == edge.memref) {
          same->pairs = KEEP(scop, isl_map_union(COPY(same->pairs), COPY(edge.pairs)));
          edge.pairs = nullptr;
        }
      if (edge.pairs) vec_push(&found, edge);
    }
  FOR_EACH (edge, found) {
    edge.pairs = KEEP(scop, isl_map_coalesce(isl_map_intersect(
                                COPY(edge.pairs), COPY(compute_program_order(scop, a, b)))));
    add_edge(scop, edges, edge);
  }
}

static void connect_all(Scop *scop, Statements statements, EdgeVec *edges) {
  FOR_EACH (a, statements)
    FOR_EACH (b, statements)
      if (a_index < b_index || get_common_depth(a, b))
        connect_statements(scop, statements, edges, a_index, b_index);
}

static SchedulingProblem create_problem(Scop *scop, Statements statements, const EdgeVec *edges) {
  SchedulingProblem problem = {scop, .domains.count = statements.count};
  problem.domains.items = PER_DOMAIN(problem, StatementDomain);
  isl_set **sets = PER_DOMAIN(problem, isl_set *);
  FOR_EACH (statement, statements) {
    const char *name = intern_printf(op_get_context(scop->first), "S%d", statement_index);
    problem.domains.items[statement_index] = domain_new(scop, name, statement, statement->domain);
    sets[statement_index] = statement->domain;
  }
  KEEP_SPAN(scop, problem.edges, *edges);
  return problem_select(problem, sets);
}

SchedulingProblem problem_from_statements(Scop *scop, Statements statements) {
  SCOPED EdgeVec edges = {};
  connect_all(scop, statements, &edges);
  return create_problem(scop, statements, &edges);
}

SchedulingProblem problem_from_dependences(Scop *scop, const DependenceVec *dependences) {
  SCOPED EdgeVec edges = {};
  FOR_EACH (d, *dependences)
    add_edge(scop, &edges,
             (Edge){INDEX_OF(scop->statements, d.from), INDEX_OF(scop->statements, d.to),
                    EDGE_ORDER, d.source->memref, d.pairs, d.source->op, d.sink->op});
  return create_problem(scop, scop->statements.span, &edges);
}

SchedulingProblem problem_from_instances(Scop *scop, const char *name, Statement *statement,
                                         isl_set *instances) {
  StatementDomain domain = domain_new(scop, name, statement, instances);
  return problem_select((SchedulingProblem){scop, {&domain, 1}}, &instances);
}

SchedulingProblem recompute_dependences(SchedulingProblem problem) {
  if (problem.omits_dependences) return problem;
  SCOPED StatementVec statements = {};
  SCOPED EdgeVec edges = {};
  FOR_EACH (domain, problem.domains) {
    Statement *statement = statement_clone(problem.scop, domain.statement);
    statement->domain = domain.instances;
    // Domains are in program order, which orders the instances of one iteration.
    statement->id = domain_index;
    vec_push(&statements, statement);
  }
  connect_all(problem.scop, statements.span, &edges);
  KEEP_SPAN(problem.scop, problem.edges, edges);
  return problem;
}

static StatementDomain create_part(Scop *scop, StatementDomain whole, Sets parts, int position) {
  if (parts.count == 1 && parts.items[0] == whole.instances) return whole;
  const char *name =
      parts.count == 1 ? whole.name
                       : intern_printf(op_get_context(scop->first), "%s.%d", whole.name, position);
  StatementDomain part = domain_new(scop, name, whole.statement, parts.items[position]);
  for (int dim = 0; dim < statement_get_depth(whole.statement); dim++)
    if (whole.extents[dim] == 1) part.extents[dim] = 1;
  return part;
}

SchedulingProblem problem_split(SchedulingProblem problem, const Sets *parts) {
  Scop *scop = problem.scop;
  SCOPED VEC(StatementDomain) domains = {};
  SCOPED EdgeVec edges = {};
  int *first = PER_DOMAIN(problem, int);
  FOR_EACH (old, problem.domains) {
    first[old_index] = domains.count;
    for (int i = 0; i < parts[old_index].count; i++)
      vec_push(&domains, create_part(scop, old, parts[old_index], i));
  }
  FOR_EACH (old, problem.edges)
    FOR_EACH (source, parts[old.from])
      FOR_EACH (sink, parts[old.to]) {
        Edge edge = old;
        edge.from = first[old.from] + source_index;
        edge.to = first[old.to] + sink_index;
        if (source == problem.domains.items[old.from].instances &&
            sink == problem.domains.items[old.to].instances) {
          vec_push(&edges, edge);
          continue;
        }
        edge.pairs = isl_map_intersect_range(
            isl_map_intersect_domain(COPY(old.pairs), COPY(source)), COPY(sink));
        edge.pairs = KEEP(scop, isl_map_coalesce(edge.pairs));
        add_edge(scop, &edges, edge);
      }
  KEEP_SPAN(scop, problem.domains, domains);
  KEEP_SPAN(scop, problem.edges, edges);
  return problem;
}

SchedulingProblem problem_select(SchedulingProblem problem, isl_set *const *sets) {
  Sets *parts = PER_DOMAIN(problem, Sets);
  FOR_EACH (domain, problem.domains) {
    isl_set *set = sets[domain_index];
    if (set && set != domain.instances)
      set = KEEP(problem.scop, isl_set_intersect(COPY(set), COPY(domain.instances)));
    if (set) parts[domain_index] = split_into_convex_parts(problem.scop, set);
  }
  return problem_split(problem, parts);
}

SchedulingProblem problem_get_subset(SchedulingProblem problem, const bool *is_member) {
  Sets *parts = PER_DOMAIN(problem, Sets);
  for (int i = 0; i < problem.domains.count; i++)
    parts[i] = (Sets){&problem.domains.items[i].instances, is_member[i]};
  return problem_split(problem, parts);
}

SchedulingProblem get_domain_problem(SchedulingProblem problem, int position) {
  bool *is_member = PER_DOMAIN(problem, bool);
  is_member[position] = true;
  return problem_get_subset(problem, is_member);
}

SchedulingProblem problem_join(SchedulingProblem whole, ProblemList parts) {
  if (parts.count == 1) return parts.items[0];
  bool *is_member = PER_DOMAIN(whole, bool);
  FOR_EACH (part, parts)
    FOR_EACH (domain, whole.domains) is_member[domain_index] |= find_domain(part, domain.name) >= 0;
  return problem_get_subset(whole, is_member);
}

SchedulingProblem problem_clone(SchedulingProblem problem) {
  SchedulingProblem clone = problem;
  KEEP_SPAN(problem.scop, clone.domains, problem.domains);
  return clone;
}

// Returns the position of a domain whose component runs next, or -1 after the last.
static int choose_next_domain(SchedulingProblem problem, const int *components, const bool *is_done,
                              int previous) {
  bool *is_blocked = PER_DOMAIN(problem, bool);
  FOR_EACH (edge, problem.edges)
    is_blocked[components[edge.to]] |= edge.kind != EDGE_COMMUTING &&
                                       !is_done[components[edge.from]] &&
                                       components[edge.from] != components[edge.to];
  int count = problem.domains.count, first = 0, reader = count;
  while (first < count && (is_done[components[first]] || is_blocked[components[first]])) first++;
  if (first == count) return -1;
  // A temporary is read as soon as possible, so that its users stay adjacent.
  FOR_EACH (edge, problem.edges)
    if (components[edge.from] == previous && edge.memref && is_temporary(edge.memref) &&
        !is_done[components[edge.to]] && !is_blocked[components[edge.to]])
      reader = MIN(reader, edge.to);
  // Single instances go first, since they would separate loops that could be fused.
  return reader < count && get_free_dims(&problem.domains.items[first]) ? reader : first;
}

ProblemList find_components(SchedulingProblem problem) {
  SCOPED GraphEdgeVec edges = {};
  FOR_EACH (edge, problem.edges)
    if (edge.kind != EDGE_COMMUTING) vec_push(&edges, (GraphEdge){edge.from, edge.to});
  int *components = PER_DOMAIN(problem, int);
  graph_find_components(problem.domains.count, edges.span, components);
  ProblemList ordered = {PER_DOMAIN(problem, SchedulingProblem), 0};
  bool *is_done = PER_DOMAIN(problem, bool), *is_member = PER_DOMAIN(problem, bool);
  for (int current = -1, next;
       (next = choose_next_domain(problem, components, is_done, current)) >= 0;) {
    current = components[next];
    is_done[current] = true;
    for (int i = 0; i < problem.domains.count; i++) is_member[i] = components[i] == current;
    ordered.items[ordered.count++] = problem_get_subset(problem, is_member);
  }
  return ordered;
}

int find_domain(SchedulingProblem problem, const char *name) {
  FOR_EACH (domain, problem.domains)
    if (domain.name == name) return domain_index;
  return -1;
}

int find_main_domain(SchedulingProblem problem) {
  int main = 0;
  FOR_EACH (domain, problem.domains) {
    double excess = get_volume(&domain) - get_volume(&problem.domains.items[main]);
    if (excess > 0 || (excess == 0 && !get_reduction_dims(&problem.domains.items[main])))
      main = domain_index;
  }
  return main;
}

static bool has_access(SchedulingProblem problem, Value *memref, bool may_write) {
  FOR_EACH (domain, problem.domains)
    FOR_EACH (access, domain.statement->accesses)
      if (access.memref == memref && (may_write || !access.is_write)) return true;
  return false;
}

bool problem_accesses(SchedulingProblem problem, Value *memref) {
  return has_access(problem, memref, true);
}

bool problem_reads(SchedulingProblem problem, Value *memref) {
  return has_access(problem, memref, false);
}

bool problem_is_reduction(SchedulingProblem problem) {
  FOR_EACH (edge, problem.edges)
    if (edge.kind == EDGE_ORDER) return false;
  return problem.domains.count == 1 && get_reduction_dims(&problem.domains.items[0]);
}

bool is_idempotent(SchedulingProblem problem) {
  FOR_EACH (domain, problem.domains)
    FOR_EACH (access, domain.statement->accesses)
      if (access.is_write && (!access.index || problem_reads(problem, access.memref))) return false;
  return true;
}

isl_set *compute_elements(SchedulingProblem problem, Value *memref, bool only_written) {
  isl_set *used = nullptr;
  FOR_EACH (domain, problem.domains)
    FOR_EACH (access, domain.statement->accesses) {
      if (access.memref != memref || (only_written && !access.is_write)) continue;
      isl_set *elements =
          isl_set_apply(COPY(domain.instances), isl_map_from_multi_aff(COPY(access.index)));
      used = used ? isl_set_union(used, elements) : elements;
    }
  return used ? KEEP(problem.scop, isl_set_coalesce(used)) : nullptr;
}

Distance get_edge_distance(SchedulingProblem problem, const Edge *edge, int from_dim, int to_dim) {
  Scop *scop = problem.scop;
  const Statement *from = problem.domains.items[edge->from].statement,
                  *to = problem.domains.items[edge->to].statement;
  Distance **cached = &edge->distances[from_dim * statement_get_depth(to) + to_dim];
  if (!*cached) {
    *cached = ARENA_NEW(&scop->arena, Distance, 1);
    **cached = compute_pairs_distance(edge->pairs, statement_get_iterator(scop, from, from_dim),
                                      statement_get_iterator(scop, to, to_dim));
  }
  return **cached;
}

Distance compute_distance(SchedulingProblem problem, PartialSchedule schedule) {
  Distance all = {INT64_MAX, INT64_MIN};
  FOR_EACH (edge, problem.edges) {
    Distance one = compute_pairs_distance(edge.pairs, schedule[edge.from], schedule[edge.to]);
    all = (Distance){MIN(all.min, one.min), MAX(all.max, one.max)};
  }
  return all.min > all.max ? (Distance){0, 0} : all;
}

isl_set *compute_schedule_range(SchedulingProblem problem, PartialSchedule schedule) {
  isl_set *values = isl_set_empty(isl_space_set_alloc(problem.scop->isl, 0, 1));
  FOR_EACH (domain, problem.domains)
    if (schedule[domain_index])
      values = isl_set_union(values, isl_set_apply(COPY(domain.instances),
                                                   isl_map_from_aff(COPY(schedule[domain_index]))));
  return KEEP(problem.scop, values);
}

PartialSchedule schedule_from_axis(SchedulingProblem problem, Axis axis) {
  isl_aff **schedule = PER_DOMAIN(problem, isl_aff *);
  FOR_EACH (domain, problem.domains)
    schedule[domain_index] =
        statement_get_iterator(problem.scop, domain.statement, axis[domain_index]);
  return schedule;
}

PartialSchedule schedule_from_dim(SchedulingProblem problem, int dim) {
  int *axis = PER_DOMAIN(problem, int);
  for (int i = 0; i < problem.domains.count; i++) axis[i] = dim;
  return schedule_from_axis(problem, axis);
}

PartialSchedule divide_schedule(SchedulingProblem problem, PartialSchedule schedule, int64_t size) {
  isl_aff **quotients = PER_DOMAIN(problem, isl_aff *);
  for (int i = 0; i < problem.domains.count; i++)
    quotients[i] =
        KEEP(problem.scop, isl_aff_floor(isl_aff_scale_down_ui(COPY(schedule[i]), size)));
  return quotients;
}

PartialSchedule skew_schedule(SchedulingProblem problem, PartialSchedule space, int64_t slope,
                              PartialSchedule time, const int64_t *shifts) {
  isl_aff **skewed = PER_DOMAIN(problem, isl_aff *);
  for (int i = 0; i < problem.domains.count; i++)
    skewed[i] =
        KEEP(problem.scop, aff_add_constant(aff_combine(COPY(time[i]), slope, COPY(space[i])),
                                            shifts ? shifts[i] : 0));
  return skewed;
}

PartialSchedule restrict_schedule(SchedulingProblem whole, PartialSchedule schedule,
                                  SchedulingProblem part) {
  isl_aff **restricted = PER_DOMAIN(part, isl_aff *);
  FOR_EACH (domain, whole.domains) {
    int position = find_domain(part, domain.name);
    if (position >= 0) restricted[position] = schedule[domain_index];
  }
  return restricted;
}
