// The one op of the llvm dialect that C front ends leave among loops.
#include "ir/dialects/llvm/llvm.h"
#include "ir/dialects/constraints.h"

static bool is_llvm_type(Type *type) {
  if (type->kind == TYPE_VECTOR) return type_get_rank(type) == 1 && is_llvm_type(type->element);
  return type->kind == TYPE_OPAQUE || type_is_float(type) || integer_type.accepts(type);
}
static const TypeConstraint llvm_type = {"a type that LLVM has", is_llvm_type};

const OpDef llvm_mlir_undef = {
    "llvm.mlir.undef",
    "An unspecified value.",
    .results = PARTS({"res", &llvm_type}),
    .traits = TRAIT_PURE | TRAIT_CONSTANT,
    .format = "@attrs : @type(res)",
};

const Dialect llvm_dialect = {"llvm", OP_TABLE(LLVM_OPS)};
