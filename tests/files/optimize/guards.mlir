// RUN: weft opt %s -O3 | FileCheck %s
// RUN: weft diff %s -O3 --jit -e one_iteration
// RUN: weft diff %s -O3 --jit -e overwritten

!matrix = memref<96x96xi32>

// The second store runs in one iteration of the fused loop, which is split there.
// CHECK-LABEL: func.func @one_iteration
func.func @one_iteration(%c: !matrix, %b: !matrix) {
  affine.for %i = 0 to 96 {
    affine.for %j = 0 to 96 {
      affine.for %k = 0 to affine_map<(i) -> (i)>(%i) {
        %x = affine.load %c[%k, %j] : !matrix
        %y = affine.load %c[%i, %k] : !matrix
        %s = arith.addi %x, %y : i32
        affine.store %s, %c[%k, %j] : !matrix
      }
      %x = affine.load %c[%i, %j] : !matrix
      %y = affine.load %b[%i, %j] : !matrix
      %p = arith.muli %x, %y : i32
      affine.store %p, %c[%i, %j] : !matrix
    }
  }
  return
}

// Only the last store to each element is left.
// CHECK-LABEL: func.func @overwritten
// CHECK-NOT: arith.muli {{.*}}i32
// CHECK: return
func.func @overwritten(%y: memref<96xi32>, %b: !matrix) {
  affine.for %i = 0 to 96 {
    affine.for %j = 0 to 96 {
      %x = affine.load %b[%i, %j] : !matrix
      %p = arith.muli %x, %x : i32
      affine.store %p, %y[%i] : memref<96xi32>
      %z = affine.load %b[%j, %i] : !matrix
      affine.store %z, %y[%i] : memref<96xi32>
    }
  }
  return
}
