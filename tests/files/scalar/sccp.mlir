// RUN: weft opt %s --sccp | FileCheck %s

// CHECK-LABEL: @through_a_cycle
// CHECK: return %c1_i32{{.*}}, %{{[0-9]+}}
func.func @through_a_cycle(%c: i1) -> (i32, i32) {
  %one = arith.constant 1 : i32
  %two = arith.constant 2 : i32
  cf.br ^head(%one, %one : i32, i32)
^head(%x: i32, %y: i32):
  %is_one = arith.cmpi eq, %x, %one : i32
  %next = arith.addi %y, %x : i32
  cf.cond_br %is_one, ^latch, ^head(%two, %y : i32, i32)
^latch:
  cf.cond_br %c, ^head(%x, %next : i32, i32), ^done
^done:
  return %x, %y : i32, i32
}

func.func private @square(%x: i32) -> i32 {
  %y = arith.muli %x, %x : i32
  return %y : i32
}

// CHECK-LABEL: @through_a_call
// CHECK: return %c9_i32
func.func @through_a_call() -> i32 {
  %c = arith.constant 3 : i32
  %r = call @square(%c) : (i32) -> i32
  %s = call @open(%c) : (i32) -> i32
  return %r : i32
}

// CHECK-LABEL: func.func @open
// CHECK-NEXT: return %arg0
func.func @open(%x: i32) -> i32 {
  return %x : i32
}

// CHECK-LABEL: @may_not_run
// CHECK: return %{{[0-9]+}}#0, %c1_i32
func.func @may_not_run(%n: index) -> (i32, i32) {
  %one = arith.constant 1 : i32
  %two = arith.constant 2 : i32
  %r:2 = affine.for %i = 0 to %n iter_args(%x = %one, %y = %one) -> (i32, i32) {
    %z = arith.muli %y, %y : i32
    affine.yield %two, %z : i32, i32
  }
  return %r#0, %r#1 : i32, i32
}
