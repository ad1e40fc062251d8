// The rows of the math dialect.
#include "ir/dialects/math/math.h"
#include "ir/dialects/arith/arith.h"
#include "ir/dialects/constraints.h"

#define MATH(op, text, more_traits, ...) \
  const OpDef math_##op = {"math." #op, text, \
                           .traits = TRAIT_PURE | TRAIT_ELEMENTWISE | (more_traits), \
                           .evaluate = evaluate_##op, __VA_ARGS__}
#define FLOAT(op, text, operands_format, ...) \
  MATH(op, text, TRAIT_SAME_TYPES, .operands = PARTS(__VA_ARGS__), \
       .results = PARTS({"result", &float_like}), .attrs = ATTR_PARTS(FASTMATH_PART), \
       .format = operands_format FASTMATH_FORMAT "@attrs : @type(result)")
#define INTEGER(op, text, operands_format, ...) \
  MATH(op, text, TRAIT_SAME_TYPES, .operands = PARTS(__VA_ARGS__), \
       .results = PARTS({"result", &integer_or_index_like}), \
       .format = operands_format "@attrs : @type(result)")
#define UNARY(op, text) FLOAT(op, text, " $operand", {"operand", &float_like})
#define BINARY(op, text) FLOAT(op, text, " $lhs, $rhs", {"lhs", &float_like}, {"rhs", &float_like})
#define INTEGER_UNARY(op, text) INTEGER(op, text, " $operand", {"operand", &integer_or_index_like})
#define CLASSIFY(op, text) \
  MATH(op, text, 0, .operands = PARTS({"operand", &float_like}), \
       .results = PARTS({"result", &bool_like}), .attrs = ATTR_PARTS(FASTMATH_PART), \
       .rules = RULES({"result", "operand", derive_bool_like}), \
       .format = " $operand" FASTMATH_FORMAT "@attrs : @type(operand)")

UNARY(absf, "A float's magnitude.");
UNARY(sqrt, "The square root.");
UNARY(rsqrt, "One over the square root.");
UNARY(cbrt, "The cube root.");
UNARY(exp, "e to a power.");
UNARY(exp2, "2 to a power.");
UNARY(expm1, "e to a power, less one.");
UNARY(log, "The natural logarithm.");
UNARY(log2, "The base-2 logarithm.");
UNARY(log10, "The base-10 logarithm.");
UNARY(log1p, "The natural logarithm of one more than the operand.");
UNARY(ceil, "Rounds up to a whole number.");
UNARY(floor, "Rounds down to a whole number.");
UNARY(round, "Rounds to the nearest whole number, ties away from zero.");
UNARY(roundeven, "Rounds to the nearest whole number, ties to even.");
UNARY(trunc, "Rounds toward zero to a whole number.");
UNARY(sin, "The sine.");
UNARY(cos, "The cosine.");
UNARY(tan, "The tangent.");
UNARY(asin, "The inverse sine.");
UNARY(acos, "The inverse cosine.");
UNARY(atan, "The inverse tangent.");
UNARY(sinh, "The hyperbolic sine.");
UNARY(cosh, "The hyperbolic cosine.");
UNARY(tanh, "The hyperbolic tangent.");
UNARY(asinh, "The inverse hyperbolic sine.");
UNARY(acosh, "The inverse hyperbolic cosine.");
UNARY(atanh, "The inverse hyperbolic tangent.");
UNARY(erf, "The error function.");
UNARY(erfc, "One less the error function.");
BINARY(powf, "A float to a float power.");
BINARY(copysign, "The magnitude of one float with the sign of another.");
BINARY(atan2, "The angle of the point (rhs, lhs).");
FLOAT(fma, "a * b + c, rounded once.", " $a, $b, $c", {"a", &float_like}, {"b", &float_like},
      {"c", &float_like});
INTEGER_UNARY(absi, "An integer's magnitude.");
INTEGER_UNARY(ctlz, "Counts leading zero bits.");
INTEGER_UNARY(cttz, "Counts trailing zero bits.");
INTEGER_UNARY(ctpop, "Counts one bits.");
INTEGER(ipowi, "An integer to an integer power.", " $lhs, $rhs", {"lhs", &integer_or_index_like},
        {"rhs", &integer_or_index_like});
CLASSIFY(isnan, "Whether a float is NaN.");
CLASSIFY(isinf, "Whether a float is infinite.");
CLASSIFY(isfinite, "Whether a float is neither infinite nor NaN.");

static bool verify_fpowi(Op *op) {
  return type_is_shaped(op_get_operand(op, 0)->type) ==
             type_is_shaped(op_get_operand(op, 1)->type) ||
         op_report_error(op, "requires the same shape for all operands and results");
}

MATH(fpowi, "A float to an integer power.", 0,
     .operands = PARTS({"lhs", &float_like}, {"rhs", &integer_or_index_like}),
     .results = PARTS({"result", &float_like}), .attrs = ATTR_PARTS(FASTMATH_PART),
     .rules = RULES({"result", "lhs"}),
     .format = " $lhs, $rhs" FASTMATH_FORMAT "@attrs : @type(lhs), @type(rhs)",
     .verify = verify_fpowi);

const Dialect math_dialect = {"math", OP_TABLE(MATH_OPS)};
