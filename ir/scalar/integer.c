// The evaluators of integer ops, at any width up to 64.
#include "ir/core/type.h"
#include "ir/scalar/evaluate.h"

// Wide enough for the exact result of any op on two scalars.
typedef __int128 Wide;
typedef unsigned __int128 UnsignedWide;

#define U(i) scalar_to_unsigned(op->operand, in[i])
#define WIDTH (op->operand->width)

static Evaluation set_result(const ScalarOp *op, Scalar *out, uint64_t bits, bool is_poison) {
  *out = scalar_wrap(op->result, bits);
  return is_poison ? EVALUATED_POISON : EVALUATED;
}

// Takes the exact result for signed operands and for unsigned ones.
static Evaluation set_wrapped_result(const ScalarOp *op, Scalar *out, Wide exact,
                                     UnsignedWide unsigned_exact) {
  *out = scalar_wrap(op->result, (uint64_t)exact);
  bool is_poison = (op->flags & FLAG_NSW && *out != exact) ||
                   (op->flags & FLAG_NUW && scalar_to_unsigned(op->result, *out) != unsigned_exact);
  return is_poison ? EVALUATED_POISON : EVALUATED;
}

#define TOTAL(name, value) \
  EVALUATOR(name) { return set_result(op, out, value, false); }
#define WRAPPING(name, sign) \
  EVALUATOR(name) { \
    return set_wrapped_result(op, out, (Wide)in[0] sign in[1], (UnsignedWide)U(0) sign U(1)); \
  }

WRAPPING(addi, +)
WRAPPING(subi, -)
WRAPPING(muli, *)
EVALUATOR(trunci) { return set_wrapped_result(op, out, in[0], U(0)); }

TOTAL(andi, in[0] & in[1])
TOTAL(ori, in[0] | in[1])
TOTAL(xori, in[0] ^ in[1])
TOTAL(maxsi, MAX(in[0], in[1]))
TOTAL(minsi, MIN(in[0], in[1]))
TOTAL(maxui, MAX(U(0), U(1)))
TOTAL(minui, MIN(U(0), U(1)))
TOTAL(index_cast, in[0])
TOTAL(index_castui, U(0))
TOTAL(extsi, in[0])
TOTAL(extui, U(0))
TOTAL(bitcast, in[0])
TOTAL(absi, in[0] < 0 ? -(uint64_t)in[0] : (uint64_t)in[0])
TOTAL(ctlz, in[0] ? __builtin_clzll(U(0)) - (64 - WIDTH) : WIDTH)
TOTAL(cttz, in[0] ? __builtin_ctzll(U(0)) : WIDTH)
TOTAL(ctpop, __builtin_popcountll(U(0)))

EVALUATOR(select) {
  *out = in[0] ? in[1] : in[2];
  return EVALUATED;
}

// `value` may use `quotient` and `remainder`, those of the truncating division.
#define DIVISION(name, T, dividend, divisor, is_undefined, value) \
  EVALUATOR(name) { \
    if (!in[1] || (is_undefined)) return EVALUATED_UNDEFINED; \
    T quotient = (dividend) / (divisor), remainder = (dividend) % (divisor); \
    return set_result(op, out, value, op->flags & FLAG_EXACT && remainder); \
  }
#define SIGNED_DIVISION(name, value) \
  DIVISION(name, int64_t, in[0], in[1], in[1] == -1 && in[0] == scalar_get_sign_bit(op->operand), \
           value)
#define UNSIGNED_DIVISION(name, value) DIVISION(name, uint64_t, U(0), U(1), false, value)

SIGNED_DIVISION(divsi, quotient)
SIGNED_DIVISION(ceildivsi, quotient + (remainder && (remainder < 0) == (in[1] < 0)))
SIGNED_DIVISION(floordivsi, quotient - (remainder && (remainder < 0) != (in[1] < 0)))
UNSIGNED_DIVISION(divui, quotient)
UNSIGNED_DIVISION(ceildivui, quotient + (remainder != 0))

EVALUATOR(remsi) {
  return in[1] ? set_result(op, out, in[1] == -1 ? 0 : in[0] % in[1], false) : EVALUATED_UNDEFINED;
}
EVALUATOR(remui) { return in[1] ? set_result(op, out, U(0) % U(1), false) : EVALUATED_UNDEFINED; }

// An oversized shift is poison, and counts modulo the width.
static int get_shift_amount(const ScalarOp *op, const Scalar *in) {
  return (int)(U(1) % MAX(WIDTH, 1));
}
static bool is_oversized(const ScalarOp *op, const Scalar *in) { return U(1) >= (uint64_t)WIDTH; }

EVALUATOR(shli) {
  int amount = get_shift_amount(op, in);
  Evaluation outcome =
      set_wrapped_result(op, out, in[0] * ((Wide)1 << amount), (UnsignedWide)U(0) << amount);
  return is_oversized(op, in) ? EVALUATED_POISON : outcome;
}

static Evaluation shift_right(const ScalarOp *op, const Scalar *in, Scalar *out, Wide shifted) {
  int amount = get_shift_amount(op, in);
  bool drops_ones = U(0) & ((1ULL << amount) - 1);
  return set_result(op, out, (uint64_t)(shifted >> amount),
                    is_oversized(op, in) || (op->flags & FLAG_EXACT && drops_ones));
}

EVALUATOR(shrsi) { return shift_right(op, in, out, in[0]); }
EVALUATOR(shrui) { return shift_right(op, in, out, U(0)); }

EVALUATOR(addui_extended) {
  UnsignedWide sum = (UnsignedWide)U(0) + U(1);
  out[1] = sum >> MIN(WIDTH, 64) ? -1 : 0;
  return set_result(op, out, (uint64_t)sum, false);
}

static Evaluation set_result_halves(const ScalarOp *op, Scalar *out, UnsignedWide product) {
  out[1] = scalar_wrap(op->result, (uint64_t)(product >> MIN(WIDTH, 64)));
  return set_result(op, out, (uint64_t)product, false);
}

EVALUATOR(mulsi_extended) { return set_result_halves(op, out, (Wide)in[0] * in[1]); }
EVALUATOR(mului_extended) { return set_result_halves(op, out, (UnsignedWide)U(0) * U(1)); }

// Sign extension keeps the unsigned order too.
static bool compare_integers(CmpiPredicate predicate, int64_t a, int64_t b) {
  switch (predicate) {
  case CMPI_EQ: return a == b;
  case CMPI_NE: return a != b;
  case CMPI_SLT: return a < b;
  case CMPI_SLE: return a <= b;
  case CMPI_SGT: return a > b;
  case CMPI_SGE: return a >= b;
  case CMPI_ULT: return (uint64_t)a < (uint64_t)b;
  case CMPI_ULE: return (uint64_t)a <= (uint64_t)b;
  case CMPI_UGT: return (uint64_t)a > (uint64_t)b;
  default: return (uint64_t)a >= (uint64_t)b;
  }
}

TOTAL(cmpi, compare_integers(op->predicate, in[0], in[1]))

// A negative power is a truncating division of 1 by the positive one.
EVALUATOR(ipowi) {
  if (in[1] < 0 && in[0] != 1 && in[0] != -1) return set_result(op, out, 0, in[0] == 0);
  uint64_t power = 1, base = in[0];
  for (uint64_t exponent = U(1); exponent; exponent >>= 1, base *= base)
    if (exponent & 1) power *= base;
  return set_result(op, out, power, false);
}
