// Calls: functions that the file defines are inlined, and those of <math.h> become ops.
#include "frontend/c/translator.h"
#include "ir/scalar/elementary/elementary.h"
#include <math.h>
#include <string.h>

enum { MAX_INLINING_DEPTH = 16 };

Slot *translate_function_body(Translator *t, const CFunction *function) {
  int depth = 0;
  for (const JumpTarget *outer = t->target; outer; outer = outer->outer) {
    if (outer->function == function) reject_region(t, "'%s' is recursive", function->name);
    depth += outer->function != nullptr;
  }
  if (depth > MAX_INLINING_DEPTH)
    reject_region(t, "calls nest more than %d deep", MAX_INLINING_DEPTH);
  if (function->error) reject_region(t, "libclang reports an error: %s", function->error);
  CNodes statements = function->body->children;
  bool returns_early = false;
  FOR_EACH (statement, statements)
    returns_early |= (statement->flags & C_RETURNS) &&
                     (statement->kind != C_RETURN || statement != LAST(statements));
  JumpTarget target = {t->target, create_alloca(t, type_get_int(t->ctx, 1)), .function = function};
  if (function->result_type->kind != C_TYPE_VOID)
    target.result = declare_unnamed_slot(t, function->result_type);
  Slots assigned = collect_assigned_slots(t, statements, target.result);
  store_flag(t, target.skips_rest, false);
  t->target = &target;
  translate_statements(t, statements);
  t->target = target.outer;
  t->has_exited = false;
  if (returns_early) invalidate_slots(assigned);
  return target.result;
}

static Operand inline_call(Translator *t, const CNode *call, const Operand *arguments) {
  const CFunction *callee = call->callee;
  if (callee->is_weak) reject_region(t, "'%s' is weak, so the linker may replace it", callee->name);
  if (callee == t->region->function) reject_region(t, "'%s' is recursive", callee->name);
  if (callee->parameters.count != call->children.count)
    reject_region(t, "'%s' takes %d arguments, but gets %d", callee->name, callee->parameters.count,
                  call->children.count);
  FOR_EACH (pragma, t->file->pragmas)
    if (t->options->has_openmp && pragma.kind == C_PRAGMA_OPENMP &&
        pragma.offset > callee->body->begin && pragma.offset < callee->body->end)
      reject_region(t, "'%s' has an OpenMP directive", callee->name);
  FOR_EACH (parameter, callee->parameters)
    write_slot(t, declare_slot(t, parameter), arguments[parameter_index]);
  Slot *result = translate_function_body(t, callee);
  t->b.loc = call->loc;
  return result ? read_slot(t, result) : (Operand){call->type};
}

typedef struct {
  const char *name;
  const OpDef *def; // null for a call to libm
  int operand_count;
} MathFunction;

// Finds the function on doubles, or with the suffix `f` on floats. Returns null if there is none.
static const MathFunction *find_math_function(const char *name) {
#define UNARY_ROW(function) {#function, &math_##function, 1},
  static const MathFunction rows[] = {LIBM_UNARY_OPS(UNARY_ROW){"fabs", &math_absf, 1},
                                      {"rint", &math_roundeven, 1},
                                      {"nearbyint", &math_roundeven, 1},
                                      {"lrint", &math_roundeven, 1},
                                      {"llrint", &math_roundeven, 1},
                                      {"lround", &math_round, 1},
                                      {"llround", &math_round, 1},
                                      {"isnan", &math_isnan, 1},
                                      {"isfinite", &math_isfinite, 1},
                                      {"pow", &math_powf, 2},
                                      {"atan2", &math_atan2, 2},
                                      {"copysign", &math_copysign, 2},
                                      {"fmod", &arith_remf, 2},
                                      {"fmin", &arith_minnumf, 2},
                                      {"fmax", &arith_maxnumf, 2},
                                      {"fma", &math_fma, 3},
                                      {"hypot", nullptr, 2},
                                      {"fdim", nullptr, 2},
                                      {"remainder", nullptr, 2},
                                      {"nextafter", nullptr, 2},
                                      {"exp10", nullptr, 1},
                                      {"tgamma", nullptr, 1},
                                      {"logb", nullptr, 1},
                                      {"j0", nullptr, 1},
                                      {"j1", nullptr, 1},
                                      {"y0", nullptr, 1},
                                      {"y1", nullptr, 1}};
  for (int i = 0; i < COUNT_OF(rows); i++) {
    size_t length = strlen(rows[i].name);
    if (!strncmp(name, rows[i].name, length) && (!name[length] || !strcmp(name + length, "f")))
      return &rows[i];
  }
  return nullptr;
}

static Value *build_libm_call(Translator *t, const char *name, Values operands) {
  Type *type = operands.items[0]->type;
  Op *table = t->function->module->root;
  name = FORMAT(t, "%s%s", name, type->width == 32 ? "f" : "");
  if (!symbol_find(table, name)) {
    Builder b = builder_before(t->function);
    build_func(&b, name, type_get_function(t->ctx, values_get_types(operands), TYPES(type)), false,
               false);
  }
  return op_get_result(BUILD(&t->b, &func_call, .operands = operands, .results = TYPES(type),
                             .attrs = NAMED_ATTRS({"callee", attr_get_symbol(t->ctx, name)})));
}

// Returns NaN unless `value` is a constant.
static double get_float_constant(Value *value) {
  Scalar bits;
  return value_get_splat(value, &bits) ? scalar_to_double(value->type, bits) : NAN;
}

static Value *build_float(Translator *t, Type *type, double value) {
  return get_constant(t, type, scalar_from_double(type, value));
}

// Repeats what the user's compiler does to `pow`. Returns null if it leaves the call.
static Value *simplify_pow(Translator *t, Value *base, Value *exponent) {
  Type *type = base->type;
  unsigned rewrites = t->options->pow_rewrites;
  double power = get_float_constant(exponent);
  int log2_plus_1;
  if ((rewrites & POW_SQUARE) && power == 2) return build_binary(&t->b, &arith_mulf, base, base);
  if ((rewrites & POW_RECIPROCAL) && power == -1)
    return build_binary(&t->b, &arith_divf, build_float(t, type, 1), base);
  if ((rewrites & POW_SQUARE_ROOT) && power == 0.5) {
    Value *root = build_unary(&t->b, &math_absf, build_unary(&t->b, &math_sqrt, base));
    Value *is_infinite = build_cmpf(&t->b, CMPF_OEQ, base, build_float(t, type, -INFINITY));
    return build_select(&t->b, is_infinite, build_float(t, type, INFINITY), root);
  }
  if (!(rewrites & POW_EXP2) || frexp(get_float_constant(base), &log2_plus_1) != 0.5 ||
      log2_plus_1 == 1)
    return nullptr;
  return build_unary(
      &t->b, &math_exp2,
      build_binary(&t->b, &arith_mulf, exponent, build_float(t, type, log2_plus_1 - 1)));
}

static void check_errno_is_unused(Translator *t, const CNode *node) {
  if (!node) return;
  if (node->kind == C_CALL && !strcmp(node->callee->name, "__errno_location"))
    reject_region(t, "the function uses 'errno', which Weft's math does not set");
  FOR_EACH (child, node->children) check_errno_is_unused(t, child);
}

static Operand translate_math_call(Translator *t, const CNode *call, const MathFunction *function,
                                   const Operand *arguments) {
  Value *operands[3] = {};
  CType *type = arguments[0].type;
  FOR_EACH (callee, t->file->functions)
    if (!strcmp(callee->name, "__errno_location"))
      check_errno_is_unused(t, t->region->function->body);
  for (int i = 0; i < function->operand_count; i++)
    operands[i] = convert_operand(t, arguments[i], type).value;
  Values list = {operands, function->operand_count};
  bool is_test = function->def == &math_isnan || function->def == &math_isfinite;
  Value *value = function->def == &math_powf ? simplify_pow(t, operands[0], operands[1]) : nullptr;
  if (!value)
    value = function->def ? build_value(&t->b, function->def, list,
                                        is_test ? type_get_int(t->ctx, 1) : operands[0]->type)
                          : build_libm_call(t, function->name, list);
  if (!strncmp(value->op->def->name, "math.", strlen("math.")))
    op_set_attr(value->op, LIBM_ATTRIBUTE, attr_get_unit(t->ctx));
  return convert_operand(t, (Operand){is_test ? &c_int_type : type, value}, call->type);
}

// 1 for positive infinity, -1 for negative infinity, and else 0.
static Operand translate_isinf_sign(Translator *t, Operand x) {
  Operand is_infinite = {&c_int_type,
                         build_value(&t->b, &math_isinf, VALUES(x.value), type_get_int(t->ctx, 1))};
  Operand is_negative = apply_binary_operation(t, C_LESS, x, make_integer(t, x.type, 0));
  Value *sign = build_select(&t->b, is_negative.value, make_integer(t, &c_int_type, -1).value,
                             make_integer(t, &c_int_type, 1).value);
  return apply_binary_operation(t, C_MULTIPLY, is_infinite, (Operand){&c_int_type, sign});
}

// Returns null unless `name` is such a function, for `int` or with `l` or `ll` for the longer
// types.
static const OpDef *find_integer_function(const char *name, bool is_builtin) {
  static const struct {
    const char *name;
    const OpDef *def;
  } rows[] = {{"popcount", &math_ctpop}, {"clz", &math_ctlz}, {"ctz", &math_cttz}};
  if (!strcmp(name, "abs") || !strcmp(name, "labs") || !strcmp(name, "llabs")) return &math_absi;
  for (int i = 0; is_builtin && i < COUNT_OF(rows); i++) {
    size_t length = strlen(rows[i].name);
    if (!strncmp(name, rows[i].name, length) && !name[length + strspn(name + length, "l")])
      return rows[i].def;
  }
  return nullptr;
}

Operand translate_call(Translator *t, const CNode *call) {
  const CFunction *callee = call->callee;
  int count = call->children.count;
  bool is_builtin = !strncmp(callee->name, "__builtin_", strlen("__builtin_"));
  const char *name = callee->name + (is_builtin ? strlen("__builtin_") : 0);
  const MathFunction *math = find_math_function(name);
  const OpDef *integer_op = find_integer_function(name, is_builtin);
  bool is_expect = is_builtin && !strcmp(name, "expect"),
       is_isinf = is_builtin && !strcmp(name, "isinf_sign");
  if (callee->body || math || integer_op || is_expect || is_isinf) {
    Operand *arguments = ARENA_NEW(&t->arena, Operand, count + 1);
    FOR_EACH (argument, call->children)
      arguments[argument_index] = translate_expression(t, argument);
    t->b.loc = call->loc;
    CTypeKind kind = count ? arguments[0].type->kind : C_TYPE_VOID;
    if (callee->body) return inline_call(t, call, arguments);
    if (is_expect) return arguments[0];
    if (is_isinf && kind == C_TYPE_FLOAT) return translate_isinf_sign(t, arguments[0]);
    if (math && count == math->operand_count && kind == C_TYPE_FLOAT)
      return translate_math_call(t, call, math, arguments);
    if (integer_op && count == 1 && kind == C_TYPE_INTEGER) {
      Value *value = build_unary(&t->b, integer_op, get_scalar_value(t, arguments[0]));
      return convert_operand(t, (Operand){arguments[0].type, value}, call->type);
    }
  }
  reject_region(t, "it calls '%s', which this file does not define", callee->name);
}
