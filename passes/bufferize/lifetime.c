#include "ir/core/dominance.h"
#include "ir/dialects/memref/memref.h"
#include "passes/analysis/alias.h"
#include "passes/bufferize/placement.h"

Lifetime lifetime_compute(Value *allocation) {
  Lifetime lifetime = {};
  memref_trace(allocation, &lifetime.holders, &lifetime.escapes);
  FOR_EACH (holder, lifetime.holders)
    FOR_USES (use, holder)
      if (op_has_effect_on(use->user, holder, EFFECT_FREE)) vec_push(&lifetime.frees, use->user);
  return lifetime;
}

void lifetime_free(Lifetime *lifetime) {
  vec_free(&lifetime->holders);
  vec_free(&lifetime->escapes);
  vec_free(&lifetime->frees);
}

bool lifetime_has_only_direct_deallocs(const Lifetime *lifetime) {
  FOR_EACH (op, lifetime->frees)
    if (!op_is(op, &memref_dealloc) ||
        memref_get_base(op_get_operand(op, 0)) != lifetime->holders.items[0])
      return false;
  return true;
}

// Every cycle through a block has a branch from it or a later block to it or an earlier one.
static void find_cyclic_in_region(Region *region, Map *cyclic) {
  SCOPED BlockVec blocks = {};
  SCOPED_MAP positions = {};
  region_collect_reverse_postorder(region, &blocks);
  FOR_EACH (block, blocks) map_set(&positions, block, INT_TO_POINTER(block_index));
  intptr_t earliest = blocks.count;
  while (blocks.count) {
    Block *block = vec_pop(&blocks);
    FOR_EACH (successor, block->last->successors)
      earliest = MIN(earliest, POINTER_TO_INT(map_get(&positions, successor)));
    if (earliest <= blocks.count) map_add(cyclic, block);
  }
}

void find_cyclic_blocks(Op *root, Map *blocks) {
  WALK (op, root)
    FOR_EACH (region, op->regions)
      if (region->first != region->last) find_cyclic_in_region(region, blocks);
}
