// Affine expressions, maps and sets.
#include "ir/syntax/printer_state.h"

// What dims and symbols stand for; without operands they are printed as `d0` and `s0`.
typedef struct {
  const Values *operands;
  int num_dims;
} Inputs;

static void print_expr(Printer *p, AffineExpr *expr, Inputs inputs, bool binds_tightly);

static void print_leaf(Printer *p, AffineExpr *leaf, Inputs inputs) {
  bool is_symbol = leaf->kind == EXPR_SYMBOL;
  if (leaf->kind == EXPR_CONSTANT) {
    print_integer(p, leaf->value);
  } else if (inputs.operands) {
    print_text(p, is_symbol ? "symbol(" : "");
    print_value(p, inputs.operands->items[leaf->value + (is_symbol ? inputs.num_dims : 0)]);
    print_text(p, is_symbol ? ")" : "");
  } else {
    print_char(p, is_symbol ? 's' : 'd');
    print_integer(p, leaf->value);
  }
}

// INT64_MIN cannot be negated, so it is never printed as a subtraction.
static bool is_negative(AffineExpr *expr) {
  return expr->kind == EXPR_CONSTANT && expr->value < 0 && expr->value != INT64_MIN;
}

static void print_sum(Printer *p, AffineExpr *sum, Inputs inputs) {
  AffineExpr *term = sum->right;
  print_expr(p, sum->left, inputs, false);
  if (is_negative(term)) {
    print_text(p, " - ");
    print_integer(p, -term->value);
  } else if (term->kind == EXPR_MUL && is_negative(term->right)) {
    int64_t factor = -term->right->value;
    print_text(p, " - ");
    print_expr(p, term->left, inputs, factor > 1 || term->left->kind == EXPR_ADD);
    if (factor == 1) return;
    print_text(p, " * ");
    print_integer(p, factor);
  } else {
    print_text(p, " + ");
    print_expr(p, term, inputs, false);
  }
}

static void print_product(Printer *p, AffineExpr *expr, Inputs inputs) {
  static const char *const operators[] = {[EXPR_MUL] = " * ",
                                          [EXPR_MOD] = " mod ",
                                          [EXPR_FLOORDIV] = " floordiv ",
                                          [EXPR_CEILDIV] = " ceildiv "};
  bool negates = expr->kind == EXPR_MUL && is_negative(expr->right) && expr->right->value == -1;
  if (negates) print_char(p, '-');
  print_expr(p, expr->left, inputs, true);
  if (negates) return;
  print_text(p, operators[expr->kind]);
  print_expr(p, expr->right, inputs, true);
}

static void print_expr(Printer *p, AffineExpr *expr, Inputs inputs, bool binds_tightly) {
  if (expr->kind >= EXPR_CONSTANT) {
    print_leaf(p, expr, inputs);
    return;
  }
  if (binds_tightly) print_char(p, '(');
  (expr->kind == EXPR_ADD ? print_sum : print_product)(p, expr, inputs);
  if (binds_tightly) print_char(p, ')');
}

void print_affine_exprs(Printer *p, AffineMap *map, Values operands) {
  if (!p->out) return;
  FOR_EACH_LISTED (p, expr, map->results)
    print_expr(p, expr, (Inputs){&operands, map->num_dims}, false);
}

static void print_identifiers(Printer *p, char letter, int count) {
  for (int i = 0; i < count; i++) {
    print_text(p, i ? ", " : "");
    print_char(p, letter);
    print_integer(p, i);
  }
}

static void print_inputs(Printer *p, AffineMap *map) {
  print_char(p, '(');
  print_identifiers(p, 'd', map->num_dims);
  print_char(p, ')');
  if (!map->num_symbols) return;
  print_char(p, '[');
  print_identifiers(p, 's', map->num_symbols);
  print_char(p, ']');
}

void print_affine_map(Printer *p, AffineMap *map) {
  print_text(p, "affine_map<");
  print_inputs(p, map);
  print_text(p, " -> (");
  FOR_EACH_LISTED (p, expr, map->results) print_expr(p, expr, (Inputs){}, false);
  print_text(p, ")>");
}

void print_integer_set(Printer *p, IntegerSet *set) {
  print_text(p, "affine_set<");
  print_inputs(p, set->constraints);
  print_text(p, " : (");
  FOR_EACH_LISTED (p, expr, set->constraints->results) {
    print_expr(p, expr, (Inputs){}, false);
    print_text(p, set->is_equality.items[expr_index] ? " == 0" : " >= 0");
  }
  print_text(p, ")>");
}
