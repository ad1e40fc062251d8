// How each op treats its tensor operands.
#include "passes/bufferize/plan.h"

bool op_has_tensors(Op *op) {
  FOR_EACH (operand, op->operands)
    if (is_tensor(operand)) return true;
  FOR_EACH (result, op->results)
    if (is_tensor(result)) return true;
  return false;
}

static Access describe_read(Plan *plan, Use *use) { return (Access){.reads = true}; }

static Access describe_shape_query(Plan *plan, Use *use) { return (Access){}; }

static Access describe_view(Plan *plan, Use *use) {
  if (use->index) return (Access){.reads = true};
  return (Access){.aliases = use->user->results,
                  .is_same = use->user->def != &tensor_extract_slice};
}

static Access describe_overwrite(Values results, bool is_whole) {
  return (Access){.reads = !is_whole, .writes = true, .aliases = results, .is_same = true};
}

static Access describe_insertion(Plan *plan, Use *use) {
  Op *op = use->user;
  if (!use->index) return (Access){.reads = true};
  Access access = describe_overwrite(
      op->results, op->def == &bufferization_materialize_in_destination ||
                       (op->def == &tensor_insert_slice &&
                        slice_is_whole(op_get_slice(op), use_value(use)->type->shape)));
  access.must_be_in_place = op->def == &tensor_parallel_insert_slice;
  return access;
}

static Access describe_structured(Plan *plan, Use *use) {
  Structured s;
  get_structured(use->user, &s);
  bool is_used = structured_get_argument(&s, use->index)->first_use;
  if (use->index < s.inputs.count) return (Access){.reads = is_used};
  return describe_overwrite(SLICE(use->user->results, use->index - s.inputs.count, 1),
                            !is_used && affine_map_is_permutation(s.maps.items[use->index]));
}

static Access describe_softmax(Plan *plan, Use *use) {
  return use->index ? describe_overwrite(use->user->results, true) : (Access){.reads = true};
}

static bool writes_every_element(Op *op) {
  Transfer write;
  if (!transfer_of(op, &write) || write.mask || op_is_masked(op) ||
      !affine_map_is_identity(write.map) ||
      !ints_equal(write.vector->type->shape, write.base->type->shape))
    return false;
  int64_t start;
  FOR_EACH (index, write.indices)
    if (!value_get_int(index, &start) || start) return false;
  return true;
}

static Access describe_vector_store(Plan *plan, Use *use) {
  return describe_overwrite(use->user->results, writes_every_element(use->user));
}

static Access describe_to_buffer(Plan *plan, Use *use) {
  return (Access){.reads = true, .writes = !op_get_attr(use->user, "read_only")};
}

static bool runs_at_least_once(Op *loop) {
  if (loop->def == &affine_for) return affine_for_get_trip_count(loop) > 0;
  int64_t lower, upper;
  return loop->def == &scf_for && value_get_int(op_get_operand(loop, 0), &lower) &&
         value_get_int(op_get_operand(loop, 1), &upper) && 0 <= lower && lower < upper;
}

// A loop owns the buffers of its inits while it runs, so its body is analyzed on its own.
static Access describe_loop_init(Plan *plan, Use *use) {
  Op *loop = use->user;
  int position = use->index - (loop->operands.count - get_carried_operands(loop).count);
  Value *argument = get_carried_arguments(op_get_body(loop)).items[position];
  Access access = {.reads = get_tensor_info(plan, argument)->is_read || !runs_at_least_once(loop),
                   .writes = true};
  // Whether that is the same buffer is settled once the body has been analyzed.
  if (position < loop->results.count && is_tensor(loop->results.items[position]))
    access.aliases = SLICE(loop->results, position, 1);
  return access;
}

// An operand of a select, a branch or a terminator.
static Access describe_forwarding(Plan *plan, Use *use) {
  Op *op = use->user;
  bool is_yield = op_has(op, TRAIT_TERMINATOR) && !op->successors.count;
  Op *owner = is_yield ? op_get_parent(op) : op;
  if (is_yield && (is_carrying_loop(owner) || owner->def == &func_func))
    return describe_read(plan, use);
  if (is_yield)
    return (Access){.aliases = SLICE(owner->results, use->index, 1), .must_be_in_place = true};
  SCOPED FlowVec flows = {};
  op->def->flows(op, &flows);
  FOR_EACH (flow, flows)
    if (flow.from == use)
      return (Access){
          .aliases = SLICE(flow.to->op ? op->results : flow.to->block->args, flow.to->index, 1)};
  return describe_read(plan, use);
}

static Access describe_call(Plan *plan, Use *use) {
  Op *call = use->user, *callee = get_rewritten_callee(plan, call);
  if (!callee || get_summary(plan, callee)->is_sealed) return describe_read(plan, use);
  const Summary *summary = get_summary(plan, callee);
  Access access = summary->params[use->index];
  Value **aliases = ARENA_NEW(&plan->arena, Value *, call->results.count);
  access.aliases.items = aliases;
  access.is_same = true;
  FOR_EACH (result, call->results) {
    AliasResult aliasing = summary->aliasing[use->index * call->results.count + result_index];
    if (aliasing != NO_ALIAS) aliases[access.aliases.count++] = result;
    access.is_same &= aliasing != MAY_ALIAS;
  }
  return access;
}

typedef Access AccessRule(Plan *plan, Use *use);

static const struct {
  AccessRule *rule;
  const OpDef *const *ops;
} rules[] = {
    {describe_read, OP_DEFS(&tensor_extract, &vector_transfer_read, &vector_gather, &tensor_empty,
                            &bufferization_alloc_tensor, &bufferization_to_tensor, &arith_constant,
                            &tensor_pad, &tensor_concat, &tensor_splat, &tensor_generate,
                            &tensor_from_elements, &scf_if, &scf_index_switch, &scf_execute_region,
                            &affine_if, &vector_mask, &memref_alloca_scope)},
    {describe_shape_query, OP_DEFS(&tensor_dim, &tensor_rank)},
    {describe_view, OP_DEFS(&tensor_extract_slice, &tensor_cast, &tensor_expand_shape,
                            &tensor_collapse_shape, &tensor_reshape)},
    {describe_insertion,
     OP_DEFS(&tensor_insert, &tensor_insert_slice, &tensor_parallel_insert_slice,
             &bufferization_materialize_in_destination)},
    {describe_vector_store, OP_DEFS(&vector_transfer_write, &vector_scatter)},
    {describe_softmax, OP_DEFS(&linalg_softmax)},
    {describe_to_buffer, OP_DEFS(&bufferization_to_buffer)},
    {describe_loop_init, OP_DEFS(&scf_for, &affine_for, &scf_while, &scf_forall)},
    {describe_forwarding, OP_DEFS(&scf_yield, &scf_condition, &affine_yield, &vector_yield,
                                  &memref_alloca_scope_return, &cf_br, &cf_cond_br, &cf_switch)},
};

// Null for an op that is not bufferizable.
static AccessRule *find_access_rule(Plan *plan, Op *op) {
  if (op_is_structured(op)) return describe_structured;
  if (op->def == &arith_select && !is_tensor(op_get_operand(op, 0))) return describe_forwarding;
  if (op->def == &func_call || op->def == &func_call_indirect || op->def == &func_return)
    return !plan->options.function_boundaries ? nullptr
           : op->def == &func_return          ? describe_read
                                              : describe_call;
  if (op_has(op, TRAIT_TERMINATOR) && !op->successors.count &&
      !is_bufferizable(plan, op_get_parent(op)))
    return nullptr;
  for (int i = 0; i < COUNT_OF(rules); i++)
    for (const OpDef *const *def = rules[i].ops; *def; def++)
      if (*def == op->def) return rules[i].rule;
  return nullptr;
}

bool is_bufferizable(Plan *plan, Op *op) { return find_access_rule(plan, op); }

const Access *get_operand_access(Plan *plan, Use *use) {
  Access *access = map_get(&plan->accesses, use);
  if (access) return access;
  AccessRule *rule = find_access_rule(plan, use->user);
  access = ARENA_NEW(&plan->arena, Access, 1);
  *access =
      rule ? rule(plan, use) : (Access){.reads = true, .writes = use->user->def != &func_return};
  map_set(&plan->accesses, use, access);
  return access;
}

static bool is_read_only_argument(Plan *plan, Value *argument) {
  Op *owner = block_get_parent(argument->block);
  if (argument->block->prev) return false;
  if (owner->def == &scf_forall) {
    // Only its insertions may change the result, and they are what keeps other writes away.
    FOR_USES (use, argument)
      if (use->user->def == &tensor_parallel_insert_slice && use->index) return false;
    return true;
  }
  if (owner->def != &func_func) return !is_carrying_loop(owner);
  Attr *all = op_get_attr(owner, "arg_attrs");
  Attr *writable =
      all ? attrs_find(all->elements.items[argument->index]->entries, "bufferization.writable")
          : nullptr;
  return !plan->options.function_boundaries || get_summary(plan, owner)->is_sealed ||
         (writable && !writable->scalar);
}

bool is_read_only(Plan *plan, Value *value) {
  Op *op = value->op;
  if (!op) return is_read_only_argument(plan, value);
  if (op->def == &bufferization_to_tensor)
    return plan->options.protect_callers || !op_get_attr(op, "writable");
  Op *callee = get_rewritten_callee(plan, op);
  if (callee && !get_summary(plan, callee)->is_sealed)
    return get_summary(plan, callee)->is_read_only[value->index];
  return op->def == &arith_constant || !is_bufferizable(plan, op);
}

Use *get_only_source(Plan *plan, Value *result) {
  Use *source = nullptr;
  if (!result->op) return nullptr;
  FOR_EACH (operand, result->op->operands) {
    Use *use = &result->op->uses[operand_index];
    if (!is_tensor(operand) || !CONTAINS(get_operand_access(plan, use)->aliases, result)) continue;
    if (source) return nullptr;
    source = use;
  }
  return source;
}
