// A plugin with an op, toy.square, and a pass that finds it in `x * x`.
//
//   cc -shared -fPIC toy.c $(pkg-config --cflags weft) -o toy.so
//   weft opt --load-pass-plugin=toy.so --toy-find-squares squares.mlir
//   weft diff --load-pass-plugin=toy.so --toy-find-squares squares.mlir
#include <weft.h>

static bool has_integer_type(WeftValue *value) {
  return weft_type_text(weft_value_type(value))[0] == 'i';
}

static bool verify_square(WeftOp *op) {
  return has_integer_type(weft_op_operand(op, 0)) || weft_op_error(op, "needs an integer");
}

static WeftValue *fold_square(WeftOp *op, WeftAttr **constant) {
  WeftValue *x = weft_op_operand(op, 0);
  int64_t value;
  if (weft_attr_integer(weft_value_constant(x), &value))
    *constant = weft_integer_attr(weft_value_type(x), (int64_t)((uint64_t)value * (uint64_t)value));
  return nullptr;
}

static bool lower_square(WeftBuilder *b, WeftOp *op) {
  WeftValue *x = weft_op_operand(op, 0), *product = weft_build_binary(b, "arith.muli", x, x);
  return weft_op_replace(op, 1, &product);
}

static const WeftOpRow ops[] = {
    {"toy.square", "An integer times itself", " $x@attrs : @type(x)",
     .operands = (const WeftPart[]){{"x"}, {}}, .results = (const WeftPart[]){{"result"}, {}},
     .traits = WEFT_PURE | WEFT_SAME_TYPES, .verify = verify_square, .fold = fold_square,
     .lower = lower_square},
    {},
};

static bool find_square(WeftBuilder *b, WeftOp *op) {
  WeftValue *x = weft_op_operand(op, 0);
  if (x != weft_op_operand(op, 1) || !has_integer_type(x)) return false;
  WeftValue *square = weft_build_unary(b, "toy.square", x);
  return weft_op_replace(op, 1, &square);
}

static bool find_squares(WeftPass *pass, WeftOp *function) {
  static const WeftPatternRow patterns[] = {{"arith.muli", find_square}, {}};
  if (weft_apply_patterns(function, patterns)) weft_pass_remark(pass, function, "simplified");
  return true;
}

static bool setup(WeftContext *context) {
  static const WeftPassRow pass = {"toy-find-squares", "Turn x * x into toy.square", find_squares,
                                   .per_function = true};
  return weft_add_dialect(context, "toy", ops) && weft_add_pass(context, &pass);
}

WEFT_PLUGIN(setup);
