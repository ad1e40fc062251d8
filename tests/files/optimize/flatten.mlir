// RUN: weft opt %s --weft-optimize="cores=1 vector-bytes=32" | FileCheck %s
// RUN: weft diff %s -O3

// The channels of adjacent pixels share a vector, though a later nest reads just one channel.
// CHECK-LABEL: @channels
// CHECK: vector.load {{.*}} : memref<9x126xf32>, vector<8xf32>
func.func @channels(%x: memref<9x42x3xf32>, %y: memref<9x40x3xf32>, %green: memref<40xf32>) {
  affine.for %i = 0 to 9 {
    affine.for %j = 1 to 40 {
      affine.for %c = 0 to 3 {
        %a = affine.load %x[%i, %j, %c] : memref<9x42x3xf32>
        %b = affine.load %x[%i, %j + 2, %c] : memref<9x42x3xf32>
        %s = arith.addf %a, %b : f32
        affine.store %s, %y[%i, %j, %c] : memref<9x40x3xf32>
      }
    }
  }
  affine.for %j = 0 to 40 {
    %g = affine.load %y[4, %j, 1] : memref<9x40x3xf32>
    affine.store %g, %green[%j] : memref<40xf32>
  }
  return
}

// A weight for each channel needs the channel's own counter, so each channel gets its own vector.
// CHECK-LABEL: @weighted
// CHECK-COUNT-3: arith.mulf {{.*}} : vector<8xf32>
// CHECK-NOT: memref.store
// CHECK: vector.store {{.*}} : memref<120xf32>, vector<24xf32>
func.func @weighted(%x: memref<40x3xf32>, %w: memref<3xf32>) {
  affine.for %j = 0 to 40 {
    affine.for %c = 0 to 3 {
      %a = affine.load %x[%j, %c] : memref<40x3xf32>
      %b = affine.load %w[%c] : memref<3xf32>
      %s = arith.mulf %a, %b : f32
      affine.store %s, %x[%j, %c] : memref<40x3xf32>
    }
  }
  return
}
