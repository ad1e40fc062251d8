#include "ir/dialects/index/index.h"
#include "ir/dialects/builtin/builtin.h"
#include "ir/dialects/constraints.h"
#include "ir/syntax/format.h"
#include <inttypes.h>
#include <string.h>

// In the order of CmpiPredicate.
static const char *const predicates[] = {"eq",  "ne",  "slt", "sle", "sgt",
                                         "sge", "ult", "ule", "ugt", "uge"};

static Attr *get_predicate_attr(Context *ctx, const char *name) {
  const char *text = intern_printf(ctx, "#index<cmp_predicate %s>", name);
  return attr_get((struct Attr){ctx, ATTR_OPAQUE, .bytes = text, strlen(text)});
}

int index_cmp_get_predicate(Op *op) {
  for (int i = 0; i < COUNT_OF(predicates); i++)
    if (op_get_attr(op, "pred") == get_predicate_attr(op_get_context(op), predicates[i])) return i;
  return -1;
}

Attr *index_get_constant(Op *op) {
  return op->def == &index_sizeof
             ? attr_get_index(op_get_context(op), op_get_result(op)->type->width)
             : op_get_attr(op, "value");
}

static Value *build_cast(Builder *b, Op *op) {
  Type *type = op_get_result(op)->type;
  Value *source = op_get_operand(op, 0);
  Type *signless = type->kind == TYPE_INT ? type_get_int(b->ctx, type->width) : type;
  if (source->type->kind == TYPE_INT)
    source = build_signedness_cast(b, source, type_get_int(b->ctx, source->type->width));
  return build_signedness_cast(b, build_value(b, op->def->data, VALUES(source), signless), type);
}

// The row's `data` is the arith op.
static bool rewrite_as_arith(Builder *b, Op *op) {
  Value *result;
  if (!op->operands.count)
    result = build_constant(b, index_get_constant(op));
  else if (op->operands.count == 1)
    result = build_cast(b, op);
  else if (op->def == &index_cmp)
    result = build_cmpi(b, (CmpiPredicate)index_cmp_get_predicate(op), op_get_operand(op, 0),
                        op_get_operand(op, 1));
  else
    result = build_binary(b, op->def->data, op_get_operand(op, 0), op_get_operand(op, 1));
  op_replace(op, VALUES(result));
  return true;
}

bool op_is_of_index_dialect(Op *op) { return op->def->canonicalize == rewrite_as_arith; }

static const Part two_indices[] = {{"lhs", &index_type}, {"rhs", &index_type}, {}};
static const Part index_result[] = {{"result", &index_type}, {}};
static const Part bool_result[] = {{"result", &bool_type}, {}};

#define BINARY(op, arith_op, op_traits) \
  &(const OpDef){"index." #op, \
                 "`arith." #arith_op "` on indices.", \
                 two_indices, \
                 index_result, \
                 .traits = (op_traits), \
                 .format = " $lhs, $rhs@attrs", \
                 .canonicalize = rewrite_as_arith, \
                 .evaluate = evaluate_##arith_op, \
                 .data = &arith_##arith_op}

static bool is_any_integer_or_index(Type *type) { return type_is_int_or_index(type); }
static const TypeConstraint castable = {"an integer or index", is_any_integer_or_index};

static bool verify_cast(Op *op) {
  return op_get_operand(op, 0)->type->kind != op_get_result(op)->type->kind ||
         op_report_error(op, "must cast between an index and an integer");
}

#define CAST(op, arith_op, text) \
  &(const OpDef){"index." #op, \
                 text, \
                 PARTS({"input", &castable}), \
                 PARTS({"output", &castable}), \
                 .traits = TRAIT_PURE, \
                 .format = " $input@attrs : @type(input) to @type(output)", \
                 .verify = verify_cast, \
                 .canonicalize = rewrite_as_arith, \
                 .evaluate = evaluate_##arith_op, \
                 .data = &arith_##arith_op}

static const char *get_constant_name(Op *op, Value *result) {
  if (op->def == &index_bool_constant) return op_get_int(op, "value") ? "true" : "false";
  return intern_printf(op_get_context(op), "idx%" PRId64, op_get_int(op, "value"));
}

const OpDef index_constant = {
    "index.constant",
    "A constant index.",
    .results = index_result,
    .attrs = ATTR_PARTS({"value", &index_attr}),
    .traits = TRAIT_PURE | TRAIT_CONSTANT,
    .format = "@attrs $value",
    .value_name = get_constant_name,
    .canonicalize = rewrite_as_arith,
};

const OpDef index_bool_constant = {
    "index.bool.constant",
    "`true` or `false`.",
    .results = bool_result,
    .attrs = ATTR_PARTS({"value", &bool_attr}),
    .traits = TRAIT_PURE | TRAIT_CONSTANT,
    .format = "@attrs $value",
    .value_name = get_constant_name,
    .canonicalize = rewrite_as_arith,
};

const OpDef index_sizeof = {
    "index.sizeof",          "The number of bits in an index.",
    .results = index_result, .traits = TRAIT_PURE,
    .format = "@attrs",      .canonicalize = rewrite_as_arith,
};

static bool parse_predicate(Parser *p, ParsedOp *op, const char *const *args) {
  for (int i = 0; i < COUNT_OF(predicates); i++)
    if (accept_token(p, predicates[i])) {
      parsed_set_attr(op, args[0], get_predicate_attr(parser_get_context(p), predicates[i]));
      return true;
    }
  return parser_report_expected(p, "an integer predicate");
}

static void print_predicate(Printer *p, Op *op, const char *const *args) {
  print_text(p, predicates[index_cmp_get_predicate(op)]);
}

static bool verify_cmp(Op *op) {
  return index_cmp_get_predicate(op) >= 0 ||
         op_report_error(op, "needs an #index<cmp_predicate> as 'pred'");
}

const OpDef index_cmp = {
    "index.cmp",
    "Compares indices.",
    two_indices,
    bool_result,
    .attrs = ATTR_PARTS({"pred", &any_attr}),
    .traits = TRAIT_PURE,
    .format = " @predicate(pred)($lhs, $rhs)@attrs",
    .directives = DIRECTIVES(&(const Directive){"predicate", parse_predicate, print_predicate}),
    .verify = verify_cmp,
    .canonicalize = rewrite_as_arith,
};

const Dialect index_dialect = {
    "index",
    OP_DEFS(
        &index_constant, &index_bool_constant, &index_sizeof, &index_cmp,
        BINARY(add, addi, TRAIT_PURE), BINARY(sub, subi, TRAIT_PURE), BINARY(mul, muli, TRAIT_PURE),
        BINARY(divs, divsi, TRAIT_MAY_TRAP), BINARY(divu, divui, TRAIT_MAY_TRAP),
        BINARY(ceildivs, ceildivsi, TRAIT_MAY_TRAP), BINARY(ceildivu, ceildivui, TRAIT_MAY_TRAP),
        BINARY(floordivs, floordivsi, TRAIT_MAY_TRAP), BINARY(rems, remsi, TRAIT_MAY_TRAP),
        BINARY(remu, remui, TRAIT_MAY_TRAP), BINARY(maxs, maxsi, TRAIT_PURE),
        BINARY(maxu, maxui, TRAIT_PURE), BINARY(mins, minsi, TRAIT_PURE),
        BINARY(minu, minui, TRAIT_PURE), BINARY(shl, shli, TRAIT_PURE),
        BINARY(shrs, shrsi, TRAIT_PURE), BINARY(shru, shrui, TRAIT_PURE),
        BINARY(and, andi, TRAIT_PURE), BINARY(or, ori, TRAIT_PURE), BINARY(xor, xori, TRAIT_PURE),
        CAST(casts, index_cast, "To or from an index, as signed."),
        CAST(castu, index_castui, "To or from an index, as unsigned."))};
