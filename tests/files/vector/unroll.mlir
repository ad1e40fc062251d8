// RUN: weft opt %s --affine-loop-unroll=unroll-factor=3 > %t
// RUN: FileCheck %s < %t
// RUN: weft diff %s %t
// RUN: weft opt %s --affine-loop-unroll=unroll-factor=-1 | FileCheck %s --check-prefix=FULL
// RUN: weft opt %s --affine-loop-unroll=unroll-full-threshold=7 | FileCheck %s --check-prefix=FULL
// RUN: not weft opt %s --affine-loop-unroll=unroll-factor=0 2>&1 | grep 'must be positive'
// RUN: weft opt %s --affine-loop-unroll=unroll-factor=1000000000 --remarks 2>&1 | grep 'more than'

// The one iteration that remains needs no loop, and the iter_args swap simultaneously.
// CHECK-LABEL: @fibonacci
// CHECK: affine.for %{{.*}} = 0 to 6 step 3
// CHECK-NOT: affine.for
// FULL-LABEL: @fibonacci
// FULL-COUNT-7: arith.addi
// FULL-NEXT: return
func.func @fibonacci(%a: i32, %b: i32) -> i32 {
  %r:2 = affine.for %i = 0 to 7 iter_args(%x = %a, %y = %b) -> (i32, i32) {
    %z = arith.addi %x, %y : i32
    affine.yield %y, %z : i32, i32
  }
  return %r#0 : i32
}

// CHECK-LABEL: @symbolic
// CHECK: affine.for {{.*}} step 6
// CHECK: affine.for {{.*}} = max {{.*}} step 2
func.func @symbolic(%seed: index) {
  %n = affine.apply affine_map<()[s] -> (s mod 23 - 5)>()[%seed]
  affine.for %i = 1 to %n step 2 {
    vector.print %i : index
  }
  return
}

// CHECK-LABEL: @tile
// CHECK: affine.for {{.*}} to min {{.*}} step 3
// CHECK-NEXT: affine.if
// CHECK-COUNT-3: vector.print
// CHECK: else
func.func @tile() {
  affine.for %t = 0 to 13 step 8 {
    affine.for %i = affine_map<(t) -> (t)>(%t) to min affine_map<(t) -> (t + 8, 13)>(%t) {
      vector.print %i : index
    }
  }
  return
}
