// Induction variable analysis, by symbolic execution of one iteration. A probe is optimistic: the
// real translation verifies each induction, and restarts without one that does not hold.
#include "frontend/c/loop.h"

// Code that is translated only for its affine forms.
typedef struct {
  Op *container;
  Builder builder;
  Domain domain;
  Binding *bindings;
  int access_count;
  bool was_probing;
} Probe;

static Probe begin_probe(Translator *t, const Loop *loop) {
  Probe probe = {build_scf_if(&t->b, get_constant(t, type_get_int(t->ctx, 1), 0), NO_TYPES, false),
                 t->b,
                 t->domain,
                 save_bindings(t, loop->assigned),
                 t->accesses.count,
                 t->is_probing};
  t->b = builder_at_end(op_get_body(probe.container));
  t->is_probing = true;
  return probe;
}

// The accesses stay for an enclosing probe, which collects the written views.
static void end_probe(Translator *t, const Loop *loop, Probe probe) {
  op_erase(probe.container);
  restore_bindings(loop->assigned, probe.bindings);
  if (!probe.was_probing) t->accesses.count = probe.access_count;
  t->b = probe.builder;
  t->domain = probe.domain;
  t->is_probing = probe.was_probing;
  t->has_exited = false;
}

static AffineForm *get_form(const Induction *induction) {
  return &induction->slot->binding.components[induction->component].form;
}

static const char *get_fact_subject(Translator *t, const Loop *loop, const Induction *induction) {
  return FORMAT(t, "%p %p", (const void *)loop->node, (const void *)induction->slot->variable);
}

// How far the induction is from its head now; null unless that is the same in all iterations.
static AffineExpr *measure_change(const Induction *induction) {
  AffineExpr *current = get_single_expr(*get_form(induction));
  AffineExpr *change = current ? expr_simplify(expr_sub(current, induction->head), 0, 0) : nullptr;
  return change && !change->has_dims ? change : nullptr;
}

static void verify_inductions(Translator *t, const Loop *loop) {
  FOR_EACH (induction, loop->inductions) {
    if (!induction.head) continue;
    AffineForm form = *get_form(&induction);
    if (measure_change(&induction) != induction.step || (form.may_wrap && !induction.may_wrap) ||
        !require_assumptions(t, form.assumptions))
      restart_with_fact(t, "irregular", get_fact_subject(t, loop, &induction));
  }
}

static void measure_changes(Loop *loop, bool is_before_condition) {
  for (Induction *induction = loop->inductions.items;
       induction < loop->inductions.items + loop->inductions.count; induction++) {
    *(is_before_condition ? &induction->offset : &induction->step) = measure_change(induction);
    induction->may_wrap |= get_form(induction)->may_wrap;
  }
}

void translate_iteration(Translator *t, Loop *loop, Value *exits, Value *continues) {
  const CNode *body = c_get_child(loop->node, C_LOOP_BODY),
              *increment = c_get_child(loop->node, C_LOOP_INCREMENT);
  JumpTarget target = {t->target, create_alloca(t, type_get_int(t->ctx, 1)), exits,
                       body->flags & C_CONTINUES};
  bool may_exit = body->flags & (C_BREAKS | C_RETURNS);
  store_flag(t, target.skips_rest, false);
  t->target = &target;
  translate_statement(t, body);
  t->target = target.outer;
  Branch branch = may_exit ? begin_unless_flag(t, exits, loop->assigned) : (Branch){};
  if (increment) translate_expression(t, increment);
  if (loop->node->is_do_while) {
    if (t->is_probing) measure_changes(loop, true);
    Value *truth = translate_condition(t, loop->condition).value;
    if (continues) store_alloca(t, continues, truth);
  }
  if (t->is_probing)
    measure_changes(loop, false);
  else
    verify_inductions(t, loop);
  if (!may_exit) return;
  begin_else(t, &branch);
  end_branch(t, &branch);
}

void bind_induction_forms(Translator *t, const Loop *loop) {
  invalidate_slots(loop->assigned);
  FOR_EACH (induction, loop->inductions)
    if (induction.head) {
      *get_form(&induction) = make_affine_form(t, induction.head);
      get_form(&induction)->may_wrap = induction.may_wrap;
    }
}

static void add_candidates(Translator *t, Loop *loop) {
  loop->inductions.items = ARENA_NEW(&t->arena, Induction, loop->assigned.count * C_MAX_RANK + 1);
  FOR_EACH (slot, loop->assigned)
    for (int i = 0; i < count_components(slot) && slot->variable->type->kind != C_TYPE_FLOAT; i++) {
      Induction induction = {slot, i, slot->binding.view ? &c_long_type : slot->variable->type,
                             .offset = expr_get_constant(t->ctx, 0)};
      if (has_fact(t, "irregular", get_fact_subject(t, loop, &induction))) continue;
      induction.head = expr_get_dim(t->ctx, push_counter(t, loop)->position);
      loop->inductions.items[loop->inductions.count++] = induction;
    }
}

void probe_loop(Translator *t, Loop *loop) {
  Probe probe = begin_probe(t, loop);
  add_candidates(t, loop);
  bind_induction_forms(t, loop);
  t->domain.is_uncertain |= loop->node->is_do_while;
  if (!loop->node->is_do_while) translate_condition(t, loop->condition);
  t->domain.is_uncertain = true;
  translate_iteration(t, loop, create_alloca(t, type_get_int(t->ctx, 1)), nullptr);
  FOR_EACH (slot, loop->assigned) merge_views(&probe.bindings[slot_index], &slot->binding);
  loop->written_views.items =
      ARENA_NEW(&t->arena, View *, t->accesses.count - probe.access_count + 1);
  for (int i = probe.access_count; i < t->accesses.count; i++)
    if (t->accesses.items[i].is_write)
      loop->written_views.items[loop->written_views.count++] = t->accesses.items[i].view;
  end_probe(t, loop, probe);
  int count = 0;
  FOR_EACH (induction, loop->inductions)
    if (induction.step && induction.offset &&
        induction.component < count_components(induction.slot)) {
      induction.head = nullptr;
      loop->inductions.items[count++] = induction;
    }
  loop->inductions.count = count;
}

static bool refers_to(const CNode *node, const CVariable *variable) {
  if (!node) return false;
  FOR_EACH (child, node->children)
    if (refers_to(child, variable)) return true;
  return node->variable == variable;
}

static bool accept_assumptions(Translator *t, Loop *loop, Assumption *assumptions) {
  if (t->is_probing) loop->assumptions = join_assumptions(t, loop->assumptions, assumptions);
  return require_assumptions(t, assumptions);
}

static AffineExpr *scale_expr(AffineExpr *expr, int64_t factor) {
  return expr_simplify(expr_apply_constant(EXPR_MUL, expr, factor), 0, 0);
}

// Makes the counter equal to an induction of the condition that goes up by 1, so that the loop
// keeps its bounds. One that goes down from a minimum is negated. Otherwise the counter starts at
// 0.
static void choose_lower_bounds(Translator *t, Loop *loop, AffineExpr *dim) {
  loop->lower = make_affine_form(t, expr_get_constant(t->ctx, 0)).exprs;
  FOR_EACH (induction, loop->inductions) {
    AffineForm start = make_form_exact(t, *get_form(&induction), induction.type);
    int64_t step = induction.step->kind == EXPR_CONSTANT ? induction.step->value : 0;
    bool is_suitable =
        start.exprs.count > 1 ? step == (start.is_max ? 1 : -1) : start.exprs.count && step == 1;
    FOR_EACH (expr, start.exprs) is_suitable &= expr_is_pure_affine(expr);
    if (!is_suitable || !refers_to(loop->condition, induction.slot->variable) ||
        !accept_assumptions(t, loop, start.assumptions))
      continue;
    loop->lower = (AffineExprs){};
    FOR_EACH (expr, start.exprs)
      loop->lower = concatenate_exprs(t, loop->lower, EXPRS(scale_expr(expr, step)));
    loop->inductions.items[induction_index].head = scale_expr(dim, step);
    return;
  }
}

static void express_inductions(Translator *t, Loop *loop, AffineExpr *dim) {
  choose_lower_bounds(t, loop, dim);
  FOR_EACH (induction, loop->inductions) {
    AffineForm start = *get_form(&induction);
    if (induction.head || loop->lower.count > 1 || !get_single_expr(start) ||
        !accept_assumptions(t, loop, start.assumptions))
      continue;
    AffineExpr *distance =
        expr_get_binary(EXPR_MUL, expr_sub(dim, loop->lower.items[0]), induction.step);
    Induction *target = &loop->inductions.items[induction_index];
    target->head = get_single_expr(make_affine_form(t, expr_add(get_single_expr(start), distance)));
    target->may_wrap |= start.may_wrap;
  }
}

// Evaluates the condition at the end of a `do` loop's iteration, or at the start of another's.
static AffineCondition probe_condition(Translator *t, Loop *loop) {
  Probe probe = begin_probe(t, loop);
  int loop_count = t->loop_count;
  bind_induction_forms(t, loop);
  FOR_EACH (induction, loop->inductions)
    if (induction.head)
      get_form(&induction)->exprs =
          make_affine_form(t, expr_add(induction.head, induction.offset)).exprs;
  t->domain.is_uncertain |= loop->node->is_do_while;
  AffineCondition condition = translate_condition(t, loop->condition).condition;
  end_probe(t, loop, probe);
  // The forms that a callee's loop leaves have not been verified.
  return t->loop_count == loop_count ? condition : (AffineCondition){};
}

static AffineExpr *substitute_dim(Translator *t, AffineExpr *expr, AffineExpr *dim,
                                  AffineExpr *replacement) {
  SCOPED AffineExprVec dims = {};
  for (int i = 0; i < dim->value; i++) vec_push(&dims, expr_get_dim(t->ctx, i));
  vec_push(&dims, replacement);
  return expr_simplify(expr_replace(expr, dims.span, (AffineExprs){}), 0, 0);
}

// The constant by which `expr` grows with `dim`, or 0 if there is none.
static int64_t get_slope(Translator *t, AffineExpr *expr, AffineExpr *dim) {
  AffineExpr *next = substitute_dim(t, expr, dim, expr_apply_constant(EXPR_ADD, dim, 1));
  AffineExpr *slope = expr_simplify(expr_sub(next, expr), 0, 0);
  return slope->kind == EXPR_CONSTANT ? slope->value : 0;
}

// `e != 0` is `e > 0` for an `e` that goes down by 1, if it is never negative.
static AffineCondition convert_disequality(Translator *t, AffineCondition condition,
                                           AffineExpr *dim) {
  int64_t slope = condition.exprs.count == 1 && condition.equality_mask
                      ? get_slope(t, condition.exprs.items[0], dim)
                      : 0;
  if (slope != 1 && slope != -1) return (AffineCondition){};
  AffineExpr *remaining = scale_expr(condition.exprs.items[0], -slope);
  return (AffineCondition){make_affine_form(t, expr_apply_constant(EXPR_ADD, remaining, -1)).exprs,
                           .assumptions =
                               add_assumption(t, condition.assumptions, remaining, 0, INT64_MAX)};
}

static void derive_upper_bounds(Translator *t, Loop *loop, AffineCondition condition,
                                AffineExpr *dim) {
  loop->is_counted = condition.exprs.count && !condition.is_partial;
  FOR_EACH (expr, condition.exprs) {
    int64_t slope = get_slope(t, expr, dim);
    if (slope >= 0 || condition.equality_mask >> expr_index & 1) {
      loop->is_counted = false;
      continue;
    }
    AffineExpr *last = expr_apply_constant(
        EXPR_FLOORDIV, substitute_dim(t, expr, dim, expr_get_constant(t->ctx, 0)), -slope);
    loop->upper = concatenate_exprs(
        t, loop->upper, EXPRS(expr_simplify(expr_apply_constant(EXPR_ADD, last, 1), 0, 0)));
  }
}

// The condition is evaluated for the first value of the counter, and up to each upper bound.
static void print_constraints(Translator *t, Loop *loop, AffineExpr *dim) {
  const char *name = print_isl_expr(t, dim), *above = "true", *first = "false", *below = "true",
             *reached = "true";
  FOR_EACH (bound, loop->lower) {
    above = FORMAT(t, "%s and %s >= %s", above, name, print_isl_expr(t, bound));
    first = FORMAT(t, "%s or %s = %s", first, name, print_isl_expr(t, bound));
  }
  FOR_EACH (bound, loop->upper) {
    below = FORMAT(t, "%s and %s < %s", below, name, print_isl_expr(t, bound));
    reached = FORMAT(t, "%s and %s <= %s", reached, name, print_isl_expr(t, bound));
  }
  loop->head_constraints = FORMAT(t, "%s and ((%s) or (%s))", above, first, reached);
  loop->body_constraints =
      loop->node->is_do_while ? loop->head_constraints : FORMAT(t, "%s and %s", above, below);
}

// The body of a `do` loop also runs at the upper bound, so it is counted if that is not too low.
static void extend_do_while(Translator *t, Loop *loop) {
  AffineExprs upper = {};
  Assumption *assumptions = nullptr;
  FOR_EACH (bound, loop->upper) {
    upper = concatenate_exprs(t, upper,
                              EXPRS(expr_simplify(expr_apply_constant(EXPR_ADD, bound, 1), 0, 0)));
    FOR_EACH (lower, loop->lower)
      assumptions =
          add_assumption(t, assumptions, expr_simplify(expr_sub(bound, lower), 0, 0), 0, INT64_MAX);
  }
  loop->upper = upper;
  loop->is_counted = accept_assumptions(t, loop, assumptions);
}

void analyze_bounds(Translator *t, Loop *loop) {
  Domain outer = t->domain;
  AffineExpr *dim = expr_get_dim(t->ctx, outer.counter ? outer.counter->position + 1 : 0);
  express_inductions(t, loop, dim);
  loop->counter = push_counter(t, arena_alloc(&t->arena, 1));
  AffineCondition condition = probe_condition(t, loop);
  if (condition.is_negated) condition = convert_disequality(t, condition, dim);
  derive_upper_bounds(t, loop, condition, dim);
  print_constraints(t, loop, dim);
  restrict_domain(t, loop->head_constraints);
  if (!loop->upper.count || !require_assumptions(t, condition.assumptions)) {
    loop->upper = (AffineExprs){};
    loop->is_counted = false;
    print_constraints(t, loop, dim);
  }
  t->domain = outer;
  loop->is_counted &= !(c_get_child(loop->node, C_LOOP_BODY)->flags & (C_BREAKS | C_RETURNS));
  if (loop->is_counted && loop->node->is_do_while) extend_do_while(t, loop);
}

AffineForm get_final_form(Translator *t, const Loop *loop, const Induction *induction) {
  if (!induction->head || loop->lower.count > 1 || loop->upper.count > 1) return (AffineForm){};
  AffineExpr *upper = loop->upper.items[0], *dim = expr_get_dim(t->ctx, loop->counter->position);
  AffineForm form = make_affine_form(t, substitute_dim(t, induction->head, dim, upper));
  AffineExpr *trip_count = expr_simplify(expr_sub(upper, loop->lower.items[0]), 0, 0);
  form.assumptions = add_assumption(t, loop->assumptions, trip_count, 0, INT64_MAX);
  form.may_wrap = induction->may_wrap;
  return form;
}
