// Reductions and products of vectors. Each starts from its accumulator and takes the lanes in
// row-major order.
#include "backend/interpret/machine.h"

static const OpDef *get_combiner(Op *op, Type *element) {
  return get_combining_op((CombiningKind)op_get_int(op, "kind"), element);
}

static const OpDef *get_multiplier(Type *element) { return get_combining_op(COMBINE_MUL, element); }

static void run_reduction(Machine *m, Op *op, Instruction *decoded) {
  View *vector = get_operand_view(m, op, 0);
  Type *type = vector->d.element;
  const OpDef *combiner = get_combiner(op, type);
  RuntimeValue total =
      op->operands.count > 1
          ? get_value(m, op_get_operand(op, 1))
          : wrap_scalar(combiner == &arith_addf ? 0 : get_combiner_identity(combiner, type));
  for (int64_t lane = 0, count = view_count(vector); lane < count; lane++)
    if (is_lane_enabled(m, m->mask, lane))
      total = combine_scalars(m, combiner, type, total, view_get(m, vector, lane));
  set_result(m, op, total);
}

// A view to accumulate in, also for a scalar.
static View *begin_accumulators(Machine *m, Op *op, Value *accumulator) {
  if (type_is_shaped(accumulator->type)) return view_make_writable(m, op, accumulator);
  View *accumulators = view_for_type(m, accumulator->type);
  view_set(m, accumulators, 0, get_value(m, accumulator));
  return accumulators;
}

static void end_accumulators(Machine *m, Op *op, View *accumulators) {
  set_result(m, op,
             type_is_shaped(op_get_result(op)->type) ? wrap_view(accumulators)
                                                     : view_get(m, accumulators, 0));
}

static void accumulate_lane(Machine *m, const OpDef *combiner, const View *accumulators,
                            const int64_t *index, RuntimeValue term) {
  view_store(m, accumulators, index,
             combine_scalars(m, combiner, accumulators->d.element,
                             view_load(m, accumulators, index), term));
}

static void run_multi_reduction(Machine *m, Op *op, Instruction *decoded) {
  View *vector = get_operand_view(m, op, 0),
       *accumulators = begin_accumulators(m, op, op_get_operand(op, 1));
  const OpDef *combiner = get_combiner(op, vector->d.element);
  Ints reduced = op_get_ints(op, "reduction_dims");
  Index index = {}, kept;
  int64_t lane = 0;
  do {
    for (int d = 0, rank = 0; d < vector->d.rank; d++)
      if (!CONTAINS(reduced, d)) kept[rank++] = index[d];
    if (is_lane_enabled(m, m->mask, lane++))
      accumulate_lane(m, combiner, accumulators, kept, view_load(m, vector, index));
  } while (index_increment(index, view_shape(vector)));
  end_accumulators(m, op, accumulators);
}

static RuntimeValue convert_element(Machine *m, RuntimeValue runtime_value, Type *from, Type *to) {
  if (from == to) return runtime_value;
  const OpDef *def = !type_is_float(to)    ? &arith_extsi
                     : type_is_float(from) ? &arith_extf
                                           : &arith_sitofp;
  return compute_scalar(m, def, (ScalarOp){from, to}, &runtime_value, 1);
}

static void run_contract(Machine *m, Op *op, Instruction *decoded) {
  View *accumulators = begin_accumulators(m, op, op_get_operand(op, 2));
  Type *type = accumulators->d.element;
  const OpDef *combiner = get_combiner(op, type);
  AffineMap *maps[] = {contract_get_map(op, 0), contract_get_map(op, 1), contract_get_map(op, 2)};
  Ints loops = contract_get_loop_sizes(op);
  require_rank(m, loops.count);
  Index point = {}, index;
  int64_t lane = 0;
  do {
    count_steps(m, 2);
    if (!is_lane_enabled(m, m->mask, lane++)) continue;
    RuntimeValue factors[2];
    for (int i = 0; i < 3; i++) {
      FOR_EACH (expr, maps[i]->results)
        index[expr_index] = evaluate_expr(m, expr, loops.count, point);
      if (i == 2) break;
      View *vector = get_operand_view(m, op, i);
      factors[i] = convert_element(m, view_load(m, vector, index), vector->d.element, type);
    }
    accumulate_lane(m, combiner, accumulators, index,
                    combine_scalars(m, get_multiplier(type), type, factors[0], factors[1]));
  } while (index_increment(point, loops));
  end_accumulators(m, op, accumulators);
}

// As in upstream's lowering, floats are added to the accumulator by a fused multiply-add.
static void run_outerproduct(Machine *m, Op *op, Instruction *decoded) {
  View *left = get_operand_view(m, op, 0);
  RuntimeValue right = get_value(m, op_get_operand(op, 1));
  Type *type = left->d.element;
  const OpDef *combiner = op->operands.count > 2 ? get_combiner(op, type) : nullptr;
  View *result = combiner ? view_make_writable(m, op, op_get_operand(op, 2))
                          : view_for_type(m, op_get_result(op)->type);
  int64_t columns = right.is_view ? view_count(right.view) : 1;
  for (int64_t lane = 0, count = view_count(result); lane < count; lane++) {
    if (combiner && !is_lane_enabled(m, m->mask, lane)) continue;
    RuntimeValue in[] = {view_get(m, left, lane / columns),
                         right.is_view ? view_get(m, right.view, lane % columns) : right,
                         view_get(m, result, lane)};
    RuntimeValue value = combiner == &arith_addf
                             ? compute_scalar(m, &math_fma, (ScalarOp){type, type}, in, 3)
                             : combine_scalars(m, get_multiplier(type), type, in[0], in[1]);
    view_set(m, result, lane,
             combiner && combiner != &arith_addf ? combine_scalars(m, combiner, type, value, in[2])
                                                 : value);
  }
  set_result(m, op, wrap_view(result));
}

const OpSemantics vector_math_semantics[] = {
    {&vector_reduction, run_reduction},
    {&vector_multi_reduction, run_multi_reduction},
    {&vector_contract, run_contract},
    {&vector_outerproduct, run_outerproduct},
    {},
};
