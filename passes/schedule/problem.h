// What remains to be scheduled at a node of a schedule tree: statement domains, and the dependences
// among them. All of it lives as long as the scop.
#pragma once
#include "passes/analysis/dependence.h"
#include "passes/schedule/domain.h"
#include "passes/schedule/statement.h"

typedef enum {
  EDGE_ORDER,     // any dependence but these:
  EDGE_CHAIN,     // between the updates of one element by one statement
  EDGE_COMMUTING, // between updates that may come in any order, though not at the same time
} EdgeKind;

typedef struct {
  int from, to; // positions of domains
  EdgeKind kind;
  Value *memref; // may be null
  isl_map *pairs;
  Op *source, *sink;    // one pair of conflicting ops, for messages
  Distance **distances; // the cache of get_edge_distance
} Edge;

typedef struct {
  Scop *scop;
  SPAN(StatementDomain) domains; // in program order
  SPAN(Edge) edges;
  bool omits_dependences; // as for code generation, which needs none
} SchedulingProblem;
typedef SPAN(SchedulingProblem) ProblemList;
#define PROBLEMS(...) SPAN_LITERAL(ProblemList, SchedulingProblem, __VA_ARGS__)

// For each domain of a problem: one of its dimensions, or a function of its instances.
typedef const int *Axis;
typedef isl_aff *const *PartialSchedule;

#define PER_DOMAIN(problem, T) ARENA_NEW(&(problem).scop->arena, T, (problem).domains.count)

// All instances of the statements, named S0, S1 and so on. Different memrefs must be different
// storage.
SchedulingProblem problem_from_statements(Scop *scop, Statements statements);
// The same for all statements of a scop whose memrefs may alias, given scop_compute_dependences.
SchedulingProblem problem_from_dependences(Scop *scop, const DependenceVec *dependences);
// Instances that depend on nothing. Each convex part becomes a domain.
SchedulingProblem problem_from_instances(Scop *scop, const char *name, Statement *statement,
                                         isl_set *instances);
// The same domains, with the dependences that their statements have now.
SchedulingProblem recompute_dependences(SchedulingProblem problem);
// Keeps of each domain what lies in its set, if that is not null.
SchedulingProblem problem_select(SchedulingProblem problem, isl_set *const *sets);
// Replaces each domain by its list of convex subsets, none of which is empty.
SchedulingProblem problem_split(SchedulingProblem problem, const Sets *parts);
SchedulingProblem problem_get_subset(SchedulingProblem problem, const bool *is_member);
// The subset with one domain.
SchedulingProblem get_domain_problem(SchedulingProblem problem, int position);
// The domains of `whole` that are in any of `parts`.
SchedulingProblem problem_join(SchedulingProblem whole, ProblemList parts);
// The problem with a list of domains of its own, whose statements may then be replaced.
SchedulingProblem problem_clone(SchedulingProblem problem);
// The strongly connected components, in an order in which they can run.
ProblemList find_components(SchedulingProblem problem);

// The position of the domain with this interned name, or -1.
int find_domain(SchedulingProblem problem, const char *name);
// The position of the domain with the most instances; among equals, a reduction.
int find_main_domain(SchedulingProblem problem);
bool problem_accesses(SchedulingProblem problem, Value *memref);
bool problem_reads(SchedulingProblem problem, Value *memref);
// Whether it is one domain whose instances depend only on earlier updates of their element.
bool problem_is_reduction(SchedulingProblem problem);
// Whether running instances again changes nothing: they read no memref that they write.
bool is_idempotent(SchedulingProblem problem);
// The elements of `memref`, whose accesses must be exact, that are used; null if there are none.
isl_set *compute_elements(SchedulingProblem problem, Value *memref, bool only_written);

Distance get_edge_distance(SchedulingProblem problem, const Edge *edge, int from_dim, int to_dim);
// The dependence distance along `schedule`, over all edges.
Distance compute_distance(SchedulingProblem problem, PartialSchedule schedule);
// The values that `schedule` takes, as a set of one dimension. Skips domains for which it is null.
isl_set *compute_schedule_range(SchedulingProblem problem, PartialSchedule schedule);
PartialSchedule schedule_from_axis(SchedulingProblem problem, Axis axis);
// The same dimension of each domain.
PartialSchedule schedule_from_dim(SchedulingProblem problem, int dim);
// `schedule` divided by `size`, rounded down.
PartialSchedule divide_schedule(SchedulingProblem problem, PartialSchedule schedule, int64_t size);
// `space + slope * time + shift`. `shifts` has one for each domain, or is null.
PartialSchedule skew_schedule(SchedulingProblem problem, PartialSchedule space, int64_t slope,
                              PartialSchedule time, const int64_t *shifts);
// A schedule of `whole`, for the domains that remain of it in `part`.
PartialSchedule restrict_schedule(SchedulingProblem whole, PartialSchedule schedule,
                                  SchedulingProblem part);
