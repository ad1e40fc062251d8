// RUN: weft opt %s --fold-memref-alias-ops | FileCheck %s
// RUN: weft opt %s --fold-memref-alias-ops=keep-linear | FileCheck %s --check-prefix=LINEAR
// RUN: weft diff %s --fold-memref-alias-ops

// CHECK-LABEL: @chain
// CHECK-NEXT: affine.for %[[I:.*]] = 0 to 3
// CHECK-NEXT: affine.store %arg1, %arg0[%[[I]] * 2 + 17]
func.func @chain(%m: memref<32xf32>, %x: f32) {
  %grid = memref.expand_shape %m [[0, 1]] output_shape [4, 8] : memref<32xf32> into memref<4x8xf32>
  %row = memref.subview %grid[2, 1] [1, 3] [1, 2] : memref<4x8xf32> to memref<3xf32, strided<[2], offset: 17>>
  %any = memref.cast %row : memref<3xf32, strided<[2], offset: 17>> to memref<?xf32, strided<[?], offset: ?>>
  affine.for %i = 0 to 3 {
    affine.store %x, %any[%i] : memref<?xf32, strided<[?], offset: ?>>
  }
  return
}

// CHECK-LABEL: @collapsed
// CHECK: affine.load %arg0[%[[I:.*]] floordiv 3, %[[I]] mod 3]
// CHECK: memref.store %{{.*}}, %arg1[
// LINEAR: memref.collapse_shape
func.func @collapsed(%m: memref<2x3xf32>, %out: memref<1x6xf32>) {
  %flat = memref.collapse_shape %m [[0, 1]] : memref<2x3xf32> into memref<6xf32>
  %column = memref.transpose %out (i, j) -> (j, i) : memref<1x6xf32> to memref<6x1xf32, strided<[1, 6]>>
  %c0 = arith.constant 0 : index
  affine.for %i = 0 to 6 {
    %x = affine.load %flat[%i] : memref<6xf32>
    memref.store %x, %column[%i, %c0] : memref<6x1xf32, strided<[1, 6]>>
  }
  return
}
