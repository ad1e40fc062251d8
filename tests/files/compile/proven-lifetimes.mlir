// Ordinary uses of buffers pay for no tracking.
// RUN: weft opt %s --insert-checks | FileCheck %s --implicit-check-not=weft.tracked --implicit-check-not=weft.buffer_info

memref.global "private" constant @table : memref<4xi32> = dense<[1, 2, 3, 4]>

func.func private @make(%source: memref<4xi32>) -> memref<4xi32> {
  %m = memref.alloc() : memref<4xi32>
  memref.copy %source, %m : memref<4xi32> to memref<4xi32>
  return %m : memref<4xi32>
}

// CHECK: @swap
func.func @swap(%out: memref<4xi32>, %n: index) {
  %table = memref.get_global @table : memref<4xi32>
  %a = call @make(%table) : (memref<4xi32>) -> memref<4xi32>
  %b = call @make(%table) : (memref<4xi32>) -> memref<4xi32>
  %last:2 = affine.for %i = 0 to %n iter_args(%from = %a, %to = %b) -> (memref<4xi32>, memref<4xi32>) {
    %temporary = memref.alloc() : memref<4xi32>
    memref.copy %from, %temporary : memref<4xi32> to memref<4xi32>
    memref.copy %temporary, %to : memref<4xi32> to memref<4xi32>
    memref.dealloc %temporary : memref<4xi32>
    affine.yield %to, %from : memref<4xi32>, memref<4xi32>
  }
  memref.copy %last#0, %out : memref<4xi32> to memref<4xi32>
  %base, %offset, %size, %stride = memref.extract_strided_metadata %a : memref<4xi32> -> memref<i32>, index, index, index
  memref.dealloc %base : memref<i32>
  memref.dealloc %b : memref<4xi32>
  return
}
