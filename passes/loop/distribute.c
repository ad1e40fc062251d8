// Loop distribution.
//
//   for i              for i
//     a[i] = ...   =>    a[i] = ...
//     b[i] = a[i]      for i
//                        b[i] = a[i]
//
// Legal if every dependence between two of the new loops runs from the earlier to the later one, so
// each strongly connected component of the dependence graph stays in one loop.
#include "ir/support/graph.h"
#include "passes/loop/statement_groups.h"

// Numbers the new loop of each statement group: its strongly connected component in the dependence
// graph. Returns the number of loops.
static int assign_loops(const StatementGroups *groups, int *loop_of) {
  const int64_t *group_of = groups->group_of_statement.items;
  SCOPED GraphEdgeVec edges = {};
  FOR_EACH (dependence, groups->dependences)
    vec_push(&edges,
             (GraphEdge){(int)group_of[dependence.from->id], (int)group_of[dependence.to->id]});
  return graph_find_components(groups->count, edges.span, loop_of);
}

static void append_separate_loops(Cursor *cursor, SchedulingProblem *problem, const void *data) {
  while (problem->domains.count) {
    bool *is_member = PER_DOMAIN(*problem, bool);
    FOR_EACH (domain, problem->domains)
      is_member[domain_index] = domain.statement == problem->domains.items[0].statement;
    SchedulingProblem first = problem_get_subset(*problem, is_member);
    Cursor part = distribute_statements(cursor, problem, first);
    tile_dim(&part, first, 0, 1);
  }
}

static const char *find_backward_dependence(const StatementGroups *groups) {
  const int64_t *group = groups->group_of_statement.items;
  FOR_EACH (dependence, groups->dependences)
    if (group[dependence.from->id] > group[dependence.to->id])
      return dependence_to_text(&dependence);
  return too_complex;
}

static bool distribute_loop(Pass *pass, Aliases *aliases, Op *loop) {
  SCOPED_STATEMENT_GROUPS groups = {};
  const char *obstacle = statement_groups_find(aliases, loop, &groups);
  if (obstacle) return pass_decline(pass, loop, "not distributed: %s", obstacle);
  int *loop_of = ARENA_NEW(&groups.scop->arena, int, groups.count);
  int count = assign_loops(&groups, loop_of);
  if (count < 2)
    return pass_decline(pass, loop, "not distributed: %s", find_backward_dependence(&groups));
  if (!regenerate_parts(aliases, loop, &groups, loop_of, count,
                        (TreeBuilder){append_separate_loops}))
    return pass_decline(pass, loop, "not distributed: its bounds are not affine");
  pass_remark(pass, loop, "distributed into %d loops", count);
  return true;
}

static bool run_pass(Pass *pass, Op *function) {
  SCOPED OpVec loops = {};
  collect_postorder(function, &affine_for, &loops);
  return transform_loops(pass, function, loops.span, distribute_loop, "loops distributed");
}

const PassDef distribute_pass = {"affine-loop-distribute",
                                 "Splits loops into as many as their dependences allow.",
                                 OPTIONS(LOOP_SELECTION_OPTION), true, run_pass};
