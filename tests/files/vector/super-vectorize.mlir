// RUN: weft opt %s --affine-super-vectorize='virtual-vector-size=4 vectorize-reductions' > %t
// RUN: FileCheck %s < %t
// RUN: weft diff %s %t
// RUN: weft opt %s --affine-super-vectorize=virtual-vector-size=2,4 > %t
// RUN: FileCheck %s --check-prefix=TWO < %t
// RUN: weft diff %s %t
// RUN: weft opt %s --affine-super-vectorize=virtual-vector-size=2,2,4 > %t
// RUN: grep 'vector<2x2x4xindex>' %t
// RUN: weft diff %s %t
// RUN: not weft opt %s --affine-super-vectorize=virtual-vector-size=0 2>&1 | grep 'positive sizes'

// The innermost loop carries a sum, so those around it go in lanes.
// CHECK-LABEL: @product
// CHECK: affine.for %{{.*}} = 0 to 7 step 4
// CHECK-NEXT: affine.for %{{.*}} = 0 to 3 {
// CHECK: vector.create_mask
// TWO-LABEL: @product
// TWO: arith.mulf {{.*}} : vector<2x4xf32>
func.func @product(%a: memref<5x3xf32>, %b: memref<3x7xf32>, %c: memref<5x7xf32>) {
  affine.for %i = 0 to 5 {
    affine.for %j = 0 to 7 {
      affine.for %k = 0 to 3 {
        %x = affine.load %a[%i, %k] : memref<5x3xf32>
        %y = affine.load %b[%k, %j] : memref<3x7xf32>
        %z = affine.load %c[%i, %j] : memref<5x7xf32>
        %p = arith.mulf %x, %y : f32
        %s = arith.addf %z, %p : f32
        affine.store %s, %c[%i, %j] : memref<5x7xf32>
      }
    }
  }
  return
}

// CHECK-LABEL: @positions
// CHECK: arith.constant dense<[0, 1, 2, 3]> : vector<4xindex>
func.func @positions(%m: memref<3x4x5xindex>) {
  affine.for %i = 0 to 3 {
    affine.for %j = 0 to 4 {
      affine.for %k = 0 to 5 {
        %n = affine.apply affine_map<(i, j, k) -> (i * 20 + j * 5 + k)>(%i, %j, %k)
        affine.store %n, %m[%i, %j, %k] : memref<3x4x5xindex>
      }
    }
  }
  return
}

// CHECK-LABEL: @reduction
// CHECK: arith.select
// CHECK: vector.reduction <mul>, %{{.*}}, %arg1
func.func @reduction(%m: memref<8xi32>, %seed: i32) -> i32 {
  %r = affine.for %i = 1 to 8 iter_args(%total = %seed) -> (i32) {
    %x = affine.load %m[%i] : memref<8xi32>
    %y = arith.muli %total, %x : i32
    affine.yield %y : i32
  }
  return %r : i32
}

// An ordered sum, a recurrence, and a division that the spare lanes would do by zero.
// CHECK-LABEL: @refused
// CHECK-NOT: vector<
func.func @refused(%f: memref<8xf32>, %m: memref<8xi32>, %seed: f32) -> f32 {
  %r = affine.for %i = 0 to 8 iter_args(%total = %seed) -> (f32) {
    %x = affine.load %f[%i] : memref<8xf32>
    %y = arith.addf %total, %x : f32
    affine.yield %y : f32
  }
  affine.for %i = 0 to 7 {
    %x = affine.load %f[%i] : memref<8xf32>
    affine.store %x, %f[%i + 1] : memref<8xf32>
  }
  affine.for %i = 0 to 7 {
    %x = affine.load %m[%i] : memref<8xi32>
    %y = arith.divui %x, %x : i32
    affine.store %y, %m[%i] : memref<8xi32>
  }
  return %r : f32
}
