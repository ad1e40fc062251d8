// Sums and products are read as written: the polynomial is congruent to the value modulo its width.
// Only an extension needs the exact value of its operand.
#include "passes/version/subscripts.h"
#include "passes/lower/lower.h"

// Bounds the work on an expression that reuses its subexpressions.
enum { MAX_VISITS = 256, MAX_SHIFT = 30 };

Value *strip_index_casts(Value *index) {
  return op_is(index->op, &arith_index_cast) && index->type->kind == TYPE_INDEX
             ? op_get_operand(index->op, 0)
             : index;
}

static void add_sizes(SubscriptReader *reader, Values values) {
  FOR_EACH (value, values)
    if (map_add(&reader->sizes, strip_index_casts(value)) &&
        op_is(strip_index_casts(value)->op, &arith_muli))
      add_sizes(reader, strip_index_casts(value)->op->operands);
}

SubscriptReader subscript_reader_new(Op *function) {
  SubscriptReader reader = {function, {function->module}};
  WALK (op, function)
    if (op_is(op, &affine_for) || op_is(op, &affine_parallel)) add_sizes(&reader, op->operands);
  return reader;
}

void subscript_reader_free(SubscriptReader *reader) {
  raiser_free(&reader->raiser);
  vec_free(&reader->variables);
  map_free(&reader->sizes);
}

static bool check_entry_value(Op *function, Value *value, int *visit_count) {
  Op *op = value->op;
  if (!op) return value->block == op_get_body(function);
  if (++*visit_count > MAX_VISITS || op->regions.count || type_is_shaped(value->type) ||
      !(op_is_speculatable(op) || op_is(op, &memref_dim)))
    return false;
  // A staged argument has other strides and another address than the entry test saw.
  FOR_EACH (operand, op->operands)
    if ((type_is_shaped(operand->type) && !op_is(op, &memref_dim)) ||
        !check_entry_value(function, operand, visit_count))
      return false;
  return true;
}

bool is_entry_value(Op *function, Value *value) {
  return check_entry_value(function, value, &(int){});
}

void hoist_entry_value(Builder *b, Value *value) {
  Op *op = value->op;
  if (!op || (op->block == b->block && op_is_before(op, b->before))) return;
  FOR_EACH (operand, op->operands) hoist_entry_value(b, operand);
  op_move_before(op, b->before);
}

const Variable *get_variable(const SubscriptReader *reader, Monomial variable) {
  return &reader->variables.items[(uint8_t)variable - 1];
}

// The reading of one subscript.
typedef struct {
  SubscriptReader *reader;
  NarrowValueVec *narrow_values;
  Value *subscript; // if that is one value
  int visit_count;
} Reading;

static Polynomial read_variable(SubscriptReader *reader, AppliedMap applied, AffineExpr *expr) {
  applied.map = affine_map_with_results(applied.map, EXPRS(expr));
  applied = applied_map_compose(reader->function->module, applied);
  FOR_EACH (variable, reader->variables)
    if (applied_map_equal(variable.map, applied))
      return polynomial_from_term(variable_index + 1, 1);
  if (reader->variables.count == MAX_VARIABLE || !expr_is_pure_affine(expr))
    return INVALID_POLYNOMIAL;
  Variable variable = {applied, true};
  FOR_EACH (operand, applied.operands)
    variable.is_invariant &= is_entry_value(reader->function, operand);
  vec_push(&reader->variables, variable);
  return polynomial_from_term(reader->variables.count, 1);
}

static Polynomial read_value(Reading *reading, Value *value);

// Unless `expands`, each operand of the map is a variable.
static Polynomial read_expr(Reading *reading, AppliedMap applied, AffineExpr *expr, bool expands) {
  if (expr->kind == EXPR_CONSTANT) return polynomial_from_term(0, expr->value);
  if (!expr->left && expands) return read_value(reading, applied_map_get_operand(applied, expr));
  if (expr->kind != EXPR_ADD && expr->kind != EXPR_MUL)
    return read_variable(reading->reader, applied, expr);
  Polynomial left = read_expr(reading, applied, expr->left, expands);
  Polynomial right = read_expr(reading, applied, expr->right, expands);
  return expr->kind == EXPR_ADD ? polynomial_add(left, 1, right) : polynomial_multiply(left, right);
}

// The exact value, if it is affine.
static Polynomial read_affine(Reading *reading, Value *value) {
  AppliedMap applied = {};
  if (!raise_index(&reading->reader->raiser, value, &applied)) return INVALID_POLYNOMIAL;
  return read_expr(reading, applied, applied.map->results.items[0], false);
}

static Polynomial read_cast(Reading *reading, Value *value) {
  Value *source = op_get_operand(value->op, 0);
  if (source->type->width >= value->type->width) return read_value(reading, source);
  // A subscript such as `(n - 1) * n + n - 1` is exact as one symbol, but that hides its row.
  Polynomial exact = read_affine(reading, value);
  bool hides_row = value == reading->subscript &&
                   is_entry_value(reading->reader->function, value) && source->op &&
                   source->op->operands.count == 2;
  if (!exact.is_invalid && !hides_row) return exact;
  NarrowValue narrow = {read_value(reading, source), source->type->width};
  vec_push(reading->narrow_values, narrow);
  return narrow.value;
}

static Polynomial read_value(Reading *reading, Value *value) {
  Op *op = value->op;
  int64_t constant;
  if (++reading->visit_count > MAX_VISITS) return INVALID_POLYNOMIAL;
  if (value_get_int(value, &constant)) return polynomial_from_term(0, constant);
  if (op_is(op, &affine_apply))
    return read_expr(reading, affine_op_get_map(op), affine_op_get_map(op).map->results.items[0],
                     true);
  if (op_is(op, &arith_index_cast) || op_is(op, &arith_index_castui) || op_is(op, &arith_trunci) ||
      op_is(op, &arith_extsi) || op_is(op, &arith_extui))
    return read_cast(reading, value);
  if (op_is(op, &arith_shli) && value_get_int(op_get_operand(op, 1), &constant) && constant >= 0 &&
      constant <= MIN(MAX_SHIFT, value->type->width - 1))
    return polynomial_add((Polynomial){}, INT64_C(1) << constant,
                          read_value(reading, op_get_operand(op, 0)));
  if (!op_is(op, &arith_addi) && !op_is(op, &arith_subi) && !op_is(op, &arith_muli))
    return read_affine(reading, value);
  Polynomial left = read_value(reading, op_get_operand(op, 0));
  Polynomial right = read_value(reading, op_get_operand(op, 1));
  return op_is(op, &arith_muli) ? polynomial_multiply(left, right)
                                : polynomial_add(left, op_is(op, &arith_addi) ? 1 : -1, right);
}

// The invariant factors of a loop counter are strides.
static void add_strides_to_sizes(SubscriptReader *reader, Monomial monomial) {
  bool has_counter = false;
  for (Monomial rest = monomial; rest; rest >>= 8)
    has_counter |= !get_variable(reader, rest)->is_invariant;
  for (Monomial rest = monomial; rest && has_counter; rest >>= 8)
    add_sizes(reader, get_variable(reader, rest)->map.operands);
}

Polynomial read_linear_subscript(SubscriptReader *reader, Op *access,
                                 NarrowValueVec *narrow_values) {
  AffineAccess affine;
  bool is_affine = affine_get_access(access, &affine);
  bool is_one_value = !is_affine || !affine.index.map->results.items[0]->left;
  Reading reading = {reader, narrow_values, is_one_value ? LAST(access->operands) : nullptr};
  Polynomial subscript =
      is_affine ? read_expr(&reading, affine.index, affine.index.map->results.items[0], true)
                : read_value(&reading, LAST(access->operands));
  FOR_EACH (term, TERMS(&subscript)) add_strides_to_sizes(reader, term.monomial);
  return subscript;
}

AppliedMap get_affine_map(const SubscriptReader *reader, Polynomial linear) {
  Module *module = reader->function->module;
  AppliedMap inputs = applied_map_from_values(module, NO_VALUES);
  AffineExpr *sum = expr_get_constant(module->ctx, polynomial_get_coefficient(linear, 0));
  FOR_EACH (term, TERMS(&linear)) {
    if (!term.monomial) continue;
    inputs = applied_map_join(module, inputs, get_variable(reader, term.monomial)->map);
    sum = expr_add(
        expr_apply_constant(EXPR_MUL, expr_get_dim(module->ctx, term_index), term.coefficient),
        sum);
  }
  return applied_map_chain(module, inputs, EXPRS(sum));
}

Value *build_polynomial(Builder *b, const SubscriptReader *reader, Polynomial polynomial) {
  Value *sum = build_index(b, 0);
  FOR_EACH (term, TERMS(&polynomial)) {
    Value *product = build_index(b, term.coefficient);
    for (Monomial rest = term.monomial; rest; rest >>= 8) {
      AppliedMap factor = get_variable(reader, rest)->map;
      FOR_EACH (operand, factor.operands) hoist_entry_value(b, operand);
      product = OP(muli, build_affine_folded(b, &affine_apply, factor), product);
    }
    sum = OP(addi, product, sum);
  }
  return sum;
}

bool is_product_of_sizes(const SubscriptReader *reader, Monomial monomial) {
  for (; monomial; monomial >>= 8)
    FOR_EACH (operand, get_variable(reader, monomial)->map.operands)
      if (!map_get(&reader->sizes, strip_index_casts(operand))) return false;
  return true;
}

typedef struct {
  const SubscriptReader *reader;
  int64_t size;
  int visit_count;
} Estimator;

static int64_t estimate_value(Estimator *estimator, Value *value);

// Of the first result.
static int64_t estimate_map(Estimator *estimator, AppliedMap applied) {
  SCOPED IntVec inputs = {};
  FOR_EACH (operand, applied.operands) vec_push(&inputs, estimate_value(estimator, operand));
  int64_t estimate = 0;
  expr_evaluate(applied.map->results.items[0], applied.map->num_dims, inputs.items, &estimate);
  return estimate;
}

static int64_t estimate_value(Estimator *estimator, Value *value) {
  value = strip_index_casts(value);
  if (++estimator->visit_count > MAX_VISITS) return 1;
  if (op_is(value->op, &arith_muli))
    return size_mul(estimate_value(estimator, op_get_operand(value->op, 0)),
                    estimate_value(estimator, op_get_operand(value->op, 1)));
  Op *loop = value->op ? nullptr : block_get_parent(value->block);
  if (!op_is(loop, &affine_for) && !op_is(loop, &affine_parallel))
    return map_get(&estimator->reader->sizes, value) ? estimator->size : 1;
  AffineRange range = affine_loop_get_range(loop, value->index);
  return estimate_map(estimator, range.lower) / 2 + (estimate_map(estimator, range.upper) - 1) / 2;
}

double estimate_polynomial(const SubscriptReader *reader, Polynomial polynomial, int64_t size) {
  double sum = 0;
  FOR_EACH (term, TERMS(&polynomial)) {
    double product = (double)term.coefficient;
    for (Monomial rest = term.monomial; rest; rest >>= 8)
      product *= (double)estimate_map(&(Estimator){reader, size}, get_variable(reader, rest)->map);
    sum += product;
  }
  return sum;
}
