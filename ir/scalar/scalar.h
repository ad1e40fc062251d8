// Scalar values, as constant folding and the interpreter hold them.
#pragma once
#include "ir/core/handles.h"

// An integer sign-extended from its width (so an i1 is 0 or -1), or a float's bits zero-extended.
typedef int64_t Scalar;

// Makes a Scalar of the low bits of `bits`.
Scalar scalar_wrap(Type *type, uint64_t bits);
uint64_t scalar_to_unsigned(Type *type, Scalar value);
// Of an integer type, also its most negative value; of a float type, also -0.
Scalar scalar_get_sign_bit(Type *type);
// Exact for every float type.
double scalar_to_double(Type *type, Scalar value);
// Rounds once, to nearest even.
Scalar scalar_from_double(Type *type, double value);

// Numbered as in MLIR.
typedef enum {
  ROUND_TO_NEAREST_EVEN,
  ROUND_DOWNWARD,
  ROUND_UPWARD,
  ROUND_TOWARD_ZERO,
  ROUND_TO_NEAREST_AWAY
} Rounding;
Scalar scalar_round(Type *type, double value, Rounding rounding);

// In memory a scalar takes type_get_storage_size bytes; an integer is stored zero-extended.
Scalar scalar_load(Type *type, const void *address);
void scalar_store(Type *type, void *address, Scalar value);

typedef union {
  float real;
  uint32_t bits;
} FloatBits;
typedef union {
  double real;
  Scalar bits;
} DoubleBits;
static inline float bits_to_float(Scalar bits) { return (FloatBits){.bits = (uint32_t)bits}.real; }
static inline double bits_to_double(Scalar bits) { return (DoubleBits){.bits = bits}.real; }
static inline Scalar float_to_bits(float real) { return (FloatBits){real}.bits; }
static inline Scalar double_to_bits(double real) { return (DoubleBits){real}.bits; }

// The promises that an integer op makes; its result is poison where one is broken.
typedef enum { FLAG_NSW = 1, FLAG_NUW = 2, FLAG_EXACT = 4 } IntegerFlag;

// What an elementwise op's evaluator needs to know of the op, looked up once.
typedef struct {
  Type *operand;     // the element type of the first operand
  Type *result;      // and of the first result
  int64_t predicate; // of a comparison, or the Rounding of a truncf
  int64_t flags;     // of IntegerFlag
} ScalarOp;

typedef enum {
  EVALUATED,
  EVALUATED_POISON,    // an oversized shift, say; `out` holds what compiled code gives
  EVALUATED_UNDEFINED, // division by zero, or its overflow
} Evaluation;

typedef Evaluation ScalarEvaluator(const ScalarOp *op, const Scalar *in, Scalar *out);

// For an op whose row has an evaluator.
ScalarOp scalar_op_from_op(Op *op);
