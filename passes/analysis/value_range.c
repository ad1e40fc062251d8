#include "passes/analysis/value_range.h"
#include "ir/dialects/dialects.h"
#include <math.h>

enum { MAX_DEPTH = 32 };

// Holds the exact result of any op on two values.
typedef __int128 Wide;

void range_analysis_free(RangeAnalysis *analysis) {
  map_free(&analysis->ranges);
  arena_free(&analysis->arena);
}

ValueRange get_full_range(int width) {
  int64_t max = width ? INT64_MAX >> (64 - width) : 0;
  return (ValueRange){-max - 1, max};
}

static ValueRange fit_range(Wide min, Wide max, int width) {
  ValueRange full = get_full_range(width);
  return min < full.min || max > full.max ? full : (ValueRange){(int64_t)min, (int64_t)max};
}

static ValueRange join_ranges(ValueRange a, ValueRange b) {
  return (ValueRange){MIN(a.min, b.min), MAX(a.max, b.max)};
}

static ValueRange get_extremum_range(ValueRange a, ValueRange b, bool is_max) {
  return is_max ? (ValueRange){MAX(a.min, b.min), MAX(a.max, b.max)}
                : (ValueRange){MIN(a.min, b.min), MIN(a.max, b.max)};
}

static ValueRange multiply_ranges(ValueRange a, ValueRange b, int width) {
  Wide p = (Wide)a.min * b.min, q = (Wide)a.min * b.max;
  Wide r = (Wide)a.max * b.min, s = (Wide)a.max * b.max;
  return fit_range(MIN(MIN(p, q), MIN(r, s)), MAX(MAX(p, q), MAX(r, s)), width);
}

static ValueRange combine_ranges(ExprKind kind, ValueRange a, ValueRange b, int width) {
  if (kind == EXPR_ADD) return fit_range((Wide)a.min + b.min, (Wide)a.max + b.max, width);
  if (kind == EXPR_MUL) return multiply_ranges(a, b, width);
  if (b.min < 1) return get_full_range(width);
  if (kind == EXPR_MOD) return (ValueRange){0, a.min >= 0 ? MIN(a.max, b.max - 1) : b.max - 1};
  auto divide = kind == EXPR_FLOORDIV ? floor_div : ceil_div;
  return (ValueRange){MIN(divide(a.min, b.min), divide(a.min, b.max)),
                      MAX(divide(a.max, b.min), divide(a.max, b.max))};
}

static ValueRange compute_range(RangeAnalysis *analysis, Value *value, int depth);

static ValueRange compute_expr_range(RangeAnalysis *analysis, AppliedMap applied, AffineExpr *expr,
                                     int depth) {
  if (expr->kind == EXPR_CONSTANT) return (ValueRange){expr->value, expr->value};
  if (!expr->left) return compute_range(analysis, applied_map_get_operand(applied, expr), depth);
  return combine_ranges(expr->kind, compute_expr_range(analysis, applied, expr->left, depth),
                        compute_expr_range(analysis, applied, expr->right, depth), 64);
}

static ValueRange compute_map_range(RangeAnalysis *analysis, AppliedMap applied, bool is_max,
                                    int depth) {
  ValueRange range = get_full_range(64);
  FOR_EACH (expr, applied.map->results) {
    ValueRange next = compute_expr_range(analysis, applied, expr, depth);
    range = expr_index ? get_extremum_range(range, next, is_max) : next;
  }
  return range;
}

static ValueRange compute_mixed_range(RangeAnalysis *analysis, Mixed mixed, int depth) {
  return mixed.value ? compute_range(analysis, mixed.value, depth)
                     : (ValueRange){mixed.constant, mixed.constant};
}

static ValueRange get_counter_range(ValueRange lower, ValueRange upper, int64_t step) {
  if (upper.max <= lower.min) return (ValueRange){lower.min, lower.min};
  ValueRange range = {lower.min, upper.max - 1};
  if (lower.min == lower.max && step > 1)
    range.max -= (int64_t)(((uint64_t)range.max - (uint64_t)range.min) % (uint64_t)step);
  return range;
}

static ValueRange compute_argument_range(RangeAnalysis *analysis, Value *value, int width,
                                         int depth) {
  Op *loop = block_get_parent(value->block);
  int dim = value->index;
  if ((op_is(loop, &affine_for) || op_is(loop, &affine_parallel)) &&
      dim < affine_loop_get_rank(loop)) {
    AffineRange bounds = affine_loop_get_range(loop, dim);
    return get_counter_range(compute_map_range(analysis, bounds.lower, true, depth),
                             compute_map_range(analysis, bounds.upper, false, depth), bounds.step);
  }
  if (!op_is(loop, &scf_for) && !op_is(loop, &scf_parallel) && !op_is(loop, &scf_forall))
    return get_full_range(width);
  LoopRanges bounds = scf_get_loop_ranges(loop);
  if (dim >= bounds.step.count) return get_full_range(width);
  ValueRange lower = compute_mixed_range(analysis, bounds.lower.items[dim], depth);
  ValueRange upper = compute_mixed_range(analysis, bounds.upper.items[dim], depth);
  if (op_get_attr(loop, "unsignedCmp") && MIN(lower.min, upper.min) < 0)
    return get_full_range(width);
  return get_counter_range(lower, upper, mixed_fold(bounds.step.items[dim]).constant);
}

static ValueRange compare_ranges(CmpiPredicate predicate, ValueRange a, ValueRange b) {
  if (predicate >= CMPI_ULT && MIN(a.min, b.min) < 0) return get_full_range(1);
  if (predicate >= CMPI_ULT) predicate -= CMPI_ULT - CMPI_SLT;
  bool may_be_less = a.min<b.max, may_be_greater = a.max> b.min;
  bool may_be_equal = a.min <= b.max && b.min <= a.max;
  bool if_less = predicate == CMPI_NE || predicate == CMPI_SLT || predicate == CMPI_SLE;
  bool if_greater = predicate == CMPI_NE || predicate == CMPI_SGT || predicate == CMPI_SGE;
  bool if_equal = predicate == CMPI_EQ || predicate == CMPI_SLE || predicate == CMPI_SGE;
  bool may_hold =
      (may_be_less && if_less) || (may_be_greater && if_greater) || (may_be_equal && if_equal);
  bool may_fail =
      (may_be_less && !if_less) || (may_be_greater && !if_greater) || (may_be_equal && !if_equal);
  return (ValueRange){-may_hold, may_fail - 1};
}

// `b` is positive.
static ValueRange compute_division_range(const OpDef *def, ValueRange a, ValueRange b, int width) {
  bool is_unsigned = def == &arith_divui || def == &arith_ceildivui;
  if (def == &arith_remui || (def == &arith_remsi && a.min >= 0))
    return combine_ranges(EXPR_MOD, a, b, width);
  if (def == &arith_remsi) return (ValueRange){1 - b.max, b.max - 1};
  if (is_unsigned && a.min < 0) return get_full_range(width);
  ValueRange floor = combine_ranges(EXPR_FLOORDIV, a, b, width);
  if (def == &arith_floordivsi || def == &arith_divui || (def == &arith_divsi && a.min >= 0))
    return floor;
  return join_ranges(floor, combine_ranges(EXPR_CEILDIV, a, b, width));
}

static ValueRange compute_shift_range(const OpDef *def, ValueRange a, ValueRange b, int width) {
  if (b.min < 0 || b.max >= MIN(width, 63)) return get_full_range(width);
  ValueRange factor = {INT64_C(1) << b.min, INT64_C(1) << b.max};
  if (def == &arith_shrui && a.min < 0)
    return fit_range(0, (((Wide)1 << width) - 1) >> b.min, width);
  return combine_ranges(def == &arith_shli ? EXPR_MUL : EXPR_FLOORDIV, a, factor, width);
}

static ValueRange compute_bitwise_range(const OpDef *def, ValueRange a, ValueRange b, int width) {
  if (width == 1 && def != &arith_xori) return get_extremum_range(a, b, def == &arith_andi);
  if (def == &arith_andi && (a.min >= 0 || b.min >= 0))
    return (ValueRange){0, MIN(a.min < 0 ? INT64_MAX : a.max, b.min < 0 ? INT64_MAX : b.max)};
  if (MIN(a.min, b.min) < 0) return get_full_range(width);
  return (ValueRange){0, (int64_t)(UINT64_MAX >> __builtin_clzll((uint64_t)(a.max | b.max | 1)))};
}

static ValueRange compute_binary_range(Op *op, ValueRange a, ValueRange b, int width) {
  const OpDef *def = op->def;
  if (def == &arith_addi) return combine_ranges(EXPR_ADD, a, b, width);
  if (def == &arith_subi) return fit_range((Wide)a.min - b.max, (Wide)a.max - b.min, width);
  if (def == &arith_muli) return multiply_ranges(a, b, width);
  if (def == &arith_cmpi) return compare_ranges(op_get_int(op, "predicate"), a, b);
  if (def == &arith_minsi || def == &arith_maxsi)
    return get_extremum_range(a, b, def == &arith_maxsi);
  if (def == &arith_minui) {
    ValueRange mask = compute_bitwise_range(&arith_andi, a, b, width);
    return mask.min ? join_ranges(a, b) : mask;
  }
  if (def == &arith_maxui) return join_ranges(a, b);
  if (def == &arith_andi || def == &arith_ori || def == &arith_xori)
    return compute_bitwise_range(def, a, b, width);
  if (def == &arith_shli || def == &arith_shrsi || def == &arith_shrui)
    return compute_shift_range(def, a, b, width);
  bool divides = def == &arith_divsi || def == &arith_divui || def == &arith_floordivsi ||
                 def == &arith_ceildivsi || def == &arith_ceildivui || def == &arith_remsi ||
                 def == &arith_remui;
  return divides && b.min > 0 ? compute_division_range(def, a, b, width) : get_full_range(width);
}

static ValueRange get_constant_range(Attr *constant, int width) {
  if (attr_is_splat(constant))
    return (ValueRange){attr_read_element(constant, 0), attr_read_element(constant, 0)};
  int64_t count = constant->kind == ATTR_DENSE ? type_count_elements(constant->type) : 0;
  ValueRange range = get_full_range(width);
  for (int64_t i = 0; i < count; i++) {
    ValueRange lane = {attr_read_element(constant, i), attr_read_element(constant, i)};
    range = i ? join_ranges(range, lane) : lane;
  }
  return range;
}

// NaN, unless the value is known to be finite.
typedef struct {
  double min, max;
} FloatRange;

static double round_to(Type *type, double value) {
  return scalar_to_double(type, scalar_from_double(type, value));
}

// For sums and products of values that are not negative, such as scaled coordinates. The margin
// allows for any rounding.
static FloatRange compute_float_range(RangeAnalysis *analysis, Value *value, int depth) {
  Op *op = value->op;
  Type *type = type_get_element_or_self(value->type);
  Scalar constant;
  if (value_get_splat(value, &constant))
    return (FloatRange){scalar_to_double(type, constant), scalar_to_double(type, constant)};
  if (op_is(op, &arith_sitofp)) {
    ValueRange range = compute_range(analysis, op_get_operand(op, 0), depth);
    if (range_contains(get_full_range(32), range))
      return (FloatRange){round_to(type, (double)range.min), round_to(type, (double)range.max)};
  }
  if (depth > MAX_DEPTH - 4 || (!op_is(op, &arith_mulf) && !op_is(op, &arith_addf)))
    return (FloatRange){NAN, NAN};
  FloatRange a = compute_float_range(analysis, op_get_operand(op, 0), depth + 4);
  FloatRange b = compute_float_range(analysis, op_get_operand(op, 1), depth + 4);
  if (!(a.min >= 0 && b.min >= 0)) return (FloatRange){NAN, NAN};
  double max = op_is(op, &arith_mulf) ? a.max * b.max : a.max + b.max;
  return (FloatRange){0, round_to(type, max * 1.01)};
}

static ValueRange compute_result_range(RangeAnalysis *analysis, Value *value, int width,
                                       int depth) {
  Op *op = value->op;
  const OpDef *def = op->def;
  if (value_get_constant(value)) return get_constant_range(value_get_constant(value), width);
  if (def == &memref_dim || def == &tensor_dim) return (ValueRange){0, MAX_ELEMENT_COUNT};
  if (def == &affine_apply || def == &affine_min || def == &affine_max)
    return compute_map_range(analysis, affine_op_get_map(op), def == &affine_max, depth);
  if (def == &arith_fptosi) {
    FloatRange range = compute_float_range(analysis, op_get_operand(op, 0), depth);
    if (range.min >= 0 && range.max < INT32_MAX) return fit_range(0, (int64_t)range.max, width);
  }
  if (def == &arith_select)
    return join_ranges(compute_range(analysis, op_get_operand(op, 1), depth),
                       compute_range(analysis, op_get_operand(op, 2), depth));
  if (op->results.count != 1 || !op->operands.count || !op_has(op, TRAIT_PURE | TRAIT_MAY_TRAP))
    return get_full_range(width);
  Type *from = type_get_element_or_self(op_get_operand(op, 0)->type);
  if (!type_is_int_or_index(from)) return get_full_range(width);
  ValueRange a = compute_range(analysis, op_get_operand(op, 0), depth);
  bool is_unsigned = def == &arith_extui || def == &arith_index_castui;
  if (is_unsigned && a.min < 0) return fit_range(0, ((Wide)1 << from->width) - 1, width);
  if (is_unsigned || def == &arith_extsi || def == &arith_trunci || def == &arith_index_cast ||
      def == &vector_broadcast)
    return fit_range(a.min, a.max, width);
  if (def == &math_absi) return fit_range(0, MAX(-(Wide)a.min, a.max), width);
  if (def == &math_ctpop || def == &math_ctlz || def == &math_cttz)
    return fit_range(0, width, width);
  if (op->operands.count != 2 || op_get_operand(op, 1)->type != op_get_operand(op, 0)->type)
    return get_full_range(width);
  return compute_binary_range(op, a, compute_range(analysis, op_get_operand(op, 1), depth), width);
}

static ValueRange compute_range(RangeAnalysis *analysis, Value *value, int depth) {
  ValueRange *cached = map_get(&analysis->ranges, value);
  if (cached) return *cached;
  int width = type_get_element_or_self(value->type)->width;
  if (depth == MAX_DEPTH || !width) return get_full_range(width);
  ValueRange range = value->op ? compute_result_range(analysis, value, width, depth + 1)
                               : compute_argument_range(analysis, value, width, depth + 1);
  set_value_range(analysis, value, range);
  return range;
}

ValueRange get_value_range(RangeAnalysis *analysis, Value *value) {
  return compute_range(analysis, value, 0);
}

ValueRange get_expr_range(RangeAnalysis *analysis, AppliedMap applied, AffineExpr *expr) {
  return compute_expr_range(analysis, applied, expr, 0);
}

void set_value_range(RangeAnalysis *analysis, Value *value, ValueRange range) {
  map_set(&analysis->ranges, value, arena_copy(&analysis->arena, &range, sizeof range));
}

bool is_safe_division(Op *op) {
  Scalar divisor;
  return op_has(op, TRAIT_MAY_TRAP) && op->def->evaluate && op->operands.count == 2 &&
         value_get_splat(op_get_operand(op, 1), &divisor) && divisor != 0 && divisor != -1;
}
