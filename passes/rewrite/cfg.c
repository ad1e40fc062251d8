#include "passes/rewrite/cfg.h"
#include "ir/core/dominance.h"
#include "ir/dialects/dialects.h"

// An incoming edge of a block.
typedef struct Edge {
  Op *branch;
  int successor;
  struct Edge *next;
} Edge;

// Changing one case's arguments copies those of all, so a large switch is left as it is.
enum { MAX_EDITED_CASES = 64 };

static bool is_editable(Op *op) {
  return op_is(op, &cf_br) || op_is(op, &cf_cond_br) ||
         (op_is(op, &cf_switch) && op->successors.count <= MAX_EDITED_CASES);
}

static void erase_unreachable(Region *region) {
  SCOPED_DOMINANCE dominance = {};
  SCOPED BlockVec unreachable = {};
  FOR_BLOCKS (block, region)
    if (!block_is_reachable(&dominance, block)) vec_push(&unreachable, block);
  FOR_EACH (block, unreachable) block_erase(block);
}

// Whether the block only branches to another, and its arguments have no other use.
static bool is_forwarding_block(Block *block) {
  if (!op_is(block->first, &cf_br) || block->first->successors.items[0] == block) return false;
  FOR_EACH (arg, block->args)
    FOR_USES (use, arg)
      if (use->user != block->first) return false;
  return true;
}

static void skip_forwarding_block(Op *branch, int successor) {
  Block *block = branch->successors.items[successor];
  if (!is_forwarding_block(block) || is_forwarding_block(block->first->successors.items[0])) return;
  SCOPED ValueVec arguments = {};
  FOR_EACH (value, block->first->operands)
    vec_push(&arguments, value->block == block
                             ? get_successor_operands(branch, successor).items[value->index]
                             : value);
  set_successor_operands(branch, successor, arguments.span);
  op_set_successor(branch, successor, block->first->successors.items[0]);
}

// The one value besides itself that an argument is ever given, or null.
static Value *find_unique_incoming_value(Value *arg, Edge *edges) {
  Value *only = nullptr;
  for (Edge *edge = edges; edge; edge = edge->next) {
    Value *value = get_successor_operands(edge->branch, edge->successor).items[arg->index];
    if (value == arg) continue;
    if (only && value != only) return nullptr;
    only = value;
  }
  return only;
}

static void drop_redundant_arguments(Block *block, Edge *edges) {
  bool has_unused = false;
  FOR_EACH (arg, block->args) {
    Value *only = find_unique_incoming_value(arg, edges);
    if (only) value_replace_uses(arg, only);
    has_unused |= !arg->first_use;
  }
  if (!has_unused) return;
  SCOPED IntVec kept = {};
  FOR_EACH (arg, block->args) vec_push(&kept, arg->first_use != nullptr);
  for (Edge *edge = edges; edge; edge = edge->next) {
    SCOPED ValueVec arguments = {};
    FOR_EACH (value, get_successor_operands(edge->branch, edge->successor))
      if (kept.items[value_index]) vec_push(&arguments, value);
    set_successor_operands(edge->branch, edge->successor, arguments.span);
  }
  for (int i = kept.count - 1; i >= 0; i--)
    if (!kept.items[i]) block_erase_arg(block, i);
}

static void merge_into_predecessor(Block *block, Op *branch) {
  FOR_OPS (op, block) op_move_before(op, branch);
  op_erase(branch);
  block_erase(block);
}

static void simplify_region(Region *region) {
  FOR_BLOCKS (block, region)
    for (int i = 0; is_editable(block->last) && i < block->last->successors.count; i++)
      skip_forwarding_block(block->last, i);
  erase_unreachable(region);
  SCOPED_ARENA arena = {};
  SCOPED_MAP edges = {}, opaque = {};
  SCOPED BlockVec blocks = {};
  region_collect_reverse_postorder(region, &blocks);
  FOR_EACH (block, blocks)
    FOR_EACH (successor, block->last->successors) {
      Edge edge = {block->last, successor_index, map_get(&edges, successor)};
      map_set(&edges, successor, arena_copy(&arena, &edge, sizeof edge));
      if (!is_editable(block->last)) map_add(&opaque, successor);
    }
  FOR_EACH (block, blocks) {
    Edge *edge = map_get(&edges, block);
    if (!edge || map_get(&opaque, block)) continue;
    drop_redundant_arguments(block, edge);
    if (!edge->next && op_is(edge->branch, &cf_br)) merge_into_predecessor(block, edge->branch);
  }
}

static void collect_execute_regions(Region *region, OpVec *ops) {
  FOR_BLOCKS (block, region)
    FOR_OPS (op, block)
      if (op_is(op, &scf_execute_region) && !op_get_attr(op, "no_inline")) vec_push(ops, op);
}

// Goes backwards, so that splitting a block moves each op once.
static void flatten_execute_regions(Region *region) {
  SCOPED OpVec ops = {};
  collect_execute_regions(region, &ops);
  while (ops.count) {
    Op *op = vec_pop(&ops);
    collect_execute_regions(op->regions.items[0], &ops);
    replace_by_blocks(op, op->regions.items[0], NO_VALUES, &scf_yield);
  }
}

bool simplify_branches(Op *root) {
  uint64_t version = root->module->version;
  WALK (op, root)
    FOR_EACH (region, op->regions) {
      if (op_is(op, &func_func) || op_is(op, &scf_execute_region)) flatten_execute_regions(region);
      if (region->first != region->last && !op_has(op, TRAIT_UNREGISTERED)) simplify_region(region);
    }
  return root->module->version != version;
}
