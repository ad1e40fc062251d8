// RUN: weft opt %s --affine-loop-tile=tile-size=2 --remarks 2>&1 >/dev/null | FileCheck %s --check-prefix=REFUSED
// RUN: not weft opt %s --affine-loop-tile="loop=t tile-size=2" 2>&1 | FileCheck %s --check-prefix=SELECTED
// RUN: not weft opt %s --affine-loop-interchange=loop=t 2>&1 | FileCheck %s --check-prefix=SELECTED
// RUN: not weft opt %s --affine-parallelize=loop=t 2>&1 | FileCheck %s --check-prefix=SELECTED
// RUN: not weft opt %s --affine-loop-skew=loop=u 2>&1 | FileCheck %s --check-prefix=ABSENT
// RUN: not weft opt %s --affine-loop-tile=tile-size=0 2>&1 | FileCheck %s --check-prefix=SIZE
// RUN: not weft opt %s --affine-loop-interchange=order=0,0 2>&1 | FileCheck %s --check-prefix=ORDER
// RUN: weft opt %s --affine-loop-skew=loop=t --affine-loop-tile="loop=t tile-size=2 separate" | FileCheck %s
// RUN: weft diff %s --affine-loop-skew=loop=t --affine-loop-tile="loop=t tile-size=2 separate"
// RUN: weft diff %s --affine-loop-skew=loop=t --affine-loop-interchange=loop=t
// RUN: weft diff %s --affine-loop-stripmine=size=2
// RUN: weft opt %s --print-dependences --print-slice=value=x | FileCheck %s --check-prefix=REPORT
// RUN: weft opt %s --print-dependences=graphviz -o /dev/null | FileCheck %s --check-prefix=GRAPH

// ABSENT: error: {{.*}} no loop has {weft.label = "u"}
// SIZE: error: {{.*}} 'tile-size' must be from 1
// ORDER: error: {{.*}} 'order' must name each depth

// CHECK: affine.if
// CHECK: } {weft.label = "t.tile"}
// REPORT: affine.store at {{.*}} -> affine.load at {{.*}}: flow (1, -1)
// REPORT: forward slice of %x
// REPORT-NEXT: arith.addi
// REPORT-NEXT: affine.store
// GRAPH: digraph "wavefront" {
// GRAPH: "affine.store at {{.*}}" -> "affine.load at {{.*}}" [label="flow (1, -1)"];
// REFUSED: remark: {{.*}} not tiled: the 'affine.store' at line [[@LINE+7]] must come before the 'affine.load' at line [[@LINE+5]]
// SELECTED: :[[@LINE+2]]:3: error: {{.*}} must come before
func.func @wavefront(%a: memref<8x8xi32>, %k: i32) {
  affine.for %i = 0 to 7 {
    affine.for %j = 0 to 7 {
      %x = affine.load %a[%i, %j + 1] : memref<8x8xi32>
      %y = arith.addi %x, %k : i32
      affine.store %y, %a[%i + 1, %j] : memref<8x8xi32>
    }
  } {weft.label = "t"}
  return
}

func.func @carried(%a: memref<16xi32>, %k: i32) -> i32 {
  %r = affine.for %i = -5 to 9 step 3 iter_args(%s = %k) -> i32 {
    %v = affine.load %a[%i + 5] : memref<16xi32>
    %p = arith.muli %s, %k : i32
    %q = arith.addi %p, %v : i32
    affine.yield %q : i32
  }
  return %r : i32
}
