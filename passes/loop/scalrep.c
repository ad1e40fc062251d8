// affine-scalrep: runs passes/codegen/forwarding.c, then erases the buffers that are never read.
#include "passes/analysis/mod_ref.h"
#include "passes/codegen/scalar_replacement.h"
#include "passes/loop/passes.h"

static bool run_pass(Pass *pass, Op *function) {
  SCOPED_ALIASES *aliases = aliases_new(pass, function);
  forward_accesses_across_regions(pass, aliases, function);
  SCOPED OpVec ops = {};
  collect_preorder(function, nullptr, &ops);
  FOR_EACH (op, ops)
    if (!op->erased && op->results.count == 1 && erase_if_write_only(op_get_result(op)))
      pass_count(pass, "buffers removed");
  return true;
}

const PassDef scalrep_pass = {
    "affine-scalrep",
    "Forwards stores to loads; removes repeated loads, dead stores and unread buffers.", nullptr,
    true, run_pass};
