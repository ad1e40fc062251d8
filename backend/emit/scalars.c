// Elementwise ops on one lane. Lowering has left no arithmetic on f16 and bf16.
#include "backend/emit/emitter.h"
#include <string.h>

static const struct {
  const OpDef *def;
  enum gcc_jit_binary_op op;
  bool is_signed;
} operators[] = {
    {&arith_addi, GCC_JIT_BINARY_OP_PLUS},          {&arith_addf, GCC_JIT_BINARY_OP_PLUS},
    {&arith_subi, GCC_JIT_BINARY_OP_MINUS},         {&arith_subf, GCC_JIT_BINARY_OP_MINUS},
    {&arith_muli, GCC_JIT_BINARY_OP_MULT},          {&arith_mulf, GCC_JIT_BINARY_OP_MULT},
    {&arith_divui, GCC_JIT_BINARY_OP_DIVIDE},       {&arith_divf, GCC_JIT_BINARY_OP_DIVIDE},
    {&arith_divsi, GCC_JIT_BINARY_OP_DIVIDE, true}, {&arith_remsi, GCC_JIT_BINARY_OP_MODULO, true},
    {&arith_remui, GCC_JIT_BINARY_OP_MODULO},       {&arith_andi, GCC_JIT_BINARY_OP_BITWISE_AND},
    {&arith_ori, GCC_JIT_BINARY_OP_BITWISE_OR},     {&arith_xori, GCC_JIT_BINARY_OP_BITWISE_XOR},
    {&arith_shli, GCC_JIT_BINARY_OP_LSHIFT},        {&arith_shrui, GCC_JIT_BINARY_OP_RSHIFT},
    {&arith_shrsi, GCC_JIT_BINARY_OP_RSHIFT, true},
};

// These have the name of libm's function.
static const OpDef *const library_ops[] = {
    &math_cbrt,  &math_exp,   &math_exp2,  &math_expm1, &math_log,  &math_log2,
    &math_log10, &math_log1p, &math_round, &math_sin,   &math_cos,  &math_tan,
    &math_asin,  &math_acos,  &math_atan,  &math_atan2, &math_sinh, &math_cosh,
    &math_tanh,  &math_asinh, &math_acosh, &math_atanh, &math_erf,  &math_erfc};
// These are exact, so GCC may fold them or use an instruction.
static const OpDef *const builtin_ops[] = {&math_sqrt, &math_fma,   &math_floor,
                                           &math_ceil, &math_trunc, &math_roundeven};
#define LISTED(list, def) CONTAINS(((OpDefs){list, COUNT_OF(list)}), def)

bool find_operator(const OpDef *def, enum gcc_jit_binary_op *op, bool *is_signed) {
  for (int i = 0; i < COUNT_OF(operators); i++)
    if (operators[i].def == def) {
      *op = operators[i].op;
      *is_signed = operators[i].is_signed;
      return true;
    }
  return false;
}

static const char *get_short_name(const OpDef *def) { return strchr(def->name, '.') + 1; }

const char *get_math_function(const OpDef *def) {
  if (def == &math_powf) return "pow";
  if (def == &arith_remf) return "fmod";
  return LISTED(library_ops, def) ? get_short_name(def) : nullptr;
}

static int count_unused_bits(Type *type) {
  return 8 * (int)type_get_storage_size(type) - type->width;
}

Rvalue *as_signed(Emitter *e, Type *type, Rvalue *value) {
  GccType *result = get_signed_type(e, (int)type_get_storage_size(type));
  if (!count_unused_bits(type)) return new_cast(e, value, result);
  Rvalue *raised =
      BINARY(LSHIFT, value, new_integer(e, get_rvalue_type(e, value), count_unused_bits(type)));
  return BINARY(RSHIFT, new_cast(e, raised, result),
                new_integer(e, result, count_unused_bits(type)));
}

Rvalue *wrap_to_width(Emitter *e, Type *type, Rvalue *value) {
  value = new_cast(e, value, get_scalar_type(e, type));
  return count_unused_bits(type) ? BINARY(BITWISE_AND, value, new_scalar_constant(e, type, -1))
                                 : value;
}

static Rvalue *compare_ints(Emitter *e, Type *type, CmpiPredicate predicate, Rvalue *a, Rvalue *b) {
  static const enum gcc_jit_comparison orders[] = {GCC_JIT_COMPARISON_LT, GCC_JIT_COMPARISON_LE,
                                                   GCC_JIT_COMPARISON_GT, GCC_JIT_COMPARISON_GE};
  if (predicate == CMPI_EQ) return COMPARE(EQ, a, b);
  if (predicate == CMPI_NE) return COMPARE(NE, a, b);
  if (predicate >= CMPI_ULT) return NEW(comparison, orders[predicate - CMPI_ULT], a, b);
  return NEW(comparison, orders[predicate - CMPI_SLT], as_signed(e, type, a),
             as_signed(e, type, b));
}

static Rvalue *compare_floats(Emitter *e, CmpfPredicate predicate, Rvalue *a, Rvalue *b) {
  // Each predicate that holds for NaN is the opposite of one that does not.
  static const CmpfPredicate opposites[] = {CMPF_ONE, CMPF_OLE, CMPF_OLT, CMPF_OGE,
                                            CMPF_OGT, CMPF_OEQ, CMPF_ORD, CMPF_FALSE};
  GccType *boolean = GCC(context_get_type, e->gcc.jit, GCC_JIT_TYPE_BOOL);
  switch (predicate) {
  case CMPF_FALSE: return new_integer(e, boolean, 0);
  case CMPF_OEQ: return COMPARE(EQ, a, b);
  case CMPF_OGT: return COMPARE(GT, a, b);
  case CMPF_OGE: return COMPARE(GE, a, b);
  case CMPF_OLT: return COMPARE(LT, a, b);
  case CMPF_OLE: return COMPARE(LE, a, b);
  case CMPF_ONE: return BINARY(LOGICAL_OR, COMPARE(LT, a, b), COMPARE(GT, a, b));
  case CMPF_ORD: return BINARY(LOGICAL_AND, COMPARE(EQ, a, a), COMPARE(EQ, b, b));
  default:
    return NEW(unary_op, GCC_JIT_UNARY_OP_LOGICAL_NEGATE, boolean,
               compare_floats(e, opposites[predicate - CMPF_UEQ], a, b));
  }
}

static Rvalue *emit_extremum(Emitter *e, const OpDef *def, Type *type, Rvalue *a, Rvalue *b) {
  CmpiPredicate predicate = def == &arith_minsi   ? CMPI_SLT
                            : def == &arith_maxsi ? CMPI_SGT
                            : def == &arith_minui ? CMPI_ULT
                                                  : CMPI_UGT;
  if (predicate >= CMPI_ULT)
    return emit_conditional(e, compare_ints(e, type, predicate, a, b), a, b);
  // GCC sees a minimum only if it chooses between the very values that it compared.
  a = assign_temporary(e, as_signed(e, type, a));
  b = assign_temporary(e, as_signed(e, type, b));
  return wrap_to_width(
      e, type,
      emit_conditional(e, predicate == CMPI_SLT ? COMPARE(LT, a, b) : COMPARE(GT, a, b), a, b));
}

static Rvalue *count_leading_zeros(Emitter *e, Type *type, Rvalue *value) {
  Rvalue *nonzero = BINARY(BITWISE_OR, new_cast(e, value, e->word), new_word(e, 1));
  Rvalue *count = new_cast(e, call_builtin(e, "__builtin_clzll", RVALUES(nonzero)), e->word);
  count = BINARY(MINUS, count, new_cast(e, is_nonzero(e, value), e->word));
  return wrap_to_width(e, type, BINARY(MINUS, count, new_word(e, 63 - type->width)));
}

static Rvalue *count_trailing_zeros(Emitter *e, Type *type, Rvalue *value) {
  // A set bit above the value gives the count for zero.
  Rvalue *bits = new_cast(e, value, e->word);
  if (type->width < 64) bits = BINARY(BITWISE_OR, bits, new_word(e, INT64_C(1) << type->width));
  Rvalue *count = call_builtin(e, "__builtin_ctzll", RVALUES(bits));
  return wrap_to_width(e, type,
                       emit_conditional(e, is_nonzero(e, bits), count,
                                        new_integer(e, get_rvalue_type(e, count), 64)));
}

static Rvalue *emit_conversion(Emitter *e, const OpDef *def, Type *from, Type *to, Rvalue *value) {
  if (def == &arith_bitcast) return new_bitcast(e, value, get_scalar_type(e, to));
  if (def == &arith_extsi || def == &arith_index_cast || def == &arith_sitofp)
    value = as_signed(e, from, value);
  else if (def == &arith_fptosi || (def == &arith_fptoui && to->width < 64))
    value = new_cast(e, value, get_signed_type(e, WORD_BYTES));
  else if (def != &arith_extui && def != &arith_trunci && def != &arith_index_castui &&
           def != &arith_uitofp && def != &arith_fptoui && def != &arith_extf &&
           def != &arith_truncf)
    return nullptr;
  return wrap_to_width(e, to, value);
}

static Rvalue *emit_math(Emitter *e, const OpDef *def, Type *type, Rvalues operands) {
  const char *suffix = type->kind == TYPE_F32 ? "f" : "", *name = get_math_function(def);
  // Targets without fused multiply-add have no rounding instructions either.
  if (name || !e->options->target.has_fma || !e->options->optimizes)
    e->gcc.libraries |= LIBRARY_MATH;
  if (name)
    return call_library(e, intern_printf(e->ctx, "%s%s", name, suffix), get_scalar_type(e, type),
                        operands);
  return call_builtin(e, intern_printf(e->ctx, "__builtin_%s%s", get_short_name(def), suffix),
                      operands);
}

Rvalue *emit_scalar_op(Emitter *e, Op *op, Rvalue **operands) {
  const OpDef *def = op->def == &vector_fma ? &math_fma : op->def;
  Type *type = type_get_element_or_self(op_get_operand(op, 0)->type);
  Type *result = type_get_element_or_self(op_get_result(op)->type);
  Rvalue *a = operands[0], *b = operands[1];
  enum gcc_jit_binary_op gcc_op;
  bool is_signed;
  if (find_operator(def, &gcc_op, &is_signed))
    return wrap_to_width(e, type,
                         is_signed
                             ? new_binary(e, gcc_op, as_signed(e, type, a), as_signed(e, type, b))
                             : new_binary(e, gcc_op, a, b));
  if (def == &arith_select) return emit_conditional(e, is_nonzero(e, a), b, operands[2]);
  if (def == &arith_cmpi || def == &arith_cmpf) {
    int64_t predicate = op_get_int(op, "predicate");
    return new_cast(e,
                    def == &arith_cmpi ? compare_ints(e, type, (CmpiPredicate)predicate, a, b)
                                       : compare_floats(e, (CmpfPredicate)predicate, a, b),
                    get_scalar_type(e, result));
  }
  if (def == &arith_minsi || def == &arith_maxsi || def == &arith_minui || def == &arith_maxui)
    return emit_extremum(e, def, type, a, b);
  if (def == &arith_negf) return NEW(unary_op, GCC_JIT_UNARY_OP_MINUS, get_rvalue_type(e, a), a);
  if (def == &math_absf) return NEW(unary_op, GCC_JIT_UNARY_OP_ABS, get_rvalue_type(e, a), a);
  if (def == &math_ctlz) return count_leading_zeros(e, type, a);
  if (def == &math_cttz) return count_trailing_zeros(e, type, a);
  if (def == &math_ctpop)
    return wrap_to_width(e, type, call_builtin(e, "__builtin_popcountll", RVALUES(a)));
  if (get_math_function(def) || LISTED(builtin_ops, def))
    return emit_math(e, def, type, (Rvalues){operands, op->operands.count});
  return emit_conversion(e, def, type, result, a);
}
