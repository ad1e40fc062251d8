// RUN: weft diff %s --weft-optimize="cores=2 vector-bytes=32" --remarks 2>&1 | FileCheck %s

// A float sum keeps its order, and an integer sum need not.
// CHECK-NOT: [[@LINE+7]]:{{.*}} vectorized reduction
// CHECK: [[@LINE+10]]:{{.*}} vectorized reduction
func.func @sums(%x: memref<500xf32>, %n: memref<500xi32>, %f: memref<1xf32>, %s: memref<1xi32>) {
  affine.for %i = 0 to 500 {
    %a = affine.load %x[%i] : memref<500xf32>
    %b = affine.load %f[0] : memref<1xf32>
    %c = arith.addf %b, %a : f32
    affine.store %c, %f[0] : memref<1xf32>
    %d = affine.load %n[%i] : memref<500xi32>
    %e = affine.load %s[0] : memref<1xi32>
    %g = arith.addi %e, %d : i32
    affine.store %g, %s[0] : memref<1xi32>
  }
  return
}

// Only some iterations of a loop run, and all of those count.
func.func @sum_with_gaps(%n: memref<500xi32>) -> i32 {
  %zero = arith.constant 0 : i32
  %sum = affine.for %i = 2 to 500 step 3 iter_args(%s = %zero) -> i32 {
    %a = affine.load %n[%i] : memref<500xi32>
    %t = arith.addi %s, %a : i32
    affine.yield %t : i32
  }
  %cell = memref.alloca() : memref<1xi32>
  affine.store %sum, %cell[0] : memref<1xi32>
  affine.for %i = 0 to 500 {
    affine.if affine_set<(d0) : (d0 mod 3 == 0)>(%i) {
      %a = affine.load %n[%i] : memref<500xi32>
      %b = affine.load %cell[0] : memref<1xi32>
      %c = arith.addi %a, %b : i32
      affine.store %c, %cell[0] : memref<1xi32>
    }
  }
  %result = affine.load %cell[0] : memref<1xi32>
  return %result : i32
}

// The values swap, so each load must come before the other's store.
func.func @swap(%a: memref<67xi32>, %b: memref<67xi32>) {
  affine.for %i = 0 to 67 {
    %x = affine.load %a[%i] : memref<67xi32>
    %y = affine.load %b[%i] : memref<67xi32>
    affine.store %y, %a[%i] : memref<67xi32>
    affine.store %x, %b[%i] : memref<67xi32>
  }
  return
}

// The last vector may not overlap the one before: the guarded update would happen twice.
func.func @guarded_update(%a: memref<67xi32>, %b: memref<67xi32>, %keep: memref<67xi1>) {
  affine.for %i = 0 to 67 {
    %k = affine.load %keep[%i] : memref<67xi1>
    scf.if %k {
      %x = affine.load %a[%i] : memref<67xi32>
      %y = arith.addi %x, %x : i32
      affine.store %y, %a[%i] : memref<67xi32>
      affine.store %x, %b[%i] : memref<67xi32>
    }
  }
  return
}

// The scratch row ends up with the last row's values.
func.func @scratch(%a: memref<40x40xi32>, %row: memref<40xi32>) {
  affine.for %i = 0 to 40 {
    affine.for %j = 0 to 40 {
      %x = affine.load %a[%i, 39 - %j] : memref<40x40xi32>
      affine.store %x, %row[%j] : memref<40xi32>
    }
    affine.for %j = 0 to 40 {
      %x = affine.load %row[%j] : memref<40xi32>
      affine.store %x, %a[%i, %j] : memref<40x40xi32>
    }
  }
  return
}

// Each row of this view starts one element after the row before.
func.func @overlapping_rows(%flat: memref<80xi32>) {
  %a = memref.reinterpret_cast %flat to offset: [0], sizes: [40, 40], strides: [1, 1]
      : memref<80xi32> to memref<40x40xi32, strided<[1, 1]>>
  affine.for %i = 0 to 39 {
    affine.for %j = 0 to 39 {
      %x = affine.load %a[%i + 1, %j] : memref<40x40xi32, strided<[1, 1]>>
      %y = arith.addi %x, %x : i32
      affine.store %y, %a[%i, %j + 1] : memref<40x40xi32, strided<[1, 1]>>
      %z = affine.load %a[%i + 1, %j] : memref<40x40xi32, strided<[1, 1]>>
      affine.store %z, %a[%i, %j] : memref<40x40xi32, strided<[1, 1]>>
    }
  }
  return
}

// The short outer loop is unrolled inside the vector loop, and its passes stay in order.
func.func @short_passes(%a: memref<16x17xi32>) {
  affine.for %t = 0 to 4 {
    affine.for %i = 0 to 16 {
      affine.for %j = 2 to 15 {
        %x = affine.load %a[%i, %j + 1] : memref<16x17xi32>
        %y = arith.muli %x, %x : i32
        affine.store %y, %a[%i, %j] : memref<16x17xi32>
      }
    }
  }
  return
}

// CHECK: same: 7 functions
