// RUN: weft opt %s --weft-optimize="cores=2 parameters=min_parallel_ops:20000 vector-bytes=32 l2-bytes=32768" | FileCheck %s
// RUN: weft diff %s --weft-optimize="cores=2 parameters=min_parallel_ops:20000 l2-bytes=32768" --jit

// Each strip has a temporary of its own, with two more rows than the strip.
// CHECK-NOT: memref.alloc
// CHECK: scf.parallel
// CHECK: memref.alloc{{.*}} : memref<10x512xf32>
func.func @two_stages(%x: memref<258x513xf32>, %y: memref<256x512xf32>) {
  %t = memref.alloc() : memref<258x512xf32>
  affine.for %i = 0 to 258 {
    affine.for %j = 0 to 512 {
      %a = affine.load %x[%i, %j] : memref<258x513xf32>
      %b = affine.load %x[%i, %j + 1] : memref<258x513xf32>
      %sum = arith.addf %a, %b : f32
      affine.store %sum, %t[%i, %j] : memref<258x512xf32>
    }
  }
  affine.for %i = 0 to 256 {
    affine.for %j = 0 to 512 {
      %a = affine.load %t[%i, %j] : memref<258x512xf32>
      %b = affine.load %t[%i + 2, %j] : memref<258x512xf32>
      %sum = arith.addf %a, %b : f32
      affine.store %sum, %y[%i, %j] : memref<256x512xf32>
    }
  }
  memref.dealloc %t : memref<258x512xf32>
  return
}
