// The iterative algorithm of Cooper, Harvey and Kennedy, run once for each region with branches.
#include "ir/core/dominance.h"
#include "ir/core/op_def.h"

typedef struct Node Node;
typedef struct Edge {
  Node *from;
  struct Edge *next;
} Edge;

struct Node {
  Block *block;
  Edge *predecessors;
  Node *dominator;
  int position;    // in reverse post-order
  int first, size; // its subtree, as a range of a pre-order numbering of the dominator tree
  int numbered;    // how much of that range is assigned
};

void dominance_free(Dominance *dominance) {
  arena_free(&dominance->arena);
  map_free(&dominance->nodes);
}

static Blocks get_successors(Block *block) {
  return block->last ? block->last->successors : (Blocks){};
}

void region_collect_reverse_postorder(Region *region, BlockVec *blocks) {
  typedef struct {
    Block *block;
    int visited;
  } Frame;
  SCOPED VEC(Frame) stack = {};
  SCOPED BlockVec finished = {};
  SCOPED_MAP seen = {};
  if (region->first && map_add(&seen, region->first)) vec_push(&stack, (Frame){region->first});
  while (stack.count) {
    Blocks successors = get_successors(LAST(stack).block);
    if (LAST(stack).visited == successors.count) {
      vec_push(&finished, vec_pop(&stack).block);
      continue;
    }
    Block *next = successors.items[successors.count - ++LAST(stack).visited];
    if (next->region == region && map_add(&seen, next)) vec_push(&stack, (Frame){next});
  }
  while (finished.count) vec_push(blocks, vec_pop(&finished));
}

static Node *find_common_dominator(Node *a, Node *b) {
  while (a != b)
    if (a->position > b->position)
      a = a->dominator;
    else
      b = b->dominator;
  return a;
}

static void find_dominators(Node *nodes, int count) {
  for (bool changed = true; changed;) {
    changed = false;
    for (Node *node = nodes + 1; node < nodes + count; node++) {
      Node *common = nullptr;
      for (Edge *edge = node->predecessors; edge; edge = edge->next)
        if (edge->from == nodes || edge->from->dominator)
          common = common ? find_common_dominator(common, edge->from) : edge->from;
      changed |= node->dominator != common;
      node->dominator = common;
    }
  }
}

static void number_tree(Node *nodes, int count) {
  for (int i = count - 1; i > 0; i--) nodes[i].dominator->size += nodes[i].size;
  for (Node *node = nodes + 1; node < nodes + count; node++) {
    node->first = node->dominator->first + 1 + node->dominator->numbered;
    node->dominator->numbered += node->size;
  }
}

static void analyze_region(Dominance *dominance, Region *region) {
  SCOPED BlockVec blocks = {};
  region_collect_reverse_postorder(region, &blocks);
  Node *nodes = ARENA_NEW(&dominance->arena, Node, blocks.count);
  FOR_EACH (block, blocks) {
    nodes[block_index] = (Node){block, .position = block_index, .size = 1};
    map_set(&dominance->nodes, block, &nodes[block_index]);
  }
  FOR_EACH (block, blocks)
    FOR_EACH (successor, get_successors(block)) {
      if (successor->region != region) continue;
      Node *to = map_get(&dominance->nodes, successor);
      to->predecessors = arena_copy(&dominance->arena,
                                    &(Edge){&nodes[block_index], to->predecessors}, sizeof(Edge));
    }
  find_dominators(nodes, blocks.count);
  number_tree(nodes, blocks.count);
}

// Null for an unreachable block.
static Node *get_node(Dominance *dominance, Block *block) {
  if (map_add(&dominance->nodes, block->region)) analyze_region(dominance, block->region);
  return map_get(&dominance->nodes, block);
}

Block *get_immediate_dominator(Dominance *dominance, Block *block) {
  Node *node = block->prev ? get_node(dominance, block) : nullptr;
  return node ? node->dominator->block : nullptr;
}

bool block_is_reachable(Dominance *dominance, Block *block) {
  return !block->prev || get_node(dominance, block);
}

bool block_dominates(Dominance *dominance, Block *a, Block *b) {
  if (a == b || !a->prev) return true;
  Node *above = get_node(dominance, a), *below = get_node(dominance, b);
  return !below ||
         (above && above->first <= below->first && below->first < above->first + above->size);
}

bool op_dominates(Dominance *dominance, Op *a, Op *b) {
  b = a->block ? op_find_ancestor_in_region(b, a->block->region) : nullptr;
  if (!b) return false;
  return a->block == b->block ? op_is_before(a, b) : block_dominates(dominance, a->block, b->block);
}

bool value_dominates(Dominance *dominance, Value *value, Op *user) {
  Block *block = value_get_block(value);
  Op *ancestor = block ? op_find_ancestor_in_region(user, block->region) : nullptr;
  if (!ancestor) return false;
  if (!value->op || block != ancestor->block)
    return block_dominates(dominance, block, ancestor->block);
  // Nothing is known of an unregistered op, so its single block may be a graph.
  bool is_graph = op_has(block_get_parent(block), TRAIT_GRAPH_REGIONS | TRAIT_UNREGISTERED) &&
                  !block->prev && !block->next;
  return is_graph || op_is_before(value->op, ancestor);
}
