// The irregular syntax of the affine dialect.
#include "ir/dialects/memref/syntax.h"
#include "ir/dialects/affine/hooks.h"
#include "ir/dialects/arith/arith.h"
#include "ir/dialects/control.h"
#include <string.h>

// `(dims)[symbols]`
static bool parse_inputs(Parser *p, AffineMap *map, OperandRefVec *refs) {
  int first = refs->count;
  if (!parse_token(p, "(") || !parse_operands(p, refs) || !parse_token(p, ")")) return false;
  int dims = refs->count - first;
  if (accept_token(p, "[") && !(parse_operands(p, refs) && parse_token(p, "]"))) return false;
  return (dims == map->num_dims && refs->count - first - dims == map->num_symbols) ||
         parser_report_error(p, "expected %d dims and %d symbols", map->num_dims, map->num_symbols);
}

static void print_inputs(Printer *p, AppliedMap applied) {
  print_text(p, "(");
  print_values(p, SLICE(applied.operands, 0, applied.map->num_dims));
  print_text(p, applied.map->num_symbols ? ")[" : "");
  print_values(p, DROP(applied.operands, applied.map->num_dims));
  print_text(p, applied.map->num_symbols ? "]" : ")");
}

// A map or set with its inputs. Returns its map, or null after an error.
static AffineMap *parse_applied(Parser *p, ParsedOp *op, AttrKind kind, const char *name,
                                const char *group) {
  Attr *attr;
  if (!parse_attr(p, nullptr, &attr)) return nullptr;
  if (attr->kind != kind) {
    parser_report_error(p, "expected %s", kind == ATTR_MAP ? "an affine map" : "an integer set");
    return nullptr;
  }
  parsed_set_attr(op, name, attr);
  AffineMap *map = kind == ATTR_MAP ? attr->map : attr->set->constraints;
  return parse_inputs(p, map, parsed_get_operands(op, group)) ? map : nullptr;
}

static bool parse_applied_map(Parser *p, ParsedOp *op, const char *const *args) {
  return parse_applied(p, op, ATTR_MAP, args[0], args[1]);
}

static void print_applied_map(Printer *p, Op *op, const char *const *args) {
  print_attr(p, op_get_attr(op, args[0]));
  print_inputs(p, affine_op_get_map(op));
}

const Directive applied_map_directive = {"applied", parse_applied_map, print_applied_map};

// Expressions over values, as they are read.
typedef struct {
  AffineExprVec exprs;
  OperandRefVec dims, symbols;
} InlineMap;

static void inline_map_free(InlineMap *map) {
  vec_free(&map->exprs);
  vec_free(&map->dims);
  vec_free(&map->symbols);
}
#define SCOPED_INLINE_MAP [[gnu::cleanup(inline_map_free)]] InlineMap

static bool parse_into(Parser *p, InlineMap *map) {
  return parse_affine_exprs(p, &map->exprs, &map->dims, &map->symbols);
}

static void finish_map(Parser *p, ParsedOp *op, InlineMap *map, const char *name,
                       const char *group) {
  parsed_set_attr(op, name,
                  attr_get_map(affine_map_get(parser_get_context(p), map->dims.count,
                                              map->symbols.count, map->exprs.span)));
  FOR_EACH (ref, map->dims) vec_push(parsed_get_operands(op, group), ref);
  FOR_EACH (ref, map->symbols) vec_push(parsed_get_operands(op, group), ref);
}

static bool parse_indices(Parser *p, ParsedOp *op, const char *const *args) {
  SCOPED_INLINE_MAP map = {};
  if (!parse_into(p, &map)) return false;
  finish_map(p, op, &map, args[0], args[1]);
  return true;
}

static void print_indices(Printer *p, Op *op, const char *const *args) {
  print_affine_exprs(p, op_get_attr(op, args[0])->map, op_get_group(op, args[1]));
}

const Directive affine_indices_directive = {"indices", parse_indices, print_indices};

static bool parse_dma(Parser *p, ParsedOp *op, const char *const *args) {
  SCOPED IntVec memrefs = {};
  for (int i = 0; i < (parsed_get_def(op) == &affine_dma_start ? 3 : 1); i++) {
    OperandRef memref;
    if (!parse_operand(p, &memref)) return false;
    vec_push(&memrefs, parsed_get_operands(op, args[0])->count);
    vec_push(parsed_get_operands(op, args[0]), memref);
    const char *names[] = {affine_get_address_attr(parsed_get_def(op), i), args[0]};
    if (!parse_token(p, "[") || !parse_indices(p, op, names) || !parse_token(p, "]") ||
        !parse_token(p, ","))
      return false;
  }
  if (!parse_operands(p, parsed_get_operands(op, args[0]))) return false;
  accept_token(p, ",");
  return parse_dma_types(p, op, args[0], memrefs.span);
}

static void print_dma(Printer *p, Op *op, const char *const *args) {
  SCOPED TypeVec types = {};
  for (int i = 0; i < affine_count_addresses(op); i++) {
    AffineAddress address = affine_get_address(op, i);
    print_value(p, address.memref);
    print_text(p, "[");
    print_affine_exprs(p, address.index.map, address.index.operands);
    print_text(p, "], ");
    vec_push(&types, address.memref->type);
  }
  print_values(p, affine_get_trailing_operands(op));
  print_text(p, " : ");
  print_types(p, types.span);
}

const Directive affine_dma_directive = {"dma", parse_dma, print_dma};

static AffineMap *get_symbol_map(Context *ctx) {
  return affine_map_get(ctx, 0, 1, EXPRS(expr_get_symbol(ctx, 0)));
}

// A number, a value, or a map that needs `keyword` before it if it has several results.
static bool parse_bound(Parser *p, ParsedOp *op, const char *keyword, const char *name,
                        const char *group) {
  bool has_keyword = accept_token(p, keyword);
  if (is_next(p, NEXT_INTEGER)) {
    int64_t constant;
    if (!parse_integer(p, &constant)) return false;
    parsed_set_attr(op, name,
                    attr_get_map(affine_map_get_constant(parser_get_context(p), constant)));
    return true;
  }
  if (is_next(p, NEXT_OPERAND)) {
    parsed_set_attr(op, name, attr_get_map(get_symbol_map(parser_get_context(p))));
    return parse_operands(p, parsed_get_operands(op, group));
  }
  AffineMap *map = parse_applied(p, op, ATTR_MAP, name, group);
  return map &&
         (has_keyword || map->results.count <= 1 ||
          parser_report_error(p, "a bound with several results needs '%s' before it", keyword));
}

static void print_bound(Printer *p, AppliedMap bound, const char *prefix) {
  int64_t constant;
  if (!bound.operands.count && affine_map_is_constant(bound.map, &constant)) {
    print_integer(p, constant);
  } else if (bound.map == get_symbol_map(bound.map->ctx)) {
    print_values(p, bound.operands);
  } else {
    if (bound.map->results.count > 1) print_text(p, prefix);
    print_attr(p, attr_get_map(bound.map));
    print_inputs(p, bound);
  }
}

static bool parse_induction(Parser *p, ArgumentRefVec *arguments) {
  ArgumentRef induction = {};
  if (!parse_argument(p, false, &induction)) return false;
  induction.type = type_get_index(parser_get_context(p));
  vec_push(arguments, induction);
  return true;
}

static bool parse_for(Parser *p, ParsedOp *op, const char *const *args) {
  SCOPED ArgumentRefVec arguments = {};
  int64_t step = 1;
  if (!parse_induction(p, &arguments) || !parse_token(p, "=") ||
      !parse_bound(p, op, "max", "lowerBoundMap", "lowerBoundOperands") || !parse_token(p, "to") ||
      !parse_bound(p, op, "min", "upperBoundMap", "upperBoundOperands") ||
      (accept_token(p, "step") && !parse_integer(p, &step)))
    return false;
  parsed_set_attr(op, "step", attr_get_index(parser_get_context(p), step));
  TypeVec *types = parsed_get_types(op, "results");
  if (accept_token(p, "iter_args") &&
      !(parse_assignments(p, &arguments, parsed_get_operands(op, "inits")) &&
        parse_optional_arrow_types(p, types) &&
        assign_last_argument_types(p, &arguments, arguments.count - 1, types->span)))
    return false;
  vec_append(parsed_get_types(op, "inits"), types->span);
  return parse_body(p, parsed_get_region(op, "region"), &arguments);
}

static void print_body(Printer *p, Op *op, int region) {
  print_text(p, " ");
  print_region(p, op->regions.items[region], false, op->results.count > 0);
}

static void print_for(Printer *p, Op *op, const char *const *args) {
  print_value(p, loop_get_induction(op));
  print_text(p, " = ");
  print_bound(p, affine_for_get_lower(op), "max ");
  print_text(p, " to ");
  print_bound(p, affine_for_get_upper(op), "min ");
  if (affine_for_get_step(op) != 1) {
    print_text(p, " step ");
    print_integer(p, affine_for_get_step(op));
  }
  if (op->results.count) print_carried(p, " iter_args", op);
  print_body(p, op, 0);
}

const Directive affine_for_directive = {"for", parse_for, print_for};

static bool parse_if(Parser *p, ParsedOp *op, const char *const *args) {
  if (!parse_applied(p, op, ATTR_SET, args[0], "mapOperands") ||
      !parse_optional_arrow_types(p, parsed_get_types(op, "results")))
    return false;
  return parse_body(p, parsed_get_region(op, "thenRegion"), nullptr) &&
         (!accept_token(p, "else") || parse_body(p, parsed_get_region(op, "elseRegion"), nullptr));
}

static void print_if(Printer *p, Op *op, const char *const *args) {
  print_applied_map(p, op, args);
  print_optional_arrow_types(p, values_get_types(op->results));
  print_body(p, op, 0);
  if (!op_get_block(op, 1)) return;
  print_text(p, " else");
  print_body(p, op, 1);
}

const Directive affine_if_directive = {"if", parse_if, print_if};

// `(0, max(%a, %b))`. `names` are the map's and the groups'.
static bool parse_parallel_bounds(Parser *p, ParsedOp *op, const char *keyword,
                                  const char *const *names) {
  SCOPED_INLINE_MAP map = {};
  SCOPED IntVec groups = {};
  if (!parse_token(p, "(")) return false;
  for (bool more = !peek_token(p, ")"); more; more = accept_token(p, ",")) {
    int first = map.exprs.count;
    if (accept_token(p, keyword)) {
      if (!parse_token(p, "(") || !parse_into(p, &map) || !parse_token(p, ")")) return false;
      vec_push(&groups, map.exprs.count - first);
    } else {
      if (!parse_into(p, &map)) return false;
      for (int i = first; i < map.exprs.count; i++) vec_push(&groups, 1);
    }
  }
  finish_map(p, op, &map, names[0], "mapOperands");
  parsed_set_attr(op, names[1], affine_get_groups_attr(parser_get_context(p), groups.span));
  return parse_token(p, ")");
}

static bool parse_steps(Parser *p, ParsedOp *op, int num_dims) {
  SCOPED IntVec steps = {};
  if (accept_token(p, "step")) {
    if (!parse_token(p, "(")) return false;
    for (bool more = !peek_token(p, ")"); more; more = accept_token(p, ",")) {
      vec_push(&steps, 0);
      if (!parse_integer(p, &LAST(steps))) return false;
    }
    if (!parse_token(p, ")")) return false;
  } else {
    for (int i = 0; i < num_dims; i++) vec_push(&steps, 1);
  }
  parsed_set_attr(op, "steps", attr_get_i64_array(parser_get_context(p), steps.span));
  return true;
}

static bool parse_reductions(Parser *p, ParsedOp *op) {
  SCOPED IntVec kinds = {};
  bool any = accept_token(p, "reduce");
  if (any && !parse_token(p, "(")) return false;
  for (bool more = any; more; more = accept_token(p, ",")) {
    Attr *name;
    if (!parse_attr(p, nullptr, &name)) return false;
    const EnumCase *kind = rmw_kind_enum.cases;
    while (kind->name && (name->kind != ATTR_STRING || strcmp(kind->name, name->bytes) != 0))
      kind++;
    if (!kind->name)
      return parser_report_error(p, "%s is no kind of reduction", attr_to_text(name));
    vec_push(&kinds, kind->value);
  }
  parsed_set_attr(op, "reductions", attr_get_i64_array(parser_get_context(p), kinds.span));
  return !any || parse_token(p, ")");
}

static bool parse_parallel(Parser *p, ParsedOp *op, const char *const *args) {
  SCOPED ArgumentRefVec inductions = {};
  if (!parse_token(p, "(")) return false;
  for (bool more = !peek_token(p, ")"); more; more = accept_token(p, ","))
    if (!parse_induction(p, &inductions)) return false;
  return parse_token(p, ")") && parse_token(p, "=") && parse_parallel_bounds(p, op, "max", args) &&
         parse_token(p, "to") && parse_parallel_bounds(p, op, "min", args + 2) &&
         parse_steps(p, op, inductions.count) && parse_reductions(p, op) &&
         parse_optional_arrow_types(p, parsed_get_types(op, "results")) &&
         parse_body(p, parsed_get_region(op, "region"), &inductions);
}

static void print_parallel_bounds(Printer *p, Op *op, AppliedMap (*bound_of)(Op *, int),
                                  const char *prefix) {
  for (int dim = 0; dim < op_get_body(op)->args.count; dim++) {
    AppliedMap bound = bound_of(op, dim);
    if (dim) print_text(p, ", ");
    if (bound.map->results.count > 1) print_text(p, prefix);
    print_affine_exprs(p, bound.map, bound.operands);
    if (bound.map->results.count > 1) print_text(p, ")");
  }
}

static void print_parallel(Printer *p, Op *op, const char *const *args) {
  print_text(p, "(");
  print_values(p, op_get_body(op)->args);
  print_text(p, ") = (");
  print_parallel_bounds(p, op, affine_parallel_get_lower, "max(");
  print_text(p, ") to (");
  print_parallel_bounds(p, op, affine_parallel_get_upper, "min(");
  bool has_steps = false;
  FOR_EACH (step, op_get_ints(op, "steps")) has_steps |= step != 1;
  FOR_EACH (step, has_steps ? op_get_ints(op, "steps") : NO_INTS) {
    print_text(p, step_index ? ", " : ") step (");
    print_integer(p, step);
  }
  FOR_EACH (kind, op_get_ints(op, "reductions")) {
    print_text(p, kind_index ? ", \"" : ") reduce (\"");
    print_enum(p, &rmw_kind_enum, kind);
    print_text(p, "\"");
  }
  print_text(p, ")");
  if (op->results.count) print_result_list(p, op);
  print_body(p, op, 0);
}

const Directive affine_parallel_directive = {"parallel", parse_parallel, print_parallel};
