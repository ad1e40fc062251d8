// RUN: weft opt %s --affine-loop-tile=tile-size=4 --mlir-print-local-scope | FileCheck %s
// RUN: weft opt %s --affine-loop-tile="tile-size=4 separate" | FileCheck %s --check-prefix=SEPARATE
// RUN: weft diff %s --affine-loop-tile="tile-size=4 separate"
// RUN: weft diff %s --affine-loop-tile=tile-size=4 --affine-loop-tile=tile-size=2
// RUN: weft diff %s --affine-loop-skew=factor=3 --affine-loop-tile=tile-size=2

// The generated loops have the strides and labels of the source, and no guards.
// CHECK-LABEL: @strided
// CHECK-NEXT: affine.for %[[I:.*]] = 0 to 64 step 32 {
// CHECK-NEXT: affine.for %[[J:.*]] = 1 to 64 step 8 {
// CHECK-NEXT: affine.for {{.*}}(d0 + 32)>(%[[I]]) step 8 {
// CHECK-NEXT: affine.for {{.*}}(%[[J]]) step 2 {
// CHECK-NEXT: affine.store
// CHECK-NEXT: } {weft.label = "j"}
// CHECK-NEXT: }
// CHECK-NEXT: } {weft.label = "j.tile"}
func.func @strided(%a: memref<64x64xf32>, %x: f32) {
  affine.for %i = 0 to 64 step 8 {
    affine.for %j = 1 to 64 step 2 {
      affine.store %x, %a[%i, %j] : memref<64x64xf32>
    } {weft.label = "j"}
  }
  return
}

// CHECK-LABEL: @semi_affine
// CHECK-NEXT: affine.for {{.*}} step 4 {
// CHECK-NEXT: affine.for {{.*}}(s0 * s1){{.*}} step 4 {
// SEPARATE-LABEL: @semi_affine
// SEPARATE: affine.if
// SEPARATE-NOT: min
// SEPARATE: } else {
func.func @semi_affine(%a: memref<?x?xf32>, %x: f32, %n: index, %m: index) {
  affine.for %i = 0 to %n {
    affine.for %j = 0 to affine_map<()[m, n] -> (m * n)>()[%m, %n] {
      affine.store %x, %a[%i, %j] : memref<?x?xf32>
    }
  }
  return
}

// A band of one iteration keeps all its loops.
// CHECK-LABEL: @single_iteration
// CHECK-COUNT-4: affine.for
func.func @single_iteration(%a: memref<1x1xf32>, %x: f32) {
  affine.for %i = 0 to 1 {
    affine.for %j = 0 to 1 {
      affine.store %x, %a[%i, %j] : memref<1x1xf32>
    }
  }
  return
}
