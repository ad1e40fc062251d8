// The rows of the arith dialect.
#include "ir/dialects/arith/simplify.h"
#include "ir/dialects/constraints.h"
#include "ir/dialects/control.h"
#include <inttypes.h>

#define CASES(...) ((const EnumCase[]){__VA_ARGS__, {}})

// clang-format off
const EnumDef fastmath_enum = {"arith.fastmath", CASES(
  {"none", 0}, {"fast", FASTMATH_FAST}, {"reassoc", FASTMATH_REASSOC}, {"nnan", FASTMATH_NNAN},
  {"ninf", FASTMATH_NINF}, {"nsz", FASTMATH_NSZ}, {"arcp", FASTMATH_ARCP},
  {"contract", FASTMATH_CONTRACT}, {"afn", FASTMATH_AFN}), ","};
const EnumDef overflow_enum = {"arith.overflow", CASES(
  {"none", 0}, {"nsw", FLAG_NSW}, {"nuw", FLAG_NUW}), ", "};
const EnumDef rmw_kind_enum = {"arith.atomic_rmw_kind", CASES(
  {"addf", RMW_ADDF}, {"addi", RMW_ADDI}, {"andi", RMW_ANDI}, {"assign", RMW_ASSIGN},
  {"maximumf", RMW_MAXIMUMF}, {"maxnumf", RMW_MAXNUMF}, {"maxs", RMW_MAXS}, {"maxu", RMW_MAXU},
  {"minimumf", RMW_MINIMUMF}, {"minnumf", RMW_MINNUMF}, {"mins", RMW_MINS}, {"minu", RMW_MINU},
  {"mulf", RMW_MULF}, {"muli", RMW_MULI}, {"ori", RMW_ORI}, {"xori", RMW_XORI}), nullptr, 64};
static const EnumDef cmpi_enum = {"arith.cmpi_predicate", CASES(
  {"eq", CMPI_EQ}, {"ne", CMPI_NE}, {"slt", CMPI_SLT}, {"sle", CMPI_SLE}, {"sgt", CMPI_SGT},
  {"sge", CMPI_SGE}, {"ult", CMPI_ULT}, {"ule", CMPI_ULE}, {"ugt", CMPI_UGT}, {"uge", CMPI_UGE}),
  nullptr, 64};
static const EnumDef cmpf_enum = {"arith.cmpf_predicate", CASES(
  {"false", CMPF_FALSE}, {"oeq", CMPF_OEQ}, {"ogt", CMPF_OGT}, {"oge", CMPF_OGE}, {"olt", CMPF_OLT},
  {"ole", CMPF_OLE}, {"one", CMPF_ONE}, {"ord", CMPF_ORD}, {"ueq", CMPF_UEQ}, {"ugt", CMPF_UGT},
  {"uge", CMPF_UGE}, {"ult", CMPF_ULT}, {"ule", CMPF_ULE}, {"une", CMPF_UNE}, {"uno", CMPF_UNO},
  {"true", CMPF_TRUE}), nullptr, 64};
static const EnumDef rounding_enum = {"arith.rounding_mode", CASES(
  {"to_nearest_even", ROUND_TO_NEAREST_EVEN}, {"downward", ROUND_DOWNWARD},
  {"upward", ROUND_UPWARD}, {"toward_zero", ROUND_TOWARD_ZERO},
  {"to_nearest_away", ROUND_TO_NEAREST_AWAY}), nullptr, 32};
// clang-format on

const AttrConstraint fastmath_attr = {"fast-math flags", nullptr, ATTR_ENUM, nullptr,
                                      &fastmath_enum};
static const AttrConstraint overflow_attr = {"overflow flags", nullptr, ATTR_ENUM, nullptr,
                                             &overflow_enum};
static const AttrConstraint cmpi_attr = {"an integer predicate", nullptr, ATTR_INT, nullptr,
                                         &cmpi_enum};
static const AttrConstraint cmpf_attr = {"a float predicate", nullptr, ATTR_INT, nullptr,
                                         &cmpf_enum};
static const AttrConstraint rounding_attr = {"a rounding mode", nullptr, ATTR_INT, nullptr,
                                             &rounding_enum};

Attr *get_strict_flags(Context *ctx) { return attr_get_enum(ctx, &fastmath_enum, 0); }
static Attr *get_empty_overflow_flags(Context *ctx) {
  return attr_get_enum(ctx, &overflow_enum, 0);
}

static bool is_typed(Attr *attr) {
  return attr->type && attr->kind != ATTR_TYPE && attr->kind != ATTR_LIST;
}
static const AttrConstraint typed_attr = {"a value with a type", is_typed, -1};

static bool verify_constant(Op *op) {
  Attr *value = op_get_attr(op, "value");
  if (value->type->kind == TYPE_INT && value->type->signedness != SIGNLESS)
    return op_report_error(op, "integer return type must be signless");
  return value->kind == ATTR_INT || value->kind == ATTR_FLOAT || type_is_shaped(value->type) ||
         op_report_error(op, "value must be an integer, float, or elements attribute");
}

static const char *get_constant_name(Op *op, Value *result) {
  Attr *value = op_get_attr(op, "value");
  if (!value || value->kind != ATTR_INT) return "cst";
  if (type_is_bool(value->type)) return value->scalar ? "true" : "false";
  if (value->type->kind == TYPE_INDEX) return intern_printf(value->ctx, "c%" PRId64, value->scalar);
  return intern_printf(value->ctx, "c%" PRId64 "_i%d", value->scalar, value->type->width);
}

const OpDef arith_constant = {
    "arith.constant",
    "An integer, a float, or a vector or tensor of them.",
    .results = PARTS({"result", &any_type}),
    .attrs = ATTR_PARTS({"value", &typed_attr}),
    .rules = RULES({"result", "value"}),
    .traits = TRAIT_PURE | TRAIT_CONSTANT,
    .format = "@attrs $value",
    .verify = verify_constant,
    .value_name = get_constant_name,
};

// Pairs of attributes and their syntax, for the families below.
#define PLAIN_ATTRS nullptr
#define PLAIN_FORMAT ""
#define OVERFLOW_ATTRS \
  ATTR_PARTS({"overflowFlags", &overflow_attr, OPTIONAL, get_empty_overflow_flags})
#define OVERFLOW_FORMAT "{ overflow$overflowFlags}"
#define EXACT_ATTRS ATTR_PARTS({"isExact", &unit_attr, OPTIONAL})
#define EXACT_FORMAT "{ exact$isExact}"
#define FASTMATH_ATTRS ATTR_PARTS(FASTMATH_PART)
#define WIDEN_ATTRS ATTR_PARTS({"fastmath", &fastmath_attr, OPTIONAL})
#define WIDEN_FORMAT FASTMATH_FORMAT
#define NARROW_ATTRS \
  ATTR_PARTS({"roundingmode", &rounding_attr, OPTIONAL}, {"fastmath", &fastmath_attr, OPTIONAL})
#define NARROW_FORMAT "{ $roundingmode}" FASTMATH_FORMAT

#define ARITH(op, text, ...) \
  const OpDef arith_##op = {"arith." #op, text, .evaluate = evaluate_##op, __VA_ARGS__}
#define TWO(constraint) PARTS({"lhs", &(constraint)}, {"rhs", &(constraint)})
#define BINARY(op, text, constraint, FLAGS, more_traits) \
  ARITH(op, text, .operands = TWO(constraint), .results = PARTS({"result", &(constraint)}), \
        .attrs = FLAGS##_ATTRS, .traits = TRAIT_ELEMENTWISE | TRAIT_SAME_TYPES | (more_traits), \
        .format = " $lhs, $rhs" FLAGS##_FORMAT "@attrs : @type(result)", \
        .fold = arith_fold_binary, .canonicalize = arith_simplify_binary)
#define INTEGER(op, FLAGS, traits, text) BINARY(op, text, integer_or_index_like, FLAGS, traits)
#define FLOAT(op, traits, text) BINARY(op, text, float_like, FASTMATH, traits)
#define COMMUTES (TRAIT_PURE | TRAIT_COMMUTATIVE)

INTEGER(addi, OVERFLOW, COMMUTES, "Adds integers.");
INTEGER(subi, OVERFLOW, TRAIT_PURE, "Subtracts integers.");
INTEGER(muli, OVERFLOW, COMMUTES, "Multiplies integers.");
INTEGER(divsi, EXACT, TRAIT_MAY_TRAP, "Divides signed integers, rounding toward zero.");
INTEGER(divui, EXACT, TRAIT_MAY_TRAP, "Divides unsigned integers, rounding down.");
INTEGER(ceildivsi, PLAIN, TRAIT_MAY_TRAP, "Divides signed integers, rounding up.");
INTEGER(ceildivui, PLAIN, TRAIT_MAY_TRAP, "Divides unsigned integers, rounding up.");
INTEGER(floordivsi, PLAIN, TRAIT_MAY_TRAP, "Divides signed integers, rounding down.");
INTEGER(remsi, PLAIN, TRAIT_MAY_TRAP, "The remainder, with the dividend's sign.");
INTEGER(remui, PLAIN, TRAIT_MAY_TRAP, "The remainder of unsigned integers.");
INTEGER(andi, PLAIN, COMMUTES, "Bitwise and.");
INTEGER(ori, PLAIN, COMMUTES, "Bitwise or.");
INTEGER(xori, PLAIN, COMMUTES, "Bitwise exclusive or.");
INTEGER(shli, OVERFLOW, TRAIT_PURE, "Shifts left.");
INTEGER(shrsi, EXACT, TRAIT_PURE, "Shifts right, repeating the sign bit.");
INTEGER(shrui, EXACT, TRAIT_PURE, "Shifts right, filling with zeros.");
INTEGER(maxsi, PLAIN, COMMUTES, "The greater of two signed integers.");
INTEGER(maxui, PLAIN, COMMUTES, "The greater of two unsigned integers.");
INTEGER(minsi, PLAIN, COMMUTES, "The lesser of two signed integers.");
INTEGER(minui, PLAIN, COMMUTES, "The lesser of two unsigned integers.");
FLOAT(addf, COMMUTES, "Adds floats.");
FLOAT(subf, TRAIT_PURE, "Subtracts floats.");
FLOAT(mulf, COMMUTES, "Multiplies floats.");
FLOAT(divf, TRAIT_PURE, "Divides floats.");
FLOAT(remf, TRAIT_PURE, "The remainder of floats, with the dividend's sign.");
FLOAT(maximumf, COMMUTES, "The greater of two floats; NaN if either is.");
FLOAT(minimumf, COMMUTES, "The lesser of two floats; NaN if either is.");
FLOAT(maxnumf, COMMUTES, "The greater of two floats; NaN only if both are.");
FLOAT(minnumf, COMMUTES, "The lesser of two floats; NaN only if both are.");

ARITH(negf, "Flips a float's sign.", .operands = PARTS({"operand", &float_like}),
      .results = PARTS({"result", &float_like}), .attrs = FASTMATH_ATTRS,
      .traits = TRAIT_PURE | TRAIT_ELEMENTWISE | TRAIT_SAME_TYPES,
      .format = " $operand" FASTMATH_FORMAT "@attrs : @type(result)", .fold = arith_fold_negf);

static const char *get_result_part_name(Op *op, Value *result) {
  return op->def->results[result->index].name;
}

ARITH(addui_extended, "Adds unsigned integers, and gives the carry.",
      .operands = TWO(integer_or_index_like),
      .results = PARTS({"sum", &integer_or_index_like}, {"overflow", &bool_like}),
      .rules = RULES({"lhs", "sum"}, {"rhs", "sum"}, {"overflow", "sum", derive_bool_like}),
      .traits = COMMUTES | TRAIT_ELEMENTWISE,
      .format = " $lhs, $rhs@attrs : @type(sum), @type(overflow)",
      .value_name = get_result_part_name, .canonicalize = arith_simplify_extended);

#define WIDE_PRODUCT(op, text) \
  ARITH(op, text, .operands = TWO(integer_or_index_like), \
        .results = PARTS({"low", &integer_or_index_like}, {"high", &integer_or_index_like}), \
        .traits = COMMUTES | TRAIT_ELEMENTWISE | TRAIT_SAME_TYPES, \
        .format = " $lhs, $rhs@attrs : @type(lhs)", .value_name = get_result_part_name, \
        .canonicalize = arith_simplify_extended)

WIDE_PRODUCT(mulsi_extended, "Both halves of a signed product.");
WIDE_PRODUCT(mului_extended, "Both halves of an unsigned product.");

#define COMPARISON(op, text, constraint, flags_format, ...) \
  ARITH(op, text, .operands = TWO(constraint), .results = PARTS({"result", &bool_like}), \
        .attrs = ATTR_PARTS(__VA_ARGS__), \
        .rules = RULES({"rhs", "lhs"}, {"result", "lhs", derive_bool_like}), \
        .traits = TRAIT_PURE | TRAIT_ELEMENTWISE, \
        .format = " $predicate, $lhs, $rhs" flags_format "@attrs : @type(lhs)", \
        .canonicalize = arith_simplify_##op)

COMPARISON(cmpi, "Compares integers.", integer_or_index_like, "", {"predicate", &cmpi_attr});
COMPARISON(cmpf, "Compares floats.", float_like, FASTMATH_FORMAT, {"predicate", &cmpf_attr},
           FASTMATH_PART);

// `type`, or `condition type, type` if the condition is not a scalar.
static bool parse_select_types(Parser *p, ParsedOp *op, const char *const *args) {
  Type *condition = type_get_int(parser_get_context(p), 1), *result;
  if (!parse_type(p, &result)) return false;
  if (accept_token(p, ",")) {
    condition = result;
    if (!parse_type(p, &result)) return false;
  }
  vec_push(parsed_get_types(op, "condition"), condition);
  vec_push(parsed_get_types(op, "result"), result);
  return true;
}

static void print_select_types(Printer *p, Op *op, const char *const *args) {
  Types types = TYPES(op_get_operand(op, 0)->type, op_get_result(op)->type);
  print_types(p, type_is_shaped(types.items[0]) ? types : DROP(types, 1));
}

static bool verify_select(Op *op) {
  Type *condition = op_get_operand(op, 0)->type, *result = op_get_result(op)->type;
  return type_is_bool(condition) || condition == derive_bool_like(result) ||
         op_report_error(op, "expected the condition to be i1 or to have the shape of '%s'",
                         type_to_text(result));
}

static void add_select_flows(Op *op, FlowVec *flows) {
  add_flows(flows, op, 1, op->results);
  add_flows(flows, op, 2, op->results);
}

ARITH(select, "One of two values, as a condition says.",
      .operands = PARTS({"condition", &bool_like}, {"true_value", &any_type},
                        {"false_value", &any_type}),
      .results = PARTS({"result", &any_type}),
      .rules = RULES({"true_value", "result"}, {"false_value", "result"}),
      .traits = TRAIT_PURE | TRAIT_ELEMENTWISE,
      .format = " $condition, $true_value, $false_value@attrs : @select_types()",
      .directives = DIRECTIVES(DIRECTIVE(select_types)), .verify = verify_select,
      .canonicalize = arith_simplify_select, .flows = add_select_flows);

static bool is_castable(Type *type) {
  Type *element = type_get_element_or_self(type);
  return type_is_scalar(element) && element->signedness == SIGNLESS;
}
static const TypeConstraint castable = {"a signless integer, index or float, or a shape of them",
                                        is_castable};

// What a cast asks of its element types.
typedef struct {
  bool (*accepts)(Type *from, Type *to);
} CastRule;

static bool allows_any_widths(Type *from, Type *to) { return true; }
static bool is_widening(Type *from, Type *to) { return from->width < to->width; }
static bool is_narrowing(Type *from, Type *to) { return from->width > to->width; }
static bool keeps_width(Type *from, Type *to) {
  return from->width == to->width && from->kind != TYPE_INDEX && to->kind != TYPE_INDEX;
}
static bool crosses_index(Type *from, Type *to) {
  return type_is_int_or_index(from) && type_is_int_or_index(to) && from->kind != to->kind;
}

static bool verify_cast(Op *op) {
  Type *from = op_get_operand(op, 0)->type, *to = op_get_result(op)->type;
  const CastRule *rule = op->def->data;
  bool same_shape = type_is_shaped(from)
                        ? from->kind == to->kind && from->unranked == to->unranked &&
                              ints_equal(from->shape, to->shape)
                        : !type_is_shaped(to);
  return (same_shape &&
          rule->accepts(type_get_element_or_self(from), type_get_element_or_self(to))) ||
         op_report_error(op, "operand type '%s' and result type '%s' are cast incompatible",
                         type_to_text(from), type_to_text(to));
}

#define CAST(op, from, to, rule, FLAGS, text) \
  ARITH(op, text, .operands = PARTS({"in", &(from)}), .results = PARTS({"out", &(to)}), \
        .attrs = FLAGS##_ATTRS, .traits = TRAIT_PURE | TRAIT_ELEMENTWISE, \
        .format = " $in" FLAGS##_FORMAT "@attrs : @type(in) to @type(out)", .verify = verify_cast, \
        .canonicalize = arith_simplify_cast, .data = &(const CastRule){rule})

CAST(index_cast, castable, castable, crosses_index, PLAIN, "To or from an index, as signed.");
CAST(index_castui, castable, castable, crosses_index, PLAIN, "To or from an index, as unsigned.");
CAST(extsi, integer_like, integer_like, is_widening, PLAIN, "Widens a signed integer.");
CAST(extui, integer_like, integer_like, is_widening, PLAIN, "Widens an unsigned integer.");
CAST(trunci, integer_like, integer_like, is_narrowing, OVERFLOW, "Keeps an integer's low bits.");
CAST(extf, float_like, float_like, is_widening, WIDEN, "Widens a float.");
CAST(truncf, float_like, float_like, is_narrowing, NARROW, "Rounds to a narrower float.");
CAST(sitofp, integer_like, float_like, allows_any_widths, PLAIN, "A signed integer as a float.");
CAST(uitofp, integer_like, float_like, allows_any_widths, PLAIN, "An unsigned integer as a float.");
CAST(fptosi, float_like, integer_like, allows_any_widths, PLAIN,
     "Truncates a float to a signed integer.");
CAST(fptoui, float_like, integer_like, allows_any_widths, PLAIN,
     "Truncates a float to an unsigned integer.");
CAST(bitcast, castable, castable, keeps_width, PLAIN, "The same bits as another type.");

const Dialect arith_dialect = {"arith", OP_TABLE(ARITH_OPS),
                               (const EnumDef *const[]){&fastmath_enum, &overflow_enum, nullptr}};
