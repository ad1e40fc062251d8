// Which values may be the dims and symbols of a map, and what is known of them.
#include "ir/dialects/affine/hooks.h"
#include "ir/dialects/arith/arith.h"
#include "ir/dialects/memref/memref.h"
#include "ir/dialects/tensor/tensor.h"

static Op *get_owner(Value *value) {
  return value_get_block(value) ? block_get_parent(value_get_block(value)) : nullptr;
}

static bool is_top_level(Value *value) { return op_has(get_owner(value), TRAIT_AFFINE_SCOPE); }

static bool is_induction_variable(Value *value) {
  return !value->op && (op_is(get_owner(value), &affine_parallel) ||
                        (op_is(get_owner(value), &affine_for) && value->index == 0));
}

static bool is_dim_op(Op *op) { return op_is(op, &memref_dim) || op_is(op, &tensor_dim); }

// A dim op is a valid symbol if the size operand of its memref's allocation is.
static bool add_size_operand(Op *dim, ValueVec *needed) {
  if (is_top_level(op_get_operand(dim, 0))) return true;
  int64_t position;
  Op *producer = op_get_operand(dim, 0)->op;
  while (op_is(producer, &memref_cast) && !op_get_operand(producer, 0)->type->unranked)
    producer = op_get_operand(producer, 0)->op;
  Mixed size;
  bool is_known = op_is(producer, &memref_alloc) || op_is(producer, &memref_view) ||
                  op_is(producer, &memref_subview);
  if (!is_known || !value_get_int(op_get_operand(dim, 1), &position) ||
      !memref_find_size(op_get_result(producer), position, &size))
    return false;
  if (size.value) vec_push(needed, size.value);
  return true;
}

// Returns false if the value is no symbol; else it is one if those it appends are.
static bool may_be_symbol(Value *value, ValueVec *needed) {
  Op *op = value->op;
  int64_t divisor;
  if (value->type->kind != TYPE_INDEX) return false;
  if (is_top_level(value) || op_has(op, TRAIT_CONSTANT)) return true;
  if (is_dim_op(op)) return add_size_operand(op, needed);
  bool cannot_trap = op_has(op, TRAIT_MAY_TRAP) && op->operands.count == 2 &&
                     value_get_int(op_get_operand(op, 1), &divisor) && divisor > 0;
  if (!cannot_trap && (!op_has(op, TRAIT_PURE) || op->regions.count)) return false;
  vec_append(needed, op->operands);
  return true;
}

// A search stops after this many definitions, so that a long chain costs linear time. The value is
// then not relied on, but not refused either.
enum { MAX_SEARCHED_VALUES = 128 };
typedef enum { FAILS, HOLDS, UNDECIDED } Verdict;

static Verdict check_symbol_validity(Value *value, bool (*may_hold)(Value *, ValueVec *)) {
  SCOPED ValueVec needed = {};
  SCOPED_MAP seen = {};
  if (!may_hold(value, &needed)) return FAILS;
  while (needed.count && seen.count < MAX_SEARCHED_VALUES) {
    value = vec_pop(&needed);
    if ((!value->op || map_add(&seen, value)) && !may_hold(value, &needed)) return FAILS;
  }
  return needed.count ? UNDECIDED : HOLDS;
}

static bool may_be_dim(Value *value, ValueVec *needed) {
  Op *op = value->op;
  if (!op_is(op, &affine_apply) && !op_is(op, &affine_linearize_index) &&
      !op_is(op, &affine_delinearize_index))
    return is_induction_variable(value) || check_symbol_validity(value, may_be_symbol) != FAILS;
  if (!is_top_level(value)) vec_append(needed, op->operands);
  return true;
}

bool value_is_affine_symbol(Value *value) {
  return check_symbol_validity(value, may_be_symbol) == HOLDS;
}

bool value_is_affine_dim(Value *value) {
  return check_symbol_validity(value, may_be_dim) == HOLDS &&
         check_symbol_validity(value, may_be_symbol) != UNDECIDED;
}

bool value_is_invalid_affine_operand(Value *value, bool as_symbol) {
  return check_symbol_validity(value, as_symbol ? may_be_symbol : may_be_dim) == FAILS;
}

bool applied_map_is_valid(AppliedMap applied) {
  FOR_EACH (operand, applied.operands)
    if (!(operand_index < applied.map->num_dims ? value_is_affine_dim(operand)
                                                : value_is_affine_symbol(operand)))
      return false;
  return true;
}

bool affine_apply_is_valid(AppliedMap applied) {
  FOR_EACH (operand, DROP(applied.operands, applied.map->num_dims))
    if (value_is_invalid_affine_operand(operand, true) && value_is_affine_dim(operand))
      return false;
  return true;
}

// How many definitions deep an interval is looked for.
enum { MAX_INTERVAL_DEPTH = 4 };

static Interval compute_interval(Value *value, int depth);

// Of the minimum or the maximum of the results.
static Interval get_extremum_interval(AppliedMap applied, bool is_max, int depth) {
  SCOPED IntervalVec inputs = {};
  FOR_EACH (operand, applied.operands) vec_push(&inputs, compute_interval(operand, depth - 1));
  Interval all = ANY_INTEGER;
  FOR_EACH (expr, applied.map->results) {
    Interval one = expr_get_interval(expr, applied.map->num_dims, inputs.items);
    if (!one.low && !one.high) one.divisor = 0;
    if (!expr_index) all = one;
    all = (Interval){is_max ? MAX(all.low, one.low) : MIN(all.low, one.low),
                     is_max ? MAX(all.high, one.high) : MIN(all.high, one.high),
                     gcd(all.divisor, one.divisor)};
  }
  return all;
}

static Interval get_induction_interval(Value *induction, int depth) {
  AffineRange loop = affine_loop_get_range(get_owner(induction), induction->index);
  Interval lower = get_extremum_interval(loop.lower, true, depth);
  Interval upper = get_extremum_interval(loop.upper, false, depth);
  int64_t step = loop.step;
  if (upper.high <= lower.low) return ANY_INTEGER;
  Interval range = {lower.low, upper.high, gcd(lower.divisor, step)};
  if (range.high == INT64_MAX) return range;
  range.high--;
  if (lower.low == lower.high)
    range.high -= (int64_t)(((uint64_t)range.high - (uint64_t)range.low) % (uint64_t)step);
  return range;
}

static Interval compute_interval(Value *value, int depth) {
  Op *op = value->op;
  int64_t constant;
  if (value_get_int(value, &constant))
    return expr_get_interval(expr_get_constant(value->type->ctx, constant), 0, nullptr);
  if (is_dim_op(op)) return (Interval){0, INT64_MAX, 1};
  if (op_is(op, &arith_index_cast) && op_get_operand(op, 0)->type->width < 64) {
    int64_t limit = (int64_t)1 << (op_get_operand(op, 0)->type->width - 1);
    return (Interval){-limit, limit - 1, 1};
  }
  if (depth <= 0) return ANY_INTEGER;
  if (is_induction_variable(value)) return get_induction_interval(value, depth);
  if (!op_is(op, &affine_apply) && !op_is(op, &affine_min) && !op_is(op, &affine_max))
    return ANY_INTEGER;
  Interval range = get_extremum_interval(affine_op_get_map(op), op_is(op, &affine_max), depth);
  range.divisor = MAX(range.divisor, 1);
  return range;
}

Interval value_get_interval(Value *value) { return compute_interval(value, MAX_INTERVAL_DEPTH); }

Interval applied_map_get_interval(AppliedMap applied, int result) {
  Interval range =
      get_extremum_interval(applied_map_slice(applied, result, 1), false, MAX_INTERVAL_DEPTH);
  range.divisor = MAX(range.divisor, 1);
  return range;
}
