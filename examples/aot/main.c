// Calls a kernel through the header that `weft build` wrote.
#include "matvec.h"
#include <stdio.h>

int main() {
  double a[] = {1, 2, 3, 4, 5, 6}, x[] = {1, 2, 3}, y[] = {0, 0};
  _mlir_ciface_matvec(&(weft_memref_2d_f64){a, a, 0, {2, 3}, {3, 1}},
                      &(weft_memref_1d_f64){x, x, 0, {3}, {1}},
                      &(weft_memref_1d_f64){y, y, 0, {2}, {1}});
  printf("%g %g\n", y[0], y[1]);
}
