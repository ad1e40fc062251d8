// Simplifies the maps and sets of affine ops, and removes the branches that are never taken.
//
//   affine.if (%i * 2 - %j * 2 - 1 == 0) {
//     "never"()
//   } else {                                 =>   "always"()
//     "always"()
//   }
//
// A branch goes if isl finds no integer point in it, given the affine loops and conditions around.
#include "passes/analysis/scop.h"
#include "passes/codegen/remap.h"
#include "passes/loop/passes.h"

static bool is_never_entered(Aliases *aliases, Op *branch, int region) {
  Op *top = branch;
  while (op_is(op_get_parent(top), &affine_for) || op_is(op_get_parent(top), &affine_if))
    top = op_get_parent(top);
  SCOPED_SCOP *scop = scop_new(aliases, top, top);
  Statement *end = scop_add(scop, OPS(op_get_block(branch, region)->last));
  return isl_set_is_empty(end->domain) == isl_bool_true && !scop_has_failed(scop);
}

static void fold_condition(Pass *pass, Aliases *aliases, Op *branch) {
  for (int region = 0; region < 2 && op_get_block(branch, region); region++) {
    if (!is_never_entered(aliases, branch, region)) continue;
    pass_remark(pass, branch, "the condition %s holds", region ? "always" : "never");
    pass_count(pass, "conditions decided");
    affine_if_decide(branch, region);
    return;
  }
}

static bool run_pass(Pass *pass, Op *function) {
  SCOPED_ALIASES *aliases = aliases_new(pass, function);
  SCOPED OpVec ops = {};
  collect_preorder(function, nullptr, &ops);
  FOR_EACH (op, ops) {
    if (op->erased) continue;
    if (affine_op_simplify(op)) pass_count(pass, "ops simplified");
    if (op_is(op, &affine_if)) fold_condition(pass, aliases, op);
  }
  legalize_applies(function);
  return true;
}

const PassDef simplify_structures_pass = {
    "affine-simplify-structures",
    "Simplifies affine maps and sets, and removes branches on empty sets.", .per_function = true,
    .run = run_pass};
