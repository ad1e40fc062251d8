// Which of its passes GCC runs.
#include "backend/emit/gcc.h"
#include "backend/target/target.h"
#include <stdio.h>

static void add_options(Gcc *gcc, const char *const *options) {
  for (; *options; options++) gcc->context_add_command_line_option(gcc->jit, *options);
}

// libgccjit counts a warning as an error.
static const char *const common_options[] = {"-fno-strict-aliasing",
                                             "-fno-math-errno",
                                             "-fno-trapping-math",
                                             "-fno-semantic-interposition",
                                             "-fno-stack-protector",
                                             "-w",
                                             nullptr};

// Weft has already inlined and simplified.
static const char *const lean_options[] = {"-fno-inline",
                                           "-fno-ipa-cp",
                                           "-fno-ipa-sra",
                                           "-fno-ipa-icf",
                                           "-fno-reorder-blocks-and-partition",
                                           "-falign-loops=32",
                                           "-fno-ipa-modref",
                                           "-fno-ipa-pure-const",
                                           "-fno-ipa-vrp",
                                           "-fno-ipa-bit-cp",
                                           nullptr};

// Where it has also vectorized and reordered, the passes of -O2 take a third of GCC's time, and
// only these improve the inner loops.
static const char *const lean_loop_options[] = {"-O1",
                                                "-fexpensive-optimizations",
                                                "-fpeephole2",
                                                "-freorder-blocks-algorithm=stc",
                                                "-fcaller-saves",
                                                "-flra-remat",
                                                "-fipa-ra",
                                                "-free",
                                                "-falign-jumps",
                                                "-falign-functions",
                                                "-foptimize-sibling-calls",
                                                "-fno-tree-ter",
                                                "-fno-tree-dominator-opts",
                                                "-fno-thread-jumps",
                                                "-fno-tree-bit-ccp",
                                                "-fno-tree-sink",
                                                "-fno-tree-loop-ivcanon",
                                                "-fno-tree-slsr",
                                                "-fno-tree-reassoc",
                                                "-fno-dse",
                                                nullptr};

// Passes that have no option. These only warn, or look for what generated code never has.
static const char *const idle_passes[] = {"waccess1", "waccess2", "waccess3", "wrestrict",
                                          "walloca1", "walloca2", "strlen1",  "early_objsz",
                                          "objsz1",   "fnsplit",  "tailr1",   "tailr2",
                                          "stdarg",   "cdce",     nullptr};

// Repetitions of passes that also run elsewhere, and passes for scalar code.
static const char *const repeated_passes[] = {
    "ealias",    "esra",    "fre1",  "fre4",   "dse1",       "dse3", "dse4", "dse5",
    "mergephi1", "phiopt1", "ccp3",  "ccp4",   "forwprop3",  "dce3", "dce4", "cddce3",
    "backprop",  "phiprop", "bswap", "sincos", "iftoswitch", nullptr};

// The names of passes change between releases, and an unknown one is an error.
static void disable_passes(Gcc *gcc, const char *const *names) {
  enum { NAMING_RELEASE = 12 };
  for (; *names && gcc->version_major() == NAMING_RELEASE; names++) {
    char option[64];
    snprintf(option, sizeof option, "-fdisable-tree-%s", *names);
    gcc->context_add_command_line_option(gcc->jit, option);
  }
}

void gcc_set_compiler_options(Gcc *gcc, const EmitOptions *options) {
  gcc->context_set_int_option(gcc->jit, GCC_JIT_INT_OPTION_OPTIMIZATION_LEVEL,
                              options->optimizes ? 2 : 0);
  gcc->context_set_bool_option(gcc->jit, GCC_JIT_BOOL_OPTION_DEBUGINFO, options->debug_info);
  add_options(gcc, common_options);
  add_options(gcc, target_get_gcc_options(&options->target));
  if (options->is_optimized_already) {
    add_options(gcc, lean_options);
    disable_passes(gcc, idle_passes);
  }
  if (options->is_optimized_already && !options->has_scalar_nest) {
    add_options(gcc, lean_loop_options);
    disable_passes(gcc, repeated_passes);
  }
  // This pass takes quadratic time on a chain of branches that test one condition.
  if (gcc->has_many_branches) gcc->context_add_command_line_option(gcc->jit, "-fno-tree-fre");
  gcc->context_add_command_line_option(gcc->jit, options->fast_math ? "-ffp-contract=fast"
                                                                    : "-ffp-contract=off");
}
