// Affine expressions: in maps and sets, over declared names, and in subscripts, over values.
#include "frontend/parse/reader.h"

typedef struct {
  Parser *p;
  Map names; // of a map or set -> their expressions
  int num_dims, num_symbols;
  OperandRefVec *dims, *symbols; // of subscripts
} Inputs;

static bool read_sum(Inputs *in, AffineExpr **expr);

static int find_operand(const OperandRefVec *refs, OperandRef expected) {
  FOR_EACH (ref, *refs)
    if (ref.size == expected.size && ref.number == expected.number &&
        memcmp(ref.name, expected.name, (size_t)ref.size) == 0)
      return ref_index;
  return -1;
}

// A value keeps the role, dim or symbol, that it has where it first appears.
static bool read_value(Inputs *in, bool is_symbol, AffineExpr **expr) {
  OperandRef ref;
  if (in->dims->count + in->symbols->count > MAX_EXPR_DEPTH)
    return parser_report_error(in->p, "the subscripts use more values than the limit of %d",
                               MAX_EXPR_DEPTH);
  if (!parse_operand(in->p, &ref)) return false;
  int dim = find_operand(in->dims, ref), symbol = find_operand(in->symbols, ref);
  if (dim < 0 && symbol < 0) {
    OperandRefVec *refs = is_symbol ? in->symbols : in->dims;
    *(is_symbol ? &symbol : &dim) = refs->count;
    vec_push(refs, ref);
  }
  *expr = dim >= 0 ? expr_get_dim(in->p->ctx, dim) : expr_get_symbol(in->p->ctx, symbol);
  return true;
}

static bool read_factor(Inputs *in, AffineExpr **expr) {
  Parser *p = in->p;
  if (in->dims && p->next->kind == TOKEN_VALUE) return read_value(in, false, expr);
  if (p->next->kind == TOKEN_INTEGER) {
    int64_t value;
    if (!parse_integer(p, &value)) return false;
    *expr = expr_get_constant(p->ctx, value);
    return true;
  }
  if (accept_token(p, "("))
    return enter_nesting(p) && leave_nesting(p, read_sum(in, expr)) && parse_token(p, ")");
  if (accept_token(p, "-")) {
    if (!enter_nesting(p) || !leave_nesting(p, read_factor(in, expr))) return false;
    *expr = expr_apply_constant(EXPR_MUL, *expr, -1);
    return true;
  }
  if (in->dims && accept_token(p, "symbol"))
    return parse_token(p, "(") && read_value(in, true, expr) && parse_token(p, ")");
  if (in->dims || !token_is_word(p->next)) return parser_report_expected(p, "an affine expression");
  *expr = map_get_bytes(&in->names, token_get_text(p, p->next), p->next->size);
  if (!*expr)
    return parser_report_error(p, "use of undeclared identifier '%.*s'", TOKEN_ARGS(p, p->next));
  p->next++;
  return true;
}

static bool check_depth(Parser *p, AffineExpr *expr) {
  return expr->depth <= MAX_EXPR_DEPTH ||
         parser_report_error(p, "the affine expression is deeper than the limit of %d",
                             MAX_EXPR_DEPTH);
}

// EXPR_ADD if the next token neither multiplies nor divides.
static ExprKind get_product_kind(Parser *p) {
  static const char *const operators[] = {[EXPR_MUL] = "*",
                                          [EXPR_MOD] = "mod",
                                          [EXPR_FLOORDIV] = "floordiv",
                                          [EXPR_CEILDIV] = "ceildiv"};
  for (ExprKind kind = EXPR_MUL; kind <= EXPR_CEILDIV; kind++)
    if (token_is(p, p->next, operators[kind])) return kind;
  return EXPR_ADD;
}

static bool read_product(Inputs *in, AffineExpr **expr) {
  Parser *p = in->p;
  if (!read_factor(in, expr)) return false;
  for (ExprKind kind; (kind = get_product_kind(p)) != EXPR_ADD;) {
    const Token *sign = p->next++;
    AffineExpr *right;
    if (!read_factor(in, &right)) return false;
    if (right->has_dims && (kind != EXPR_MUL || (*expr)->has_dims))
      return report_error_at(
          p->ctx, token_get_location(p, sign),
          "non-affine expression: %s operand of '%.*s' must be constant or symbolic",
          kind == EXPR_MUL ? "one" : "the right", TOKEN_ARGS(p, sign));
    *expr = expr_get_binary(kind, *expr, right);
    if (!check_depth(p, *expr)) return false;
  }
  return true;
}

static bool read_sum(Inputs *in, AffineExpr **expr) {
  Parser *p = in->p;
  if (!read_product(in, expr)) return false;
  while (token_is(p, p->next, "+") || token_is(p, p->next, "-")) {
    bool adds = *token_get_text(p, p->next++) == '+';
    AffineExpr *right;
    if (!read_product(in, &right)) return false;
    *expr = adds ? expr_add(*expr, right) : expr_sub(*expr, right);
    if (!check_depth(p, *expr)) return false;
  }
  return true;
}

bool read_subscript(Parser *p, AffineExpr **expr, OperandRefVec *dims, OperandRefVec *symbols) {
  return read_sum(&(Inputs){p, .dims = dims, symbols}, expr);
}

static bool declare_input(Inputs *in, AffineExpr *expr_for_name) {
  Parser *p = in->p;
  if (!token_is_word(p->next)) return parser_report_expected(p, "the name of a dim or symbol");
  MapEntry *entry = map_entry_bytes(&in->names, token_get_text(p, p->next), p->next->size);
  if (entry->value)
    return parser_report_error(p, "redefinition of identifier '%.*s'", TOKEN_ARGS(p, p->next));
  entry->value = (void *)expr_for_name;
  p->next++;
  return true;
}

// Up to the bracket before the results.
static bool read_inputs(Inputs *in, const char *separator) {
  Parser *p = in->p;
  bool ok = parse_token(p, "(");
  if (!ok) return false;
  FOR_LIST (p, ")", ok) ok = declare_input(in, expr_get_dim(p->ctx, in->num_dims++));
  if (ok && accept_token(p, "["))
    FOR_LIST (p, "]", ok) ok = declare_input(in, expr_get_symbol(p->ctx, in->num_symbols++));
  return ok && parse_token(p, separator) && parse_token(p, "(");
}

// `a <= b` is kept as `b - a >= 0`.
static bool read_constraint(Inputs *in, AffineExpr **expr, IntVec *is_equality) {
  Parser *p = in->p;
  AffineExpr *left, *right;
  if (!read_sum(in, &left)) return false;
  char relation = *token_get_text(p, p->next);
  if (!accept_token(p, ">") && !accept_token(p, "<") && !accept_token(p, "="))
    return parser_report_expected(p, "'>=', '<=' or '=='");
  if (!parse_token(p, "=") || !read_sum(in, &right)) return false;
  *expr = relation == '<' ? expr_sub(right, left) : expr_sub(left, right);
  vec_push(is_equality, relation == '=');
  return true;
}

// Reads a set's constraints if `is_equality` is given, or else a map.
static bool read_body(Parser *p, IntVec *is_equality, AffineMap **map) {
  Inputs in = {p};
  SCOPED AffineExprVec results = {};
  bool ok = read_inputs(&in, is_equality ? ":" : "->");
  if (ok)
    FOR_LIST (p, ")", ok) {
      AffineExpr *expr = nullptr;
      ok = is_equality ? read_constraint(&in, &expr, is_equality) : read_sum(&in, &expr);
      vec_push(&results, expr);
    }
  map_free(&in.names);
  if (!ok) return false;
  if (is_equality && !results.count) {
    vec_push(&results, expr_get_constant(p->ctx, 0));
    vec_push(is_equality, true);
  }
  *map = affine_map_get(p->ctx, in.num_dims, in.num_symbols, results.span);
  return true;
}

bool read_bare_map(Parser *p, AffineMap **map) { return read_body(p, nullptr, map); }

bool read_affine_map(Parser *p, Attr **attr) {
  const Token *first = p->next;
  AffineMap *map;
  if ((*attr = accept_known(p))) return true;
  p->next++;
  if (!read_bare_map(p, &map) || !parse_token(p, ">")) return false;
  *attr = attr_get_map(map);
  memoize_meaning(p, first, *attr);
  return true;
}

bool read_affine_set(Parser *p, Attr **attr) {
  SCOPED IntVec is_equality = {};
  AffineMap *constraints;
  p->next++;
  if (!read_body(p, &is_equality, &constraints) || !parse_token(p, ">")) return false;
  *attr = attr_get_set(integer_set_get(constraints, is_equality.span));
  return true;
}
