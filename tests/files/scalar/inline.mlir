// RUN: weft opt %s --inline | FileCheck %s
// RUN: weft diff %s --inline

// CHECK-NOT: @twice
func.func private @twice(%x: index) -> index {
  %y = arith.addi %x, %x : index
  return %y : index
}

func.func private @sum_below(%n: index) -> index {
  %c0 = arith.constant 0 : index
  %r = affine.for %i = 0 to %n iter_args(%s = %c0) -> index {
    %t = arith.addi %s, %i : index
    affine.yield %t : index
  }
  return %r : index
}

// CHECK-LABEL: @count_down
// CHECK: call @count_down
func.func private @count_down(%n: index) -> index {
  %c1 = arith.constant 1 : index
  %more = arith.cmpi sgt, %n, %c1 : index
  %r = scf.if %more -> index {
    %m = arith.subi %n, %c1 : index
    %s = func.call @count_down(%m) : (index) -> index
    scf.yield %s : index
  } else {
    scf.yield %n : index
  }
  return %r : index
}

func.func private @branches(%a: index, %b: index) -> index {
  %less = arith.cmpi slt, %a, %b : index
  cf.cond_br %less, ^first, ^second
^first:
  return %a : index
^second:
  %c = call @twice(%b) : (index) -> index
  return %c : index
}

// A carried value can be no loop bound, so one call stays.
// CHECK-LABEL: @main
// CHECK-NOT: call
// CHECK: arith.addi %[[CARRIED:.*]], %[[CARRIED]]
// CHECK-NEXT: call @sum_below
// CHECK-NOT: call @{{twice|sum_below|branches}}
// CHECK: cf.cond_br
func.func @main() -> index {
  %c2 = arith.constant 2 : index
  %r = affine.for %i = 0 to 2 iter_args(%s = %c2) -> index {
    %a = func.call @twice(%s) : (index) -> index
    %b = func.call @sum_below(%a) : (index) -> index
    %c = func.call @sum_below(%i) : (index) -> index
    %d = arith.addi %b, %c : index
    affine.yield %d : index
  }
  %one = call @count_down(%r) : (index) -> index
  %e = call @branches(%r, %one) : (index, index) -> index
  return %e : index
}
