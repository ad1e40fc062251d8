#include "ir/support/graph.h"
#include "tests/support/unit.h"
#include <stdlib.h>

enum { NODE_COUNT = 12 };

static void orders_ready_components_by_lowest_node(void **state) {
  const GraphEdge edges[] = {{3, 0}, {2, 4}, {4, 2}, {1, 1}};
  int components[5];
  assert_int_equal(graph_find_components(5, (GraphEdges){edges, COUNT_OF(edges)}, components), 4);
  assert_memory_equal(components, ((int[]){3, 0, 1, 2, 1}), sizeof components);
}

static void check_against_closure(GraphEdges edges) {
  bool reaches[NODE_COUNT][NODE_COUNT] = {};
  FOR_EACH (edge, edges) reaches[edge.source][edge.target] = true;
  for (int k = 0; k < NODE_COUNT; k++)
    for (int i = 0; i < NODE_COUNT; i++)
      for (int j = 0; j < NODE_COUNT; j++)
        reaches[i][j] |= i == j || (reaches[i][k] && reaches[k][j]);
  int components[NODE_COUNT];
  graph_find_components(NODE_COUNT, edges, components);
  for (int i = 0; i < NODE_COUNT; i++)
    for (int j = 0; j < NODE_COUNT; j++) {
      assert_int_equal(components[i] == components[j], reaches[i][j] && reaches[j][i]);
      if (reaches[i][j]) assert_true(components[i] <= components[j]);
    }
}

static void matches_transitive_closure(void **state) {
  unsigned seed = 1;
  for (int trial = 0; trial < 300; trial++) {
    SCOPED GraphEdgeVec edges = {};
    for (int i = 0; i < trial % 25; i++)
      vec_push(&edges, (GraphEdge){rand_r(&seed) % NODE_COUNT, rand_r(&seed) % NODE_COUNT});
    check_against_closure(edges.span);
  }
}

int main() {
  const struct CMUnitTest tests[] = {cmocka_unit_test(orders_ready_components_by_lowest_node),
                                     cmocka_unit_test(matches_transitive_closure)};
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
