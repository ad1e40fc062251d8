// RUN: weft opt %s --weft-optimize=versions=0 | FileCheck %s
// RUN: weft diff %s -O3 --no-overlap

// CHECK-LABEL: @recurrence
// CHECK:       memref.load %arg0[%c0]
// CHECK:       scf.for
// CHECK-NOT:   memref.load %arg0
// CHECK:       return
func.func @recurrence(%b: memref<?xf32>, %a: memref<?xf32>, %n: index) {
  affine.for %i = 1 to %n {
    %previous = affine.load %b[%i - 1] : memref<?xf32>
    %x = affine.load %a[%i] : memref<?xf32>
    %sum = arith.addf %previous, %x : f32
    affine.store %sum, %b[%i] : memref<?xf32>
  }
  return
}

// The second store may overwrite the element before the next iteration loads it.
// CHECK-LABEL: @overwritten
// CHECK:       scf.for
// CHECK:       memref.load %arg0
func.func @overwritten(%b: memref<100xf32>, %x: f32) {
  affine.for %i = 1 to 100 {
    %previous = affine.load %b[%i - 1] : memref<100xf32>
    %sum = arith.addf %previous, %x : f32
    affine.store %sum, %b[%i] : memref<100xf32>
    affine.store %x, %b[99 - %i] : memref<100xf32>
  }
  return
}
