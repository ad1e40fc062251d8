// RUN: weft diff %s --cse --lower-affine --ir | FileCheck %s
// RUN: weft diff %s -O3 | FileCheck %s --check-prefix=SAME
// RUN: not weft diff %s --with 'sh %S/Inputs/tool.sh' --keep --break --keep -o %t | FileCheck %s --check-prefix=TOOL
// RUN: not weft diff %s --with 'sh %S/Inputs/tool.sh' '--pass-pipeline=a(keep{x=1,2},b(break),keep)' -o %t | FileCheck %s --check-prefix=NESTED
// RUN: (weft diff %s --with false --cse || echo "exit $?") 2>&1 | FileCheck %s --check-prefix=FAILS

// CHECK: === cse
// CHECK: - {{.*}} affine.load
// CHECK: === lower-affine
// CHECK: + scf.for
// CHECK: same: 1 function on 10 inputs, bit for bit
// SAME: same: 1 function on 10 inputs, bit for bit
// TOOL: first pass that changes the result: break
// TOOL: - {{.*}} arith.addf
// TOOL-NEXT: + {{.*}} arith.subf
// NESTED: first pass that changes the result: pass-pipeline=a(b(break))
// FAILS: error: `false --cse` failed
// FAILS: exit 2
func.func @double(%m: memref<?xf32>, %n: index) {
  affine.for %i = 0 to %n {
    %a = affine.load %m[%i] : memref<?xf32>
    %b = affine.load %m[%i] : memref<?xf32>
    %sum = arith.addf %a, %b : f32
    affine.store %sum, %m[%i] : memref<?xf32>
  }
  return
}
