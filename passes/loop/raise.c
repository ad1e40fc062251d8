// Raises loops, conditions and accesses to the affine dialect, where their indices allow it.
//
//   scf.for %i = %c0 to %n step %c1 {          affine.for %i = 0 to %n {
//     %j = arith.addi %i, %c1            =>      %x = affine.load %A[%i + 1]
//     %x = memref.load %A[%j]                  }
//   }
//
// Legal where the integer arithmetic equals an affine expression of induction variables and
// symbols. Outer ops are raised first, since a raised loop's induction variable is what makes the
// ops in it affine.
#include "ir/dialects/dialects.h"
#include "passes/loop/passes.h"
#include "passes/loop/raise_index.h"

static void move_body(Block *from, Block *to, Values arguments) {
  block_inline(from, to->last, arguments);
  op_set_operands(to->last, from->last->operands);
}

static bool raise_mixed_bound(Raiser *raiser, Mixed bound, bool is_max, AppliedMap *raised) {
  *raised =
      bound.value ? (AppliedMap){} : applied_map_from_constant(raiser->module->ctx, bound.constant);
  if (bound.value && !raise_bound(raiser, bound.value, is_max, raised)) return false;
  *raised = applied_map_compose(raiser->module, *raised);
  return true;
}

static bool is_never_negative(AppliedMap bound) {
  for (int i = 0; i < bound.map->results.count; i++)
    if (applied_map_get_interval(bound, i).low < 0) return false;
  return true;
}

// Gives one bound of each kind, and a step, for each dim of an scf loop.
static bool raise_ranges(Raiser *raiser, Op *loop, AppliedMap *lower, AppliedMap *upper,
                         IntVec *steps) {
  LoopRanges ranges = scf_get_loop_ranges(loop);
  FOR_EACH (step, ranges.step) {
    int dim = step_index;
    vec_push(steps, mixed_fold(step).constant);
    if (LAST(*steps) < 1 || LAST(*steps) > INT32_MAX ||
        !raise_mixed_bound(raiser, ranges.lower.items[dim], true, &lower[dim]) ||
        !raise_mixed_bound(raiser, ranges.upper.items[dim], false, &upper[dim]))
      return false;
  }
  return !op_get_attr(loop, "unsignedCmp") ||
         (is_never_negative(*lower) && is_never_negative(*upper));
}

static Op *raise_for(Raiser *raiser, Builder *b, Op *op) {
  AppliedMap lower, upper;
  SCOPED IntVec steps = {};
  if (!raise_ranges(raiser, op, &lower, &upper, &steps)) return nullptr;
  Op *loop = build_affine_for(b, lower, upper, LAST(steps), loop_get_inits(op));
  SCOPED ValueVec arguments = {};
  vec_append(&arguments, op_get_body(loop)->args);
  Type *type = loop_get_induction(op)->type;
  Builder inside = builder_at_start(op_get_body(loop));
  if (type->kind != TYPE_INDEX)
    arguments.items[0] =
        build_value(&inside, &arith_index_cast, VALUES(loop_get_induction(loop)), type);
  move_body(op_get_body(op), op_get_body(loop), arguments.span);
  return loop;
}

static Op *raise_parallel(Raiser *raiser, Builder *b, Op *op) {
  int rank = op_get_body(op)->args.count;
  AppliedMap *lower = ARENA_NEW(&op->module->arena, AppliedMap, 2 * rank), *upper = lower + rank;
  SCOPED IntVec steps = {};
  if (op->results.count || !raise_ranges(raiser, op, lower, upper, &steps)) return nullptr;
  Op *loop = build_affine_parallel(b, lower, upper, steps.span, NO_INTS, NO_TYPES);
  move_body(op_get_body(op), op_get_body(loop), op_get_body(loop)->args);
  return loop;
}

// A condition whose negation is a conjunction is raised with its branches swapped.
static Op *raise_if(Raiser *raiser, Builder *b, Op *op) {
  for (int swapped = 0; swapped < 2; swapped++) {
    AppliedMap constraints = {};
    SCOPED IntVec is_equality = {};
    if (!raise_condition(raiser, op_get_operand(op, 0), !swapped, &constraints, &is_equality))
      continue;
    constraints = applied_map_compose(op->module, constraints);
    Op *raised =
        build_affine_if(b, integer_set_get(constraints.map, is_equality.span), constraints.operands,
                        values_get_types(op->results), swapped || op_get_block(op, 1));
    for (int i = 0; i < 2 && op_get_block(op, i); i++)
      move_body(op_get_block(op, i), op_get_block(raised, i ^ swapped), NO_VALUES);
    return raised;
  }
  return nullptr;
}

// MLIR 22 cannot read `[%r#0, %r#1]` back.
static bool has_sibling_operands(AppliedMap index) {
  FOR_EACH (operand, index.operands)
    FOR_EACH (earlier, SLICE(index.operands, 0, operand_index))
      if (operand->op && operand->op == earlier->op) return true;
  return false;
}

static Op *raise_access(Raiser *raiser, Builder *b, Op *op) {
  bool stores = !op->results.count;
  Value *memref = op_get_operand(op, stores),
        *value = stores ? op_get_operand(op, 0) : op_get_result(op);
  Type *element = memref->type->element;
  if (value->type != element && (value->type->element != element || !type_get_rank(value->type)))
    return nullptr;
  AppliedMap index = applied_map_from_values(op->module, NO_VALUES);
  FOR_EACH (operand, DROP(op->operands, stores + 1))
    if (!raise_index(raiser, operand, &index)) return nullptr;
  index = applied_map_compose(op->module, index);
  if (has_sibling_operands(index)) return nullptr;
  Op *raised = stores ? build_affine_store(b, value, memref, index)
                      : build_affine_load(b, value->type, memref, index)->op;
  FOR_EACH (attr, op->attrs) op_set_attr(raised, attr.name, attr.value);
  return raised;
}

static const struct {
  const OpDef *def;
  Op *(*raise)(Raiser *raiser, Builder *b, Op *op);
} raisers[] = {{&memref_load, raise_access},    {&memref_store, raise_access},
               {&vector_load, raise_access},    {&vector_store, raise_access},
               {&scf_for, raise_for},           {&scf_if, raise_if},
               {&scf_parallel, raise_parallel}, {&scf_forall, raise_parallel}};

static void raise_op(Pass *pass, Raiser *raiser, Op *op) {
  Builder b = builder_before(op);
  if (op_is(op, &affine_apply)) affine_apply_legalize(op);
  for (int i = 0; i < COUNT_OF(raisers); i++) {
    if (!op_is(op, raisers[i].def)) continue;
    Op *raised = raisers[i].raise(raiser, &b, op);
    if (!raised) {
      pass_remark(pass, op, "not raised: it is not affine in loop counters and symbols");
      return;
    }
    copy_discardable_attrs(op, raised);
    op_replace(op, raised->results);
    pass_count(pass, "ops raised");
  }
}

static bool run_pass(Pass *pass, Op *function) {
  SCOPED OpVec ops = {};
  SCOPED_RAISER raiser = {function->module};
  collect_preorder(function, nullptr, &ops);
  FOR_EACH (op, ops)
    if (!op->erased && !op_get_attr(op, "weft.scheduled")) raise_op(pass, &raiser, op);
  return true;
}

const PassDef raise_pass = {
    "affine-raise-from-memref",
    "Raises scf loops and conditions, and memref and vector accesses, to affine ops.",
    .per_function = true, .run = run_pass};
