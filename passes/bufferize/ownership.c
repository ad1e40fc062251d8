// A graph of the module's memrefs, with an edge wherever one may become another.
#include "passes/bufferize/ownership.h"

typedef struct Node Node;
typedef struct Edge {
  Node *node;
  struct Edge *next;
} Edge;

struct Node {
  Value *value;  // null for a function's result
  Edge *derived; // in its function, and from a function's result to those of its calls
  Edge *sources; // those edges reversed, and from each parameter to the calls' operands
  bool is_kept;  // the program frees or stores it
  bool is_owned, may_be_owned;
};

static bool is_memref(Value *value) { return value->type->kind == TYPE_MEMREF; }

static Node *get_nodes(Ownership *ownership, const void *key, int count) {
  if (!map_get(&ownership->nodes, key))
    map_set(&ownership->nodes, key, ARENA_NEW(&ownership->arena, Node, count));
  return map_get(&ownership->nodes, key);
}

static Node *get_node(Ownership *ownership, Value *value) {
  Node *node = get_nodes(ownership, value, 1);
  node->value = value;
  return node;
}

static Node *get_result_node(Ownership *ownership, Op *function, int result) {
  return get_nodes(ownership, function, func_get_type(function)->results.count) + result;
}

static void add_edge(Ownership *ownership, Edge **list, Node *node) {
  Edge *edge = ARENA_NEW(&ownership->arena, Edge, 1);
  *edge = (Edge){node, *list};
  *list = edge;
}

static void connect_nodes(Ownership *ownership, Node *from, Node *to) {
  add_edge(ownership, &from->derived, to);
  add_edge(ownership, &to->sources, from);
}

typedef VEC(Node *) NodeVec;

static Op *get_call_target(Ownership *ownership, Op *op) {
  return op->def == &func_call
             ? symbol_resolve(op, op_get_attr(op, "callee"), &ownership->pass->symbols)
             : nullptr;
}

// Whether it is a terminator whose operands go where no flow tells.
static bool is_opaque_exit(Op *op) {
  if (op->successors.count) return !op->def->flows;
  return op_has(op, TRAIT_TERMINATOR) && op->def != &func_return && !op_get_parent(op)->def->flows;
}

static bool is_stored_or_freed(Op *op, int index) {
  Value *operand = op_get_operand(op, index);
  return op_has_effect_on(op, operand, EFFECT_FREE) ||
         (!index && (op->def == &memref_store || op->def == &affine_store)) || is_opaque_exit(op);
}

static void add_operand_edges(Ownership *ownership, Op *op, int index, NodeVec *kept) {
  Node *node = get_node(ownership, op_get_operand(op, index));
  Op *callee = get_call_target(ownership, op);
  if (is_stored_or_freed(op, index)) vec_push(kept, node);
  if (callee && op_get_body(callee))
    add_edge(ownership, &get_node(ownership, op_get_body(callee)->args.items[index])->sources,
             node);
  if (op->def == &func_return)
    connect_nodes(ownership, node, get_result_node(ownership, op_get_parent(op), index));
  if (op->def->flows || op->def == &memref_load || op->def == &affine_load) return;
  FOR_EACH (result, op->results)
    if (is_memref(result) && !op_has_effect_on(op, result, EFFECT_ALLOCATE))
      connect_nodes(ownership, node, get_node(ownership, result));
}

static void add_edges(Ownership *ownership, Op *op, NodeVec *kept) {
  FOR_EACH (operand, op->operands)
    if (is_memref(operand)) add_operand_edges(ownership, op, operand_index, kept);
  Op *callee = get_call_target(ownership, op);
  FOR_EACH (result, op->results)
    if (callee && is_memref(result))
      connect_nodes(ownership, get_result_node(ownership, callee, result_index),
                    get_node(ownership, result));
  SCOPED FlowVec flows = {};
  if (op->def->flows) op->def->flows(op, &flows);
  FOR_EACH (flow, flows) {
    if (!is_memref(flow.to)) continue;
    Node *from = get_node(ownership, use_value(flow.from));
    connect_nodes(ownership, from, get_node(ownership, flow.to));
    // A reduction cannot carry a condition beside its value.
    if (op->def == &scf_parallel) vec_push(kept, from);
  }
}

// By convention, a function that the module does not control returns buffers that its caller owns.
static void collect_conventional(Ownership *ownership, Op *op, NodeVec *owned) {
  Op *function = op->def == &func_constant
                     ? symbol_resolve(op, op_get_attr(op, "value"), &ownership->pass->symbols)
                     : op;
  if (function->def == &func_func && (function != op || symbol_is_public(op) || !op_get_body(op)))
    FOR_EACH (result, func_get_type(function)->results)
      if (result->kind == TYPE_MEMREF)
        vec_push(owned, get_result_node(ownership, function, result_index));
  if (op->def == &memref_alloc || op->def == &memref_realloc || op->def == &bufferization_clone ||
      op->def == &func_call_indirect)
    FOR_EACH (result, op->results)
      if (is_memref(result)) vec_push(owned, get_node(ownership, result));
}

void ownership_analyze(Ownership *ownership, Op *root, const Map *buffers) {
  SCOPED NodeVec kept = {}, owned = {};
  WALK (op, root) {
    add_edges(ownership, op, &kept);
    if (!buffers) collect_conventional(ownership, op, &owned);
  }
  if (buffers)
    FOR_EACH (entry, *buffers) vec_push(&owned, get_node(ownership, (Value *)entry.key));
  while (kept.count) {
    Node *node = vec_pop(&kept);
    if (node->is_kept) continue;
    node->is_kept = true;
    for (Edge *edge = node->sources; edge; edge = edge->next) vec_push(&kept, edge->node);
  }
  FOR_EACH (node, owned) node->is_owned = !node->is_kept;
  while (owned.count) {
    Node *node = vec_pop(&owned);
    if (node->may_be_owned || node->is_kept) continue;
    node->may_be_owned = true;
    for (Edge *edge = node->derived; edge; edge = edge->next) {
      edge->node->is_owned |= !node->value;
      vec_push(&owned, edge->node);
    }
  }
}

void ownership_free(Ownership *ownership) {
  map_free(&ownership->nodes);
  arena_free(&ownership->arena);
}

bool is_owned(Ownership *ownership, Value *memref) {
  return is_memref(memref) && get_node(ownership, memref)->is_owned;
}

bool may_be_owned(Ownership *ownership, Value *memref) {
  return is_memref(memref) && get_node(ownership, memref)->may_be_owned;
}

bool returns_owned(Ownership *ownership, Op *function, int result) {
  return get_result_node(ownership, function, result)->may_be_owned;
}

static bool is_allocated_in(Block *block, Value *value) {
  return op_find_ancestor_in(value->op ? value->op : block_get_parent(value->block), block);
}

void collect_sources(Ownership *ownership, Value *memref, Block *block, Map *sources) {
  int next = sources->count;
  for (map_add(sources, memref); next < sources->count; next++) {
    Node *node = get_node(ownership, (Value *)sources->items[next].key);
    if (node->is_owned || !is_allocated_in(block, node->value)) continue;
    for (Edge *edge = node->sources; edge; edge = edge->next)
      if (edge->node->value && edge->node->may_be_owned) map_add(sources, edge->node->value);
  }
}
