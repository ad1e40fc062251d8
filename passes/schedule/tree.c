// Scopes, and the nodes that only regroup statements.
#include "passes/schedule/expand.h"

Scope create_root_scope(SchedulingProblem problem) {
  Scop *scop = problem.scop;
  Scope scope = {.root = arena_copy(&scop->arena, &problem, sizeof problem), .replication = 1};
  FOR_EACH (parameter, scop->parameters) APPEND_TO_SPAN(scop, scope.symbols, parameter.value);
  FOR_EACH (domain, problem.domains)
    FOR_EACH (access, domain.statement->accesses)
      if (access.memref && !CONTAINS(scope.arrays, access.memref))
        APPEND_TO_SPAN(scop, scope.arrays, access.memref);
  return scope;
}

bool reject_schedule(Scop *scop, Op *op, const char *format, ...) {
  // After a failure of isl, its answers mean nothing.
  if (scop_has_failed(scop)) return false;
  SCOPED_TEXT message = {};
  text_printf(&message, "'%s' ", op->def->name);
  TEXT_ADD_ARGUMENTS(&message, format);
  scop->error =
      (Diagnostic){SEVERITY_ERROR, op->loc, intern(op_get_context(op), text_get_string(&message))};
  scop_set_error(scop);
  return false;
}

bool is_unallocated(Scope scope, Value *memref) {
  if (!memref || !is_temporary(memref)) return false;
  for (const Allocation *a = scope.allocations; a; a = a->outer)
    if (a->temporary == memref) return false;
  return true;
}

void collect_unallocated(Scope scope, SchedulingProblem problem, ValueVec *temporaries) {
  FOR_EACH (domain, problem.domains)
    FOR_EACH (access, domain.statement->accesses)
      if (is_unallocated(scope, access.memref) && !CONTAINS(*temporaries, access.memref))
        vec_push(temporaries, access.memref);
}

// Whether each element is used at only one value of `schedule`.
static bool is_private(SchedulingProblem problem, Value *temporary, PartialSchedule schedule) {
  isl_map *uses = nullptr; // element -> value of the schedule
  bool is_written = false;
  FOR_EACH (domain, problem.domains)
    FOR_EACH (access, domain.statement->accesses) {
      if (access.memref != temporary) continue;
      is_written |= access.is_write;
      isl_map *use = isl_map_intersect_domain(isl_map_from_aff(COPY(schedule[domain_index])),
                                              COPY(domain.instances));
      use = isl_map_apply_domain(use, isl_map_from_multi_aff(COPY(access.index)));
      uses = uses ? isl_map_union(uses, use) : use;
    }
  uses = KEEP(problem.scop, isl_map_coalesce(uses));
  return !is_written || isl_map_is_single_valued(uses) == isl_bool_true;
}

static bool is_shared(const ScheduleNode *node, Value *temporary) {
  // Each tile computes the values that it needs itself.
  if (op_get_attr(node->op, "recompute")) return false;
  FOR_EACH (tile, node->tiles) {
    PartialSchedule schedule = op_is(node->op, &schedule_wavefront)
                                   ? divide_schedule(node->outer, tile.schedule, tile.size)
                                   : tile.schedule;
    if (!is_private(node->outer, temporary, schedule)) return true;
  }
  if (!op_is(node->op, &schedule_distribute))
    return problem_accesses(node->before, temporary) || op_is(node->op, &schedule_microkernel);
  if (!problem_accesses(node->before, temporary) || !problem_accesses(node->inner, temporary))
    return false;
  return isl_set_is_disjoint(compute_elements(node->before, temporary, false),
                             compute_elements(node->inner, temporary, false)) != isl_bool_true;
}

void collect_shared_temporaries(const ScheduleNode *node, ValueVec *temporaries) {
  SCOPED ValueVec unallocated = {};
  collect_unallocated(node->scope, node->outer, &unallocated);
  FOR_EACH (temporary, unallocated)
    if (is_shared(node, temporary)) vec_push(temporaries, temporary);
}

Value *declare_temporary(ScheduleNode *node, Type *element, TemporaryKind kind) {
  Value *temporary = temporary_new(node->outer.scop, element, kind);
  APPEND_TO_SPAN(node->outer.scop, node->scope.arrays, temporary);
  return temporary;
}

void allocate_in_node(ScheduleNode *node, Value *temporary) {
  Scop *scop = node->outer.scop;
  SchedulingProblem users = op_is(node->op, &schedule_allocate) ? node->outer : node->before;
  Allocation allocation = {temporary, users, node->scope.allocations};
  node->scope.allocations = arena_copy(&scop->arena, &allocation, sizeof allocation);
  APPEND_TO_SPAN(scop, node->temporaries, temporary);
}

const StatementDomain *get_only_domain(const ScheduleNode *node) {
  if (node->outer.domains.count == 1) return &node->outer.domains.items[0];
  reject_schedule(node->outer.scop, node->op,
                  "does not fit: it takes one statement, but there are %d; distribute them first",
                  node->outer.domains.count);
  return nullptr;
}

const char *derive_name(const ScheduleNode *node, const StatementDomain *domain,
                        const char *suffix) {
  return intern_printf(op_get_context(node->op), "%s_%s%d", domain->name, suffix,
                       node->scope.arrays.count - 1);
}

static void expand_split(ScheduleNode *node) {
  SchedulingProblem problem = node->outer;
  Attr *name = op_get_attr(node->op, "statement");
  int position = find_domain(problem, intern(name->ctx, name->bytes));
  if (position < 0) {
    reject_schedule(problem.scop, node->op, "does not fit: there is no statement \"%s\" here",
                    name->bytes);
    return;
  }
  Sets subsets = {};
  FOR_EACH (set, op_get_attr(node->op, "sets")->elements)
    APPEND_TO_SPAN(problem.scop, subsets,
                   decode_subset(node, &problem.domains.items[position], set));
  Sets *parts = PER_DOMAIN(problem, Sets);
  for (int i = 0; i < problem.domains.count; i++)
    parts[i] = i == position ? filter_nonempty_sets(problem.scop, subsets)
                             : (Sets){&problem.domains.items[i].instances, 1};
  node->inner = problem_split(problem, parts);
}

static void expand_distribute(ScheduleNode *node) {
  bool *is_member = decode_statements(node, op_get_attr(node->op, "statements")->elements);
  node->before = problem_get_subset(node->outer, is_member);
  for (int i = 0; i < node->outer.domains.count; i++) is_member[i] = !is_member[i];
  node->inner = problem_get_subset(node->outer, is_member);
}

ScheduleNode expand_node(Op *op, Scope scope, SchedulingProblem problem) {
  static const struct {
    const OpDef *def;
    void (*expand)(ScheduleNode *node);
  } cases[] = {
      {&schedule_loop, expand_loop},
      {&schedule_tile, expand_loop},
      {&schedule_parallel, expand_loop},
      {&schedule_vectorize, expand_loop},
      {&schedule_wavefront, expand_wavefront},
      {&schedule_split, expand_split},
      {&schedule_distribute, expand_distribute},
      {&schedule_allocate, expand_allocate},
      {&schedule_promote, expand_promote},
      {&schedule_cache, expand_cache},
      {&schedule_snapshot, expand_snapshot},
      {&schedule_pack, expand_pack},
      {&schedule_microkernel, expand_microkernel},
  };
  SchedulingProblem empty = {problem.scop};
  ScheduleNode node = {op, problem, problem, empty, empty, scope};
  int position = 0;
  while (position < COUNT_OF(cases) && cases[position].def != op->def) position++;
  if (position == COUNT_OF(cases))
    reject_schedule(problem.scop, op, "cannot stand here in a schedule");
  else if (!problem.domains.count)
    reject_schedule(problem.scop, op, "does not fit: no statement is left here");
  else if (!scop_has_failed(problem.scop))
    cases[position].expand(&node);
  if (scop_has_failed(problem.scop)) return (ScheduleNode){op, empty, empty, empty, empty, scope};
  return node;
}

Op *get_first_node(Op *parent, int region) {
  Op *op = op_get_block(parent, region) ? op_get_block(parent, region)->first : nullptr;
  while (op_is(op, &schedule_statement)) op = op->next;
  return op;
}
