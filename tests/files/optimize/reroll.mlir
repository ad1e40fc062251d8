// RUN: weft opt %s --weft-optimize="cores=1 vector-bytes=32" | FileCheck %s
// RUN: weft diff %s -O3

// CHECK-LABEL: @unrolled
// CHECK-NOT: vector.shuffle
// CHECK: arith.mulf {{.*}} : vector<8xf32>
// CHECK-NOT: vector.shuffle
// CHECK: return
func.func @unrolled(%x: memref<400xf32>, %y: memref<400xf32>, %a: f32) {
  affine.for %i = 2 to 300 step 3 {
    %x0 = affine.load %x[%i + 7] : memref<400xf32>
    %p0 = arith.mulf %x0, %a : f32
    affine.store %p0, %y[%i] : memref<400xf32>
    %x1 = affine.load %x[%i + 8] : memref<400xf32>
    %p1 = arith.mulf %x1, %a : f32
    affine.store %p1, %y[%i + 1] : memref<400xf32>
    %x2 = affine.load %x[%i + 9] : memref<400xf32>
    %p2 = arith.mulf %x2, %a : f32
    affine.store %p2, %y[%i + 2] : memref<400xf32>
  }
  return
}

// Each copy reads what the one before it has stored, and one subscript runs backwards.
func.func @recurrence(%x: memref<4x201xi32>, %y: memref<201xi32>) {
  affine.for %row = 0 to 4 {
    affine.for %i = affine_map<(row) -> (row)>(%row) to 100 {
      %x0 = affine.load %x[%row, 200 - 2 * %i] : memref<4x201xi32>
      %y0 = affine.load %y[2 * %i] : memref<201xi32>
      %s0 = arith.subi %x0, %y0 : i32
      affine.store %s0, %y[2 * %i + 1] : memref<201xi32>
      %x1 = affine.load %x[%row, 199 - 2 * %i] : memref<4x201xi32>
      %y1 = affine.load %y[2 * %i + 1] : memref<201xi32>
      %s1 = arith.subi %x1, %y1 : i32
      affine.store %s1, %y[2 * %i + 2] : memref<201xi32>
    }
  }
  return
}

// These only resemble copies: one uses a value of the other, or advances unevenly.
func.func @shared_value(%x: memref<200xi32>, %y: memref<200xi32>) {
  affine.for %i = 0 to 200 step 2 {
    %x0 = affine.load %x[%i] : memref<200xi32>
    %s0 = arith.muli %x0, %x0 : i32
    affine.store %s0, %y[%i] : memref<200xi32>
    %x1 = affine.load %x[%i + 1] : memref<200xi32>
    %s1 = arith.muli %x1, %x0 : i32
    affine.store %s1, %y[%i + 1] : memref<200xi32>
  }
  return
}

func.func @uneven(%x: memref<200xi32>, %y: memref<200xi32>) {
  affine.for %i = 0 to 200 step 4 {
    %x0 = affine.load %x[%i] : memref<200xi32>
    affine.store %x0, %y[%i] : memref<200xi32>
    %x1 = affine.load %x[%i + 1] : memref<200xi32>
    affine.store %x1, %y[%i + 2] : memref<200xi32>
  }
  return
}
