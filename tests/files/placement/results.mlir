// RUN: weft opt %s --drop-equivalent-buffer-results | FileCheck %s --check-prefix=DROP
// RUN: weft opt %s --buffer-results-to-out-params | FileCheck %s --check-prefix=OUT
// RUN: weft opt %s --buffer-results-to-out-params='hoist-static-allocs add-result-attr' \
// RUN:   | FileCheck %s --check-prefix=HOIST
// RUN: weft diff %s --buffer-results-to-out-params --drop-equivalent-buffer-results
// RUN: weft diff %s --buffer-results-to-out-params=hoist-static-allocs

// DROP: @make(%arg0: memref<1xi32>) -> (memref<1xi32>, memref<1xi32>, memref<1xi32>)
// A copy of the parameter, or two of one buffer, would no longer share storage.
// OUT: @make(%arg0: memref<1xi32>, %arg1: memref<1xi32>) -> (memref<?xi32>, memref<1xi32>, memref<1xi32>)
// OUT: memref.copy %[[NEW:.*]], %arg1
// OUT-NEXT: memref.dealloc %[[NEW]]
// HOIST: %arg1: memref<1xi32> {bufferize.result}
// HOIST: memref.copy %arg0, %arg1
// HOIST-NOT: memref.dealloc
// HOIST: return
func.func private @make(%m: memref<1xi32>) -> (memref<?xi32>, memref<1xi32>, memref<1xi32>, memref<1xi32>) {
  %same = memref.cast %m : memref<1xi32> to memref<?xi32>
  %new = memref.alloc() : memref<1xi32>
  %twice = memref.alloc() : memref<1xi32>
  memref.copy %m, %new : memref<1xi32> to memref<1xi32>
  return %same, %new, %twice, %twice : memref<?xi32>, memref<1xi32>, memref<1xi32>, memref<1xi32>
}

func.func @main(%m: memref<1xi32>, %x: i32) -> (i32, i32) {
  %r:4 = call @make(%m) : (memref<1xi32>) -> (memref<?xi32>, memref<1xi32>, memref<1xi32>, memref<1xi32>)
  affine.store %x, %r#0[0] : memref<?xi32>
  affine.store %x, %r#2[0] : memref<1xi32>
  %old = affine.load %r#1[0] : memref<1xi32>
  %new = affine.load %r#3[0] : memref<1xi32>
  memref.dealloc %r#1 : memref<1xi32>
  memref.dealloc %r#2 : memref<1xi32>
  return %old, %new : i32, i32
}
