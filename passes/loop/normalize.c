// Makes affine loops count from 0 in steps of 1.
//
//   affine.for %i = 2 to 32 step 3 {        affine.for %n = 0 to 10 {
//     "use"(%i)                       =>      %i = affine.apply (%n * 3 + 2)
//   }                                         "use"(%i)
//                                           }
//
// Always legal, but a maximum of several starts can appear in an affine index only as a symbol.
#include "passes/codegen/normalize.h"
#include "passes/codegen/remap.h"
#include "passes/loop/passes.h"

static bool run_pass(Pass *pass, Op *function) {
  SCOPED OpVec ops = {};
  collect_postorder(function, nullptr, &ops);
  FOR_EACH (loop, ops) {
    if (!(op_is(loop, &affine_for) || op_is(loop, &affine_parallel)) ||
        !pass_selects_loop(pass, loop))
      continue;
    if (!can_normalize(loop)) {
      pass_decline(pass, loop, "it starts at a maximum that changes with an outer loop");
    } else if (pass_flag(pass, "promote-single-iter") && op_is(loop, &affine_for) &&
               affine_for_get_trip_count(loop) == 1) {
      affine_for_promote(loop);
      pass_count(pass, "loops promoted");
    } else if (!loop_is_normalized(loop)) {
      normalize_loop(loop);
      pass_count(pass, "loops normalized");
    }
  }
  legalize_applies(function);
  return true;
}

const PassDef normalize_pass = {"affine-loop-normalize",
                                "Makes affine loops count from 0 in steps of 1.",
                                OPTIONS({"promote-single-iter", OPTION_FLAG, nullptr,
                                         "Replace a loop that runs once by its body"},
                                        LOOP_SELECTION_OPTION),
                                .per_function = true, .run = run_pass};
