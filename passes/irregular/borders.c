// Index-set splitting at borders. A clamp, a remainder or a comparison of `induction variable +
// offset` has one outcome in all but the first and last few iterations. The interior gets a loop of
// its own in which that outcome is folded, and whose subscripts are therefore contiguous.
//
//   for x in [0, w): a[(x + 1) % w]    =>    for x in [0, w - 1): a[x + 1]
//                                            for x in [w - 1, w): a[(x + 1) % w]
//
// The iterations keep their order, so this is always legal.
#include "passes/codegen/address.h"
#include "passes/irregular/nest.h"

typedef struct {
  Nest *nest;
  Op *loop;
  Builder *b; // before the loop
  RangeAnalysis ranges;
  ValueVec first, end; // the interior starts at the greatest of the former and ends at the least
} Splitter;

// `slope * induction variable + invariant + offset`
typedef struct {
  int64_t slope; // 1 or -1
  AppliedMap invariant;
  ValueRange offset;
} LinearForm;

// A value that wraps is harmless if it also bounds the loop, which then is empty or endless.
static bool is_small_invariant(Splitter *s, Value *value) {
  return !value_is_inside(value, s->nest->root) &&
         (range_contains(get_full_range(56), get_value_range(&s->ranges, value)) ||
          CONTAINS(affine_for_get_upper(s->loop).operands, value));
}

// Of `left + factor * right`. Returns false if it has no such form.
static bool get_form(Splitter *s, Value *left, int64_t factor, Value *right, LinearForm *form) {
  Context *ctx = s->b->ctx;
  Module *module = s->loop->module;
  AppliedMap both = applied_map_join(module, get_linear_form(left), get_linear_form(right));
  AffineExpr *sum =
      expr_add(expr_get_dim(ctx, 0), expr_apply_constant(EXPR_MUL, expr_get_dim(ctx, 1), factor));
  AppliedMap map = applied_map_chain(module, both, EXPRS(sum));
  *form = (LinearForm){.invariant = map};
  FOR_EACH (operand, map.operands) {
    SCOPED IntVec steps = {};
    if (!compute_index_steps(map, operand, &steps)) return false;
    int64_t step = steps.items[0];
    if (step < -MAX_BORDER_WIDTH || step > MAX_BORDER_WIDTH) return false;
    if (is_small_invariant(s, operand)) continue;
    ValueRange range = get_value_range(&s->ranges, operand);
    if (operand == loop_get_induction(s->loop)) {
      form->slope = step;
    } else if (range_contains((ValueRange){-MAX_BORDER_WIDTH, MAX_BORDER_WIDTH}, range)) {
      form->offset.min += MIN(range.min * step, range.max * step);
      form->offset.max += MAX(range.min * step, range.max * step);
    } else {
      return false;
    }
    form->invariant =
        applied_map_substitute(module, form->invariant, operand, applied_map_from_constant(ctx, 0));
  }
  AffineExpr *invariant = form->invariant.map->results.items[0];
  return (form->slope == 1 || form->slope == -1) &&
         (invariant->kind != EXPR_CONSTANT ||
          range_contains(get_full_range(56), (ValueRange){invariant->value, invariant->value}));
}

// Whether the form is positive in most iterations (1), negative in most (-1), or neither (0).
static int get_typical_sign(Splitter *s, LinearForm form) {
  ValueRange range = get_value_range(&s->ranges, loop_get_induction(s->loop));
  int64_t constant;
  if (!affine_map_is_constant(form.invariant.map, &constant)) return (int)-form.slope;
  int64_t root = -constant * form.slope;
  bool is_near_start = root <= (double)range.min + MAX_BORDER_WIDTH;
  bool is_near_end = root >= (double)range.max - MAX_BORDER_WIDTH;
  if (is_near_start && is_near_end) is_near_start = root <= range.min / 2 + range.max / 2;
  return (int)(is_near_start ? form.slope : is_near_end ? -form.slope : 0);
}

// Restricts the interior to where `sign * form >= margin`.
static void require_sign(Splitter *s, LinearForm form, int sign, int64_t margin) {
  // sign * slope * i + rest >= 0
  int64_t offset = (sign > 0 ? form.offset.min : -form.offset.max) - margin;
  AffineExpr *rest = expr_apply_constant(
      EXPR_ADD, expr_apply_constant(EXPR_MUL, expr_get_dim(s->b->ctx, 0), sign), offset);
  bool is_lower = sign * form.slope > 0;
  AffineExpr *bound =
      is_lower ? expr_apply_constant(EXPR_MUL, rest, -1) : expr_apply_constant(EXPR_ADD, rest, 1);
  vec_push(is_lower ? &s->first : &s->end,
           build_affine_folded(s->b, &affine_apply,
                               applied_map_chain(s->loop->module, form.invariant, EXPRS(bound))));
}

static Value *resolve_comparison(Splitter *s, Op *op) {
  Value *x = op_get_operand(op, 0), *y = op_get_operand(op, 1);
  int64_t predicate = op_is(op, &arith_cmpi) ? op_get_int(op, "predicate") : CMPI_SLT;
  LinearForm form;
  int sign = predicate < CMPI_ULT && get_form(s, x, -1, y, &form) ? get_typical_sign(s, form) : 0;
  if (!sign) return nullptr;
  if (!op_is(op, &arith_cmpi)) {
    require_sign(s, form, sign, 0);
    return (sign > 0) == op_is(op, &arith_maxsi) ? x : y;
  }
  bool if_equal = predicate == CMPI_EQ || predicate == CMPI_SLE || predicate == CMPI_SGE;
  bool outcome =
      predicate == CMPI_NE || (sign > 0 ? predicate == CMPI_SGT || predicate == CMPI_SGE
                                        : predicate == CMPI_SLT || predicate == CMPI_SLE);
  require_sign(s, form, sign, outcome != if_equal);
  return build_constant(s->b, attr_get_bool(s->b->ctx, outcome));
}

// `x - quotient * divisor`, for the quotient that most iterations have.
static Value *resolve_remainder(Splitter *s, Op *op, Value *divisor) {
  Value *x = op_get_operand(op, 0);
  ValueRange range = get_value_range(&s->ranges, x);
  int64_t constant, quotient = 0;
  SCOPED IntVec steps = {};
  if (value_get_int(divisor, &constant)) {
    if (constant < MIN_SPLIT_TRIPS || !range_contains(get_full_range(56), range)) return nullptr;
    quotient = floor_div(range.min / 2 + range.max / 2, constant);
  } else if (compute_index_steps(get_linear_form(x), divisor, &steps)) {
    quotient = steps.items[0];
  }
  LinearForm low, high;
  if (quotient < 0 || quotient > MAX_BORDER_WIDTH || !get_form(s, x, -quotient, divisor, &low) ||
      !get_form(s, x, -quotient - 1, divisor, &high) || get_typical_sign(s, low) != 1 ||
      get_typical_sign(s, high) != -1)
    return nullptr;
  require_sign(s, low, 1, 0);
  require_sign(s, high, -1, 1);
  Builder b = builder_before(op);
  return build_binary(&b, &arith_subi, x,
                      build_binary(&b, &arith_muli, divisor, build_index(&b, quotient)));
}

// Returns what `op` gives in the interior, which it restricts; null if it is no border test.
static Value *resolve_op(Splitter *s, Op *op) {
  if (op->operands.count != 2 || op_get_operand(op, 0)->type->kind != TYPE_INDEX) return nullptr;
  if (op_is(op, &arith_cmpi) || op_is(op, &arith_minsi) || op_is(op, &arith_maxsi))
    return resolve_comparison(s, op);
  if (op_is(op, &arith_remsi) || op_is(op, &arith_remui))
    return resolve_remainder(s, op, op_get_operand(op, 1));
  int64_t mask;
  if (op_is(op, &arith_andi) && value_get_int(op_get_operand(op, 1), &mask) && mask > 0 &&
      mask < INT32_MAX && !(mask & (mask + 1)))
    return resolve_remainder(s, op, build_index(s->b, mask + 1));
  return nullptr;
}

static Value *build_extremum(Builder *b, const OpDef *def, Value *first, Values others) {
  FOR_EACH (other, others) first = build_binary(b, def, first, other);
  return first;
}

// `interior` is a copy of `loop` that stands before it, and already has its tests resolved.
static void set_split_bounds(Splitter *s, Op *loop, Op *interior) {
  Builder *b = s->b;
  Module *module = loop->module;
  Value *lower = build_lower_bound(b, loop), *upper = build_upper_bound(b, loop);
  Value *first =
      build_binary(b, &arith_minsi, upper, build_extremum(b, &arith_maxsi, lower, s->first.span));
  Value *end =
      build_binary(b, &arith_maxsi, first, build_extremum(b, &arith_minsi, upper, s->end.span));
  op_set_attr(loop, SCALAR, attr_get_unit(b->ctx));
  if (s->first.count) {
    Op *head = build_clone(b, loop, nullptr);
    affine_for_set_bounds(head, affine_for_get_lower(loop),
                          applied_map_from_values(module, VALUES(first)), 1);
    op_set_group(interior, "inits", head->results);
  }
  affine_for_set_bounds(interior, applied_map_from_values(module, VALUES(first)),
                        applied_map_from_values(module, VALUES(end)), 1);
  op_set_group(loop, "inits", interior->results);
  affine_for_set_bounds(loop, applied_map_from_values(module, VALUES(end)),
                        affine_for_get_upper(loop), 1);
  if (!s->end.count) op_replace(loop, interior->results);
}

static void split_loop(Nest *nest, Op *loop) {
  Builder b = builder_before(loop);
  Op *interior = build_clone(&b, loop, nullptr);
  b = builder_before(interior);
  Splitter s = {nest, interior, &b};
  SCOPED OpVec ops = {};
  WALK_LIKELY (op, interior) vec_push(&ops, op);
  FOR_EACH (op, ops) {
    Value *resolved = resolve_op(&s, op);
    if (resolved) op_replace(op, VALUES(resolved));
  }
  if (s.first.count || s.end.count) {
    set_split_bounds(&s, loop, interior);
    record_action(nest, "borders split off");
  } else {
    op_erase(interior);
  }
  range_analysis_free(&s.ranges);
  vec_free(&s.first);
  vec_free(&s.end);
}

// Splits the innermost long loops. Returns whether there is one within `op`.
static bool split_inner_loops(Nest *nest, Op *op) {
  SCOPED OpVec loops = {};
  collect_inner_loops(op, &loops);
  bool has_long_loop = false;
  FOR_EACH (loop, loops) {
    bool is_long = estimate_trip_count(loop) > MIN_SPLIT_TRIPS;
    bool is_outer = split_inner_loops(nest, loop);
    if (is_long && !is_outer && affine_for_get_step(loop) == 1) split_loop(nest, loop);
    has_long_loop |= is_long || is_outer;
  }
  return has_long_loop;
}

void split_borders(Nest *nest) { split_inner_loops(nest, nest->root); }
