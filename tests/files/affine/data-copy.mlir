// RUN: weft opt %s --affine-data-copy-generate=generate-dma | FileCheck %s
// RUN: weft opt %s '--affine-data-copy-generate=fast-mem-capacity=1' | FileCheck %s --check-prefix=SMALL
// RUN: weft diff %s --affine-data-copy-generate=generate-dma
// RUN: weft diff %s '--affine-data-copy-generate=generate-dma fast-mem-space=0'
// RUN: weft diff %s '--affine-data-copy-generate=fast-mem-capacity=1'
// RUN: weft diff %s '--affine-data-copy-generate=generate-dma fast-mem-capacity=1' --affine-pipeline-data-transfer

// The output is overwritten, so it is only copied out.
// CHECK-LABEL: @strided
// CHECK: memref.alloc() : memref<4x3xf32, 1>
// CHECK: affine.dma_start %arg0[2, 5], %{{.*}}, %c12{{.*}}, %c8{{.*}}, %c3
// CHECK-NOT: affine.dma_start
// CHECK: affine.for
// CHECK: affine.dma_start %{{.*}}[0, 0], %arg1[0, 0]
func.func @strided(%in: memref<8x8xf32>, %out: memref<4x3xf32>) {
  affine.for %i = 0 to 4 {
    affine.for %j = 0 to 3 {
      %x = affine.load %in[%i + 2, %j + 5] : memref<8x8xf32>
      affine.store %x, %out[%i, %j] : memref<4x3xf32>
    }
  }
  return
}

// CHECK-LABEL: @sparse
// CHECK: affine.dma_start %arg0
// CHECK: affine.dma_start %{{.*}}, %arg0
func.func @sparse(%m: memref<4x4x10xf32>, %x: f32) {
  affine.for %i = 0 to 2 {
    affine.for %j = 0 to 3 {
      affine.store %x, %m[%i * 2, %j, %j * 3] : memref<4x4x10xf32>
    }
  }
  return
}

// CHECK-LABEL: @overlapping
// CHECK-NOT: memref.alloc
func.func @overlapping(%m: memref<7xf32>) {
  %tail = memref.subview %m[1] [6] [1] : memref<7xf32> to memref<6xf32, strided<[1], offset: 1>>
  affine.for %i = 0 to 6 {
    %x = affine.load %m[%i] : memref<7xf32>
    affine.store %x, %tail[%i] : memref<6xf32, strided<[1], offset: 1>>
  }
  return
}

// CHECK-LABEL: @partial_tile
// SMALL-LABEL: @partial_tile
// SMALL: affine.for %{{.*}} = 0 to 500 step 64
// SMALL-NEXT: memref.alloc() : memref<64xf64, 1>
// SMALL: affine.for %{{.*}} = 0 to min
func.func @partial_tile(%m: memref<500xf64>) {
  affine.for %t = 0 to 500 step 64 {
    affine.for %i = affine_map<(d) -> (d)>(%t) to min affine_map<(d) -> (d + 64, 500)>(%t) {
      %x = affine.load %m[%i] : memref<500xf64>
      %y = arith.mulf %x, %x : f64
      affine.store %y, %m[%i] : memref<500xf64>
    }
  }
  return
}

func.func @rows(%m: memref<6x100xf64>) {
  affine.for %i = 0 to 6 {
    affine.for %j = 0 to 100 {
      %x = affine.load %m[%i, %j] : memref<6x100xf64>
      %y = arith.mulf %x, %x : f64
      affine.store %y, %m[%i, %j] : memref<6x100xf64>
    }
  }
  return
}

// Writing back the gaps would undo what another thread puts there.
// CHECK-LABEL: @every_other
// CHECK-NOT: memref.alloc
func.func private @every_other(%m: memref<8xf32>, %first: index, %x: f32) {
  affine.for %i = 0 to 4 {
    affine.store %x, %m[%i * 2 + symbol(%first)] : memref<8xf32>
  }
  return
}

func.func @threads(%m: memref<8xf32>, %x: f32) {
  affine.parallel (%first) = (0) to (2) {
    func.call @every_other(%m, %first, %x) : (memref<8xf32>, index, f32) -> ()
  }
  return
}
