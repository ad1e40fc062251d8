// Blocks, branches, conditionals and sequential loops.
#include "backend/interpret/machine.h"

void run_code(Machine *m, const Code *code) {
  Op *outer = m->op;
  int keep = m->temporaries.count;
  count_steps(m, code->instructions.count + 1);
  Instruction *next = code->instructions.items, *end = next + code->instructions.count;
  for (; next < end; next++) {
    m->op = next->op;
    next->run(m, next->op, next);
    if (m->temporaries.count > keep) release_temporaries(m, keep);
    for (int i = 0; i < next->dead_after.count; i++)
      release_value(m, get_slot(m, next->dead_after.items[i]));
  }
  m->op = outer;
}

void take_values(Machine *m, Op *user, Values values, RuntimeValue *runtime_values) {
  FOR_EACH (value, values) {
    RuntimeValue *slot = get_slot(m, value);
    runtime_values[value_index] = *slot;
    if (!slot->is_view) continue;
    if (m->values[value->id].last_user == user)
      *slot = (RuntimeValue){};
    else
      slot->view->references++;
  }
}

void bind_values(Machine *m, Values values, const RuntimeValue *runtime_values) {
  FOR_EACH (value, values) {
    RuntimeValue *slot = get_slot(m, value);
    release_value(m, slot);
    *slot = runtime_values[value_index];
  }
}

void pass_values(Machine *m, Op *user, Values from, Values to) {
  if (!from.count) return;
  RuntimeValue runtime_values[from.count];
  take_values(m, user, from, runtime_values);
  bind_values(m, to, runtime_values);
}

static int choose_successor(Machine *m, Op *branch) {
  if (op_is(branch, &cf_br)) return 0;
  if (op_is(branch, &cf_cond_br)) return !get_condition(m, op_get_operand(branch, 0));
  if (!op_is(branch, &cf_switch))
    stop_machine(m, RUN_UNSUPPORTED, "cannot interpret '%s'", branch->def->name);
  Scalar flag = get_condition(m, op_get_operand(branch, 0));
  for (int i = 1; i < branch->successors.count; i++)
    if (attr_read_element(op_get_attr(branch, "case_values"), i - 1) == flag) return i;
  return 0;
}

Op *run_region(Machine *m, Region *region) {
  Op *outer = m->op;
  for (Block *block = region->first;;) {
    const Code *code = get_block_code(m, block);
    run_code(m, code);
    Op *last = code->terminator;
    if (!last->successors.count) {
      m->op = outer;
      return last;
    }
    m->op = last;
    int successor = choose_successor(m, last);
    block = last->successors.items[successor];
    pass_values(m, last, get_successor_operands(last, successor), block->args);
  }
}

RuntimeValue run_generator(Machine *m, Block *body, const int64_t *index) {
  FOR_EACH (argument, body->args) set_value(m, argument, wrap_scalar(index[argument_index]));
  return get_value(m, op_get_operand(run_region(m, body->region), 0));
}

static void run_for_results(Machine *m, Op *op, int position) {
  Region *region = op->regions.items[position];
  if (!region->first) return;
  Op *yield = run_region(m, region);
  pass_values(m, yield, yield->operands, op->results);
}

static void run_execute_region(Machine *m, Op *op, Instruction *decoded) {
  run_for_results(m, op, 0);
}

static void run_alloca_scope(Machine *m, Op *op, Instruction *decoded) {
  int64_t since = m->steps;
  run_for_results(m, op, 0);
  FOR_EACH (result, op->results) close_stack_scope(m, since, get_slot(m, result), 1);
}

static void run_if(Machine *m, Op *op, Instruction *decoded) {
  run_for_results(m, op, !get_condition(m, op_get_operand(op, 0)));
}

static void run_affine_if(Machine *m, Op *op, Instruction *decoded) {
  IntegerSet *condition = op_get_attr(op, "condition")->set;
  int64_t values[condition->is_equality.count + 1];
  evaluate_map(m, (AppliedMap){condition->constraints, op->operands}, values);
  bool holds = true;
  FOR_EACH (is_equality, condition->is_equality)
    holds &= is_equality ? values[is_equality_index] == 0 : values[is_equality_index] >= 0;
  run_for_results(m, op, !holds);
}

static void run_index_switch(Machine *m, Op *op, Instruction *decoded) {
  Scalar flag = get_condition(m, op_get_operand(op, 0));
  run_for_results(m, op, INDEX_OF(op_get_ints(op, "cases"), flag) + 1);
}

uint64_t count_iterations(Machine *m, int64_t lower, int64_t upper, int64_t step) {
  if (step <= 0) fault(m, "the loop's step is %lld, but must be positive", (long long)step);
  return ((uint64_t)upper - (uint64_t)lower - 1) / (uint64_t)step + 1;
}

static void run_iterations(Machine *m, Op *loop, uint64_t next, uint64_t step, uint64_t count) {
  const Code *body = get_block_code(m, op_get_body(loop));
  Value *induction = loop_get_induction(loop);
  Values carried = loop_get_iter_args(loop);
  Op *yielding_op = loop;
  Values given = loop_get_inits(loop);
  for (; count; count--, next += step) {
    pass_values(m, yielding_op, given, carried);
    *get_slot(m, induction) = wrap_scalar(scalar_wrap(induction->type, next));
    run_code(m, body);
    yielding_op = body->terminator;
    given = yielding_op->operands;
  }
  pass_values(m, yielding_op, given, loop->results);
}

static void run_for(Machine *m, Op *op, Instruction *decoded) {
  int64_t bounds[3];
  get_ints(m, SLICE(op->operands, 0, 3), bounds);
  bool runs = bounds[0] < bounds[1];
  if (op_get_attr(op, "unsignedCmp")) {
    for (int i = 0; i < 3; i++)
      bounds[i] = (int64_t)scalar_to_unsigned(loop_get_induction(op)->type, bounds[i]);
    runs = (uint64_t)bounds[0] < (uint64_t)bounds[1];
  }
  run_iterations(m, op, bounds[0], bounds[2],
                 runs ? count_iterations(m, bounds[0], bounds[1], bounds[2]) : 0);
}

static void run_affine_for(Machine *m, Op *op, Instruction *decoded) {
  int64_t lower = evaluate_bound(m, affine_for_get_lower(op), true);
  int64_t upper = evaluate_bound(m, affine_for_get_upper(op), false),
          step = affine_for_get_step(op);
  run_iterations(m, op, lower, step, lower < upper ? count_iterations(m, lower, upper, step) : 0);
}

static void run_while(Machine *m, Op *op, Instruction *decoded) {
  for (Op *yielding_op = op;; yielding_op = run_region(m, op->regions.items[1])) {
    pass_values(m, yielding_op, yielding_op->operands, op_get_block(op, 0)->args);
    Op *condition = m->op = run_region(m, op->regions.items[0]);
    bool continues = get_condition(m, op_get_operand(condition, 0));
    pass_values(m, condition, DROP(condition->operands, 1),
                continues ? op_get_block(op, 1)->args : op->results);
    if (!continues) return;
  }
}

static void run_assert(Machine *m, Op *op, Instruction *decoded) {
  if (!get_condition(m, op_get_operand(op, 0)))
    fault(m, "assertion failed: %s", op_get_attr(op, "msg")->bytes);
}

const OpSemantics control_semantics[] = {
    {&scf_execute_region, run_execute_region},
    {&memref_alloca_scope, run_alloca_scope},
    {&scf_if, run_if},
    {&affine_if, run_affine_if},
    {&scf_index_switch, run_index_switch},
    {&scf_for, run_for},
    {&affine_for, run_affine_for},
    {&scf_while, run_while},
    {&cf_assert, run_assert},
    {},
};
