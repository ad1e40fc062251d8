#include "passes/loop/statement_groups.h"
#include "ir/core/captures.h"
#include "passes/analysis/mod_ref.h"

enum { MAX_BODY_OPS = 512 };

// A group is identified by the index of its first op.
static void merge_groups(IntVec *group_of, int64_t a, int64_t b) {
  for (int i = 0; i < group_of->count; i++)
    if (group_of->items[i] == MAX(a, b)) group_of->items[i] = MIN(a, b);
}

static void add_op(StatementGroups *groups, Op *op) {
  SCOPED ValueVec captures = {};
  collect_captures(op, &captures);
  IntVec *group_of = &groups->group_of;
  vec_push(group_of, op_is_speculatable(op) && op->results.count ? SHARED : groups->ops.count);
  FOR_EACH (value, captures) {
    int source = INDEX_OF(groups->ops, value->op);
    if (source < 0 || group_of->items[source] == SHARED) continue;
    if (LAST(*group_of) == SHARED) LAST(*group_of) = groups->ops.count;
    merge_groups(group_of, group_of->items[source], LAST(*group_of));
  }
  vec_push(&groups->ops, op);
}

const char *statement_groups_find(Aliases *aliases, Op *loop, StatementGroups *groups) {
  SCOPED_MOD_REF mod_ref = mod_ref_compute(loop);
  if (loop->results.count) return "it has iter_args";
  if (mod_ref.num_outside) return "it may print or stop the program";
  if (!nest_is_within_model_limits(loop)) return too_complex;
  FOR_OPS (op, op_get_body(loop)) {
    if (groups->ops.count > MAX_BODY_OPS) return "its body is too large";
    if (op->next) add_op(groups, op);
  }
  groups->scop = scop_new(aliases, loop, loop);
  FOR_EACH (op, groups->ops) {
    int64_t *group = &groups->group_of.items[op_index];
    if (*group == SHARED) continue;
    *group = *group == op_index ? groups->count++ : groups->group_of.items[*group];
    vec_push(&groups->group_of_statement, *group);
    scop_add(groups->scop, OPS(op));
  }
  if (groups->count < 2) return "its body is a single statement group";
  return scop_compute_dependences(groups->scop, &groups->dependences) ? nullptr : too_complex;
}

void statement_groups_free(StatementGroups *groups) {
  vec_free(&groups->ops);
  vec_free(&groups->group_of);
  vec_free(&groups->group_of_statement);
  vec_free(&groups->dependences);
  scop_free(&groups->scop);
}

bool regenerate_parts(Aliases *aliases, Op *loop, const StatementGroups *groups, const int *part_of,
                      int part_count, TreeBuilder builder) {
  SCOPED_ARENA arena = {};
  Ops *parts = ARENA_NEW(&arena, Ops, part_count);
  for (int part = 0; part < part_count; part++) {
    Op **ops = ARENA_NEW(&arena, Op *, groups->ops.count);
    parts[part].items = ops;
    FOR_EACH (group, groups->group_of)
      if (group == SHARED || part_of[group] == part)
        ops[parts[part].count++] = groups->ops.items[group_index];
  }
  SCOPED OpVec nests = {};
  if (!regenerate_band(aliases, OPS(loop), (OpLists){parts, part_count}, builder, &nests))
    return false;
  FOR_EACH (nest, nests) {
    copy_discardable_attrs(loop, nest);
    compose_and_prune_nest(nest);
  }
  return true;
}
