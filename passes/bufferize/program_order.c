#include "passes/bufferize/program_order.h"
#include "ir/core/dominance.h"
#include "ir/dialects/dialects.h"

static int get_first_number(const ProgramOrder *program_order, Block *block) {
  return program_order_get_interval(program_order, block->first).first;
}

// The number of the last op from which branches may lead to the block, or of its own last op.
static int get_live_range_end(const ProgramOrder *program_order, Block *block) {
  return (int)POINTER_TO_INT(map_get(&program_order->live_range_ends, block));
}

// A back edge extends the live ranges of all blocks that it spans, and later back edges into those
// extend them further.
static void record_live_range_ends(ProgramOrder *program_order, Blocks blocks) {
  int end = -1, earliest_target = INT32_MAX;
  for (int i = blocks.count - 1; i >= 0; i--) {
    Block *block = blocks.items[i];
    int last = program_order_get_interval(program_order, block->last).last;
    if (last < earliest_target) end = last;
    map_set(&program_order->live_range_ends, block, INT_TO_POINTER(end));
    FOR_EACH (successor, block->last->successors)
      earliest_target = MIN(earliest_target, get_first_number(program_order, successor));
  }
}

static void record_region(ProgramOrder *program_order, Region *region) {
  SCOPED BlockVec blocks = {};
  SCOPED_MAP reachable = {};
  if (region->first) region_collect_reverse_postorder(region, &blocks);
  bool has_branches = region->first != region->last;
  if (has_branches) {
    FOR_EACH (block, blocks) map_add(&reachable, block);
    FOR_BLOCKS (block, region)
      if (!map_get(&reachable, block)) vec_push(&blocks, block);
  }
  FOR_EACH (block, blocks)
    FOR_OPS (op, block)
      if (op->def != &func_func) program_order_compute(program_order, op);
  if (has_branches) record_live_range_ends(program_order, blocks.span);
  program_order->has_branches |= has_branches;
}

void program_order_compute(ProgramOrder *program_order, Op *root) {
  int number = program_order->ops.count;
  vec_push(&program_order->ops, root);
  vec_push(&program_order->lasts, number);
  map_set(&program_order->numbers, root, INT_TO_POINTER(number));
  FOR_EACH (region, root->regions) record_region(program_order, region);
  program_order->lasts.items[number] = program_order->ops.count - 1;
}

void program_order_free(ProgramOrder *program_order) {
  vec_free(&program_order->ops);
  vec_free(&program_order->lasts);
  map_free(&program_order->numbers);
  map_free(&program_order->live_range_ends);
}

Extent program_order_get_interval(const ProgramOrder *program_order, Op *op) {
  int number = (int)POINTER_TO_INT(map_get(&program_order->numbers, op));
  return (Extent){number, (int)program_order->lasts.items[number]};
}

Extent program_order_get_live_range(const ProgramOrder *program_order, const Use *use) {
  Value *value = use_value(use);
  Block *block = value_get_block(value);
  Op *user = op_find_ancestor_in_region(use->user, block->region);
  int first = value->op ? program_order_get_interval(program_order, value->op).last + 1
                        : get_first_number(program_order, block);
  return (Extent){first, user->block == block ? program_order_get_interval(program_order, user).last
                                              : get_live_range_end(program_order, user->block)};
}

// Whether branches lead from the end of `from` to the start of `to` without entering `avoided`.
static bool branches_reach(const ProgramOrder *program_order, Block *from, Block *to,
                           Block *avoided) {
  SCOPED BlockVec pending = {};
  SCOPED_MAP seen = {};
  vec_append(&pending, from->last->successors);
  while (pending.count) {
    Block *block = vec_pop(&pending);
    if (block == avoided ||
        get_first_number(program_order, block) > get_live_range_end(program_order, to) ||
        !map_add(&seen, block))
      continue;
    if (block == to) return true;
    if (block->last) vec_append(&pending, block->last->successors);
  }
  return false;
}

// Whether at most one of the op's regions runs, once.
static bool runs_once(Op *op) {
  return !op_has(op, TRAIT_LOOP | TRAIT_UNREGISTERED) &&
         op_has(op, TRAIT_NESTED_EFFECTS | TRAIT_PURE);
}

// For two ops of which one is or contains the other.
static bool overlap_in_time(Op *op, Op *user) {
  // A loop has read its inits before its body runs.
  bool reads_first = user->def->flows && op != user;
  return op_contains(op, user) || (op_contains(user, op) && !reads_first);
}

Precedence program_order_get_precedence(const ProgramOrder *program_order, Op *op, const Use *use) {
  Value *value = use_value(use);
  Block *defining_block = value_get_block(value);
  Op *outermost = op_find_ancestor_in_region(op, defining_block->region);
  if (!outermost ||
      (value->op && outermost->block == defining_block && !op_is_before(value->op, outermost)))
    return NEVER_BETWEEN;
  bool is_earlier = overlap_in_time(op, use->user);
  for (Op *level = op;; level = op_get_parent(level)) {
    Op *user = op_find_ancestor_in_region(use->user, level->block->region);
    if (user && branches_reach(program_order, level->block, user->block, defining_block)) {
      if (branches_reach(program_order, user->block, level->block, defining_block))
        return EARLIER_ITERATION;
      is_earlier = true;
    }
    is_earlier |= user && user->block == level->block && op_is_before(level, user);
    if (level == outermost) return is_earlier ? EARLIER : NEVER_BETWEEN;
    Op *parent = op_get_parent(level);
    if (!runs_once(parent) && parent != use->user && op_contains(parent, use->user))
      return EARLIER_ITERATION;
  }
}
