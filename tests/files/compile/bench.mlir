// RUN: weft bench %s --time 1 --size 20 | FileCheck %s
// RUN: weft bench %s --time 1 --size 20 --general | not grep specialized

// CHECK: @scale
// CHECK-NEXT: best time GFLOP/s calls compile
// CHECK-NEXT: before
// CHECK-NEXT: after
// CHECK-NEXT: speed-up {{[0-9.]+}}x
// CHECK-NEXT: specialized for the sizes
func.func @scale(%a: memref<?xf32>, %n: index, %factor: f32) {
  vector.print %n : index
  affine.for %i = 0 to %n {
    %x = affine.load %a[%i] : memref<?xf32>
    %y = arith.mulf %x, %factor : f32
    affine.store %y, %a[%i] : memref<?xf32>
  }
  return
}
