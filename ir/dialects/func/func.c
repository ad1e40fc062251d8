// The func dialect: functions and calls.
#include "ir/dialects/func/func.h"
#include "ir/dialects/constraints.h"
#include "ir/dialects/control.h"
#include <string.h>

Type *func_get_type(Op *function) { return op_get_attr(function, "function_type")->type; }

Op *build_func(Builder *b, const char *name, Type *type, bool is_public, bool has_body) {
  Op *function =
      BUILD(b, &func_func,
            .attrs = NAMED_ATTRS({intern(b->ctx, "function_type"), attr_get_type(type)},
                                 {intern(b->ctx, "sym_name"), attr_get_string(b->ctx, name)}));
  if (!is_public) op_set_attr(function, "sym_visibility", attr_get_string(b->ctx, "private"));
  if (has_body) region_add_block(function->regions.items[0], type->inputs);
  return function;
}

// The parameters or the results in a function's signature.
typedef struct {
  ArgumentRefVec items;
  bool has_names;
} SignaturePart;

static bool parse_signature_part(Parser *p, SignaturePart *part, bool may_have_names) {
  if (!parse_token(p, "(")) return false;
  if (accept_token(p, ")")) return true;
  part->has_names = may_have_names && is_next(p, NEXT_OPERAND);
  do {
    ArgumentRef item = {};
    SCOPED NamedAttrVec attrs = {};
    if (part->has_names ? !parse_argument(p, true, &item)
                        : !parse_type(p, &item.type) || !parse_optional_attr_dict(p, &attrs))
      return false;
    if (attrs.count) item.attrs = attr_get_dict(parser_get_context(p), attrs.span);
    if (peek_token(p, "loc(") && !parse_attr(p, nullptr, &item.location)) return false;
    vec_push(&part->items, item);
  } while (accept_token(p, ","));
  return parse_token(p, ")");
}

static bool parse_results(Parser *p, SignaturePart *part) {
  if (!accept_token(p, "->")) return true;
  if (peek_token(p, "(")) return parse_signature_part(p, part, false);
  vec_push(&part->items, (ArgumentRef){});
  return parse_type(p, &part->items.items[0].type);
}

// Returns the part's types, and stores its dictionaries under `name` unless all are empty.
static Types store_signature_part(Context *ctx, ParsedOp *op, const SignaturePart *part,
                                  const char *name) {
  SCOPED TypeVec types = {};
  SCOPED AttrVec dicts = {};
  bool has_attrs = false;
  FOR_EACH (item, part->items) {
    vec_push(&types, item.type);
    vec_push(&dicts, item.attrs ? item.attrs : attr_get_dict(ctx, (NamedAttrs){}));
    has_attrs |= LAST(dicts)->entries.count > 0;
  }
  if (has_attrs) parsed_set_attr(op, name, attr_get_array(ctx, dicts.span));
  return INTERN_SPAN(ctx, types.span);
}

static bool parse_function(Parser *p, ParsedOp *op, const char *const *args) {
  Context *ctx = parser_get_context(p);
  SCOPED SignaturePart inputs = {}, results = {};
  const char *visibility = nullptr, *name;
  if (peek_token(p, "public") || peek_token(p, "private") || peek_token(p, "nested"))
    parse_keyword(p, &visibility);
  if (!parse_symbol_name(p, &name) || !parse_signature_part(p, &inputs, true) ||
      !parse_results(p, &results) || !parse_keyword_attr_dict(p, op))
    return false;
  FOR_EACH (attr, *parsed_get_attrs(op))
    if (!strcmp(attr.name, "sym_name") || !strcmp(attr.name, "sym_visibility") ||
        !strcmp(attr.name, "function_type"))
      return report_error_at(ctx, parsed_get_location(op),
                             "'%s' comes from the signature, and may not be listed", attr.name);
  if (visibility) parsed_set_attr(op, "sym_visibility", attr_get_string(ctx, visibility));
  parsed_set_attr(op, "sym_name", attr_get_string(ctx, name));
  Types input_types = store_signature_part(ctx, op, &inputs, "arg_attrs"),
        result_types = store_signature_part(ctx, op, &results, "res_attrs");
  parsed_set_attr(op, "function_type",
                  attr_get_type(type_get_function(ctx, input_types, result_types)));
  if (!peek_token(p, "{")) return true;
  Region *body = parsed_get_region(op, "body");
  return parse_region(p, body, inputs.has_names ? &inputs.items : nullptr) &&
         (body->first ||
          report_error_at(ctx, parsed_get_location(op), "expected non-empty function body"));
}

static Attr *get_dict(Attr *dicts, int index) {
  return dicts && dicts->elements.items[index]->entries.count ? dicts->elements.items[index]
                                                              : nullptr;
}

static void print_signature_part(Printer *p, Types types, Attr *dicts, Block *entry) {
  print_text(p, "(");
  FOR_EACH (type, types) {
    Attr *dict = get_dict(dicts, type_index);
    if (type_index) print_text(p, ", ");
    if (entry) {
      print_argument(p, entry->args.items[type_index], dict);
      continue;
    }
    print_type(p, type);
    if (dict) print_attr_dict(p, dict->entries, false, HIDDEN(nullptr));
  }
  print_text(p, ")");
}

static void print_function(Printer *p, Op *op, const char *const *args) {
  Attr *visibility = op_get_attr(op, "sym_visibility"),
       *result_attrs = op_get_attr(op, "res_attrs");
  Types results = func_get_type(op)->results;
  print_text(p, " ");
  if (visibility) {
    print_text(p, visibility->bytes);
    print_text(p, " ");
  }
  print_symbol_name(p, symbol_get_name(op));
  print_signature_part(p, func_get_type(op)->inputs, op_get_attr(op, "arg_attrs"), op_get_body(op));
  if (results.count > 1 || (results.count && get_dict(result_attrs, 0))) {
    print_text(p, " -> ");
    print_signature_part(p, results, result_attrs, nullptr);
  } else {
    print_optional_arrow_types(p, results);
  }
  print_attr_dict(p, op->attrs, true,
                  HIDDEN("sym_name", "sym_visibility", "function_type", "arg_attrs", "res_attrs"));
  if (!op_get_body(op)) return;
  print_text(p, " ");
  print_region(p, op->regions.items[0], false, true);
}

static bool verify_dicts(Op *op, const char *name, int count) {
  Attr *dicts = op_get_attr(op, name);
  if (!dicts) return true;
  if (dicts->elements.count != count)
    return op_report_error(op, "needs %d dictionaries in '%s', but has %d", count, name,
                           dicts->elements.count);
  FOR_EACH (dict, dicts->elements)
    FOR_EACH (entry, dict->entries)
      if (!strchr(entry.name, '.'))
        return op_report_error(
            op, "can only have attributes with a dialect's prefix in its signature, but has '%s'",
            entry.name);
  return true;
}

static bool verify_function(Op *op) {
  Type *type = func_get_type(op);
  if (!verify_dicts(op, "arg_attrs", type->inputs.count) ||
      !verify_dicts(op, "res_attrs", type->results.count))
    return false;
  if (!op_get_body(op))
    return !symbol_is_public(op) || op_report_error(op, "has no body, so it must be 'private'");
  if (!verify_types(op, op_get_body(op)->args, "entry block argument", type->inputs,
                    "its signature"))
    return false;
  FOR_BLOCKS (block, op->regions.items[0])
    if (op_is(block->last, &func_return) &&
        !verify_types(block->last, block->last->operands, "operand", type->results,
                      "the function's results"))
      return false;
  return true;
}

static bool is_function(Type *type) { return type->kind == TYPE_FUNCTION; }
static bool holds_function_type(Attr *attr) {
  return attr->kind == ATTR_TYPE && is_function(attr->type);
}
static bool is_flat_symbol(Attr *attr) {
  return attr->kind == ATTR_SYMBOL && !attr->elements.count;
}

static const TypeConstraint any_function = {"a function", is_function};
static const AttrConstraint function_type_attr = {"a function type", holds_function_type,
                                                  ATTR_TYPE};
static const AttrConstraint flat_symbol_attr = {"a symbol of this module", is_flat_symbol,
                                                ATTR_SYMBOL};
static const AttrConstraint dict_array_attr = {"an array of dictionaries", .kind = ATTR_ARRAY,
                                               .element = &dict_attr};
// clang-format off
#define SIGNATURE_ATTRS {"arg_attrs", &dict_array_attr, OPTIONAL}, {"res_attrs", &dict_array_attr, OPTIONAL}
// clang-format on

const OpDef func_func = {
    "func.func",
    "Defines a function or, without a body, declares one.",
    .regions = PARTS({"body"}),
    .attrs = ATTR_PARTS({"sym_name", &string_attr}, {"function_type", &function_type_attr},
                        {"sym_visibility", &string_attr, OPTIONAL},
                        {"no_inline", &unit_attr, OPTIONAL}, SIGNATURE_ATTRS),
    .traits = TRAIT_ISOLATED | TRAIT_SYMBOL | TRAIT_AFFINE_SCOPE | TRAIT_ALLOCA_SCOPE,
    .default_dialect = "func",
    WHOLE_FORMAT(function),
    .verify = verify_function,
};

const OpDef func_return = {
    "func.return",
    "Ends a function with its results.",
    .operands = PARTS({"operands", &any_type, VARIADIC}),
    .traits = TRAIT_PURE | TRAIT_TERMINATOR,
    .parents = OP_DEFS(&func_func),
    .format = "@attrs{ $operands : @type(operands)}",
};

// Returns null after an error.
static Op *resolve_function(Op *op, const char *attr, Map *cache) {
  Op *function = symbol_resolve(op, op_get_attr(op, attr), cache);
  if (op_is(function, &func_func)) return function;
  op_report_error(op, "refers to %s, which is not a function here",
                  attr_to_text(op_get_attr(op, attr)));
  return nullptr;
}

static bool verify_call_type(Op *op, Values arguments, Type *type) {
  return verify_types(op, arguments, "argument", type->inputs, "the callee") &&
         verify_types(op, op->results, "result", type->results, "the callee");
}

static bool verify_callee(Op *op, Map *cache) {
  Op *callee = resolve_function(op, "callee", cache);
  if (!callee) return false;
  if (verify_call_type(op, op->operands, func_get_type(callee))) return true;
  note_at(op_get_context(op), callee->loc, "the callee is defined here");
  return false;
}

const OpDef func_call = {
    "func.call",
    "Calls a function by name.",
    .operands = PARTS({"operands", &any_type, VARIADIC}),
    .results = PARTS({"results", &any_type, VARIADIC}),
    .attrs = ATTR_PARTS({"callee", &flat_symbol_attr}, {"no_inline", &unit_attr, OPTIONAL},
                        SIGNATURE_ATTRS),
    .format = " $callee($operands)@attrs : @signature(operands, results)",
    .verify_symbols = verify_callee,
};

static bool verify_referenced(Op *op, Map *cache) {
  Op *function = resolve_function(op, "value", cache);
  return function &&
         verify_types(op, op->results, "result", TYPES(func_get_type(function)), "the function");
}

static const char *get_reference_name(Op *op, Value *result) { return "f"; }

const OpDef func_constant = {
    "func.constant",
    "A function as a value.",
    .results = PARTS({"result", &any_type}),
    .attrs = ATTR_PARTS({"value", &flat_symbol_attr}),
    .traits = TRAIT_PURE | TRAIT_CONSTANT,
    .format = "@attrs $value : @type(result)",
    .verify_symbols = verify_referenced,
    .value_name = get_reference_name,
};

static bool parse_callee_type(Parser *p, ParsedOp *op, const char *const *args) {
  Type *type;
  if (!parse_type(p, &type)) return false;
  if (!is_function(type) || type->inputs.count != parsed_get_operands(op, "arguments")->count)
    return report_error_at(type->ctx, parsed_get_location(op),
                           "expected a function type with an input for each argument");
  vec_push(parsed_get_types(op, "callee"), type);
  vec_append(parsed_get_types(op, "arguments"), type->inputs);
  vec_append(parsed_get_types(op, "results"), type->results);
  return true;
}

static void print_callee_type(Printer *p, Op *op, const char *const *args) {
  print_type(p, op_get_operand(op, 0)->type);
}

static bool verify_indirect_call(Op *op) {
  return verify_call_type(op, DROP(op->operands, 1), op_get_operand(op, 0)->type);
}

static bool call_directly(Builder *b, Op *op) {
  Op *constant = op_get_operand(op, 0)->op;
  if (!op_is(constant, &func_constant)) return false;
  Op *call = BUILD(b, &func_call, .operands = DROP(op->operands, 1),
                   .results = values_get_types(op->results), .attrs = op->attrs);
  op_set_attr(call, "callee", op_get_attr(constant, "value"));
  op_replace(op, call->results);
  return true;
}

const OpDef func_call_indirect = {
    "func.call_indirect",
    "Calls a function value.",
    .operands = PARTS({"callee", &any_function}, {"arguments", &any_type, VARIADIC}),
    .results = PARTS({"results", &any_type, VARIADIC}),
    .attrs = ATTR_PARTS(SIGNATURE_ATTRS),
    .format = " $callee($arguments)@attrs : @callee_type()",
    .directives = DIRECTIVES(DIRECTIVE(callee_type)),
    .verify = verify_indirect_call,
    .canonicalize = call_directly,
};

const Dialect func_dialect = {"func", OP_TABLE(FUNC_OPS)};
