// RUN: weft opt %s -O3 --remarks -o /dev/null 2>&1 | FileCheck %s
// RUN: weft diff %s -O3 --jit 37x3x3 37x3x3 37x3x3
// RUN: weft diff %s -O3 --jit 37x4x4 37x4x4 37x4x4
// RUN: weft diff %s -O3 --jit 37x4x4 37x4x5 37x5x4

!batch = memref<?x?x?xf32>

// CHECK-COUNT-3: a batch of small problems
// CHECK: is a contraction
func.func @multiply(%c: !batch, %a: !batch, %b: !batch) {
  linalg.batch_matmul ins(%a, %b : !batch, !batch) outs(%c : !batch)
  return
}
