// Translates a loop as the most structured op that has its meaning:
//
//   affine.for  if the condition is affine in induction variables, and nothing exits early
//   scf.for     if it compares one induction variable with an invariant, such as `row_start[i + 1]`
//   scf.while   otherwise
#include "frontend/c/loop.h"

static Value *build_extremum(Translator *t, const OpDef *def, AffineExprs exprs) {
  Value *result = nullptr;
  FOR_EACH (expr, exprs)
    result = result ? build_binary(&t->b, def, result, build_expr(t, expr)) : build_expr(t, expr);
  return result;
}

static void enter_loop(Translator *t, Loop *loop, Block *body, Value *counter,
                       const char *constraints) {
  t->b = builder_at_end(body);
  t->domain.counter = loop->counter;
  loop->counter->value = counter;
  restrict_domain(t, constraints);
}

// Stores the value that each induction has for the counter's current value.
static void store_inductions(Translator *t, const Loop *loop) {
  bind_induction_forms(t, loop);
  FOR_EACH (induction, loop->inductions) {
    if (!induction.head) continue;
    Value *value = build_value(&t->b, &arith_index_cast, VALUES(build_expr(t, induction.head)),
                               get_ir_type(t, induction.type));
    AffineForm form = induction.slot->binding.components[induction.component].form;
    write_component(t, induction.slot, induction.component, (Operand){induction.type, value, form});
  }
}

// The condition of a counted loop is evaluated only for its side effects.
static void translate_condition_effects(Translator *t, const Loop *loop) {
  if (!loop->node->is_do_while && (loop->condition->flags & C_HAS_SIDE_EFFECT))
    translate_expression(t, loop->condition);
}

typedef struct {
  Builder builder;
  Domain domain;
  Binding *bindings;
} OuterState;

static OuterState save_outer_state(Translator *t, const Loop *loop) {
  return (OuterState){t->b, t->domain, save_bindings(t, loop->assigned)};
}

// Restores the state in front of the loop, after checking that no pointer has changed its view.
static void leave_loop(Translator *t, const Loop *loop, OuterState outer) {
  t->b = outer.builder;
  t->domain = outer.domain;
  t->has_exited = false;
  FOR_EACH (slot, loop->assigned)
    if (outer.bindings[slot_index].view && outer.bindings[slot_index].view != slot->binding.view)
      reject_region(t, "'%s' does not always point into the same array", slot->variable->name);
  restore_bindings(loop->assigned, outer.bindings);
  invalidate_slots(loop->assigned);
}

static void bind_final_values(Translator *t, Loop *loop, Value *final_counter) {
  Domain outer = t->domain;
  t->domain.counter = loop->counter;
  loop->counter->value = final_counter;
  loop->counter->is_affine = false;
  Map exprs = t->exprs; // values of the counter from outside its domain have no known range
  t->exprs = (Map){};
  store_inductions(t, loop);
  map_free(&t->exprs);
  t->exprs = exprs;
  t->domain = outer;
  invalidate_slots(loop->assigned);
}

static void build_counted_loop(Translator *t, Loop *loop) {
  OuterState outer = save_outer_state(t, loop);
  Value *first = build_extremum(t, &arith_maxsi, loop->lower),
        *end = build_extremum(t, &arith_minsi, loop->upper);
  if (!t->is_probing) {
    AppliedMap lower, upper;
    loop->counter->is_affine =
        apply_exprs(t, loop->lower, &lower) && apply_exprs(t, loop->upper, &upper);
    Op *op = loop->counter->is_affine
                 ? build_affine_for(&t->b, lower, upper, 1, NO_VALUES)
                 : build_scf_for(&t->b, first, end, get_constant(t, first->type, 1), NO_VALUES);
    enter_loop(t, loop, op_get_body(op), loop_get_induction(op), loop->body_constraints);
    store_inductions(t, loop);
    translate_condition_effects(t, loop);
    translate_iteration(t, loop, nullptr, nullptr);
    leave_loop(t, loop, outer);
  }
  bind_final_values(t, loop, build_binary(&t->b, &arith_maxsi, first, end));
  FOR_EACH (induction, loop->inductions)
    induction.slot->binding.components[induction.component].form =
        get_final_form(t, loop, &induction);
  translate_condition_effects(t, loop);
}

static bool is_invariant(const Loop *loop, const CNode *node) {
  if (!node) return true;
  FOR_EACH (child, node->children)
    if (!is_invariant(loop, child)) return false;
  FOR_EACH (slot, loop->assigned)
    if (slot->variable == node->variable) return false;
  return !(node->flags & C_HAS_SIDE_EFFECT);
}

// Whether the loop may change what the accesses from index `first` on have loaded.
static bool may_change_loads(Translator *t, const Loop *loop, int first) {
  bool may_overlap = t->kernel->overlap_reason || t->options->is_whole_function;
  for (int i = first; i < t->accesses.count; i++) {
    const View *loaded = t->accesses.items[i].view;
    FOR_EACH (written, loop->written_views)
      if (written == loaded ||
          (may_overlap && !have_incompatible_types(t, written->element, loaded->element)))
        return true;
  }
  return false;
}

// Returns the induction that the condition compares with an invariant, if the comparison fails
// before the induction wraps; else null.
static Induction *find_compared_induction(Translator *t, Loop *loop) {
  const CNode *test = loop->condition;
  if (!test || test->kind != C_BINARY || test->operation < C_LESS ||
      test->operation > C_GREATER_EQUAL || loop->node->is_do_while ||
      (c_get_child(loop->node, C_LOOP_BODY)->flags & (C_BREAKS | C_RETURNS)) ||
      !is_invariant(loop, c_get_child(test, 1)))
    return nullptr;
  const CNode *left = c_get_child(test, 0);
  CType *compared = left->type;
  while (left->kind == C_CAST && !left->is_explicit_cast) left = c_get_child(left, 0);
  FOR_EACH (induction, loop->inductions) {
    if (induction.slot->variable != left->variable || compared->kind != C_TYPE_INTEGER) continue;
    bool is_strict = test->operation == C_LESS || test->operation == C_GREATER;
    bool has_unit_step =
        induction.step == expr_get_constant(t->ctx, test->operation <= C_LESS_EQUAL ? 1 : -1);
    bool has_same_type =
        compared->size == induction.type->size && compared->is_signed == induction.type->is_signed;
    if ((!induction.may_wrap && compared->is_signed) ||
        (has_same_type && is_strict && has_unit_step))
      return &loop->inductions.items[induction_index];
  }
  return nullptr;
}

// Returns `operand`, times `sign`, as an index. Sets `expr` to its form if it has a usable one.
static Value *build_signed_bound(Translator *t, Operand operand, int sign, AffineExpr **expr) {
  operand = convert_operand(t, operand, &c_long_type);
  if (sign < 0) operand = apply_unary_operation(t, C_SUBTRACT, operand);
  AffineForm form = make_form_exact(t, operand.form, &c_long_type);
  *expr = get_single_expr(form);
  if (*expr && !(expr_is_pure_affine(*expr) && require_assumptions(t, form.assumptions)))
    *expr = nullptr;
  return build_value(&t->b, &arith_index_cast, VALUES(get_scalar_value(t, operand)),
                     type_get_index(t->ctx));
}

// The counter is the induction, or its negation if the induction goes down.
static bool build_bounded_loop(Translator *t, Loop *loop) {
  Induction *found = find_compared_induction(t, loop);
  if (!found) return false;
  COperation comparison = loop->condition->operation;
  int sign = comparison <= C_LESS_EQUAL ? 1 : -1, first_access = t->accesses.count;
  AffineExpr *step = expr_simplify(expr_apply_constant(EXPR_MUL, found->step, sign), 0, 0),
             *lower_expr, *upper_expr;
  Operand start = read_slot(t, found->slot),
          limit = translate_expression(t, c_get_child(loop->condition, 1));
  if (may_change_loads(t, loop, first_access) ||
      !require_assumptions(t, add_assumption(t, nullptr, step, 1, INT64_MAX)))
    return false;
  bool is_inclusive = comparison == C_LESS_EQUAL || comparison == C_GREATER_EQUAL;
  Value *lower = build_signed_bound(t, start, sign, &lower_expr),
        *upper = build_signed_bound(t, limit, sign, &upper_expr);
  if (is_inclusive)
    upper = build_binary(&t->b, &arith_addi, upper, get_constant(t, upper->type, 1));
  if (!limit.type->is_signed && limit.type->size == 8) // scf.for compares signed integers
    upper = build_select(&t->b, apply_binary_operation(t, comparison, start, limit).value, upper,
                         lower);
  Value *stride = build_expr(t, step);
  Op *op = build_scf_for(&t->b, lower, upper, stride, NO_VALUES);
  AffineExpr *dim = expr_get_dim(t->ctx, loop->counter->position);
  const char *constraints = "true", *name = print_isl_expr(t, dim);
  if (lower_expr) constraints = FORMAT(t, "%s >= %s", name, print_isl_expr(t, lower_expr));
  if (upper_expr)
    constraints = FORMAT(t, "%s and %s %s %s", constraints, name, is_inclusive ? "<=" : "<",
                         print_isl_expr(t, upper_expr));
  found->head = expr_apply_constant(EXPR_MUL, dim, sign);
  loop->inductions = (typeof(loop->inductions)){found, 1};
  OuterState outer = save_outer_state(t, loop);
  enter_loop(t, loop, op_get_body(op), loop_get_induction(op), constraints);
  t->domain.is_uncertain = true;
  store_inductions(t, loop);
  // The comparison keeps it from wrapping, unless the counter holds it as a signed 64-bit integer.
  found->slot->binding.components[0].form.may_wrap &= found->type->size == 8;
  translate_iteration(t, loop, nullptr, nullptr);
  leave_loop(t, loop, outer);
  Value *span =
      build_binary(&t->b, &arith_subi, build_binary(&t->b, &arith_maxsi, lower, upper), lower);
  Value *trip_count = build_binary(&t->b, &arith_ceildivui, span, stride);
  bind_final_values(t, loop,
                    build_binary(&t->b, &arith_addi, lower,
                                 build_binary(&t->b, &arith_muli, trip_count, stride)));
  return true;
}

// Allocas carry all variables, and the counter serves only the affine forms.
static void enter_while_region(Translator *t, Loop *loop, Block *block, Value *counter_alloca,
                               const char *constraints) {
  enter_loop(t, loop, block, nullptr, constraints);
  t->domain.is_uncertain = true;
  AppliedMap identity =
      applied_map_from_values(t->function->module, VALUES(load_alloca(t, counter_alloca)));
  loop->counter->value = build_affine(&t->b, &affine_apply, identity); // it outlives the load
}

static void build_while_loop(Translator *t, Loop *loop) {
  Type *flag = type_get_int(t->ctx, 1), *index = type_get_index(t->ctx);
  Value *counter_alloca = create_alloca(t, index), *exits = create_alloca(t, flag),
        *continues = create_alloca(t, flag);
  store_alloca(t, counter_alloca, build_extremum(t, &arith_maxsi, loop->lower));
  store_flag(t, exits, false);
  OuterState outer = save_outer_state(t, loop);
  Op *op = BUILD(&t->b, &scf_while);
  Block *before = region_add_block(op->regions.items[0], NO_TYPES),
        *after = region_add_block(op->regions.items[1], NO_TYPES);
  enter_while_region(t, loop, before, counter_alloca, loop->head_constraints);
  bind_induction_forms(t, loop);
  store_flag(t, continues, false);
  if (loop->node->is_do_while) {
    translate_iteration(t, loop, exits, continues);
  } else if (c_get_child(loop->node, C_LOOP_BODY)->flags & (C_BREAKS | C_RETURNS)) {
    Branch branch = begin_unless_flag(t, exits, loop->assigned);
    store_alloca(t, continues, translate_condition(t, loop->condition).value);
    begin_else(t, &branch);
    t->has_exited = true;
    end_branch(t, &branch);
  } else {
    store_alloca(t, continues, translate_condition(t, loop->condition).value);
  }
  BUILD(&t->b, &scf_condition, .operands = VALUES(load_alloca(t, continues)));
  t->domain = outer.domain;
  enter_while_region(t, loop, after, counter_alloca, loop->body_constraints);
  if (!loop->node->is_do_while) translate_iteration(t, loop, exits, nullptr);
  store_alloca(t, counter_alloca,
               build_binary(&t->b, &arith_addi, loop->counter->value, get_constant(t, index, 1)));
  BUILD(&t->b, &scf_yield);
  leave_loop(t, loop, outer);
}

void translate_loop(Translator *t, const CNode *node) {
  const CNode *init = c_get_child(node, C_LOOP_INIT), *body = c_get_child(node, C_LOOP_BODY);
  Loop loop = {node, c_get_child(node, C_LOOP_CONDITION)};
  if (node->is_do_while && loop.condition->kind == C_CONSTANT && !loop.condition->integer &&
      !loop.condition->real && !(body->flags & (C_BREAKS | C_CONTINUES)))
    return translate_statement(t, body);
  if (init) translate_statement(t, init);
  loop.assigned = collect_statement_outputs(t, DROP(node->children, 1));
  t->loop_count++;
  t->b.loc = node->loc;
  probe_loop(t, &loop);
  analyze_bounds(t, &loop);
  if (loop.is_counted)
    build_counted_loop(t, &loop);
  else if (t->is_probing)
    invalidate_slots(loop.assigned);
  else if (!build_bounded_loop(t, &loop))
    build_while_loop(t, &loop);
}
