// RUN: weft opt %s --lower-affine | FileCheck %s --implicit-check-not=_map

// CHECK: memref.dma_start
// CHECK: memref.dma_wait
func.func @copy(%source: memref<8xf32>, %destination: memref<8xf32, 1>, %tag: memref<1xi32>) {
  %count = arith.constant 4 : index
  affine.dma_start %source[2], %destination[0], %tag[0], %count : memref<8xf32>, memref<8xf32, 1>, memref<1xi32>
  affine.dma_wait %tag[0], %count : memref<1xi32>
  return
}
