#include "passes/autoschedule/remarks.h"
#include "passes/schedule/encoding.h"

const char *describe_memref(Value *memref) {
  Context *ctx = memref->type->ctx;
  if (is_temporary(memref)) return "a temporary";
  return memref->name
             ? intern_printf(ctx, "`%%%s`", memref->name)
             : intern_printf(ctx, "the memref of line %d", value_get_location(memref).line);
}

static bool is_in_nest(const StatementDomain *domain, Op *nest) {
  return domain->statement->loops.count && domain->statement->loops.items[0] == nest;
}

// Whether the node applies to a statement of the nest and, with `needs_other`, to one of another.
static bool has_statement_of(const ScheduleNode *node, Op *nest, bool needs_other) {
  bool has_own = false, has_other = false;
  FOR_EACH (domain, node->outer.domains)
    *(is_in_nest(&domain, nest) ? &has_own : &has_other) = true;
  return has_own && (has_other || !needs_other);
}

// Appends the transformations that the tree applies to the nest.
static void list_transformations(const ScheduleTree *tree, Op *nest, Text *text) {
  static const struct {
    const OpDef *def;
    const char *participle;
  } kinds[] = {{nullptr, "fused"},
               {&schedule_parallel, "parallelized"},
               {&schedule_wavefront, "parallelized in a wavefront"},
               {&schedule_tile, "tiled"},
               {&schedule_pack, "packed"},
               {&schedule_microkernel, "register-blocked"},
               {&schedule_vectorize, "vectorized"}};
  for (int i = 0; i < COUNT_OF(kinds); i++) {
    bool applies = false;
    WALK (op, tree->root) {
      const ScheduleNode *node = map_get(&tree->nodes, op);
      applies |= node && (kinds[i].def ? op_is(op, kinds[i].def) : node->tiles.count > 0) &&
                 has_statement_of(node, nest, !kinds[i].def);
    }
    if (applies) text_printf(text, "%s%s", text->size ? ", " : "is ", kinds[i].participle);
  }
}

// Appends the dependence that keeps an innermost loop of the nest scalar, if there is one.
static void explain_source_order(SchedulingProblem problem, Op *nest, Text *text) {
  FOR_EACH (edge, problem.edges) {
    const StatementDomain *from = &problem.domains.items[edge.from],
                          *to = &problem.domains.items[edge.to];
    int depth = get_common_depth(from->statement, to->statement);
    if (!is_in_nest(from, nest) || !depth ||
        get_edge_distance(problem, &edge, depth - 1, depth - 1).max <= 0)
      continue;
    text_printf(text,
                "stays in source order: a loop carries a dependence on %s from line %d to line %d",
                describe_memref(edge.memref), edge.source->loc.line, edge.sink->loc.line);
    if (edge.kind == EDGE_CHAIN && type_is_float(edge.memref->type->element))
      text_add(text, "; --fast-math allows a sum or product to be reordered");
    return;
  }
  text_add(text, "stays in source order: the cost model expects no gain");
}

static const char *describe_nest(const ScheduleTree *tree, Op *nest, bool is_kept, bool is_given) {
  SCOPED_TEXT text = {};
  bool is_live = false;
  FOR_EACH (domain, tree->problem.domains) is_live |= is_in_nest(&domain, nest);
  if (!is_live && !is_kept) return "is removed: nothing reads what it writes";
  list_transformations(tree, nest, &text);
  if (is_given)
    text_add(&text, text.size ? ", by the given schedule" : "follows the given schedule");
  else if (!text.size)
    explain_source_order(tree->problem, nest, &text);
  return intern(op_get_context(nest), text_get_string(&text));
}

void describe_schedule(const ScheduleTree *tree, bool is_kept, bool is_given, RemarkVec *remarks) {
  Scop *scop = tree->problem.scop;
  for (Op *nest = scop->first; nest != scop->last->next; nest = nest->next) {
    bool has_remark = false;
    FOR_EACH (remark, *remarks) has_remark |= op_contains(nest, remark.op);
    if (op_is(nest, &affine_for) && !has_remark)
      vec_push(remarks, (Remark){nest, describe_nest(tree, nest, is_kept, is_given)});
  }
  // Remarks must not decide whether the schedule is used.
  resume_scop(scop);
}
