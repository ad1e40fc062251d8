// RUN: weft opt %s --affine-loop-unroll-jam=unroll-jam-factor=2 --remarks -o %t 2> %t.remarks
// RUN: FileCheck %s < %t
// RUN: FileCheck %s --check-prefix=REMARK < %t.remarks
// RUN: weft diff %s %t

// The outer sum takes the rows in order, so it stays exact.
// CHECK-LABEL: @sum
// CHECK: affine.for %{{.*}} = 0 to 4 step 2 iter_args
// CHECK: affine.for {{.*}} -> (f32, f32)
// CHECK-NOT: memref.alloca
// REMARK: unrolled and jammed
func.func @sum(%m: memref<5x3xf32>, %seed: f32) -> f32 {
  %r = affine.for %i = 0 to 5 iter_args(%all = %seed) -> (f32) {
    %row = affine.for %j = 0 to 3 iter_args(%part = %seed) -> (f32) {
      %x = affine.load %m[%i, %j] : memref<5x3xf32>
      %y = arith.addf %part, %x : f32
      affine.yield %y : f32
    }
    %next = arith.subf %row, %all : f32
    affine.yield %next : f32
  }
  return %r : f32
}

// CHECK-LABEL: @backwards
// CHECK-NOT: step 2
// REMARK: the 'affine.store' at line [[@LINE+5]] must come before the 'affine.load' at line [[@LINE+4]]
func.func @backwards(%m: memref<5x4xi32>) {
  affine.for %i = 0 to 4 {
    affine.for %j = 0 to 3 {
      %x = affine.load %m[%i, %j + 1] : memref<5x4xi32>
      affine.store %x, %m[%i + 1, %j] : memref<5x4xi32>
    }
  }
  return
}

// The same dependence, but between different groups.
// CHECK-LABEL: @far
// CHECK: step 2
func.func @far(%m: memref<6x4xi32>) {
  affine.for %i = 0 to 4 {
    affine.for %j = 0 to 3 {
      %x = affine.load %m[%i, %j + 1] : memref<6x4xi32>
      affine.store %x, %m[%i + 2, %j] : memref<6x4xi32>
    }
  }
  return
}
