// Calls the functions of ahead-of-time.mlir through their header.
#include "kernels.h"
#include <stdio.h>
#include <stdlib.h>

static void show_fault(const char *file, int line, int column, const char *message) {
  printf("line %d: %s\n", line, message);
}

int32_t twice(int32_t n) { return 2 * n; }

int main(void) {
  float grid[2][3] = {{1, 2, 3}, {4, 5, 6}};
  weft_memref_2d_f32 matrix = {grid[0], grid[0], 0, {2, 3}, {3, 1}};
  weft_results_row_2esums results;
  _mlir_ciface_row_2esums(&results, &matrix, 5);
  printf("%d %g %g\n", results.result0, results.result1.aligned[0], results.result1.aligned[1]);
  free(results.result1.allocated);
  weft_fault_handler = show_fault;
  printf("%g\n", _mlir_ciface_element(&matrix, 2, 0));
  printf("%g\n", _mlir_ciface_element(&matrix, 0, 4));
  return 0;
}
