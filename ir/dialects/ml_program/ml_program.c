#include "ir/dialects/ml_program/ml_program.h"
#include "ir/dialects/constraints.h"
#include "ir/syntax/format.h"

static Type *get_global_type(Op *global) { return op_get_attr(global, "type")->type; }

Attr *ml_program_get_initial_value(Op *global) {
  Attr *value = op_get_attr(global, "value");
  Type *type = get_global_type(global);
  if (!value) return nullptr;
  if (value->kind == ATTR_INT || value->kind == ATTR_FLOAT)
    return value->type == type ? value : nullptr;
  bool fits = (value->kind == ATTR_DENSE || value->kind == ATTR_RESOURCE) &&
              value->type->kind == type->kind && value->type->element == type->element &&
              shapes_may_be_equal(value->type, type);
  return fits ? value : nullptr;
}

static bool parse_visibility(Parser *p, ParsedOp *op, const char *const *args) {
  const char *visibility;
  if (!peek_token(p, "public") && !peek_token(p, "private") && !peek_token(p, "nested"))
    return parser_report_expected(p, "'public', 'private' or 'nested'");
  parse_keyword(p, &visibility);
  parsed_set_attr(op, args[0], attr_get_string(parser_get_context(p), visibility));
  return true;
}

static void print_visibility(Printer *p, Op *op, const char *const *args) {
  print_text(p, op_get_attr(op, args[0]) ? op_get_attr(op, args[0])->bytes : "public");
}

static bool verify_global(Op *op) {
  return op_get_attr(op, "is_mutable") || op_get_attr(op, "value") ||
         op_report_error(op, "needs an initial value, since it is not mutable");
}

const OpDef ml_program_global = {
    "ml_program.global",
    "Defines a variable or constant that lives as long as the program.",
    .attrs = ATTR_PARTS({"sym_name", &string_attr}, {"type", &type_attr},
                        {"is_mutable", &unit_attr, OPTIONAL}, {"value", &any_attr, OPTIONAL},
                        {"sym_visibility", &string_attr, OPTIONAL}),
    .traits = TRAIT_SYMBOL,
    .format = " @visibility(sym_visibility){ mutable$is_mutable} $sym_name{($value)} : $type@attrs",
    .directives = DIRECTIVES(&(const Directive){"visibility", parse_visibility, print_visibility}),
    .verify = verify_global,
};

static bool verify_access(Op *op, Map *symbol_cache) {
  Attr *name = op_get_attr(op, "global");
  Op *global = symbol_resolve(op, name, symbol_cache);
  if (!op_is(global, &ml_program_global))
    return op_report_error(op, "refers to %s, which is no ml_program.global", attr_to_text(name));
  bool is_mutable = op_get_attr(global, "is_mutable");
  if (op->def == (is_mutable ? &ml_program_global_load_const : &ml_program_global_store))
    return op_report_error(op, "cannot be used on %s, which is %s", attr_to_text(name),
                           is_mutable ? "mutable" : "not mutable");
  Type *type = (op->results.count ? op_get_result(op) : op_get_operand(op, 0))->type;
  return type == get_global_type(global) ||
         op_report_error(op, "needs the type '%s' of %s, but has '%s'",
                         type_to_text(get_global_type(global)), attr_to_text(name),
                         type_to_text(type));
}

static Folded fold_constant_load(Op *op) {
  Op *global = symbol_resolve(op, op_get_attr(op, "global"), nullptr);
  return (Folded){.constant = global ? ml_program_get_initial_value(global) : nullptr};
}

static const char *get_loaded_name(Op *op, Value *result) {
  Attr *name = op_get_attr(op, "global");
  return name->elements.count ? LAST(name->elements)->bytes : name->bytes;
}

static void add_load_effect(Op *op, EffectVec *effects) {
  vec_push(effects, (Effect){EFFECT_READ});
}

static void add_store_effect(Op *op, EffectVec *effects) {
  vec_push(effects, (Effect){EFFECT_READ | EFFECT_WRITE});
}

static const AttrPart global_name[] = {{"global", &symbol_attr}, {}};

#define LOAD \
  .results = PARTS({"result", &any_type}), .attrs = global_name, \
  .format = " $global : @type(result)@attrs", .verify_symbols = verify_access, \
  .value_name = get_loaded_name

const OpDef ml_program_global_load = {"ml_program.global_load", "The current value of a global.",
                                      LOAD, .effects = add_load_effect};

const OpDef ml_program_global_load_const = {"ml_program.global_load_const",
                                            "The value of a global that is not mutable.", LOAD,
                                            .traits = TRAIT_PURE, .fold = fold_constant_load};

const OpDef ml_program_global_store = {
    "ml_program.global_store",
    "Sets a mutable global.",
    PARTS({"value", &any_type}),
    .attrs = global_name,
    .format = " $global = $value : @type(value)@attrs",
    .verify_symbols = verify_access,
    .effects = add_store_effect,
};

const Dialect ml_program_dialect = {"ml_program", OP_TABLE(ML_PROGRAM_OPS)};
