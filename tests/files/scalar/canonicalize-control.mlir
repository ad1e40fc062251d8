// RUN: weft opt %s --canonicalize | FileCheck %s

func.func private @use(index)

// Two values that swap are constant only if they start equal.
// CHECK-LABEL: @swaps
// CHECK: %[[R:.*]]:2 = scf.for {{.*}} iter_args(%{{.*}} = %arg1, %{{.*}} = %arg2)
// CHECK: return %[[R]]#0, %arg1
func.func @swaps(%n: index, %a: i32, %b: i32) -> (i32, i32) {
  %r:4 = scf.for %i = %n to %n step %n iter_args(%p = %a, %q = %b, %s = %a, %t = %a) -> (i32, i32, i32, i32) {
    scf.yield %q, %p, %t, %s : i32, i32, i32, i32
  }
  %c0 = arith.constant 0 : index
  %u:4 = scf.for %i = %c0 to %n step %n iter_args(%p = %r#0, %q = %r#1, %s = %a, %t = %a) -> (i32, i32, i32, i32) {
    scf.yield %q, %p, %t, %s : i32, i32, i32, i32
  }
  return %u#0, %u#2 : i32, i32
}

// CHECK-LABEL: @may_not_run
// CHECK: %[[R:.*]] = scf.for
// CHECK: return %[[R]]
func.func @may_not_run(%lo: index, %hi: index, %a: i32, %b: i32) -> i32 {
  %c1 = arith.constant 1 : index
  %r = scf.for %i = %lo to %hi step %c1 iter_args(%p = %a) -> i32 {
    scf.yield %b : i32
  }
  return %r : i32
}

// -56 is 200 for the second loop, which runs once.
// CHECK-LABEL: @trips
// CHECK-NOT: scf.for
// CHECK: return %arg0, %c100_i8
func.func @trips(%a: i8) -> (i8, i8) {
  %lo = arith.constant 100 : i8
  %hi = arith.constant -56 : i8
  %r = scf.for %i = %lo to %hi step %lo iter_args(%p = %a) -> i8 : i8 {
    scf.yield %i : i8
  }
  %s = scf.for unsigned %i = %lo to %hi step %lo iter_args(%p = %a) -> i8 : i8 {
    scf.yield %i : i8
  }
  return %r, %s : i8, i8
}

// CHECK-LABEL: @if_to_select
// CHECK-NEXT: %[[R:.*]] = arith.select %arg0, %arg1, %arg2
// CHECK-NEXT: scf.if %arg0 {
// CHECK-NOT: else
// CHECK: return %[[R]]
func.func @if_to_select(%c: i1, %a: index, %b: index) -> index {
  %r = scf.if %c -> index {
    func.call @use(%a) : (index) -> ()
    scf.yield %a : index
  } else {
    scf.yield %b : index
  }
  return %r : index
}

// CHECK-LABEL: @while_invariant
// CHECK: %[[R:.*]] = scf.while (%{{.*}} = %arg0) : (index) -> index
// CHECK: return %[[R]], %[[R]], %arg1
func.func @while_invariant(%a: index, %n: index) -> (index, index, index) {
  %r:3 = scf.while (%i = %a, %m = %n) : (index, index) -> (index, index, index) {
    %more = arith.cmpi slt, %i, %m : index
    scf.condition(%more) %i, %i, %m : index, index, index
  } do {
  ^body(%i: index, %j: index, %m: index):
    %next = arith.addi %i, %j : index
    scf.yield %next, %m : index, index
  }
  return %r#0, %r#1, %r#2 : index, index, index
}

// CHECK-LABEL: @known_branches
// CHECK-NEXT: call @use(%arg1)
// CHECK-NEXT: return
func.func @known_branches(%a: index, %b: index) {
  %c = arith.constant -3 : i8
  %true = arith.constant true
  cf.assert %true, "holds"
  cf.switch %c : i8, [default: ^use(%a : index), 4: ^use(%a : index), -3: ^test]
^test:
  cf.cond_br %true, ^use(%b : index), ^test
^use(%x: index):
  call @use(%x) : (index) -> ()
  return
}

// CHECK-LABEL: @endless
// CHECK: cf.br
func.func @endless() {
  cf.br ^a
^a:
  cf.br ^b
^b:
  cf.br ^a
}
