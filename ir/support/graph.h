// Directed graphs on the nodes 0 to `node_count` - 1.
#pragma once
#include "ir/support/vec.h"

typedef struct {
  int source, target;
} GraphEdge;
typedef SPAN(const GraphEdge) GraphEdges;
typedef VEC_OF(GraphEdge, GraphEdges) GraphEdgeVec;

// Writes the number of each node's strongly connected component to `components`, which has room
// for `node_count`, and returns the number of components. The numbering is a stable topological
// order: no edge leads to a lower number, and of the components whose predecessors are all
// numbered, the one with the lowest node is next. Takes O(edges + nodes * log(nodes)) time.
int graph_find_components(int node_count, GraphEdges edges, int *components);
