// A parallel loop whose independence can be proven is optimized as the serial loop is.
// RUN: weft opt %s -O3 --remarks -o /dev/null 2>&1 | FileCheck %s
// RUN: weft diff %s -O3 --jit -e mirrored_product
// RUN: weft diff %s -O3 --jit -e narrow_product

// CHECK-NOT: an explicit parallel loop
func.func @mirrored_product(%c: memref<96x96xf64>, %a: memref<96x96xf64>) {
  affine.parallel (%i) = (0) to (96) {
    affine.parallel (%j) = (%i + 1) to (96) {
      affine.for %k = 0 to 96 {
        %x = affine.load %a[%k, %i] : memref<96x96xf64>
        %y = affine.load %a[%k, %j] : memref<96x96xf64>
        %z = affine.load %c[%i, %j] : memref<96x96xf64>
        %p = arith.mulf %x, %y : f64
        %s = arith.addf %z, %p : f64
        // CHECK: :[[@LINE+1]]:{{.*}} is a contraction
        affine.store %s, %c[%i, %j] : memref<96x96xf64>
      }
      %r = affine.load %c[%i, %j] : memref<96x96xf64>
      affine.store %r, %c[%j, %i] : memref<96x96xf64>
    }
  }
  return
}

func.func @narrow_product(%c: memref<64x64xi32>, %a: memref<64x64xi8>, %b: memref<64x64xi8>) {
  affine.parallel (%i, %j) = (0, 0) to (64, 64) {
    affine.for %k = 0 to 64 {
      %x = affine.load %a[%i, %k] : memref<64x64xi8>
      %y = affine.load %b[%k, %j] : memref<64x64xi8>
      %z = affine.load %c[%i, %j] : memref<64x64xi32>
      %u = arith.extsi %x : i8 to i32
      %v = arith.extsi %y : i8 to i32
      %p = arith.muli %u, %v : i32
      %s = arith.addi %z, %p : i32
      // CHECK: :[[@LINE+1]]:{{.*}} is a contraction
      affine.store %s, %c[%i, %j] : memref<64x64xi32>
    }
  }
  return
}

// Iterations that meet only for some %n keep their promise of independence.
func.func @shifted(%a: memref<?xf32>, %n: index) {
  // CHECK: :[[@LINE+1]]:{{.*}} an explicit parallel loop
  affine.parallel (%i) = (0) to (100000) {
    %x = affine.load %a[%i + symbol(%n)] : memref<?xf32>
    affine.store %x, %a[%i] : memref<?xf32>
  }
  return
}
