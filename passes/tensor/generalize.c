// --linalg-generalize-named-ops.
//
//   linalg.add ins(%a, %b) outs(%c)   =>   linalg.generic {indexing_maps = ...} ins(%a, %b)
//   outs(%c) {
//                                            linalg.yield (%x + %y)
//                                          }
//
// Always legal: a named op already has its maps and its body.
#include "ir/dialects/linalg/linalg.h"
#include "passes/tensor/linalg.h"

bool generalize_named_op(Op *op) {
  Structured s;
  if (op->def == &linalg_generic || !get_structured(op, &s)) return false;
  Builder b = builder_before(op);
  Op *generic = build_generic(&b, &s);
  block_erase(op_get_body(generic));
  region_move_blocks(op->regions.items[0], generic->regions.items[0], nullptr);
  op_replace(op, generic->results);
  return true;
}

static bool run_pass(Pass *pass, Op *root) {
  SCOPED OpVec ops = {};
  collect_postorder(root, nullptr, &ops);
  FOR_EACH (op, ops) generalize_named_op(op);
  return true;
}

const PassDef generalize_named_ops_pass = {
    "linalg-generalize-named-ops", "Turns named linalg ops into linalg.generic.", .run = run_pass};
