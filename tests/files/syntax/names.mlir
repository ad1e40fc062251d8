// RUN: weft opt %s | FileCheck %s

// CHECK: ^bb1:
// CHECK-NEXT: return %[[SUM:.*]], %[[CARRY:.*]] : i32, i1
// CHECK: %[[SUM]], %[[CARRY]] = arith.addui_extended
func.func @used_before_defined(%a-b.c$: i32) -> (i32, i1) {
  cf.br ^define
^use:
  return %pair#0, %pair#1 : i32, i1
^define:
  %pair:2 = arith.addui_extended %a-b.c$, %a-b.c$ : i32, i1
  cf.br ^use
}
