// Writes C that bounds the values of an expression. isl gives the exact extremes of affine parts,
// and interval arithmetic at run time combines them.
#include "frontend/c/translator.h"
#include <isl/aff.h>
#include <isl/ast_build.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_RANGE_DEPTH = 10, MAX_TABLE_BITS = 16, MAX_RANGE_LENGTH = 4000 };

// Consumes `expr`.
static const char *print_ast(Translator *t, isl_ast_expr *expr) {
  if (!expr) return nullptr;
  isl_printer *printer = isl_printer_set_output_format(isl_printer_to_str(t->isl), ISL_FORMAT_C);
  printer = isl_ast_expr_op_type_set_print_name(printer, isl_ast_expr_op_min, "weft_min");
  printer = isl_ast_expr_op_type_set_print_name(printer, isl_ast_expr_op_max, "weft_max");
  printer = isl_ast_expr_op_type_set_print_name(printer, isl_ast_expr_op_fdiv_q, "weft_floor");
  printer = isl_printer_print_ast_expr(printer, expr);
  char *text = isl_printer_get_str(printer);
  const char *result = text ? intern(t->ctx, text) : nullptr;
  free(text);
  isl_printer_free(printer);
  isl_ast_expr_free(expr);
  return result;
}

// Returns what `print` makes of a set, or null. Where isl exceeds its quota on the set itself, the
// text is that of a superset without divisions. The outcome is memoized, a failure too.
static const char *print_domain_set(Translator *t, Domain domain, const char *tuple,
                                    const char *constraints,
                                    const char *(*print)(Translator *t, isl_set *set)) {
  const char *key = FORMAT(t, "%s : %s in %s", tuple, constraints, domain.constraints),
             *text = map_get(&t->memo, key);
  for (int attempt = 0; attempt < 2 && !text; attempt++) {
    isl_set *set = read_domain_set(t, domain, tuple, constraints);
    text = print(t, isl_set_coalesce(attempt ? isl_set_remove_divs(set) : set));
  }
  map_set(&t->memo, key, text ? text : "");
  return text && *text ? text : nullptr;
}

// Consumes `set`.
static const char *print_membership(Translator *t, isl_set *set) {
  isl_ast_build *build = isl_ast_build_from_context(isl_set_universe(isl_set_get_space(set)));
  const char *text = print_ast(t, isl_ast_build_expr_from_set(build, set));
  isl_ast_build_free(build);
  return text;
}

const char *print_domain_condition(Translator *t, Domain domain) {
  return print_domain_set(t, domain, "", "true", print_membership);
}

// Consumes `extreme`.
static const char *print_extreme(Translator *t, isl_pw_aff *extreme) {
  extreme = isl_pw_aff_coalesce(extreme);
  isl_ast_build *build =
      isl_ast_build_from_context(isl_set_params(isl_pw_aff_domain(isl_pw_aff_copy(extreme))));
  const char *text = print_ast(t, isl_ast_build_expr_from_pw_aff(build, extreme));
  isl_ast_build_free(build);
  return text;
}

// Consumes `values`.
static const char *print_extremes(Translator *t, isl_set *values) {
  const char *text = nullptr;
  if (isl_set_is_empty(values) == isl_bool_true) {
    text = "weft_span(0, 0)";
  } else if (isl_set_is_bounded(values) == isl_bool_true) {
    const char *min = print_extreme(t, isl_set_dim_min(isl_set_copy(values), 0));
    const char *max = print_extreme(t, isl_set_dim_max(isl_set_copy(values), 0));
    if (min && max) text = FORMAT(t, "weft_span(%s, %s)", min, max);
  }
  isl_set_free(values);
  return text;
}

static const char *print_affine_range(Translator *t, Domain domain, AffineExpr *expr) {
  if (!print_domain_condition(t, domain)) return nullptr;
  const char *equation = FORMAT(t, "x = %s", print_isl_expr(t, expr));
  return print_domain_set(t, domain, "[x]", equation, print_extremes);
}

static const char *print_call(Translator *t, const char *function, const char *left,
                              const char *right) {
  if (!left || !right || strlen(left) + strlen(right) > MAX_RANGE_LENGTH) return nullptr;
  return FORMAT(t, "weft_%s(%s, %s)", function, left, right);
}

// Adds the affine terms of a sum to `affine`, and returns the range of the others.
static const char *print_other_terms(Translator *t, Domain domain, AffineExpr *expr,
                                     AffineExpr **affine) {
  if (expr_is_pure_affine(expr)) {
    *affine = expr_add(*affine, expr);
    return "weft_span(0, 0)";
  }
  if (expr->kind == EXPR_ADD) {
    const char *left = print_other_terms(t, domain, expr->left, affine);
    return print_call(t, "add", left, print_other_terms(t, domain, expr->right, affine));
  }
  if (expr->kind != EXPR_MUL) return nullptr;
  const char *left = print_expr_range(t, domain, expr->left);
  return print_call(t, "multiply", left, print_expr_range(t, domain, expr->right));
}

const char *print_expr_range(Translator *t, Domain domain, AffineExpr *expr) {
  if (expr_is_pure_affine(expr)) return print_affine_range(t, domain, expr);
  AffineExpr *affine = expr_get_constant(t->ctx, 0);
  const char *others = print_other_terms(t, domain, expr, &affine);
  return print_call(t, "add", print_affine_range(t, domain, affine), others);
}

// What the conditions of the enclosing selects say: `lesser + is_strict <= greater`.
typedef const struct Ordering {
  Value *lesser, *greater;
  bool is_strict;
  const struct Ordering *next;
} Ordering;

typedef struct {
  Translator *translator;
  Domain domain;
  Ordering *orderings;
  int depth;
} RangeQuery;

static const char *print_range(RangeQuery query, Value *value);

static const char *print_type_range(Translator *t, int width, bool is_signed) {
  return FORMAT(t, "weft_type_range(%d, %d)", width, is_signed);
}

static const char *print_select_range(RangeQuery query, Op *select) {
  Op *test = op_get_operand(select, 0)->op;
  int64_t predicate = op_is(test, &arith_cmpi) ? op_get_int(test, "predicate") : CMPI_EQ;
  const char *arms[2];
  for (int arm = 0; arm < 2; arm++) {
    RangeQuery inner = query;
    struct Ordering ordering;
    if (predicate >= CMPI_SLT && predicate <= CMPI_SGE) {
      bool is_less = (predicate <= CMPI_SLE) != arm;
      ordering = (struct Ordering){op_get_operand(test, !is_less), op_get_operand(test, is_less),
                                   (predicate == CMPI_SLT || predicate == CMPI_SGT) != arm,
                                   query.orderings};
      inner.orderings = &ordering;
    }
    arms[arm] = print_range(inner, op_get_operand(select, 1 + arm));
  }
  return print_call(query.translator, "hull", arms[0], arms[1]);
}

static const char *print_binary_range(RangeQuery query, Op *op) {
  Translator *t = query.translator;
  int width = op_get_result(op)->type->width;
  const char *bits = FORMAT(t, "%d", width);
  const char *left = print_range(query, op_get_operand(op, 0)),
             *right = print_range(query, op_get_operand(op, 1));
  int64_t constant = -1;
  value_get_int(op_get_operand(op, 1), &constant);
  if (op_is(op, &arith_addi)) return print_call(t, "wrap", print_call(t, "add", left, right), bits);
  if (op_is(op, &arith_subi))
    return print_call(t, "wrap", print_call(t, "subtract", left, right), bits);
  if (op_is(op, &arith_muli))
    return print_call(t, "wrap", print_call(t, "multiply", left, right), bits);
  if (op_is(op, &arith_andi) && constant >= 0)
    return FORMAT(t, "weft_span(0, %ld)", (long)constant);
  if (op_is(op, &arith_shrui) && constant > 0 && constant < width &&
      width - constant <= MAX_TABLE_BITS)
    return print_type_range(t, width - (int)constant, false);
  if (op_is(op, &arith_remsi))
    return print_call(t, "remainder", left ? left : print_type_range(t, width, true), right);
  if (op_is(op, &arith_remui) && right)
    return print_call(t, "wrap",
                      print_call(t, "remainder", print_type_range(t, width, false),
                                 print_call(t, "zero_extend", right, bits)),
                      bits);
  return nullptr;
}

static const char *print_definition_range(RangeQuery query, Value *value) {
  Translator *t = query.translator;
  EntryValue *entry = map_get(&t->entry_values, value);
  AffineExpr *expr = map_get(&t->exprs, value);
  Op *op = value->op;
  if (entry && !type_is_bool(value->type)) return print_call(t, "span", entry->name, entry->name);
  if (expr) return print_expr_range(t, query.domain, expr);
  if (!op || query.depth++ > MAX_RANGE_DEPTH || type_is_bool(value->type)) return nullptr;
  if (op_is(op, &arith_select)) return print_select_range(query, op);
  if (op_is(op, &arith_extsi)) return print_range(query, op_get_operand(op, 0));
  if (op_is(op, &arith_extui))
    return print_call(t, "zero_extend", print_range(query, op_get_operand(op, 0)),
                      FORMAT(t, "%d", op_get_operand(op, 0)->type->width));
  if (op_is(op, &arith_index_cast) || op_is(op, &arith_trunci))
    return print_call(t, "wrap", print_range(query, op_get_operand(op, 0)),
                      FORMAT(t, "%d", value->type->width));
  bool is_binary =
      op->operands.count == 2 && op_get_operand(op, 0)->type == value->type && !op->regions.count;
  return is_binary ? print_binary_range(query, op) : nullptr;
}

static const char *print_range(RangeQuery query, Value *value) {
  Translator *t = query.translator;
  const char *range = print_definition_range(query, value);
  bool has_min = range || value->type->width <= MAX_TABLE_BITS, has_max = has_min;
  if (!range) range = print_type_range(t, value->type->width, true);
  for (Ordering *ordering = query.orderings; ordering && range; ordering = ordering->next) {
    bool is_lesser = ordering->lesser == value;
    if (!is_lesser && ordering->greater != value) continue;
    const char *limit = print_range((RangeQuery){t, query.domain, nullptr, query.depth},
                                    is_lesser ? ordering->greater : ordering->lesser);
    if (!limit) continue;
    range = print_call(t, is_lesser ? "below" : "above", range,
                       FORMAT(t, "%s, %d", limit, ordering->is_strict));
    *(is_lesser ? &has_max : &has_min) = true;
  }
  return has_min && has_max ? range : nullptr;
}

const char *print_value_range(Translator *t, Domain domain, Value *value) {
  return print_range((RangeQuery){t, domain}, value);
}
