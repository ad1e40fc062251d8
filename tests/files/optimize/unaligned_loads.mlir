// RUN: weft opt %s --weft-optimize="cores=1 vector-bytes=64" | FileCheck %s
// RUN: weft opt %s --weft-optimize="cores=1 vector-bytes=32" | FileCheck %s --check-prefix=SHORT
// RUN: weft diff %s -e smooth --weft-optimize="vector-bytes=64"
// RUN: weft diff %s -e accumulate --size 203 --weft-optimize="vector-bytes=64"
// RUN: weft diff %s -e scratch --weft-optimize="vector-bytes=64"

// Four vectors of results take the four below them, one more at each end, and six shuffles.
// CHECK-LABEL: @smooth
// CHECK: scf.for %{{.*}} = %c8 to %c168 step %c32
// CHECK-COUNT-6: vector.load
// CHECK-NOT: vector.load
// CHECK: {{^}}    }
// SHORT-NOT: vector.shuffle
func.func @smooth(%x: memref<190xf64>, %y: memref<190xf64>) {
  affine.for %i = 1 to 189 {
    %left = affine.load %x[%i - 1] : memref<190xf64>
    %middle = affine.load %x[%i] : memref<190xf64>
    %right = affine.load %x[%i + 1] : memref<190xf64>
    %pair = arith.addf %left, %middle : f64
    %sum = arith.subf %pair, %right : f64
    affine.store %sum, %y[%i] : memref<190xf64>
  }
  return
}

// CHECK-LABEL: @accumulate
// CHECK-COUNT-3: vector.shuffle {{.*}} [2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17]
func.func @accumulate(%x: memref<?xf32>, %y: memref<?xf32>, %n: index) {
  affine.for %i = 0 to affine_map<()[n] -> (n - 2)>()[%n] {
    %near = affine.load %x[%i] : memref<?xf32>
    %far = affine.load %x[%i + 2] : memref<?xf32>
    %old = affine.load %y[%i] : memref<?xf32>
    %step = arith.subf %far, %near : f32
    %new = arith.addf %old, %step : f32
    affine.store %new, %y[%i] : memref<?xf32>
  }
  return
}

// Each lane gets its own scratch row, whose adjacent elements are then whole vectors.
func.func @scratch(%x: memref<9x256xf64>, %y: memref<256xf64>) {
  %row = memref.alloca() : memref<9xf64>
  affine.for %i = 0 to 256 {
    affine.for %k = 0 to 9 {
      %v = affine.load %x[%k, %i] : memref<9x256xf64>
      affine.store %v, %row[%k] : memref<9xf64>
    }
    affine.for %round = 0 to 3 {
      %first = affine.load %row[0] : memref<9xf64>
      %second = affine.load %row[1] : memref<9xf64>
      %last = affine.load %row[8] : memref<9xf64>
      %pair = arith.mulf %first, %second : f64
      %sum = arith.addf %pair, %last : f64
      affine.store %sum, %row[0] : memref<9xf64>
    }
    %result = affine.load %row[0] : memref<9xf64>
    affine.store %result, %y[%i] : memref<256xf64>
  }
  return
}
