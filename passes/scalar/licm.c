// Loop-invariant code motion for ops without effects.
//
//   scf.for %i ... {                      %p = arith.muli %a, %b
//     %p = arith.muli %a, %b        =>    scf.for %i ... {
//     use(%p, %i)                           use(%p, %i)
//   }                                     }
//
// An op leaves a loop if it uses nothing that the loop defines, and can neither trap nor touch
// memory: the loop may run zero times.
#include "ir/core/captures.h"
#include "ir/dialects/dialects.h"
#include "passes/analysis/value_range.h"
#include "passes/scalar/scalar.h"

// A linalg.index depends on the enclosing op's iteration without using a value of it.
static bool has_linalg_index(Op *op) {
  WALK (inner, op)
    if (op_is(inner, &linalg_index)) return true;
  return false;
}

static bool run_licm(Pass *pass, Op *function) {
  SCOPED OpVec ops = {};
  collect_postorder(function, nullptr, &ops);
  FOR_EACH (loop, ops) {
    if (!op_has(loop, TRAIT_LOOP) || op_has(loop, TRAIT_ISOLATED)) continue;
    FOR_EACH (region, loop->regions)
      FOR_BLOCKS (block, region)
        FOR_OPS (op, block) {
          if (!op->next || !(op_is_speculatable(op) || is_safe_division(op)) ||
              !op_is_loop_invariant(op, loop) || has_linalg_index(op))
            continue;
          op_move_before(op, loop);
          pass_count(pass, "ops hoisted");
        }
  }
  return true;
}

const PassDef licm_pass = {"loop-invariant-code-motion",
                           "Moves ops without effects out of the loops that they do not depend on.",
                           .per_function = true, .run = run_licm};
