// RUN: weft opt %s --buffer-hoisting | FileCheck %s

// CHECK-LABEL: @to_the_dominator
// CHECK-NEXT: memref.alloc
// CHECK-NEXT: cf.cond_br
func.func @to_the_dominator(%c: i1, %in: memref<2xf32>, %out: memref<2xf32>) {
  cf.cond_br %c, ^new, ^join(%in : memref<2xf32>)
^new:
  %t = memref.alloc() : memref<2xf32>
  cf.br ^join(%t : memref<2xf32>)
^join(%m: memref<2xf32>):
  memref.copy %m, %out : memref<2xf32> to memref<2xf32>
  return
}

// CHECK-LABEL: @not_out_of_the_loop
// CHECK-NEXT: affine.for
// CHECK-NEXT: memref.alloc()
// CHECK-NEXT: scf.if
// CHECK: memref.alloca()
func.func @not_out_of_the_loop(%c: i1, %out: memref<2xf32>) {
  affine.for %i = 0 to 4 {
    %m = scf.if %c -> memref<2xf32> {
      %t = memref.alloc() : memref<2xf32>
      scf.yield %t : memref<2xf32>
    } else {
      %s = memref.alloca() : memref<2xf32>
      scf.yield %s : memref<2xf32>
    }
    memref.copy %m, %out : memref<2xf32> to memref<2xf32>
  }
  return
}

// Only the buffer of the branch that ran is freed.
// CHECK-LABEL: @would_leak
// CHECK-NEXT: scf.if
func.func @would_leak(%c: i1) {
  %m = scf.if %c -> memref<2xf32> {
    %t = memref.alloc() : memref<2xf32>
    scf.yield %t : memref<2xf32>
  } else {
    %s = memref.alloc() : memref<2xf32>
    scf.yield %s : memref<2xf32>
  }
  memref.dealloc %m : memref<2xf32>
  return
}
