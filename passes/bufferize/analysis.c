// Decides, operand by operand from the last op to the first, whether to work in place. Callees come
// before their callers, and the body of a loop before its inits.
#include "passes/analysis/alias.h"
#include "passes/bufferize/storage.h"
#include <string.h>

void plan_free(Plan *plan) {
  FOR_EACH (entry, plan->tensors) {
    Storage *storage = ((Tensor *)entry.value)->storage;
    while (storage && storage->merged_into) storage = storage->merged_into;
    if (!storage) continue;
    vec_free(&storage->reads.events);
    vec_free(&storage->writes.events);
  }
  Map *maps[] = {&plan->summaries, &plan->accesses, &plan->tensors, &plan->copies,
                 &plan->in_place,  &plan->made,     &plan->types};
  for (int i = 0; i < COUNT_OF(maps); i++) map_free(maps[i]);
  vec_free(&plan->order);
  arena_free(&plan->arena);
}

Tensor *get_tensor_info(Plan *plan, Value *value) {
  if (!map_get(&plan->tensors, value))
    map_set(&plan->tensors, value, ARENA_NEW(&plan->arena, Tensor, 1));
  return map_get(&plan->tensors, value);
}

Summary *get_summary(Plan *plan, Op *function) {
  Summary *summary = map_get(&plan->summaries, function);
  if (summary) return summary;
  Type *type = func_get_type(function);
  summary = ARENA_NEW(&plan->arena, Summary, 1);
  summary->is_sealed =
      plan->options.protect_callers && (symbol_is_public(function) || !op_get_body(function));
  summary->params = ARENA_NEW(&plan->arena, Access, type->inputs.count);
  summary->result_group = ARENA_NEW(&plan->arena, int, type->results.count);
  summary->is_read_only = ARENA_NEW(&plan->arena, bool, type->results.count);
  summary->aliasing =
      ARENA_NEW(&plan->arena, AliasResult, (size_t)type->inputs.count * type->results.count);
  for (int i = 0; i < type->results.count; i++) summary->result_group[i] = i;
  map_set(&plan->summaries, function, summary);
  return summary;
}

Op *get_rewritten_callee(Plan *plan, Op *op) {
  return op->def == &func_call && plan->options.function_boundaries
             ? symbol_resolve(op, op_get_attr(op, "callee"), &plan->pass->symbols)
             : nullptr;
}

static bool forwards_undefined(Plan *plan, Value *result) {
  Op *op = result->op;
  if (op->def == &tensor_empty || op->def == &bufferization_alloc_tensor)
    return !op_get_part(op, "copy");
  bool is_view = op->def == &tensor_extract_slice || op->def == &tensor_cast ||
                 op->def == &tensor_expand_shape || op->def == &tensor_collapse_shape;
  return is_view && get_tensor_info(plan, op_get_operand(op, 0))->is_undefined;
}

static void add_tensors(Analysis *analysis, Op *op) {
  Plan *plan = analysis->plan;
  FOR_EACH (region, op->regions)
    FOR_BLOCKS (block, region)
      FOR_EACH (argument, block->args)
        if (is_tensor(argument)) storage_add(analysis, argument);
  Op *callee = op_has_tensors(op) ? get_rewritten_callee(plan, op) : nullptr;
  FOR_EACH (result, op->results) {
    if (!is_tensor(result)) continue;
    storage_add(analysis, result);
    get_tensor_info(plan, result)->is_undefined = forwards_undefined(plan, result);
    if (callee)
      storage_join(plan, result,
                   op->results.items[get_summary(plan, callee)->result_group[result_index]], false);
  }
}

bool needs_contents(Plan *plan, Use *use) {
  const Access *access = get_operand_access(plan, use);
  if (get_tensor_info(plan, use_value(use))->is_undefined) return false;
  FOR_EACH (alias, access->aliases)
    if (!access->writes && get_tensor_info(plan, alias)->is_read) return true;
  return access->reads;
}

// Records the reads, and merges the alias sets of values that must alias.
static void add_uses(Analysis *analysis, Op *op) {
  Plan *plan = analysis->plan;
  FOR_EACH (operand, op->operands) {
    Use *use = &op->uses[operand_index];
    if (!is_tensor(operand)) continue;
    if (needs_contents(plan, use)) {
      get_tensor_info(plan, operand)->is_read = true;
      storage_add_read(analysis, use);
    }
    if (get_operand_access(plan, use)->must_be_in_place) decide_in_place(analysis, use);
  }
}

static void decide_use(Analysis *analysis, Use *use) {
  Plan *plan = analysis->plan;
  const Access *access = get_operand_access(plan, use);
  if (access->must_be_in_place) return;
  if (plan->options.copy_before_write && access->writes) {
    map_add(&plan->copies, use);
    return;
  }
  Conflict conflict = find_conflict(analysis, use);
  if (!conflict.kind) {
    decide_in_place(analysis, use);
    return;
  }
  map_add(&plan->copies, use);
  report_conflict(plan, use, conflict);
}

static Use *get_use(Op *op, Values group, int position) {
  return &op->uses[group.items + position - op->operands.items];
}

// Whether the operand at `position` has exclusive storage: allocated within its parent op,
// writable, and aliasing no earlier operand and none of `arguments` but `allowed`.
static bool is_exclusive(Analysis *analysis, Op *terminator, int position, Values arguments,
                         Value *allowed) {
  Plan *plan = analysis->plan;
  Values passed = get_carried_operands(terminator);
  Storage *storage = get_storage(plan, passed.items[position]);
  Extent scope = program_order_get_interval(&analysis->program_order, op_get_parent(terminator));
  if (storage->read_only || storage->is_borrowed || storage->definitions.first < scope.first ||
      storage->definitions.last > scope.last)
    return false;
  FOR_EACH (argument, arguments)
    if (argument != allowed && is_tensor(argument) && get_storage(plan, argument) == storage)
      return false;
  FOR_EACH (other, SLICE(passed, 0, position))
    if (is_tensor(other) && get_storage(plan, other) == storage &&
        !map_get(&plan->copies, get_use(terminator, passed, other_index)))
      return false;
  return true;
}

static void copy_yielded_operand(Plan *plan, Op *terminator, int position, const char *reason) {
  Use *use = get_use(terminator, get_carried_operands(terminator), position);
  map_add(&plan->copies, use);
  pass_remark(plan->pass, terminator, "operand #%d is bufferized out of place: %s", use->index,
              reason);
}

static bool aliases_any(Plan *plan, Value *value, Values others) {
  FOR_EACH (other, others)
    if (is_tensor(other) && get_storage(plan, other) == get_storage(plan, value)) return true;
  return false;
}

// Whether every region passes on just the buffer that it got at this position.
static bool keeps_buffer(Plan *plan, Op *loop, int position) {
  if (loop->def == &scf_forall) return true;
  FOR_EACH (region, loop->regions) {
    Values arguments = get_carried_arguments(region->first),
           passed = get_carried_operands(region->first->last);
    if (position >= MIN(arguments.count, passed.count) ||
        arguments.items[position]->type != passed.items[position]->type ||
        !is_same_buffer(plan, arguments.items[position], passed.items[position]))
      return false;
  }
  return true;
}

static bool resolve_yielded_operand(Analysis *analysis, Op *loop, Block *body, int position) {
  Plan *plan = analysis->plan;
  Values arguments = get_carried_arguments(body);
  Value *passed = get_carried_operands(body->last).items[position];
  Value *own = position < arguments.count ? arguments.items[position] : nullptr;
  if (!is_tensor(passed) || (own && is_same_buffer(plan, own, passed))) return true;
  if (loop->def != &scf_while && plan->options.loops_copy_back &&
      type_has_static_shape(passed->type)) {
    map_add(&plan->in_place, loop->results.items[position]);
    pass_remark(plan->pass, body->last, "operand #%d is copied into the buffer of its iter_arg",
                position);
    if (aliases_any(plan, passed, arguments))
      copy_yielded_operand(plan, body->last, position,
                           "it is in an iter_arg that is about to be overwritten");
    return true;
  }
  if (!is_exclusive(analysis, body->last, position, arguments, own))
    copy_yielded_operand(plan, body->last, position, "the next iteration may write it");
  return plan->options.loops_return_allocs || type_has_static_shape(passed->type) ||
         op_report_error(body->last,
                         "passes on operand #%d in another buffer than its iter_arg's, which "
                         "needs allow-return-allocs-from-loops",
                         position);
}

// Makes sure that each iteration has the buffers of its arguments to itself.
static bool resolve_loop(Analysis *analysis, Op *loop) {
  Plan *plan = analysis->plan;
  FOR_EACH (result, loop->results)
    if (is_tensor(result) && keeps_buffer(plan, loop, result_index))
      map_add(&plan->in_place, result);
  FOR_EACH (region, loop->regions)
    for (int i = 0; i < get_carried_operands(region->first->last).count; i++)
      if (!resolve_yielded_operand(analysis, loop, region->first, i)) return false;
  FOR_EACH (init, get_carried_operands(loop)) {
    Access *access =
        map_get(&plan->accesses, get_use(loop, get_carried_operands(loop), init_index));
    if (is_tensor(init) && access->aliases.count)
      access->is_same = map_get(&plan->in_place, access->aliases.items[0]);
  }
  return true;
}

// The result of a conditional is the same buffer as its alternatives, if they all are.
static void resolve_alternatives(Plan *plan, Op *op) {
  SCOPED FlowVec flows = {};
  SCOPED_MAP sources = {}, mixed = {};
  op->def->flows(op, &flows);
  FOR_EACH (flow, flows) {
    Value *source = use_value(flow.from), *other = map_get(&sources, flow.to);
    if (!is_tensor(source) || flow.to->op != op) continue;
    if (map_get(&plan->copies, flow.from) || (other && !is_same_buffer(plan, source, other)))
      map_add(&mixed, flow.to);
    map_set(&sources, flow.to, source);
  }
  FOR_EACH (result, op->results)
    if (map_get(&sources, result) && !map_get(&mixed, result))
      storage_join(plan, result, map_get(&sources, result), true);
}

// A tensor is a snapshot, so it may stay in the memref only while nothing changes that.
static void resolve_to_tensor(Analysis *analysis, Aliases *aliases, Op *op) {
  Plan *plan = analysis->plan;
  const ProgramOrder *program_order = &analysis->program_order;
  Extent live = extents_join(program_order_get_interval(program_order, op),
                             get_storage(plan, op_get_result(op))->reads.extent);
  if (program_order->has_branches) live = (Extent){0, INT32_MAX};
  for (int i = live.first; i <= MIN(live.last, program_order->ops.count - 1); i++) {
    Op *other = program_order->ops.items[i];
    if (other == op || other->def == &tensor_parallel_insert_slice || !i ||
        (other->regions.count && !op_is_structured(other)) ||
        !may_affect(aliases, other, EFFECT_WRITE | EFFECT_FREE, op_get_operand(op, 0)))
      continue;
    map_add(&plan->copies, &op->uses[0]);
    pass_remark(plan->pass, op,
                "the tensor is bufferized out of place: '%s' at line %d may change the memref",
                other->def->name, other->loc.line);
    return;
  }
}

static void resolve_to_tensor_ops(Analysis *analysis, Op *scope) {
  SCOPED_ALIASES *aliases = nullptr;
  FOR_EACH (op, analysis->program_order.ops) {
    if (op->def != &bufferization_to_tensor || scope->def != &func_func) continue;
    if (!aliases) aliases = aliases_new(analysis->plan->pass, scope);
    resolve_to_tensor(analysis, aliases, op);
  }
}

static void summarize_result(Plan *plan, Op *function, Op *exit, int position, bool is_first) {
  Summary *summary = get_summary(plan, function);
  Value *returned = op_get_operand(exit, position);
  Storage *storage = get_storage(plan, returned);
  Values arguments = op_get_body(function)->args;
  summary->is_read_only[position] |= storage->read_only != nullptr;
  if (storage->is_borrowed)
    copy_yielded_operand(plan, exit, position, "its memref may be modified or freed");
  FOR_EACH (argument, arguments) {
    AliasResult *known = &summary->aliasing[argument_index * exit->operands.count + position];
    AliasResult here = !is_tensor(argument) || get_storage(plan, argument) != storage ? NO_ALIAS
                       : is_same_buffer(plan, argument, returned) && !storage->is_borrowed
                           ? MUST_ALIAS
                           : MAY_ALIAS;
    *known = is_first || *known == here ? here : MAY_ALIAS;
  }
  int *groups = summary->result_group;
  FOR_EACH (other, SLICE(exit->operands, 0, position)) {
    if (!is_tensor(other) || get_storage(plan, other) != storage) continue;
    int kept = MIN(groups[position], groups[other_index]),
        dropped = MAX(groups[position], groups[other_index]);
    for (int i = 0; i < exit->operands.count; i++)
      if (groups[i] == dropped) groups[i] = kept;
  }
}

static void summarize_function(Analysis *analysis, Op *function) {
  Plan *plan = analysis->plan;
  Summary *summary = get_summary(plan, function);
  Values arguments = op_get_body(function)->args;
  FOR_EACH (argument, arguments)
    if (is_tensor(argument))
      summary->params[argument_index] = (Access){get_tensor_info(plan, argument)->is_read,
                                                 get_storage(plan, argument)->writes.events.count};
  bool is_first = true;
  FOR_BLOCKS (block, function->regions.items[0]) {
    if (block->last->def != &func_return) continue;
    FOR_EACH (returned, block->last->operands) {
      if (!is_tensor(returned)) continue;
      if (!summary->is_sealed)
        summarize_result(plan, function, block->last, returned_index, is_first);
      else if (!is_exclusive(analysis, block->last, returned_index, arguments, nullptr))
        copy_yielded_operand(plan, block->last, returned_index, "the caller will own it");
    }
    is_first = false;
  }
}

static void summarize_declaration(Plan *plan, Op *function) {
  Attr *all = op_get_attr(function, "arg_attrs");
  for (int i = 0; i < func_get_type(function)->inputs.count; i++) {
    Attr *declared =
        all ? attrs_find(all->elements.items[i]->entries, "bufferization.access") : nullptr;
    const char *access = declared && declared->kind == ATTR_STRING ? declared->bytes : "read-write";
    get_summary(plan, function)->params[i] =
        (Access){strstr(access, "read"), strstr(access, "write")};
  }
}

static bool decide_all(Analysis *analysis) {
  Plan *plan = analysis->plan;
  Ops ops = analysis->program_order.ops.span;
  FOR_EACH (op, ops) add_tensors(analysis, op);
  for (int i = ops.count - 1; i > 0; i--) add_uses(analysis, ops.items[i]);
  for (int i = ops.count - 1; i > 0; i--) {
    Op *op = ops.items[i];
    if (!op_has_tensors(op)) continue;
    if (is_carrying_loop(op) && !resolve_loop(analysis, op)) return false;
    FOR_EACH (operand, op->operands)
      if (is_tensor(operand)) decide_use(analysis, &op->uses[operand_index]);
    if (op->def->flows && !is_carrying_loop(op) && is_bufferizable(plan, op))
      resolve_alternatives(plan, op);
  }
  return true;
}

static bool analyze_scope(Plan *plan, Op *scope) {
  Analysis analysis = {plan};
  program_order_compute(&analysis.program_order, scope);
  bool ok = decide_all(&analysis);
  if (ok) resolve_to_tensor_ops(&analysis, scope);
  if (ok && scope->def == &func_func && plan->options.function_boundaries) {
    if (op_get_body(scope))
      summarize_function(&analysis, scope);
    else
      summarize_declaration(plan, scope);
  }
  program_order_free(&analysis.program_order);
  return ok;
}

// Appends the function to the plan's order, after its callees. One that is reached again meanwhile
// is recursive, and so is called before its summary is known.
static void order_callees_first(Plan *plan, Op *function) {
  Summary *summary = get_summary(plan, function);
  summary->is_sealed |= summary->is_visited && !summary->is_done;
  if (summary->is_visited) return;
  summary->is_visited = true;
  WALK (op, function)
    if (op_has_tensors(op) && get_rewritten_callee(plan, op))
      order_callees_first(plan, get_rewritten_callee(plan, op));
  summary->is_done = true;
  vec_push(&plan->order, function);
}

bool plan_analyze(Plan *plan, Op *root) {
  WALK (op, root) {
    if (op->def == &func_func) order_callees_first(plan, op);
    if (op->def != &func_constant) continue;
    get_summary(plan, symbol_resolve(op, op_get_attr(op, "value"), &plan->pass->symbols))
        ->is_sealed = true;
  }
  if (root->def != &func_func) vec_push(&plan->order, root);
  FOR_EACH (scope, plan->order)
    if (!analyze_scope(plan, scope)) return false;
  return true;
}
