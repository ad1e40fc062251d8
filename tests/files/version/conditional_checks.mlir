// RUN: weft opt %s --mark-checks --hoist-checks | FileCheck %s
// RUN: weft diff %s -O3 --jit 40 '[0, 0, 0, 1, 0]' '[0, 0, 0, 0]' --size 40
// RUN: not weft run %s 40 '[0, 0, 0, 0, 1]' '[0, 0, 0, 0]' --size 40 2>&1 | FileCheck %s --check-prefix FAULT

// %counts may be shorter than %flags without a fault. The second loop is then still optimized.
// CHECK: scf.if
// CHECK: weft.scheduled
// CHECK: } else {
// CHECK-NEXT: scf.if
// CHECK-NOT: weft.scheduled
// CHECK: weft.checked
// CHECK-NOT: {{weft.scheduled|weft.checked}}
func.func @f(%n: index, %flags: memref<?xi1>, %counts: memref<?xf32>, %a: memref<?xf32>) {
  %c0 = arith.constant 0 : index
  %one = arith.constant 1.0 : f32
  %flag_count = memref.dim %flags, %c0 : memref<?xi1>
  affine.for %i = 0 to %flag_count {
    %flag = affine.load %flags[%i] : memref<?xi1>
    scf.if %flag {
      // FAULT: :[[@LINE+1]]:{{.*}} out-of-bounds access at index [4] of shape [4]
      affine.store %one, %counts[%i] : memref<?xf32>
    }
  }
  affine.for %i = 0 to %n {
    affine.store %one, %a[%i] : memref<?xf32>
  }
  return
}
