// The table of the passes that prepare a module for the emitter.
#include "passes/lower/cancellation.h"
#include "passes/lower/checks.h"
#include "passes/lower/complex.h"
#include "passes/lower/conversions.h"
#include "passes/lower/custom.h"
#include "passes/lower/expand.h"
#include "passes/lower/half_floats.h"

static bool lower_to_core(Pass *pass, Op *function) {
  bool uses_fma = pass_flag(pass, "fma") && pass->settings->target.has_fma;
  SCOPED VEC(PatternRow) patterns = {};
  const PatternRow *const tables[] = {
      integer_patterns, float_patterns,
      // Each instruction set with FMA also converts f16.
      pass->settings->target.has_fma ? f16_instruction_patterns : nullptr, narrow_float_patterns,
      view_patterns, transfer_patterns, pass->settings->fast_math ? nullptr : elementary_patterns,
      uses_fma ? contraction_patterns : nullptr,
      !uses_fma                   ? nullptr
      : pass->settings->fast_math ? fast_elementary_patterns
                                  : exponential_patterns};
  for (int i = 0; i < COUNT_OF(tables); i++)
    for (const PatternRow *row = tables[i]; row && row->rewrite; row++) vec_push(&patterns, *row);
  vec_push(&patterns, (PatternRow){});
  lower_half_arithmetic(function, pass->settings->fast_math);
  lower_parallel_loops(function, pass_flag(pass, "threads"));
  combine_marked_checks(function);
  insert_marked_checks(function);
  rewrite_greedily(function, patterns.items, false);
  // For the accesses and divisions that the patterns made.
  insert_marked_checks(function);
  guard_divisions(function, !pass_flag(pass, "unchecked"));
  return true;
}

const PassDef *const lowering_passes[] = {
    &lower_affine_pass,
    &scf_to_cf_pass,
    &expand_strided_metadata_pass,
    &arith_expand_pass,
    &memref_expand_pass,
    &split_pairs_pass,
    &cancellation_points_pass,
    &(const PassDef){"lower-custom-ops",
                     "Applies the lowerings that come with complex numbers and with plugins.",
                     .run = run_custom_lowerings},
    &insert_checks_pass,
    &mark_checks_pass,
    &hoist_checks_pass,
    &(const PassDef){
        "lower-to-core", "Leaves only the ops that the code generator takes.",
        OPTIONS({"threads", OPTION_FLAG, nullptr, "Keep outermost parallel loops"},
                {"fma", OPTION_FLAG, nullptr,
                 "Fuse the products and sums that allow it, and expand exp on vectors of f32"},
                {"unchecked", OPTION_FLAG, nullptr, "Do not check divisions"}),
        .per_function = true, .run = lower_to_core},
    nullptr};
