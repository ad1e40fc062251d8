// RUN: weft opt %s --simplify-loop-bounds --mlir-print-local-scope | FileCheck %s
// RUN: weft diff %s --simplify-loop-bounds

// CHECK-LABEL: func @full_tiles
// CHECK-NOT: min
// CHECK-NOT: affine.if
// CHECK: affine.store
// CHECK-NOT: affine.for
// CHECK-NOT: affine.store
func.func @full_tiles(%a: memref<48xi32>, %x: i32, %y: i32) {
  affine.for %t = 0 to 48 step 12 {
    affine.for %i = affine_map<(t) -> (t)>(%t) to min affine_map<(t) -> (t + 12, 48)>(%t) step 6 {
      %end = affine.min affine_map<(t, i) -> (i + 6, t + 12, 48)>(%t, %i)
      affine.if affine_set<(t, i) : (t + 6 - i >= 0)>(%t, %i) {
        affine.store %x, %a[%i + 5] : memref<48xi32>
      } else {
        affine.store %y, %a[%i] : memref<48xi32>
      }
      affine.for %j = affine_map<(i) -> (i + 6)>(%i) to affine_map<(t) -> (t + 6)>(%t) {
        affine.store %y, %a[%j] : memref<48xi32>
      }
    }
  }
  return
}

// The last tile, and the last step of each, are partial.
// CHECK-LABEL: func @partial_tiles
// CHECK: to min
// CHECK: affine.if
// CHECK: affine.for
func.func @partial_tiles(%a: memref<64xi32>, %x: i32, %y: i32) {
  affine.for %t = 0 to 47 step 12 {
    affine.for %i = affine_map<(t) -> (t)>(%t) to min affine_map<(t) -> (t + 12, 47)>(%t) step 5 {
      affine.if affine_set<(t, i) : (t + 9 - i >= 0)>(%t, %i) {
        affine.store %x, %a[%i] : memref<64xi32>
      }
      affine.for %j = affine_map<(i) -> (i)>(%i) to affine_map<(t) -> (t + 1)>(%t) {
        affine.store %y, %a[%j + 1] : memref<64xi32>
      }
    }
  }
  return
}
