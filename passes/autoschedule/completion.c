#include "passes/autoschedule/completion.h"
#include "passes/schedule/encoding.h"
#include "passes/schedule/verify.h"

static bool has_labels(const Statement *statement, Op *op) {
  Attr *axes = op_get_attr(op, "axes"), *axis = op_get_attr(op, "axis");
  Attrs labels = axes ? axes->elements : (Attrs){&axis, axis != nullptr};
  FOR_EACH (label, labels)
    if (label->kind == ATTR_STRING && find_labelled_dim(statement, label) < 0) return false;
  return true;
}

// Splits the problem into the domains that lack a label of `op` and can run first, those that have
// all its labels, and the rest. Returns false if all or none have them.
static bool separate_labelled(SchedulingProblem problem, Op *op, SchedulingProblem parts[3]) {
  bool *is_first = PER_DOMAIN(problem, bool), *is_labelled = PER_DOMAIN(problem, bool),
       *is_last = PER_DOMAIN(problem, bool);
  FOR_EACH (domain, problem.domains) is_labelled[domain_index] = has_labels(domain.statement, op);
  for (int round = 0; round < problem.domains.count; round++)
    FOR_EACH (edge, problem.edges)
      is_last[edge.to] |= !is_labelled[edge.to] && (is_labelled[edge.from] || is_last[edge.from]);
  for (int i = 0; i < problem.domains.count; i++) is_first[i] = !is_labelled[i] && !is_last[i];
  parts[0] = problem_get_subset(problem, is_first);
  parts[1] = problem_get_subset(problem, is_labelled);
  parts[2] = problem_get_subset(problem, is_last);
  return parts[1].domains.count && parts[1].domains.count < problem.domains.count;
}

static void complete_nodes(Scheduler s, Op *op, SchedulingProblem problem);

// Statements outside the loops that `op` names are distributed, and scheduled automatically.
static void complete_labelled(Scheduler s, Op *op, SchedulingProblem problem,
                              const SchedulingProblem parts[3]) {
  schedule_problem(distribute_first(&s, &problem, parts[0]), parts[0]);
  Scope scope = s.cursor.scope;
  Scheduler inner = distribute_first(&s, &problem, parts[1]);
  if (parts[2].domains.count) {
    s.cursor.last->loc = op->loc;
    verify_node(map_get(&s.cursor.tree->nodes, s.cursor.last), scope);
  }
  complete_nodes(inner, op, parts[1]);
  schedule_problem(s, parts[2]);
}

static void complete_region(Scheduler s, Op *op, const ScheduleNode *node, int region) {
  SchedulingProblem problem = region ? node->after : node->before;
  Op *first = get_first_node(op, region);
  if (!first && !problem.domains.count) return;
  if (!first && op_is(op, &schedule_pack)) {
    schedule_packing(s, node,
                     get_extent(&node->outer.domains.items[0], get_packed_dim(node)) >
                         op_get_int(op, "size"));
    return;
  }
  s.cursor = enter_region(&s.cursor, node, region);
  s.is_blocked |= !op_is(op, &schedule_distribute);
  complete_nodes(s, first, problem);
}

static void complete_nodes(Scheduler s, Op *op, SchedulingProblem problem) {
  for (; op && !scop_has_failed(problem.scop); op = op->next) {
    SchedulingProblem parts[3];
    if (op_is(op, &schedule_source_order) && !op->next) {
      schedule_in_source_order(s, problem);
      return;
    }
    if (separate_labelled(problem, op, parts)) {
      complete_labelled(s, op, problem, parts);
      return;
    }
    Scope scope = s.cursor.scope;
    Op *copy = op_create(s.cursor.tree->module, &(OpState){op->def, op->loc, .attrs = op->attrs});
    const ScheduleNode *node = append_node(&s.cursor, problem, copy);
    if (!verify_node(node, scope)) return;
    s.is_threaded |= node->scope.is_parallel;
    s.preserves_source_order |= node->scope.is_vectorized;
    for (int region = 0; region < op->regions.count; region++) complete_region(s, op, node, region);
    s.is_blocked |= op_is(op, &schedule_pack);
    problem = node->inner;
  }
  schedule_problem(s, problem);
}

void complete_schedule(Scheduler s, Op *nest, SchedulingProblem problem) {
  complete_nodes(s, get_first_node(nest, 0), problem);
}
