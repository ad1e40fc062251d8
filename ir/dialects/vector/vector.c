// The vector dialect's table, what its rows share, and vector.print.
#include "ir/dialects/vector/rows.h"

static bool is_proper_vector(Type *type) {
  return type->kind == TYPE_VECTOR && type_get_rank(type);
}
static bool is_mask(Type *type) { return type->kind == TYPE_VECTOR && type_is_bool(type->element); }
static bool is_proper_mask(Type *type) { return is_mask(type) && type_get_rank(type); }

const TypeConstraint proper_vector = {"a vector of rank 1 or more", is_proper_vector};
const TypeConstraint proper_mask = {"a vector of i1 of rank 1 or more", is_proper_mask};
const TypeConstraint mask_of_any_rank = {"a vector of i1", is_mask};

bool verify_same_element(Op *op, Value *a, Value *b) {
  return type_get_element_or_self(a->type) == type_get_element_or_self(b->type) ||
         op_report_error(op, "needs one element type in '%s' and '%s'", type_to_text(a->type),
                         type_to_text(b->type));
}

bool verify_vector_type(Op *op, const char *role, Value *value, Type *expected) {
  return value->type == expected ||
         op_report_error(op, "expected the %s to have type '%s', not '%s'", role,
                         type_to_text(expected), type_to_text(value->type));
}

bool verify_index_count(Op *op, const char *group) {
  int rank = type_get_rank(op_get_part(op, "base")->type);
  return op_get_group(op, group).count == rank || op_report_error(op, "requires %d indices", rank);
}

bool parse_all_attrs(Parser *p, ParsedOp *op, const char *const *args) {
  return parse_optional_attr_dict(p, parsed_get_attrs(op));
}

void print_no_text(Printer *p, Op *op, const char *const *args) {}

const EnumDef punctuation_enum = {"vector.punctuation",
                                  (const EnumCase[]){{"no_punctuation", PUNCTUATION_NONE},
                                                     {"newline", PUNCTUATION_NEWLINE},
                                                     {"comma", PUNCTUATION_COMMA},
                                                     {"open", PUNCTUATION_OPEN},
                                                     {"close", PUNCTUATION_CLOSE},
                                                     {}}};
static const AttrConstraint punctuation_attr = {"a punctuation mark", .kind = ATTR_ENUM,
                                                .enumeration = &punctuation_enum};

static Attr *get_newline_punctuation(Context *ctx) {
  return attr_get_enum(ctx, &punctuation_enum, PUNCTUATION_NEWLINE);
}

static bool is_printable(Type *type) { return type_is_scalar(type) || type->kind == TYPE_VECTOR; }
static const TypeConstraint printable = {"a scalar or a vector", is_printable};

static bool verify_print(Op *op) {
  bool is_bare = !op->operands.count && op_get_int(op, "punctuation") == PUNCTUATION_NEWLINE;
  return is_bare || !op_get_attr(op, "stringLiteral") ||
         op_report_error(op, "cannot print a string together with a value or punctuation");
}

const OpDef vector_print = {
    "vector.print",
    "Prints a scalar, a vector, a string or punctuation.",
    .operands = PARTS({"source", &printable, OPTIONAL}),
    .attrs = ATTR_PARTS({"punctuation", &punctuation_attr, OPTIONAL, get_newline_punctuation},
                        {"stringLiteral", &string_attr, OPTIONAL}),
    .format = "{ $source : @type(source)}{ str $stringLiteral}{ punctuation $punctuation}@attrs",
    .verify = verify_print,
    .effects = collect_outside_effects};

const Dialect vector_dialect = {"vector", OP_TABLE(VECTOR_OPS),
                                (const EnumDef *const[]){&combining_kind_enum, &punctuation_enum,
                                                         &vector_iterator_enum, nullptr}};
