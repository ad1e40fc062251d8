// RUN: weft opt %s --loop-invariant-code-motion | FileCheck %s

// The loops may not run, so the load and the division that may trap stay in them.
// CHECK: arith.muli
// CHECK: arith.divsi {{.*}}, %c3
// CHECK-NEXT: scf.for
// CHECK-NEXT: arith.addi
// CHECK-NEXT: affine.for
// CHECK-NEXT: arith.divsi
// CHECK-NEXT: memref.load
func.func @f(%n: index, %x: index, %m: memref<?xindex>) {
  scf.for %i = %x to %n step %x {
    affine.for %j = 0 to %n {
      %a = arith.muli %x, %x : index
      %c3 = arith.constant 3 : index
      %b = arith.divsi %a, %c3 : index
      %c = arith.addi %b, %i : index
      %d = arith.divsi %a, %x : index
      %e = memref.load %m[%d] : memref<?xindex>
      memref.store %e, %m[%c] : memref<?xindex>
    }
  }
  return
}
