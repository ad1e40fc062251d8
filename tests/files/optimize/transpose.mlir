// RUN: weft opt %s --weft-optimize="cores=1 vector-bytes=32" | FileCheck %s
// RUN: weft diff %s --weft-optimize="vector-bytes=16"
// RUN: weft diff %s --weft-optimize="vector-bytes=64"
// RUN: not weft opt %s --weft-optimize="vector-bytes=7" 2>&1 | FileCheck %s --check-prefix=BAD

// Whole rows are loaded and stored, and no element goes by itself.
// CHECK-NOT: memref.load
// CHECK: vector.load
// CHECK: vector.shuffle
// CHECK: vector.store
// CHECK-NOT: memref.load
// BAD: vectors of 16, 32 or 64 bytes
func.func @transpose(%x: memref<32x48xf32>, %y: memref<48x32xf32>) {
  affine.for %i = 0 to 32 {
    affine.for %j = 0 to 48 {
      %v = affine.load %x[%i, %j] : memref<32x48xf32>
      affine.store %v, %y[%j, %i] : memref<48x32xf32>
    }
  }
  return
}
