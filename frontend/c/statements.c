// Translates statements other than loops. A jump sets flags, which guard the statements after it.
#include "frontend/c/translator.h"

void store_flag(Translator *t, Value *flag, bool value) {
  store_alloca(t, flag, get_constant(t, flag->type->element, -value));
}

static Op *build_condition(Translator *t, Operand truth, Branch *branch) {
  AffineCondition condition = branch->condition;
  AppliedMap applied;
  if (!condition.exprs.count || condition.is_partial || !apply_exprs(t, condition.exprs, &applied))
    return build_scf_if(&t->b, truth.value, NO_TYPES, true);
  SCOPED IntVec is_equality = {};
  for (int i = 0; i < condition.exprs.count; i++)
    vec_push(&is_equality, condition.equality_mask >> i & 1);
  branch->is_swapped = condition.is_negated;
  return build_affine_if(&t->b, integer_set_get(applied.map, is_equality.span), applied.operands,
                         NO_TYPES, true);
}

static void enter_arm(Translator *t, const Branch *branch, int arm) {
  AffineCondition condition =
      arm ? negate_affine_condition(t, branch->condition) : branch->condition;
  t->b = builder_at_end(op_get_block(branch->op, arm ^ branch->is_swapped));
  t->domain = branch->outer_domain;
  t->domain.is_uncertain |= !condition.exprs.count || condition.is_partial;
  if (condition.exprs.count) restrict_domain(t, print_isl_condition(t, condition));
  t->has_exited = false;
}

Branch begin_branch(Translator *t, Operand truth, Slots assigned) {
  Branch branch = {.outer_builder = t->b,
                   .outer_domain = t->domain,
                   .assigned = assigned,
                   .bindings = save_bindings(t, assigned)};
  if (require_assumptions(t, truth.condition.assumptions)) branch.condition = truth.condition;
  branch.op = build_condition(t, truth, &branch);
  enter_arm(t, &branch, 0);
  return branch;
}

Branch begin_unless_flag(Translator *t, Value *flag, Slots assigned) {
  return begin_branch(t, negate_truth_value(t, (Operand){&c_int_type, load_alloca(t, flag)}),
                      assigned);
}

void begin_else(Translator *t, Branch *branch) {
  Binding *first_arm = save_bindings(t, branch->assigned);
  restore_bindings(branch->assigned, branch->bindings);
  branch->bindings = first_arm;
  branch->has_first_arm_exited = t->has_exited;
  enter_arm(t, branch, 1);
}

static Operand merge_components(Translator *t, Operand a, Operand b) {
  Operand merged = {.value = a.value == b.value ? a.value : nullptr};
  if (a.form.exprs.items == b.form.exprs.items && a.form.is_max == b.form.is_max)
    merged.form = (AffineForm){a.form.exprs, a.form.is_max, a.form.may_wrap || b.form.may_wrap,
                               join_assumptions(t, a.form.assumptions, b.form.assumptions)};
  return merged;
}

// An arm that has exited does not reach the following statements, so its forms do not count. Its
// views do, since they are merged again where its jump ends.
void end_branch(Translator *t, Branch *branch) {
  FOR_EACH (slot, branch->assigned) {
    const Binding *first_arm = &branch->bindings[slot_index];
    Operand *components = slot->binding.components;
    merge_views(&slot->binding, first_arm);
    for (int i = 0; i < C_MAX_RANK && !branch->has_first_arm_exited; i++)
      components[i] = t->has_exited ? first_arm->components[i]
                                    : merge_components(t, first_arm->components[i], components[i]);
  }
  t->has_exited &= branch->has_first_arm_exited;
  t->b = branch->outer_builder;
  t->domain = branch->outer_domain;
}

static bool always_jumps(const CNode *node) {
  if (!node || !(node->flags & C_JUMPS)) return false;
  if (node->kind == C_BLOCK) return always_jumps(LAST(node->children));
  if (node->kind == C_IF)
    return always_jumps(c_get_child(node, 1)) && always_jumps(c_get_child(node, 2));
  return node->kind == C_BREAK || node->kind == C_CONTINUE || node->kind == C_RETURN;
}

static JumpTarget *find_function_target(Translator *t) {
  JumpTarget *target = t->target;
  while (target && !target->function) target = target->outer;
  return target;
}

Slots collect_statement_outputs(Translator *t, CNodes statements) {
  JumpTarget *function = find_function_target(t);
  return collect_assigned_slots(t, statements, function ? function->result : nullptr);
}

// `if (c) S else E`, where E is the statements of `otherwise`.
static void translate_if(Translator *t, const CNode *node, CNodes otherwise) {
  Operand truth = translate_condition(t, c_get_child(node, 0));
  CNode **arms = ARENA_NEW(&t->arena, CNode *, otherwise.count + 1);
  arms[0] = c_get_child(node, 1);
  FOR_EACH (statement, otherwise) arms[statement_index + 1] = statement;
  Branch branch =
      begin_branch(t, truth, collect_statement_outputs(t, (CNodes){arms, otherwise.count + 1}));
  translate_statement(t, arms[0]);
  begin_else(t, &branch);
  translate_statements(t, otherwise);
  end_branch(t, &branch);
}

static void translate_jump(Translator *t, const CNode *node) {
  JumpTarget *target = node->kind == C_RETURN ? find_function_target(t) : t->target;
  if (!target) reject_region(t, "a jump leaves the region");
  if (node->children.count) {
    Operand value = translate_expression(t, c_get_child(node, 0));
    if (target->result) write_slot(t, target->result, value);
  }
  for (JumpTarget *inner = t->target; inner != target->outer; inner = inner->outer) {
    store_flag(t, inner->skips_rest, true);
    if (inner->exits && node->kind != C_CONTINUE) store_flag(t, inner->exits, true);
  }
  t->has_exited = node->kind != C_CONTINUE;
}

static void translate_declaration(Translator *t, const CNode *node) {
  const CNode *initializer = c_get_child(node, 0);
  if (node->variable->has_static_storage) return;
  if (node->description) reject_region(t, "%s is not supported", node->description);
  Slot *slot = declare_slot(t, node->variable);
  if (!initializer) return;
  if (slot->storage)
    initialize_object(t, make_object_address(t, slot->storage, node->variable->type),
                      node->variable->type, initializer);
  else
    write_slot(t, slot, translate_expression(t, initializer));
}

void translate_statement(Translator *t, const CNode *statement) {
  enter_node(t, statement);
  switch (statement->kind) {
  case C_BLOCK:
  case C_DECLARATIONS: return translate_statements(t, statement->children);
  case C_DECLARATION: return translate_declaration(t, statement);
  case C_IF: return translate_if(t, statement, DROP(statement->children, 2));
  case C_LOOP: return translate_loop(t, statement);
  case C_BREAK:
  case C_CONTINUE:
  case C_RETURN: return translate_jump(t, statement);
  default: translate_expression(t, statement);
  }
}

void translate_statements(Translator *t, CNodes statements) {
  FOR_EACH (statement, statements) {
    CNodes rest = DROP(statements, statement_index + 1);
    // The rest is the `else` of `if (c) continue;`, which keeps an affine condition exact.
    if (statement->kind == C_IF && statement->children.count == 2 &&
        always_jumps(c_get_child(statement, 1)))
      return translate_if(t, statement, rest);
    translate_statement(t, statement);
    if (!rest.count || !(statement->flags & C_JUMPS)) continue;
    Branch branch = begin_unless_flag(t, t->target->skips_rest, collect_statement_outputs(t, rest));
    translate_statements(t, rest);
    begin_else(t, &branch);
    t->has_exited = !t->target->has_continue;
    return end_branch(t, &branch);
  }
}
