// The example of docs/comparing.md.
// RUN: weft diff %s --canonicalize --affine-loop-tile=tile-size=2 --cse | FileCheck %s --check-prefix=OWN
// RUN: not weft diff %s --with mlir-opt --canonicalize --affine-loop-tile=tile-size=2 --cse --reduce -o %t | FileCheck %s
// REQUIRES: mlir-opt

// OWN: same:
// CHECK: different: @wave, argument 0
// CHECK: first pass that changes the result: affine-loop-tile=tile-size=2
// CHECK: reduced program:
// CHECK-NOT: arith.addi
func.func @wave(%m: memref<4x6xi32>) {
  %c100 = arith.constant 100 : i32
  affine.for %i = 0 to 3 {
    affine.for %j = 0 to 5 {
      %above = affine.load %m[%i, %j + 1] : memref<4x6xi32>
      %next = arith.addi %above, %c100 : i32
      affine.store %next, %m[%i + 1, %j] : memref<4x6xi32>
    }
  }
  return
}
