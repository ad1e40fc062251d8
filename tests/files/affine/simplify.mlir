// RUN: weft opt %s --affine-simplify-structures | FileCheck %s
// RUN: weft diff %s --affine-simplify-structures

// CHECK-LABEL: @sets
// CHECK: affine.for
// CHECK-NEXT: affine.for
// CHECK-NEXT: affine.store %{{.*}}[1]
// CHECK-NEXT: affine.if
// CHECK-NEXT: affine.store %{{.*}}[2]
func.func @sets(%m: memref<3xindex>) {
  affine.for %i = -9 to 9 {
    affine.for %j = affine_map<(d) -> (d)>(%i) to 9 {
      affine.if affine_set<(a, b) : (a * 2 - b * 2 + 1 == 0)>(%i, %j) {
        affine.store %i, %m[0] : memref<3xindex>
      }
      affine.if affine_set<(a, b) : (b - a >= 0)>(%i, %j) {
        affine.store %i, %m[(%i floordiv 4) * 4 + %i mod 4 - %i + 1] : memref<3xindex>
      } else {
        affine.store %j, %m[0] : memref<3xindex>
      }
      affine.if affine_set<(a) : (a mod 4 - 3 == 0, -a >= 0)>(%i) {
        affine.store %i, %m[2] : memref<3xindex>
      }
    }
  }
  return
}
