// RUN: weft opt %s --weft-optimize="cores=1 vector-bytes=32" | FileCheck %s
// RUN: weft diff %s -O3 --jit -e forces
// RUN: weft diff %s -O3 --jit -e overlapping

// Each lane has its own point and its own sums, so the loop over the other points accesses
// neither %f nor a row of %p that depends on the lane.
// CHECK-LABEL: func.func @forces
// CHECK: scf.for %{{.*}} step %c8
// CHECK: scf.for %[[J:.*]] = %c0 to %c64 step %c1
// CHECK-NOT: %arg1
// CHECK: memref.load %arg0[%[[J]], %c0]
// CHECK-NOT: %arg1
// CHECK: arith.divf {{.*}} : vector<8xf32>
// CHECK-NOT: %arg1
// CHECK: }
func.func @forces(%p: memref<64x2xf32>, %f: memref<64x2xf32>) {
  %one = arith.constant 1.0 : f32
  affine.for %i = 0 to 64 {
    affine.for %j = 0 to 64 {
      %xi = affine.load %p[%i, 0] : memref<64x2xf32>
      %xj = affine.load %p[%j, 0] : memref<64x2xf32>
      %yi = affine.load %p[%i, 1] : memref<64x2xf32>
      %yj = affine.load %p[%j, 1] : memref<64x2xf32>
      %dx = arith.subf %xj, %xi : f32
      %dy = arith.subf %yj, %yi : f32
      %product = arith.mulf %dx, %dy : f32
      %square = arith.mulf %product, %product : f32
      %distance = arith.addf %square, %one : f32
      %weight = arith.divf %one, %distance : f32
      %fx = affine.load %f[%i, 0] : memref<64x2xf32>
      %gx = arith.mulf %weight, %dx : f32
      %sx = arith.addf %fx, %gx : f32
      affine.store %sx, %f[%i, 0] : memref<64x2xf32>
      %fy = affine.load %f[%i, 1] : memref<64x2xf32>
      %gy = arith.mulf %weight, %dy : f32
      %sy = arith.addf %fy, %gy : f32
      affine.store %sy, %f[%i, 1] : memref<64x2xf32>
    }
  }
  return
}

// The element of %a that a lane updates is also read at another subscript, so it stays in memory.
func.func @overlapping(%a: memref<16x64xf32>, %b: memref<16x64xf32>) {
  affine.for %i = 0 to 16 {
    affine.for %j = 0 to 64 {
      %sum = affine.load %a[%i, 40] : memref<16x64xf32>
      %x = affine.load %b[%i, %j] : memref<16x64xf32>
      %next = arith.addf %sum, %x : f32
      affine.store %next, %a[%i, 40] : memref<16x64xf32>
      %y = affine.load %a[%i, %j] : memref<16x64xf32>
      affine.store %y, %b[%i, %j] : memref<16x64xf32>
    }
  }
  return
}
