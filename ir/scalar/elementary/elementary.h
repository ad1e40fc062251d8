// The elementary functions of f32 and f64, within 1 ULP. Each algorithm is straight-line code over
// an abstract machine. The evaluators run it on numbers, and the lowering on values of the IR, so
// that both give the same bits.
#pragma once
#include "ir/scalar/scalar.h"
#include "ir/support/vec.h"

// The unit attribute of a math op that must give libm's bits, and its ScalarOp flag.
#define LIBM_ATTRIBUTE "weft.libm"
enum { FLAG_LIBM = 8 };

// A float of the machine's type, or the result of a comparison.
typedef union {
  Scalar bits;
  Value *value;
} Term;

typedef enum {
  PRIMITIVE_ADD,
  PRIMITIVE_SUBTRACT,
  PRIMITIVE_MULTIPLY,
  PRIMITIVE_DIVIDE,
  PRIMITIVE_FMA,
  PRIMITIVE_SQRT,
  PRIMITIVE_NEGATE,
  PRIMITIVE_ABS,
  PRIMITIVE_SELECT,
  PRIMITIVE_BOTH,
  PRIMITIVE_EITHER,
  // These take the bits of floats as unsigned integers.
  PRIMITIVE_BITS_AND,
  PRIMITIVE_BITS_OR,
  PRIMITIVE_BITS_XOR,
  PRIMITIVE_BITS_ADD,
  PRIMITIVE_BITS_SUBTRACT,
  PRIMITIVE_SHIFT_LEFT,
  PRIMITIVE_SHIFT_RIGHT,
  // These are false for NaN.
  PRIMITIVE_LESS,
  PRIMITIVE_EQUAL,
} Primitive;

// Rows of constants for the f64 machine.
enum { TABLE_COLUMN_COUNT = 4 };
typedef SPAN(const double) MathTable;

typedef struct MathMachine {
  bool is_f64;
  Term (*make_constant)(struct MathMachine *self, Scalar bits);
  // `operands` has three items. Those that `primitive` does not take are zero.
  Term (*apply_primitive)(struct MathMachine *self, Primitive primitive, const Term *operands);
  // Sets `columns` to the row of `table` whose index is in the low 32 bits of `row`.
  void (*look_up_row)(struct MathMachine *self, MathTable table, Term row, Term *columns);
  // An algorithm that leaves rare operands to libm sets `in_domain` to the test for all others.
  bool has_domain;
  Term in_domain;
} MathMachine;

typedef Term MathAlgorithm(MathMachine *m, const Term *operands);

// clang-format off
#define ELEMENTARY_UNARY_OPS(X) \
  X(cbrt) X(exp) X(exp2) X(expm1) X(log) X(log2) X(log10) X(log1p) X(sin) X(cos) X(tan) X(asin) \
  X(acos) X(atan) X(sinh) X(cosh) X(tanh) X(asinh) X(acosh) X(atanh) X(erf) X(erfc)
#define ELEMENTARY_OPS(X) ELEMENTARY_UNARY_OPS(X) X(powf) X(atan2)
// clang-format on
#define DECLARE_ALGORITHM(name) MathAlgorithm approximate_##name;
ELEMENTARY_OPS(DECLARE_ALGORITHM)
// For f32 under fast-math, within FAST_MAX_ULP.
enum { FAST_MAX_ULP = 8 };
MathAlgorithm approximate_fast_erf, approximate_fast_tanh;

// Whether the op's result is defined by `algorithm` and not by libm. f32 exp has glibc's bits.
bool uses_algorithm(MathAlgorithm *algorithm, const ScalarOp *op);
// Runs `algorithm` on f64 or, for the other types, on f32. Returns false outside its domain.
bool run_algorithm(MathAlgorithm *algorithm, const ScalarOp *op, const Scalar *in, int count,
                   Scalar *out);
