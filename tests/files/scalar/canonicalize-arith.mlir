// RUN: weft opt %s --canonicalize | FileCheck %s

// CHECK-LABEL: @dense
// CHECK-NEXT: %[[C:.*]] = arith.constant dense<[3, 2, -126]>
// CHECK-NEXT: return %[[C]]
func.func @dense() -> vector<3xi8> {
  %a = arith.constant dense<[1, 0, -128]> : vector<3xi8>
  %b = arith.constant dense<2> : vector<3xi8>
  %sum = arith.addi %a, %b : vector<3xi8>
  return %sum : vector<3xi8>
}

// The merged constant wraps, so the flag must go.
// CHECK-LABEL: @offsets
// CHECK: arith.addi %arg0, %c-56_i8 : i8
func.func @offsets(%x: i8) -> i8 {
  %c = arith.constant 100 : i8
  %a = arith.addi %c, %x overflow<nsw> : i8
  %b = arith.addi %a, %c overflow<nsw> : i8
  return %b : i8
}

// CHECK-LABEL: @division_by_zero_stays
// CHECK: arith.divsi
func.func @division_by_zero_stays() -> i32 {
  %c0 = arith.constant 0 : i32
  %q = arith.divsi %c0, %c0 : i32
  return %q : i32
}

// CHECK-LABEL: @zeros
// CHECK: %[[SUM:.*]] = arith.addf
// CHECK: %[[PRODUCT:.*]] = arith.mulf
// CHECK-NEXT: return %[[SUM]], %arg0, %[[PRODUCT]], %cst
func.func @zeros(%x: f32) -> (f32, f32, f32, f32) {
  %plus = arith.constant 0.0 : f32
  %minus = arith.constant -0.0 : f32
  %a = arith.addf %x, %plus : f32
  %b = arith.addf %minus, %x : f32
  %c = arith.mulf %x, %plus : f32
  %d = arith.mulf %x, %plus fastmath<nnan,nsz> : f32
  return %a, %b, %c, %d : f32, f32, f32, f32
}

// CHECK-LABEL: @one_constant
// CHECK-NEXT: %c7_i32 = arith.constant
// CHECK-NOT: arith.constant
func.func @one_constant(%c: i1, %m: memref<i32>) -> i32 {
  scf.if %c {
    %a = arith.constant 7 : i32
    memref.store %a, %m[] : memref<i32>
  }
  %b = arith.constant 7 : i32
  return %b : i32
}
