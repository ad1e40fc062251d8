// RUN: weft diff %s --cse | FileCheck %s --check-prefix=APART
// RUN: not weft diff %s --cse --overlap=0,1,2 | FileCheck %s
// RUN: not weft diff %s --cse --overlap=0,1,2 --jit | FileCheck %s

// APART: same: 1 function on 10 inputs, bit for bit{{$}}
// CHECK: error: the arguments of a `weft.disjoint` function overlap
// CHECK: trouble: nothing could be compared
func.func @copy(%from: memref<4xf32>, %to: memref<4xf32>) attributes {weft.disjoint} {
  %v = affine.load %from[3] : memref<4xf32>
  affine.store %v, %to[0] : memref<4xf32>
  return
}
