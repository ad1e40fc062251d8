// RUN: weft opt %s --affine-loop-normalize=promote-single-iter --mlir-print-local-scope | FileCheck %s
// RUN: weft diff %s --affine-loop-normalize=promote-single-iter

// CHECK-LABEL: @bounds
// CHECK: affine.max
// CHECK: affine.for %{{.*}} = 0 to min
// CHECK-NOT: step
func.func @bounds(%n: index) -> index {
  %r = affine.for %i = max affine_map<()[s] -> (s - 9, -2)>()[%n] to min affine_map<()[s] -> (s, 20)>()[%n] step 3 iter_args(%sum = %n) -> index {
    %next = arith.addi %sum, %i : index
    affine.yield %next : index
  }
  return %r : index
}

// CHECK-LABEL: @parallel
// CHECK: affine.parallel ({{.*}}) = (0, 0) to (3, 2) {
func.func @parallel(%m: memref<8x8xf32>, %x: f32) {
  affine.parallel (%i, %j) = (1, 2) to (8, 4) step (3, 1) {
    affine.store %x, %m[%i, %j] : memref<8x8xf32>
  }
  return
}

// CHECK-LABEL: @once
// CHECK-NEXT: %[[START:.*]] = arith.constant -3
// CHECK-NEXT: return %arg1, %[[START]]
func.func @once(%a: index, %b: index) -> (index, index) {
  %r:2 = affine.for %i = -3 to 1 step 5 iter_args(%x = %a, %y = %b) -> (index, index) {
    affine.yield %y, %i : index, index
  }
  return %r#0, %r#1 : index, index
}
