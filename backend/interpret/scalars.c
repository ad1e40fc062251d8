// Constants, elementwise ops and index arithmetic.
#include "backend/interpret/machine.h"
#include "ir/dialects/index/index.h"

enum { MAX_SCALAR_VALUES = 8 };

static Taint evaluate_scalar(Machine *m, const OpDef *def, const ScalarOp *types,
                             const RuntimeValue *in, int count, Scalar *out) {
  Scalar bits[MAX_SCALAR_VALUES] = {};
  Taint taint = DEFINED;
  for (int i = 0; i < count; i++) {
    bits[i] = in[i].bits;
    taint = MAX(taint, in[i].taint);
  }
  Evaluation evaluation = def->evaluate(types, bits, out);
  if (evaluation == EVALUATED_UNDEFINED) {
    if (taint && count && (bits[count - 1] || in[count - 1].taint))
      report_undefined(m, taint, "a division");
    fault(m, count && bits[count - 1] ? "the division overflows" : "division by zero");
  }
  return evaluation == EVALUATED_POISON && !taint ? make_poison_taint(m) : taint;
}

RuntimeValue compute_scalar(Machine *m, const OpDef *def, ScalarOp types, const RuntimeValue *in,
                            int count) {
  RuntimeValue result = {};
  result.taint = evaluate_scalar(m, def, &types, in, count, &result.bits);
  return result;
}

RuntimeValue combine_scalars(Machine *m, const OpDef *def, Type *type, RuntimeValue left,
                             RuntimeValue right) {
  return compute_scalar(m, def, (ScalarOp){type, type}, (RuntimeValue[]){left, right}, 2);
}

static void run_scalar(Machine *m, Op *op, Instruction *decoded) {
  RuntimeValue in[MAX_SCALAR_VALUES];
  Scalar out[MAX_SCALAR_VALUES];
  for (int i = 0; i < op->operands.count; i++) in[i] = get_value(m, op->operands.items[i]);
  Taint taint = evaluate_scalar(m, op->def, &decoded->scalar, in, op->operands.count, out);
  for (int i = 0; i < op->results.count; i++)
    *get_slot(m, op->results.items[i]) = (RuntimeValue){.bits = out[i], .taint = taint};
}

void decode_elementwise(Machine *m, Op *op, Instruction *decoded) {
  if (MAX(op->operands.count, op->results.count) > MAX_SCALAR_VALUES)
    stop_machine(m, RUN_UNSUPPORTED, "'%s' has too many operands or results to interpret",
                 op->def->name);
  decoded->scalar = scalar_op_from_op(op);
  if (type_is_scalar(op_get_result(op)->type)) decoded->run = run_scalar;
}

// The branch that is not chosen may be poison.
static RuntimeValue select_value(RuntimeValue condition, RuntimeValue yes, RuntimeValue no) {
  RuntimeValue chosen = condition.bits ? yes : no;
  chosen.taint = MAX(chosen.taint, condition.taint);
  return chosen;
}

static RuntimeValue get_lane(Machine *m, RuntimeValue runtime_value, int64_t lane) {
  return runtime_value.is_view ? view_get(m, runtime_value.view, lane) : runtime_value;
}

void run_elementwise(Machine *m, Op *op, Instruction *decoded) {
  RuntimeValue operands[MAX_SCALAR_VALUES] = {}, in[MAX_SCALAR_VALUES] = {};
  View *shape = nullptr, *results[MAX_SCALAR_VALUES];
  FOR_EACH (operand, op->operands) {
    RuntimeValue runtime_value = operands[operand_index] = get_value(m, operand);
    if (runtime_value.is_view && shape) require_same_shape(m, shape, runtime_value.view);
    if (runtime_value.is_view) shape = runtime_value.view;
  }
  if (!shape)
    stop_machine(m, RUN_UNSUPPORTED, "cannot interpret '%s' on these types", op->def->name);
  FOR_EACH (result, op->results) {
    results[result_index] = view_new(m, result->type, view_shape(shape), BUFFER_VALUE, DEFINED);
    set_value(m, result, wrap_view(results[result_index]));
  }
  for (int64_t lane = 0, count = view_count(shape); lane < count; lane++) {
    for (int i = 0; i < op->operands.count; i++) in[i] = get_lane(m, operands[i], lane);
    if (op_is(op, &arith_select)) {
      view_set(m, get_view(m, op_get_result(op)), lane, select_value(in[0], in[1], in[2]));
      continue;
    }
    Scalar out[MAX_SCALAR_VALUES];
    Taint taint = evaluate_scalar(m, op->def, &decoded->scalar, in, op->operands.count, out);
    for (int i = 0; i < op->results.count; i++)
      view_set(m, results[i], lane, (RuntimeValue){.bits = out[i], .taint = taint});
  }
}

static void run_select(Machine *m, Op *op, Instruction *decoded) {
  RuntimeValue condition = get_value(m, op_get_operand(op, 0)),
               yes = get_value(m, op_get_operand(op, 1));
  if (op_get_result(op)->type->kind == TYPE_MEMREF)
    get_defined_bits(m, condition, "the choice of a memref");
  if (condition.is_view || (condition.taint && yes.is_view))
    run_elementwise(m, op, decoded);
  else
    set_result(m, op, select_value(condition, yes, get_value(m, op_get_operand(op, 2))));
}

static void run_known_constant(Machine *m, Op *op, Instruction *decoded) {
  set_result(m, op, decoded->constant);
}

// A shaped constant is made on its first use, and kept.
static void run_constant(Machine *m, Op *op, Instruction *decoded) {
  Attr *value = op_get_attr(op, "value");
  Type *type = op_get_result(op)->type;
  if (type_is_scalar(type)) {
    decoded->constant = wrap_scalar(value->scalar);
  } else {
    decoded->constant = wrap_view(view_of_constant(m, type, value, BUFFER_CONSTANT));
    decoded->constant.view->references++;
  }
  decoded->run = run_known_constant;
  run_known_constant(m, op, decoded);
}

static void run_index_constant(Machine *m, Op *op, Instruction *decoded) {
  set_result(m, op, wrap_scalar(index_get_constant(op)->scalar));
}

static void decode_index_comparison(Machine *m, Op *op, Instruction *decoded) {
  decoded->scalar = scalar_op_from_op(op);
  decoded->scalar.predicate = index_cmp_get_predicate(op);
}

static void run_index_comparison(Machine *m, Op *op, Instruction *decoded) {
  RuntimeValue operands[] = {get_value(m, op_get_operand(op, 0)),
                             get_value(m, op_get_operand(op, 1))};
  set_result(m, op, compute_scalar(m, &arith_cmpi, decoded->scalar, operands, 2));
}

static void run_poison(Machine *m, Op *op, Instruction *decoded) {
  Type *type = op_get_result(op)->type;
  RuntimeValue runtime_value = {.taint = make_poison_taint(m)};
  if (type_is_shaped(type) && type->kind != TYPE_MEMREF && type_has_static_shape(type))
    runtime_value = wrap_view(view_new(m, type, type->shape, BUFFER_VALUE, runtime_value.taint));
  set_result(m, op, runtime_value);
}

void get_ints(Machine *m, Values values, int64_t *ints) {
  for (int i = 0; i < values.count; i++) ints[i] = get_int(m, values.items[i]);
}

void get_mixed(Machine *m, Ints statics, Values *values, int64_t *ints) {
  FOR_EACH (known, statics) {
    ints[known_index] = known == DYNAMIC ? get_int(m, values->items[0]) : known;
    if (known == DYNAMIC) *values = DROP(*values, 1);
  }
}

int64_t evaluate_expr(Machine *m, AffineExpr *expr, int num_dims, const int64_t *inputs) {
  if (expr->kind == EXPR_DIM) return inputs[expr->value];
  int64_t result = 0;
  if (!expr_evaluate(expr, num_dims, inputs, &result))
    fault(m, "division by zero or a negative number in an affine expression");
  return result;
}

void evaluate_map(Machine *m, AppliedMap applied, int64_t *results) {
  int64_t inputs[applied.operands.count + 1];
  get_ints(m, applied.operands, inputs);
  for (int i = 0; i < applied.map->results.count; i++)
    results[i] = evaluate_expr(m, applied.map->results.items[i], applied.map->num_dims, inputs);
}

int64_t evaluate_bound(Machine *m, AppliedMap applied, bool is_max) {
  int64_t values[applied.map->results.count + 1], bound = is_max ? INT64_MIN : INT64_MAX;
  evaluate_map(m, applied, values);
  for (int i = 0; i < applied.map->results.count; i++)
    bound = is_max ? MAX(bound, values[i]) : MIN(bound, values[i]);
  return bound;
}

static void decode_map(Machine *m, Op *op, Instruction *decoded) {
  decoded->applied = (AppliedMap){op_get_attr(op, "map")->map, op->operands};
}

// Index arithmetic propagates poison, like all arithmetic.
static bool propagate_poison(Machine *m, Op *op) {
  FOR_EACH (operand, op->operands) {
    if (!get_value(m, operand).taint) continue;
    FOR_EACH (result, op->results) set_value(m, result, get_value(m, operand));
    return true;
  }
  return false;
}

static void set_poison_results(Machine *m, Op *op) {
  FOR_EACH (result, op->results)
    set_value(m, result, (RuntimeValue){.taint = make_poison_taint(m)});
}

// These ops may be hoisted, so a divisor below 1 gives poison.
static void run_affine_map(Machine *m, Op *op, Instruction *decoded) {
  if (propagate_poison(m, op)) return;
  AffineMap *map = decoded->applied.map;
  int64_t inputs[op->operands.count + 1], value = 0, bound = 0;
  get_ints(m, op->operands, inputs);
  for (int i = 0; i < map->results.count; i++) {
    if (!expr_evaluate(map->results.items[i], map->num_dims, inputs, &value)) {
      set_poison_results(m, op);
      return;
    }
    bound = !i ? value : op_is(op, &affine_max) ? MAX(bound, value) : MIN(bound, value);
  }
  set_result(m, op, wrap_scalar(bound));
}

// Gives the sizes of all but the outermost of `count` dims.
static void get_basis(Machine *m, Op *op, Values dynamic, int count, int64_t *sizes) {
  Ints basis = op_get_ints(op, "static_basis");
  if (!type_is_scalar(op_get_result(op)->type))
    stop_machine(m, RUN_UNSUPPORTED, "cannot interpret this type");
  get_mixed(m, basis, &dynamic, sizes + count - basis.count);
}

static void run_delinearize(Machine *m, Op *op, Instruction *decoded) {
  if (propagate_poison(m, op)) return;
  int64_t sizes[op->results.count + 1], rest = get_int(m, op_get_operand(op, 0));
  get_basis(m, op, DROP(op->operands, 1), op->results.count, sizes);
  for (int d = op->results.count - 1; d > 0; d--) {
    if (sizes[d] <= 0) {
      set_poison_results(m, op);
      return;
    }
    set_value(m, op->results.items[d], wrap_scalar(floor_mod(rest, sizes[d])));
    rest = floor_div(rest, sizes[d]);
  }
  set_result(m, op, wrap_scalar(rest));
}

static void run_linearize(Machine *m, Op *op, Instruction *decoded) {
  if (propagate_poison(m, op)) return;
  Values index = op_get_operand_group(op, 0);
  int64_t sizes[index.count + 1];
  get_basis(m, op, op_get_operand_group(op, 1), index.count, sizes);
  uint64_t sum = 0;
  bool is_disjoint = op_get_int(op, "disjoint"), violates_disjoint = false;
  int first_bounded = index.count - op_get_ints(op, "static_basis").count;
  FOR_EACH (part, index) {
    int64_t component = get_int(m, part);
    violates_disjoint |= is_disjoint && part_index >= first_bounded &&
                         (component < 0 || component >= sizes[part_index]);
    sum = (part_index ? sum * sizes[part_index] : 0) + component;
  }
  set_result(m, op,
             (RuntimeValue){.bits = (int64_t)sum,
                            .taint = violates_disjoint ? make_poison_taint(m) : DEFINED});
}

const OpSemantics scalar_semantics[] = {
    {&index_constant, run_index_constant},
    {&index_bool_constant, run_index_constant},
    {&index_sizeof, run_index_constant},
    {&index_cmp, run_index_comparison, decode_index_comparison},
    {&arith_constant, run_constant},
    {&arith_select, run_select},
    {&ub_poison, run_poison},
    {&llvm_mlir_undef, run_poison},
    {&affine_apply, run_affine_map, decode_map},
    {&affine_min, run_affine_map, decode_map},
    {&affine_max, run_affine_map, decode_map},
    {&affine_delinearize_index, run_delinearize},
    {&affine_linearize_index, run_linearize},
    {},
};
