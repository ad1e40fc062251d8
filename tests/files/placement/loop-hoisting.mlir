// RUN: weft opt %s --buffer-loop-hoisting | FileCheck %s
// RUN: weft diff %s --buffer-loop-hoisting

// CHECK-LABEL: @nest
// CHECK: %[[RUNS:.*]] = arith.cmpi slt, %c0, %arg0
// CHECK: %[[SIZE:.*]] = arith.select %[[RUNS]], %arg0
// CHECK-NEXT: %[[T:.*]] = memref.alloc(%[[SIZE]])
// CHECK-NEXT: affine.for
// CHECK-NEXT: memref.alloca(%
// CHECK-NEXT: affine.for
// CHECK: memref.dealloc %[[T]]
// CHECK-NEXT: return
func.func private @nest(%n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  affine.for %i = 1 to 3 {
    affine.for %j = 0 to 2 {
      %s = memref.alloca(%i) : memref<?xindex>
      scf.for %k = %c0 to %n step %c1 {
        %t = memref.alloc(%n) : memref<?xindex>
        memref.store %j, %t[%k] : memref<?xindex>
        %v = memref.load %t[%k] : memref<?xindex>
        vector.print %v : index
        memref.dealloc %t : memref<?xindex>
      }
    }
  }
  return
}

// CHECK-LABEL: @stays
// CHECK-NEXT: affine.for
// CHECK-NEXT: memref.alloc
// CHECK: affine.parallel
// CHECK-NEXT: memref.alloca
func.func private @stays(%m: memref<f32>) {
  %r = affine.for %i = 0 to 3 iter_args(%old = %m) -> memref<f32> {
    %new = memref.alloc() : memref<f32>
    memref.copy %old, %new : memref<f32> to memref<f32>
    affine.yield %new : memref<f32>
  }
  affine.parallel (%i) = (0) to (3) {
    %own = memref.alloca() : memref<f32>
  }
  return
}

func.func @main() {
  %some = arith.constant 2 : index
  %none = arith.constant -5 : index
  call @nest(%some) : (index) -> ()
  call @nest(%none) : (index) -> ()
  return
}
