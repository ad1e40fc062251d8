// RUN: weft opt %s --weft-optimize="cores=2 parameters=min_parallel_ops:20000 vector-bytes=32" | FileCheck %s
// RUN: weft diff %s --weft-optimize="cores=2 parameters=min_parallel_ops:20000" --jit

// The batch is just one block of rows, so the threads share the positions instead.
// CHECK-LABEL: func.func @batch_of_one_block
// CHECK: scf.parallel
// CHECK: arith.mulf {{.*}} : vector<8xf32>
func.func @batch_of_one_block(%x: memref<6x37x64xf32>, %w: memref<64x16xf32>, %y: memref<6x37x16xf32>) {
  affine.for %n = 0 to 6 {
    affine.for %p = 0 to 37 {
      affine.for %o = 0 to 16 {
        affine.for %c = 0 to 64 {
          %a = affine.load %x[%n, %p, %c] : memref<6x37x64xf32>
          %b = affine.load %w[%c, %o] : memref<64x16xf32>
          %sum = affine.load %y[%n, %p, %o] : memref<6x37x16xf32>
          %product = arith.mulf %a, %b : f32
          %next = arith.addf %sum, %product : f32
          affine.store %next, %y[%n, %p, %o] : memref<6x37x16xf32>
        }
      }
    }
  }
  return
}
