#include "ir/dialects/complex/complex.h"
#include "ir/dialects/arith/arith.h"
#include "ir/dialects/constraints.h"

Type *type_get_complex(Type *part) {
  const char *text = part->kind == TYPE_F32 ? "complex<f32>" : "complex<f64>";
  return type_get((struct Type){part->ctx, TYPE_COMPLEX, 2 * part->width, .text = text});
}

Type *complex_get_part_type(Type *type) {
  if (type->kind != TYPE_COMPLEX) return nullptr;
  return type_get_float(type->ctx, type->width == 64 ? TYPE_F32 : TYPE_F64);
}

Type *complex_get_pair_type(Type *type) {
  return type->kind == TYPE_COMPLEX ? type_get_vector(INTS(2), complex_get_part_type(type))
                                    : nullptr;
}

Type *complex_get_parts_tensor_type(Type *shaped) {
  SCOPED IntVec shape = {};
  vec_append(&shape, shaped->shape);
  vec_push(&shape, 2);
  return type_get_tensor(shape.span, complex_get_part_type(shaped->element));
}

static bool is_complex(Type *type) { return type->kind == TYPE_COMPLEX; }
static const TypeConstraint complex_type = {"a complex number", is_complex};

static Type *derive_complex(Type *part) {
  return part->kind == TYPE_F32 || part->kind == TYPE_F64 ? type_get_complex(part) : nullptr;
}

static bool verify_constant(Op *op) {
  Attrs parts = op_get_attr(op, "value")->elements;
  Type *expected = complex_get_part_type(op_get_result(op)->type);
  if (parts.count != 2)
    return op_report_error(op, "requires 'value' to be an array of two numbers");
  FOR_EACH (part, parts)
    if (part->kind != ATTR_FLOAT || part->type != expected)
      return op_report_error(op,
                             "requires the elements of 'value' to have the result's element type");
  return true;
}

static const char *get_constant_name(Op *op, Value *result) { return "cst"; }

const OpDef complex_constant = {
    "complex.constant",
    "A complex number, from its real and imaginary parts.",
    .results = PARTS({"complex", &complex_type}),
    .attrs = ATTR_PARTS({"value", &array_attr}),
    .traits = TRAIT_PURE,
    .format = " $value@attrs : @type(complex)",
    .verify = verify_constant,
    .value_name = get_constant_name,
};

// create(re(z), im(z)) is z.
static Folded fold_create(Op *op) {
  Op *real = op_get_operand(op, 0)->op, *imaginary = op_get_operand(op, 1)->op;
  bool rejoins = op_is(real, &complex_re) && op_is(imaginary, &complex_im) &&
                 op_get_operand(real, 0) == op_get_operand(imaginary, 0);
  return (Folded){rejoins ? op_get_operand(real, 0) : nullptr};
}

const OpDef complex_create = {
    "complex.create",
    "Joins a real and an imaginary part.",
    .operands = PARTS({"real", &float_type}, {"imaginary", &float_type}),
    .results = PARTS({"complex", &complex_type}),
    .rules =
        RULES({"real", "complex", complex_get_part_type},
              {"imaginary", "complex", complex_get_part_type}, {"complex", "real", derive_complex}),
    .traits = TRAIT_PURE,
    .format = " $real, $imaginary@attrs : @type(complex)",
    .fold = fold_create,
};

static Folded fold_part(Op *op) {
  Op *source = op_get_operand(op, 0)->op;
  int part = op->def == &complex_im;
  if (op_is(source, &complex_create)) return (Folded){op_get_operand(source, part)};
  if (!op_is(source, &complex_constant)) return (Folded){};
  return (Folded){.constant = op_get_attr(source, "value")->elements.items[part]};
}

#define UNARY(op, text, constraint, ...) \
  const OpDef complex_##op = {"complex." #op, \
                              text, \
                              .operands = PARTS({"complex", &complex_type}), \
                              .results = PARTS({"result", &(constraint)}), \
                              .attrs = ATTR_PARTS(FASTMATH_PART), \
                              .format = " $complex" FASTMATH_FORMAT "@attrs : @type(complex)", \
                              __VA_ARGS__}
#define TO_REAL(op, text, ...) \
  UNARY(op, text, float_type, .rules = RULES({"result", "complex", complex_get_part_type}), \
        .traits = TRAIT_PURE, __VA_ARGS__)
#define TO_COMPLEX(op, text) UNARY(op, text, complex_type, .traits = TRAIT_PURE | TRAIT_SAME_TYPES)

TO_REAL(re, "The real part.", .fold = fold_part);
TO_REAL(im, "The imaginary part.", .fold = fold_part);
TO_REAL(abs, "The magnitude.");
TO_REAL(angle, "The argument, from -pi to pi.");
TO_COMPLEX(neg, "Negates both parts.");
TO_COMPLEX(conj, "Negates the imaginary part.");
TO_COMPLEX(exp, "The exponential.");
TO_COMPLEX(log, "The principal natural logarithm.");
TO_COMPLEX(sqrt, "The square root whose real part is not negative.");

#define TWO_NUMBERS PARTS({"lhs", &complex_type}, {"rhs", &complex_type})
#define BINARY(op, text) \
  const OpDef complex_##op = {"complex." #op, \
                              text, \
                              .operands = TWO_NUMBERS, \
                              .results = PARTS({"result", &complex_type}), \
                              .attrs = ATTR_PARTS(FASTMATH_PART), \
                              .traits = TRAIT_PURE | TRAIT_SAME_TYPES, \
                              .format = " $lhs, $rhs" FASTMATH_FORMAT "@attrs : @type(result)"}

BINARY(add, "Adds complex numbers.");
BINARY(sub, "Subtracts complex numbers.");
BINARY(mul, "Multiplies complex numbers.");
BINARY(div, "Divides complex numbers, by Smith's algorithm.");

#define COMPARISON(op, text) \
  const OpDef complex_##op = {"complex." #op, \
                              text, \
                              .operands = TWO_NUMBERS, \
                              .results = PARTS({"result", &bool_type}), \
                              .rules = RULES({"rhs", "lhs"}), \
                              .traits = TRAIT_PURE, \
                              .format = " $lhs, $rhs@attrs : @type(lhs)"}

COMPARISON(eq, "Whether both parts are equal.");
COMPARISON(neq, "Whether either part differs or is NaN.");

const Dialect complex_dialect = {"complex", OP_TABLE(COMPLEX_OPS),
                                 .lower_type = complex_get_pair_type};
