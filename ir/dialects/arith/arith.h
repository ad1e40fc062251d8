// The arith dialect.
#pragma once
#include "ir/ir.h"
#include "ir/scalar/evaluate.h"

// clang-format off
#define ARITH_OPS(X) \
  X(arith_constant) X(arith_addi) X(arith_subi) X(arith_muli) X(arith_divsi) X(arith_divui) \
  X(arith_ceildivsi) X(arith_ceildivui) X(arith_floordivsi) X(arith_remsi) X(arith_remui) \
  X(arith_andi) X(arith_ori) X(arith_xori) X(arith_shli) X(arith_shrsi) X(arith_shrui) \
  X(arith_maxsi) X(arith_maxui) X(arith_minsi) X(arith_minui) X(arith_addui_extended) \
  X(arith_mulsi_extended) X(arith_mului_extended) X(arith_cmpi) X(arith_select) \
  X(arith_index_cast) X(arith_index_castui) X(arith_extsi) X(arith_extui) X(arith_trunci) \
  X(arith_addf) X(arith_subf) X(arith_mulf) X(arith_divf) X(arith_remf) X(arith_negf) \
  X(arith_maximumf) X(arith_minimumf) X(arith_maxnumf) X(arith_minnumf) X(arith_cmpf) \
  X(arith_extf) X(arith_truncf) X(arith_sitofp) X(arith_uitofp) X(arith_fptosi) X(arith_fptoui) \
  X(arith_bitcast)
// clang-format on
ARITH_OPS(DECLARE_OP)
extern const Dialect arith_dialect;

typedef enum {
  FASTMATH_REASSOC = 1,
  FASTMATH_NNAN = 2,
  FASTMATH_NINF = 4,
  FASTMATH_NSZ = 8,
  FASTMATH_ARCP = 16,
  FASTMATH_CONTRACT = 32,
  FASTMATH_AFN = 64,
  FASTMATH_FAST = 127
} Fastmath;
// How `memref.atomic_rmw` and `affine.parallel` combine values, numbered as in MLIR.
typedef enum {
  RMW_ADDF,
  RMW_ADDI,
  RMW_ANDI,
  RMW_ASSIGN,
  RMW_MAXIMUMF,
  RMW_MAXNUMF,
  RMW_MAXS,
  RMW_MAXU,
  RMW_MINIMUMF,
  RMW_MINNUMF,
  RMW_MINS,
  RMW_MINU,
  RMW_MULF,
  RMW_MULI,
  RMW_ORI,
  RMW_XORI
} RmwKind;
extern const EnumDef fastmath_enum, overflow_enum, rmw_kind_enum;

// The op that combines as `kind` does; null for RMW_ASSIGN.
const OpDef *get_rmw_op(RmwKind kind);
// The value that a combining op such as arith.addf leaves its other operand unchanged with.
Scalar get_combiner_identity(const OpDef *combiner, Type *type);

// The attribute of the arith.constant that defines the value, or null.
Attr *value_get_constant(Value *value);
// Whether it is a scalar integer or index constant, and which.
bool value_get_int(Value *value, int64_t *constant);
// Whether it is a scalar constant or one with all elements equal, and which.
bool value_get_splat(Value *value, Scalar *constant);

Value *build_constant(Builder *b, Attr *value);
Value *build_index(Builder *b, int64_t value);
Value *build_cmpi(Builder *b, CmpiPredicate predicate, Value *left, Value *right);
Value *build_cmpf(Builder *b, CmpfPredicate predicate, Value *left, Value *right);
Value *build_select(Builder *b, Value *condition, Value *if_true, Value *if_false);
// Widens, narrows or converts between integers and indices; `value` itself if it has that type.
Value *build_integer_cast(Builder *b, Value *value, Type *type, bool is_signed);

// For the rows of arith and math.
extern const AttrConstraint fastmath_attr;
Attr *get_strict_flags(Context *ctx);
#define FASTMATH_PART {"fastmath", &fastmath_attr, OPTIONAL, get_strict_flags}
#define FASTMATH_FORMAT "{ fastmath$fastmath}"
