// RUN: weft opt %s --affine-pipeline-data-transfer --remarks 2> %t | FileCheck %s
// RUN: FileCheck %s --check-prefix=REMARK < %t
// RUN: weft diff %s --affine-pipeline-data-transfer

// CHECK-LABEL: @in_place
// CHECK: memref.alloc() : memref<2x2xi32, 1>
// CHECK: affine.dma_start %arg0[2]
// CHECK-NEXT: affine.for %[[I:.*]] = 2 to 8 step 2
// CHECK: affine.dma_start %arg0[%[[I]] + 2]
// CHECK: }
// CHECK-NOT: affine.dma_start
// CHECK: affine.dma_wait
func.func @in_place(%m: memref<10xi32>, %seed: i32) -> i32 {
  %c2 = arith.constant 2 : index
  %buffer = memref.alloc() : memref<2xi32, 1>
  %tag = memref.alloc() : memref<1xi32>
  %r = affine.for %i = 2 to 10 step 2 iter_args(%sum = %seed) -> i32 {
    affine.dma_start %m[%i], %buffer[0], %tag[0], %c2 : memref<10xi32>, memref<2xi32, 1>, memref<1xi32>
    affine.dma_wait %tag[0], %c2 : memref<1xi32>
    %x = affine.load %buffer[1] : memref<2xi32, 1>
    affine.store %sum, %m[%i] : memref<10xi32>
    %next = arith.addi %sum, %x : i32
    affine.yield %next : i32
  }
  memref.dealloc %tag : memref<1xi32>
  memref.dealloc %buffer : memref<2xi32, 1>
  return %r : i32
}

// CHECK-LABEL: @unknown_trips
// CHECK: affine.if
// CHECK: affine.for
// CHECK: affine.if
func.func @unknown_trips(%m: memref<8xi32>, %out: memref<8xi32>, %n: index) {
  affine.for %i = 0 to min affine_map<()[s] -> (s, 8)>()[%n] {
    %c1 = arith.constant 1 : index
    %buffer = memref.alloc() : memref<1xi32, 1>
    %tag = memref.alloc() : memref<1xi32>
    affine.dma_start %m[%i], %buffer[0], %tag[0], %c1 : memref<8xi32>, memref<1xi32, 1>, memref<1xi32>
    affine.dma_wait %tag[0], %c1 : memref<1xi32>
    %x = affine.load %buffer[0] : memref<1xi32, 1>
    affine.store %x, %out[%i] : memref<8xi32>
    memref.dealloc %tag : memref<1xi32>
    memref.dealloc %buffer : memref<1xi32, 1>
  }
  return
}

// REMARK: line [[@LINE+9]] may write what the DMA at line [[@LINE+6]] fetches next
func.func @feeds_next(%m: memref<8xi32>) {
  %c1 = arith.constant 1 : index
  %buffer = memref.alloc() : memref<1xi32, 1>
  %tag = memref.alloc() : memref<1xi32>
  affine.for %i = 0 to 7 {
    affine.dma_start %m[%i], %buffer[0], %tag[0], %c1 : memref<8xi32>, memref<1xi32, 1>, memref<1xi32>
    affine.dma_wait %tag[0], %c1 : memref<1xi32>
    %x = affine.load %buffer[0] : memref<1xi32, 1>
    affine.store %x, %m[%i + 1] : memref<8xi32>
  }
  memref.dealloc %tag : memref<1xi32>
  memref.dealloc %buffer : memref<1xi32, 1>
  return
}
