// Loop-invariant code motion for affine loops, loads and stores included.
//
//   for i = 0 to 8           x = load a[0]
//     x = load a[0]    =>    for i = 0 to 8
//     store x, b[i]            store x, b[i]
//
// A pure op can always be hoisted. Any other must execute at least once, must conflict with no
// other op in the loop, and must not read what it writes.
#include "ir/core/captures.h"
#include "ir/dialects/dialects.h"
#include "passes/analysis/mod_ref.h"
#include "passes/loop/passes.h"

enum { MAX_MEMREFS = 256 };

// `rest` is the mod/ref set of the loop. If `op` can be hoisted, removes its effects from `rest`
// and returns null; else returns the reason.
static const char *check_hoisting(Op *op, Aliases *aliases, ModRefSet *rest) {
  if (op_get_effect_kinds(op) & ~(EFFECT_READ | EFFECT_WRITE))
    return "it does more than read and write";
  SCOPED_MOD_REF own = mod_ref_compute(op);
  if (mod_ref_may_read_own_write(aliases, &own)) return "it may read what it writes";
  mod_ref_remove(rest, op);
  if (!mod_ref_conflicts(aliases, &own, rest)) return nullptr;
  mod_ref_add(rest, op);
  return "the loop has other accesses to its memory";
}

static void hoist_from(Pass *pass, Aliases *aliases, Op *loop) {
  SCOPED_MOD_REF rest = mod_ref_compute(loop);
  bool runs_at_least_once = op_is(loop, &affine_for) && affine_for_get_trip_count(loop) > 0;
  const char *unsafe_reason = runs_at_least_once ? nullptr : "the loop may not run at all";
  if (rest.list.count > MAX_MEMREFS) unsafe_reason = "the loop uses too many memrefs to compare";
  FOR_OPS (op, op_get_body(loop)) {
    if (op_is_loop_invariant(op, loop)) {
      const char *obstacle = op_is_speculatable(op) ? nullptr
                             : unsafe_reason        ? unsafe_reason
                                                    : check_hoisting(op, aliases, &rest);
      if (!obstacle) {
        op_move_before(op, loop);
        pass_count(pass, "ops hoisted");
        continue;
      }
      pass_remark(pass, op, "'%s' stays in the loop at line %d: %s", op->def->name, loop->loc.line,
                  obstacle);
    }
    if (rest.num_outside && (op_get_effect_kinds(op) & EFFECT_OUTSIDE))
      unsafe_reason = "an op before it may stop the program";
  }
}

static bool run_pass(Pass *pass, Op *function) {
  SCOPED_ALIASES *aliases = aliases_new(pass, function);
  SCOPED OpVec ops = {};
  collect_postorder(function, nullptr, &ops);
  FOR_EACH (op, ops)
    if ((op_is(op, &affine_for) || op_is(op, &affine_parallel)) && pass_selects_loop(pass, op))
      hoist_from(pass, aliases, op);
  return true;
}

const PassDef affine_licm_pass = {"affine-loop-invariant-code-motion",
                                  "Moves invariant ops, loads and stores too, out of affine loops.",
                                  OPTIONS(LOOP_SELECTION_OPTION), true, run_pass};
