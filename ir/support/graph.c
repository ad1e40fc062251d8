#include "ir/support/graph.h"

// Adjacency lists, threaded through the indices of the edges. -1 ends a list.
typedef struct {
  IntVec first, next, neighbor;
} Adjacency;

static void append_repeated(IntVec *vec, int count, int64_t value) {
  for (int i = 0; i < count; i++) vec_push(vec, value);
}

static void free_adjacency(Adjacency *lists) {
  vec_free(&lists->first);
  vec_free(&lists->next);
  vec_free(&lists->neighbor);
}
#define SCOPED_ADJACENCY [[gnu::cleanup(free_adjacency)]] Adjacency

static Adjacency create_adjacency(int node_count) {
  Adjacency lists = {};
  append_repeated(&lists.first, node_count, -1);
  return lists;
}

static void add_edge(Adjacency *lists, int source, int target) {
  vec_push(&lists->next, lists->first.items[source]);
  lists->first.items[source] = lists->neighbor.count;
  vec_push(&lists->neighbor, target);
}

// Removes an edge from the list of `node` and returns its other end, or -1 if the list is empty.
static int pop_neighbor(Adjacency *lists, int64_t node) {
  int64_t edge = lists->first.items[node];
  if (edge < 0) return -1;
  lists->first.items[node] = lists->next.items[edge];
  return (int)lists->neighbor.items[edge];
}

// Appends in postorder the nodes reachable from `root` whose label is -1, and gives them `label`.
static void search_depth_first(Adjacency *lists, int root, int label, int *labels,
                               IntVec *postorder) {
  if (labels[root] >= 0) return;
  SCOPED IntVec stack = {};
  labels[root] = label;
  vec_push(&stack, root);
  while (stack.count) {
    int node = pop_neighbor(lists, LAST(stack));
    if (node < 0) {
      vec_push(postorder, vec_pop(&stack));
    } else if (labels[node] < 0) {
      labels[node] = label;
      vec_push(&stack, node);
    }
  }
}

// Kosaraju's algorithm. Labels each node with the lowest node of its component.
static void find_representatives(int node_count, GraphEdges edges, int *labels) {
  SCOPED_ADJACENCY successors = create_adjacency(node_count);
  SCOPED_ADJACENCY predecessors = create_adjacency(node_count);
  FOR_EACH (edge, edges) {
    add_edge(&successors, edge.source, edge.target);
    add_edge(&predecessors, edge.target, edge.source);
  }
  SCOPED IntVec postorder = {};
  for (int node = 0; node < node_count; node++) labels[node] = -1;
  for (int node = 0; node < node_count; node++)
    search_depth_first(&successors, node, 0, labels, &postorder);
  for (int node = 0; node < node_count; node++) labels[node] = -1;
  SCOPED IntVec members = {};
  while (postorder.count) {
    int lowest = (int)vec_pop(&postorder);
    members.count = 0;
    search_depth_first(&predecessors, lowest, 0, labels, &members);
    FOR_EACH (node, members) lowest = MIN(lowest, (int)node);
    FOR_EACH (node, members) labels[node] = lowest;
  }
}

static void heap_push(IntVec *heap, int value) {
  vec_push(heap, value);
  int i = heap->count - 1;
  for (; i && heap->items[(i - 1) / 2] > value; i = (i - 1) / 2)
    heap->items[i] = heap->items[(i - 1) / 2];
  heap->items[i] = value;
}

static int heap_pop_min(IntVec *heap) {
  int64_t *items = heap->items, min = items[0], last = vec_pop(heap);
  int i = 0;
  for (int child = 1; child < heap->count; i = child, child = 2 * i + 1) {
    if (child + 1 < heap->count && items[child + 1] < items[child]) child++;
    if (last <= items[child]) break;
    items[i] = items[child];
  }
  items[i] = last;
  return (int)min;
}

// Kahn's algorithm on the condensation numbers the representatives.
int graph_find_components(int node_count, GraphEdges edges, int *components) {
  if (node_count <= 0) return 0;
  find_representatives(node_count, edges, components);
  SCOPED_ADJACENCY successors = create_adjacency(node_count);
  SCOPED IntVec in_degrees = {};
  SCOPED IntVec numbers = {};
  SCOPED IntVec ready = {};
  append_repeated(&in_degrees, node_count, 0);
  append_repeated(&numbers, node_count, 0);
  FOR_EACH (edge, edges) {
    int source = components[edge.source], target = components[edge.target];
    if (source == target) continue;
    add_edge(&successors, source, target);
    in_degrees.items[target]++;
  }
  for (int node = 0; node < node_count; node++)
    if (components[node] == node && !in_degrees.items[node]) heap_push(&ready, node);
  int component_count = 0;
  while (ready.count) {
    int node = heap_pop_min(&ready);
    numbers.items[node] = component_count++;
    for (int target; (target = pop_neighbor(&successors, node)) >= 0;)
      if (--in_degrees.items[target] == 0) heap_push(&ready, target);
  }
  for (int node = 0; node < node_count; node++)
    components[node] = (int)numbers.items[components[node]];
  return component_count;
}
