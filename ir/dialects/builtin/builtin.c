// The builtin dialect: modules, and the casts of an unfinished type conversion.
#include "ir/dialects/builtin/builtin.h"
#include "ir/dialects/constraints.h"
#include "ir/dialects/control.h"
#include <string.h>

static bool parse_module(Parser *p, ParsedOp *op, const char *const *args) {
  const char *name;
  if (is_next(p, NEXT_SYMBOL)) {
    if (!parse_symbol_name(p, &name)) return false;
    parsed_set_attr(op, "sym_name", attr_get_string(parser_get_context(p), name));
  }
  return parse_keyword_attr_dict(p, op) && parse_body(p, parsed_get_region(op, "body"), nullptr);
}

static void print_module(Printer *p, Op *op, const char *const *args) {
  if (symbol_get_name(op)) {
    print_text(p, " ");
    print_symbol_name(p, symbol_get_name(op));
  }
  print_attr_dict(p, op->attrs, true, HIDDEN("sym_name"));
  print_text(p, " ");
  print_region(p, op->regions.items[0], false, true);
}

static bool verify_module(Op *op) {
  if (!op_get_body(op) || op_get_body(op)->args.count)
    return op_report_error(op, "needs one block, without arguments");
  FOR_EACH (attr, op->attrs)
    if (!strchr(attr.name, '.') && !op_def_find_attr(op->def, attr.name))
      return op_report_error(op, "can only have attributes with a dialect's prefix, but has '%s'",
                             attr.name);
  return true;
}

const OpDef builtin_module = {
    "builtin.module",
    "Holds functions, globals and other modules.",
    .regions = PARTS({"body"}),
    .attrs = ATTR_PARTS({"sym_name", &string_attr, OPTIONAL},
                        {"sym_visibility", &string_attr, OPTIONAL}),
    .traits = TRAIT_ISOLATED | TRAIT_SYMBOL | TRAIT_SYMBOL_TABLE | TRAIT_NO_TERMINATOR |
              TRAIT_SINGLE_BLOCK | TRAIT_GRAPH_REGIONS | TRAIT_AFFINE_SCOPE,
    .default_dialect = "builtin",
    WHOLE_FORMAT(module),
    .verify = verify_module,
};

// A cast to the same type, or back to the type that an earlier cast started from.
static Folded fold_conversion_cast(Op *op) {
  if (op->operands.count != 1 || op->results.count != 1) return (Folded){};
  Value *source = op_get_operand(op, 0);
  Op *earlier = source->op;
  if (source->type != op_get_result(op)->type && op_is(earlier, op->def) &&
      earlier->operands.count == 1 && earlier->results.count == 1)
    source = op_get_operand(earlier, 0);
  return (Folded){source->type == op_get_result(op)->type && source->op != op ? source : nullptr};
}

static bool verify_conversion_cast(Op *op) {
  return op->results.count ||
         op_report_error(op, "expected at least one result for cast operation");
}

const OpDef builtin_unrealized_conversion_cast = {
    "builtin.unrealized_conversion_cast",
    "Joins converted and unconverted values during a type conversion. It runs only if it "
    "changes just the signedness of integers.",
    .operands = PARTS({"inputs", &any_type, VARIADIC}),
    .results = PARTS({"outputs", &any_type, VARIADIC}),
    .traits = TRAIT_PURE,
    .format = "{ $inputs : @type(inputs)} to @type(outputs)@attrs",
    .verify = verify_conversion_cast,
    .fold = fold_conversion_cast,
};

bool op_is_signedness_cast(Op *op) {
  if (op->def != &builtin_unrealized_conversion_cast || op->operands.count != 1 ||
      op->results.count != 1)
    return false;
  Type *from = op_get_operand(op, 0)->type, *to = op_get_result(op)->type;
  if (from->kind == TYPE_TENSOR && to->kind == TYPE_TENSOR && from->unranked == to->unranked &&
      ints_equal(from->shape, to->shape)) {
    from = from->element;
    to = to->element;
  }
  return from->kind == TYPE_INT && to->kind == TYPE_INT && from->width == to->width;
}

Value *build_signedness_cast(Builder *b, Value *value, Type *type) {
  if (value->type == type) return value;
  return build_value(b, &builtin_unrealized_conversion_cast, VALUES(value), type);
}

const Dialect builtin_dialect = {"builtin", OP_TABLE(BUILTIN_OPS)};

Module *module_new_empty(Context *ctx) {
  Module *module = module_new(ctx);
  module->root = op_create(module, &(OpState){&builtin_module});
  region_add_block(module->root->regions.items[0], NO_TYPES);
  return module;
}
