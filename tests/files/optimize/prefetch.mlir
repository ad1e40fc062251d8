// RUN: weft opt %s --weft-optimize="cores=1 vector-bytes=32 l2-bytes=32768" | FileCheck %s
// RUN: weft diff %s --weft-optimize="cores=1 l2-bytes=32768" --jit

// The scratch column keeps the loop over rows innermost. An iteration loads two cache lines of %a
// at an unknown alignment, which takes three prefetches.
// CHECK-LABEL: func.func @column_sweep
// CHECK-COUNT-3: memref.prefetch %arg0
// CHECK-NOT: memref.prefetch %arg0
// CHECK: memref.prefetch %arg1
func.func @column_sweep(%a: memref<100x256xf64>, %b: memref<100x256xf64>) {
  %column = memref.alloca() : memref<100xf64>
  affine.for %j = 0 to 256 {
    affine.for %i = 0 to 100 {
      %x = affine.load %a[%i, %j] : memref<100x256xf64>
      affine.store %x, %column[%i] : memref<100xf64>
    }
    affine.for %i = 1 to 100 {
      %x = affine.load %column[99 - %i] : memref<100xf64>
      %previous = affine.load %b[%i - 1, %j] : memref<100x256xf64>
      %sum = arith.addf %x, %previous : f64
      affine.store %sum, %b[%i, %j] : memref<100x256xf64>
    }
  }
  return
}
