#include "ir/dialects/dialects.h"
#include "ir/dialects/index/index.h"
#include "ir/dialects/ml_program/ml_program.h"

void context_add_standard_dialects(Context *ctx) {
  static const Dialect *const dialects[] = {
      &builtin_dialect, &func_dialect,          &arith_dialect,  &math_dialect,
      &cf_dialect,      &scf_dialect,           &affine_dialect, &memref_dialect,
      &tensor_dialect,  &bufferization_dialect, &vector_dialect, &linalg_dialect,
      &ub_dialect,      &llvm_dialect,          &index_dialect,  &ml_program_dialect,
      &complex_dialect};
  for (int i = 0; i < COUNT_OF(dialects); i++) context_add_dialect(ctx, dialects[i]);
}
