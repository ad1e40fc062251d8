#include "ir/dialects/mixed.h"
#include "ir/dialects/affine/affine.h"
#include "ir/dialects/arith/arith.h"

Mixed mixed_fold(Mixed mixed) {
  int64_t constant;
  bool folds = mixed.value && value_get_int(mixed.value, &constant) && constant != DYNAMIC;
  return folds ? mixed_from_constant(constant) : mixed;
}

bool mixed_equal(Mixed a, Mixed b) {
  a = mixed_fold(a);
  b = mixed_fold(b);
  return a.value == b.value && a.constant == b.constant;
}

Value *build_mixed(Builder *b, Mixed mixed) {
  return mixed.value ? mixed.value : build_index(b, mixed.constant);
}

// For a right operand that is no symbol, and so is not allowed in an affine product or division.
static Value *build_arith_binary(Builder *b, ExprKind kind, Value *left, Value *right) {
  if (kind == EXPR_MUL) return build_binary(b, &arith_muli, left, right);
  if (kind == EXPR_CEILDIV) return build_binary(b, &arith_ceildivsi, left, right);
  Value *quotient = build_binary(b, &arith_floordivsi, left, right);
  if (kind == EXPR_FLOORDIV) return quotient;
  return build_binary(b, &arith_subi, left, build_binary(b, &arith_muli, quotient, right));
}

AffineExpr *mixed_to_expr(Context *ctx, Mixed mixed, ValueVec *dims) {
  if (!mixed.value) return expr_get_constant(ctx, mixed.constant);
  vec_push(dims, mixed.value);
  return expr_get_dim(ctx, dims->count - 1);
}

static bool is_symbolic(Mixed mixed) { return !mixed.value || value_is_affine_symbol(mixed.value); }

Mixed build_mixed_binary(Builder *b, ExprKind kind, Mixed left, Mixed right) {
  left = mixed_fold(left);
  right = mixed_fold(right);
  if (kind != EXPR_ADD && !is_symbolic(right) && !(kind == EXPR_MUL && is_symbolic(left)))
    return mixed_from_value(build_arith_binary(b, kind, build_mixed(b, left), right.value));
  // Composing turns the dims that are valid symbols into symbols.
  SCOPED ValueVec dims = {};
  AffineExpr *first = mixed_to_expr(b->ctx, left, &dims);
  AffineExpr *expr = expr_get_binary(kind, first, mixed_to_expr(b->ctx, right, &dims));
  AppliedMap applied = applied_map_compose(
      b->block->module,
      (AppliedMap){affine_map_get(b->ctx, dims.count, 0, EXPRS(expr)), dims.span});
  expr = applied.map->results.items[0];
  if (expr->kind == EXPR_CONSTANT && expr->value != DYNAMIC)
    return mixed_from_constant(expr->value);
  if (expr->kind >= EXPR_DIM) return mixed_from_value(applied.operands.items[0]);
  return mixed_from_value(build_affine(b, &affine_apply, applied));
}

Ints mixeds_get_constants(Context *ctx, Mixeds list) {
  SCOPED IntVec constants = {};
  FOR_EACH (mixed, list) vec_push(&constants, mixed.constant);
  return attr_get_list(ctx, 64, constants.span)->ints;
}

void mixeds_collect_values(Mixeds list, ValueVec *values) {
  FOR_EACH (mixed, list)
    if (mixed.value) vec_push(values, mixed.value);
}

Mixeds mixeds_join(Module *module, Ints constants, Values values) {
  Mixed *list = ARENA_NEW(&module->arena, Mixed, constants.count);
  int taken = 0;
  FOR_EACH (constant, constants)
    list[constant_index] = constant == DYNAMIC && taken < values.count
                               ? mixed_from_value(values.items[taken++])
                               : mixed_from_constant(constant);
  return (Mixeds){list, constants.count};
}

Mixeds mixeds_fold(Module *module, Mixeds list, int64_t min) {
  Mixed *copy = nullptr;
  FOR_EACH (mixed, list) {
    Mixed folded = mixed_fold(mixed);
    if (folded.value == mixed.value || folded.constant < min) continue;
    if (!copy) copy = arena_copy(&module->arena, list.items, sizeof(Mixed) * list.count);
    copy[mixed_index] = folded;
  }
  return copy ? (Mixeds){copy, list.count} : list;
}

bool mixeds_equal(Mixeds a, Mixeds b) {
  if (a.count != b.count) return false;
  FOR_EACH (mixed, a)
    if (!mixed_equal(mixed, b.items[mixed_index])) return false;
  return true;
}

Mixeds op_get_mixed(Op *op, const char *group, const char *attr) {
  return mixeds_join(op->module, op_get_ints(op, attr), op_get_group(op, group));
}

void op_set_mixed(Op *op, const char *group, const char *attr, Mixeds list) {
  SCOPED ValueVec values = {};
  mixeds_collect_values(list, &values);
  op_set_group(op, group, values.span);
  op_set_attr(
      op, attr,
      attr_get_list(op_get_context(op), 64, mixeds_get_constants(op_get_context(op), list)));
}

bool verify_mixed(Op *op, const char *group, const char *attr) {
  int expected = 0, given = op_get_group(op, group).count;
  FOR_EACH (constant, op_get_ints(op, attr)) expected += constant == DYNAMIC;
  return expected == given || op_report_error(op, "has %d values in '%s', but '%s' requires %d",
                                              given, group, attr, expected);
}

static bool parse_mixed(Parser *p, ParsedOp *op, const char *const *args) {
  SCOPED IntVec constants = {};
  bool more = is_next(p, NEXT_OPERAND) || is_next(p, NEXT_INTEGER);
  for (; more; more = accept_token(p, ",")) {
    int64_t constant = DYNAMIC;
    OperandRef ref;
    if (is_next(p, NEXT_INTEGER)) {
      if (!parse_integer(p, &constant)) return false;
    } else if (is_next(p, NEXT_OPERAND) && parse_operand(p, &ref)) {
      vec_push(parsed_get_operands(op, args[0]), ref);
    } else {
      return parser_report_error(p, "expected a value or an integer");
    }
    vec_push(&constants, constant);
  }
  parsed_set_attr(op, args[1], attr_get_list(parser_get_context(p), 64, constants.span));
  return true;
}

static void print_mixed(Printer *p, Op *op, const char *const *args) {
  FOR_EACH (mixed, op_get_mixed(op, args[0], args[1])) {
    if (mixed_index) print_text(p, ", ");
    if (mixed.value)
      print_value(p, mixed.value);
    else
      print_integer(p, mixed.constant);
  }
}

const Directive mixed_directive = {"mixed", parse_mixed, print_mixed};
