#include "frontend/compile/scalar_nests.h"
#include "ir/dialects/dialects.h"

enum { MAX_MODULE_OPS = 2000 };

// The versions that only calls which fail an entry test or a bounds test run.
static bool is_fallback(Op *op) {
  Op *parent = op_get_parent(op);
  Attr *role = op_get_attr(op, "weft.version");
  if (role)
    return role == attr_get_string(op_get_context(op), "general") ||
           role == attr_get_string(op_get_context(op), "copy");
  return op_is(parent, &scf_if) && op->block == op_get_body(parent) && op_get_block(parent, 1);
}

// A single loop may be the remainder of a vector loop, and has little to hoist.
static bool is_scalar_nest(Op *nest) {
  bool has_inner_loop = false;
  // A DMA becomes a scalar loop, which GCC turns into a call of memcpy.
  WALK (op, nest)
    if (op_is(op, &memref_dma_start) || op_is(op, &affine_dma_start)) return true;
  WALK (op, nest) {
    has_inner_loop |= op != nest && op_has(op, TRAIT_LOOP);
    if (op_is(op, &vector_load) || op_is(op, &vector_store)) return false;
  }
  return has_inner_loop;
}

bool has_scalar_nest(Module *module) {
  if (op_count_tree(module->root) > MAX_MODULE_OPS) return false;
  for (Op *op = module->root; op;) {
    bool is_skipped = is_fallback(op);
    if (!is_skipped && op_has(op, TRAIT_LOOP) && is_scalar_nest(op)) return true;
    op = (is_skipped || op_has(op, TRAIT_LOOP) ? walk_skip : walk_next)(op, module->root);
  }
  return false;
}
