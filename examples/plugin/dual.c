// A dialect for forward-mode differentiation, with a type of its own and an op with a region.
// A `!dual.number<f64>` is a value and its tangent, and lowers to a `vector<2xf64>`.
//
//   cc -shared -fPIC dual.c $(pkg-config --cflags weft) -o dual.so
//   weft opt --load-dialect-plugin=dual.so --lower-custom-ops slope.mlir
//   weft run --load-dialect-plugin=dual.so slope.mlir 3
#include <stdio.h>
#include <string.h>
#include <weft.h>

enum { VALUE, TANGENT };

static WeftType *get_part_type(WeftType *number) {
  return weft_attr_type(weft_type_parameter(number, 0));
}

static const char *verify_number(WeftType *type) {
  const char *part = weft_attr_text(weft_type_parameter(type, 0));
  bool is_float = part && (strcmp(part, "f32") == 0 || strcmp(part, "f64") == 0);
  return is_float && !weft_type_parameter(type, 1) ? nullptr : "expected one of f32 and f64";
}

static WeftType *lower_number(WeftType *type) {
  char text[32];
  snprintf(text, sizeof text, "vector<2x%s>", weft_type_text(get_part_type(type)));
  return weft_type(weft_type_context(type), text);
}

static bool check_number(WeftOp *op, WeftValue *number, WeftValue *real) {
  const char *name = weft_type_name(weft_value_type(number));
  if (!name || strcmp(name, "dual.number") != 0) return weft_op_error(op, "needs a !dual.number");
  return !real || weft_value_type(real) == get_part_type(weft_value_type(number)) ||
         weft_op_error(op, "needs a real number of the !dual.number's parameter type");
}

static bool verify_binary(WeftOp *op) { return check_number(op, weft_op_result(op, 0), nullptr); }

static bool verify_constant(WeftOp *op) {
  return check_number(op, weft_op_result(op, 0), weft_op_operand(op, 0));
}

static bool verify_derivative(WeftOp *op) {
  WeftBlock *body = weft_op_block(op, 0);
  WeftOp *yield = weft_block_last(body);
  if (!yield || weft_block_next(body) || strcmp(weft_op_name(yield), "dual.yield") != 0)
    return weft_op_error(op, "needs one block that ends with dual.yield");
  return check_number(op, weft_block_argument(body, 0), weft_op_operand(op, 0)) &&
         check_number(op, weft_op_operand(yield, 0), weft_op_operand(op, 0));
}

// Casts join the two types until all types are converted, which makes the casts identities.
static WeftValue *build_part(WeftBuilder *b, WeftValue *number, int part) {
  WeftType *type = weft_value_type(number), *part_type = get_part_type(type);
  WeftValue *pair = weft_build_cast(b, number, weft_type_lowered(type));
  const char *position =
      part == VALUE ? "{static_position = array<i64: 0>}" : "{static_position = array<i64: 1>}";
  WeftOpState extract = {"vector.extract", 1, &pair, 1, &part_type, position};
  return weft_op_result(weft_build(b, &extract), 0);
}

static WeftValue *build_number(WeftBuilder *b, WeftType *type, WeftValue *value,
                               WeftValue *tangent) {
  WeftType *pair_type = weft_type_lowered(type);
  WeftOpState pair = {"vector.from_elements", 2, (WeftValue *[]){value, tangent}, 1, &pair_type};
  return weft_build_cast(b, weft_op_result(weft_build(b, &pair), 0), type);
}

static bool replace_by_number(WeftBuilder *b, WeftOp *op, WeftValue *value, WeftValue *tangent) {
  WeftValue *number = build_number(b, weft_value_type(weft_op_result(op, 0)), value, tangent);
  return weft_op_replace(op, 1, &number);
}

static WeftValue *build_real(WeftBuilder *b, WeftValue *like, double value) {
  return weft_build_constant(b, weft_real_attr(weft_value_type(like), value));
}

static bool lower_constant(WeftBuilder *b, WeftOp *op) {
  WeftValue *value = weft_op_operand(op, 0);
  return replace_by_number(b, op, value, build_real(b, value, 0));
}

// One part of the left operand, combined with one part of the right.
static WeftValue *combine_parts(WeftBuilder *b, WeftOp *op, const char *name, int left, int right) {
  WeftValue *left_part = build_part(b, weft_op_operand(op, 0), left);
  return weft_build_binary(b, name, left_part, build_part(b, weft_op_operand(op, 1), right));
}

static bool lower_add(WeftBuilder *b, WeftOp *op) {
  WeftValue *value = combine_parts(b, op, "arith.addf", VALUE, VALUE);
  return replace_by_number(b, op, value, combine_parts(b, op, "arith.addf", TANGENT, TANGENT));
}

static bool lower_mul(WeftBuilder *b, WeftOp *op) {
  WeftValue *value = combine_parts(b, op, "arith.mulf", VALUE, VALUE);
  WeftValue *left = combine_parts(b, op, "arith.mulf", TANGENT, VALUE);
  WeftValue *right = combine_parts(b, op, "arith.mulf", VALUE, TANGENT);
  return replace_by_number(b, op, value, weft_build_binary(b, "arith.addf", left, right));
}

// Runs the body on (x, 1), and takes the tangent of what it yields.
static bool lower_derivative(WeftBuilder *b, WeftOp *op) {
  WeftBlock *body = weft_op_block(op, 0);
  WeftValue *x = weft_op_operand(op, 0), *yielded;
  WeftValue *seed =
      build_number(b, weft_value_type(weft_block_argument(body, 0)), x, build_real(b, x, 1));
  if (!weft_build_inline(b, body, 1, &seed, 1, &yielded)) return false;
  WeftValue *slope = build_part(b, yielded, TANGENT);
  return weft_op_replace(op, 1, &slope);
}

static const WeftPart x[] = {{"x"}, {}}, x_and_y[] = {{"x"}, {"y"}, {}},
                      result[] = {{"result"}, {}};

static const WeftOpRow ops[] = {
    {"dual.constant", "A real number with a tangent of zero",
     " $x@attrs : @type(x) to @type(result)", x, result, .traits = WEFT_PURE,
     .verify = verify_constant, .lower = lower_constant},
    {"dual.add", "The sum", " $x, $y@attrs : @type(x)", x_and_y, result,
     .traits = WEFT_PURE | WEFT_SAME_TYPES, .verify = verify_binary, .lower = lower_add},
    {"dual.mul", "The product", " $x, $y@attrs : @type(x)", x_and_y, result,
     .traits = WEFT_PURE | WEFT_SAME_TYPES, .verify = verify_binary, .lower = lower_mul},
    {"dual.derivative", "The derivative of the body at x", " $x@attrs : @type(x) $body", x, result,
     .regions = (const WeftPart[]){{"body"}, {}}, .traits = WEFT_NESTED_EFFECTS | WEFT_SAME_TYPES,
     .verify = verify_derivative, .lower = lower_derivative},
    {"dual.yield", "Ends the body of dual.derivative", " $x@attrs : @type(x)", x,
     .traits = WEFT_PURE | WEFT_TERMINATOR},
    {},
};

static const WeftTypeRow types[] = {
    {"dual.number", "A value and its tangent", verify_number, lower_number},
    {},
};

static bool setup(WeftContext *context) {
  return weft_add_dialect(context, "dual", ops) && weft_add_types(context, types);
}

WEFT_PLUGIN(setup);
