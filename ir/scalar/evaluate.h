// The evaluators of the arith and math ops: `evaluate_addi` and so on. They give the bits that
// compiled code gives. f32 math goes through libm's f32 functions, and f16 and bf16 through f32.
#pragma once
#include "ir/scalar/scalar.h"

// Numbered as in MLIR.
typedef enum {
  CMPI_EQ,
  CMPI_NE,
  CMPI_SLT,
  CMPI_SLE,
  CMPI_SGT,
  CMPI_SGE,
  CMPI_ULT,
  CMPI_ULE,
  CMPI_UGT,
  CMPI_UGE
} CmpiPredicate;
typedef enum {
  CMPF_FALSE,
  CMPF_OEQ,
  CMPF_OGT,
  CMPF_OGE,
  CMPF_OLT,
  CMPF_OLE,
  CMPF_ONE,
  CMPF_ORD,
  CMPF_UEQ,
  CMPF_UGT,
  CMPF_UGE,
  CMPF_ULT,
  CMPF_ULE,
  CMPF_UNE,
  CMPF_UNO,
  CMPF_TRUE
} CmpfPredicate;

// Declares an evaluator, or begins its definition.
#define EVALUATOR(name) \
  Evaluation evaluate_##name(const ScalarOp *op, const Scalar *in, Scalar *out)

// clang-format off
// The ops that call one function of libm, whose name they share.
#define LIBM_UNARY_OPS(X) \
  X(sqrt) X(cbrt) X(exp) X(exp2) X(expm1) X(log) X(log2) X(log10) X(log1p) X(ceil) X(floor) \
  X(round) X(roundeven) X(trunc) X(sin) X(cos) X(tan) X(asin) X(acos) X(atan) X(sinh) X(cosh) \
  X(tanh) X(asinh) X(acosh) X(atanh) X(erf) X(erfc)

#define OTHER_EVALUATED_OPS(X) \
  X(addi) X(subi) X(muli) X(divsi) X(divui) X(ceildivsi) X(ceildivui) X(floordivsi) X(remsi) \
  X(remui) X(andi) X(ori) X(xori) X(shli) X(shrsi) X(shrui) X(maxsi) X(maxui) X(minsi) X(minui) \
  X(addui_extended) X(mulsi_extended) X(mului_extended) X(cmpi) X(select) X(index_cast) \
  X(index_castui) X(extsi) X(extui) X(trunci) X(bitcast) X(absi) X(ipowi) X(ctlz) X(cttz) X(ctpop) \
  X(addf) X(subf) X(mulf) X(divf) X(remf) X(negf) X(maximumf) X(minimumf) X(maxnumf) X(minnumf) \
  X(cmpf) X(extf) X(truncf) X(sitofp) X(uitofp) X(fptosi) X(fptoui) X(absf) X(rsqrt) X(powf) \
  X(fpowi) X(fma) X(copysign) X(atan2) X(isnan) X(isinf) X(isfinite)
// clang-format on

#define DECLARE_EVALUATOR(name) EVALUATOR(name);
LIBM_UNARY_OPS(DECLARE_EVALUATOR)
OTHER_EVALUATED_OPS(DECLARE_EVALUATOR)
