// The table of scalar passes, and those that take a few lines.
#include "passes/rewrite/greedy.h"
#include "passes/scalar/scalar.h"

static bool run_canonicalize(Pass *pass, Op *root) {
  rewrite_greedily(root, nullptr, true);
  return true;
}

// mlir-opt's options configure its driver, and cannot change the result of this one.
#define IGNORED "Accepted for compatibility with mlir-opt, and ignored"

const PassDef canonicalize_pass = {
    "canonicalize", "Folds constants, simplifies each op by its own rules, and erases dead code.",
    OPTIONS({"top-down", OPTION_FLAG, nullptr, IGNORED},
            {"region-simplify", OPTION_TEXT, nullptr, IGNORED},
            {"max-iterations", OPTION_INT, nullptr, IGNORED},
            {"max-num-rewrites", OPTION_INT, nullptr, IGNORED},
            {"test-convergence", OPTION_FLAG, nullptr, IGNORED}),
    .run = run_canonicalize};

static bool strip_debuginfo(Pass *pass, Op *root) {
  static const Location unknown = {};
  WALK (op, root) {
    op->loc = unknown;
    FOR_EACH (region, op->regions)
      FOR_BLOCKS (block, region)
        FOR_EACH (arg, block->args) arg->loc = &unknown;
  }
  return true;
}

const PassDef strip_debuginfo_pass = {"strip-debuginfo", "Makes every location unknown.",
                                      .run = strip_debuginfo};

const PassDef *const scalar_passes[] = {&canonicalize_pass,    &cse_pass,        &sccp_pass,
                                        &inline_pass,          &symbol_dce_pass, &licm_pass,
                                        &strip_debuginfo_pass, nullptr};
