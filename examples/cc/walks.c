// Sums the weights of the walks of length two between the nodes of a graph: a matrix product.
#include <stdio.h>

enum { NODE_COUNT = 600 };

static double edges[NODE_COUNT][NODE_COUNT], walks[NODE_COUNT][NODE_COUNT];

static void square_matrix(int n, double product[n][n], double factor[n][n]) {
#pragma scop
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++) product[i][j] += factor[i][k] * factor[k][j];
#pragma endscop
}

int main(void) {
  for (int i = 0; i < NODE_COUNT; i++)
    for (int j = 0; j < NODE_COUNT; j++) edges[i][j] = 1.0 / (1 + (i * 7 + j) % 13);
  square_matrix(NODE_COUNT, walks, edges);
  printf("%.17g %.17g\n", walks[0][1], walks[NODE_COUNT - 1][5]);
}
