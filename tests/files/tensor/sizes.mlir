// Dynamic sizes that must agree are compared at run time, each pair once and before the loops.
// RUN: weft opt %s --check-sizes | FileCheck %s --implicit-check-not=weft.assert

// RUN: not weft run %s -O0 -e matmul 2x3 5x2 2x2 2>&1 | FileCheck %s --check-prefix=INNER
// RUN: not weft run %s -O3 -e matmul 2x3 5x2 2x2 2>&1 | FileCheck %s --check-prefix=INNER
// RUN: not weft run %s -e matmul 2x3 3x2 2x3 2>&1 | FileCheck %s --check-prefix=OUTER
// RUN: weft run %s --unchecked -e matmul 2x3 5x2 2x2
// CHECK-LABEL: @matmul
// CHECK-COUNT-3: weft.assert
// CHECK: linalg.matmul
func.func @matmul(%a: memref<?x?xf32>, %b: memref<?x?xf32>, %c: memref<?x?xf32>) {
  // INNER: sizes.mlir:[[@LINE+2]]:3: error: operand 1 has size 5 in dimension 0, which must be 3
  // OUTER: error: operand 2 has size 3 in dimension 1, which must be 2
  linalg.matmul ins(%a, %b : memref<?x?xf32>, memref<?x?xf32>) outs(%c : memref<?x?xf32>)
  return
}

// RUN: not weft run %s -e chain 2x 3x 2>&1 | FileCheck %s --check-prefix=LONGER
// RUN: weft run %s -e chain [1,2] [3,4] | grep -F '[-9, -32]'
// LONGER: error: operand 1 has size 3 in dimension 0, which must be 2
// CHECK-LABEL: @chain
// CHECK: weft.assert
// CHECK-NEXT: arith.negf
func.func @chain(%a: tensor<?xf32>, %b: tensor<?xf32>) -> tensor<?xf32> {
  %n = arith.negf %a : tensor<?xf32>
  %p = arith.mulf %n, %b : tensor<?xf32>
  %q = arith.mulf %p, %b : tensor<?xf32>
  return %q : tensor<?xf32>
}

// CHECK-LABEL: @plainly_equal
// CHECK-NEXT: arith.constant
// CHECK-NEXT: tensor.dim
// CHECK-NEXT: tensor.empty
func.func @plainly_equal(%a: tensor<?xf32>) -> tensor<?xf32> {
  %c0 = arith.constant 0 : index
  %n = tensor.dim %a, %c0 : tensor<?xf32>
  %e = tensor.empty(%n) : tensor<?xf32>
  %x = linalg.exp ins(%a : tensor<?xf32>) outs(%e : tensor<?xf32>) -> tensor<?xf32>
  %y = arith.addf %x, %a : tensor<?xf32>
  %z = tensor.insert_slice %y into %a[0] [%n] [1] : tensor<?xf32> into tensor<?xf32>
  return %z : tensor<?xf32>
}

// RUN: not weft run %s -e concat 2x3 2x2 2>&1 | FileCheck %s --check-prefix=CONCAT
// RUN: weft run %s -e concat 2x3 1x3
// CONCAT: error: operand 1 has size 2 in dimension 1, which must be 3
// CHECK-LABEL: @concat
// CHECK: vector.print
// CHECK: weft.assert
func.func @concat(%a: tensor<?x?xf32>, %b: tensor<?x?xf32>) -> tensor<?x?xf32> {
  vector.print str "first"
  %c = tensor.concat dim(0) %a, %b : (tensor<?x?xf32>, tensor<?x?xf32>) -> tensor<?x?xf32>
  return %c : tensor<?x?xf32>
}

// RUN: not weft run %s -e rows 2x 4x3 3 2>&1 | FileCheck %s --check-prefix=ROW
// RUN: weft run %s -e rows 3x 4x3 3
// ROW: error: operand 0 has size 2 in dimension 0, which must be 3
// CHECK-LABEL: @rows
// CHECK: scf.forall
// CHECK: weft.assert
// CHECK: scf.forall.in_parallel
func.func @rows(%row: tensor<?xf32>, %t: tensor<4x?xf32>, %n: index) -> tensor<4x?xf32> {
  %r = scf.forall (%i) in (4) shared_outs(%o = %t) -> tensor<4x?xf32> {
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %row into %o[%i, 0] [1, %n] [1, 1] : tensor<?xf32> into tensor<4x?xf32>
    }
  }
  return %r : tensor<4x?xf32>
}

// RUN: weft run %s -e stated 2x 2x 1 | grep -F 'result 2: 2xf32'
// RUN: not weft run %s -e stated 3x 2x 1 2>&1 | FileCheck %s --check-prefix=JOINED
// RUN: not weft run %s -e stated 2x 2x 0 2>&1 | FileCheck %s --check-prefix=PADDED
// RUN: not weft run %s -e stated 1x 3x 2 2>&1 | FileCheck %s --check-prefix=CAST
// JOINED: error: the result has size 5 in dimension 0, which must be 4
// PADDED: error: the result has size 3 in dimension 0, which must be 4
// CAST: error: the result has size 3 in dimension 0, which must be 2
// CHECK-LABEL: @stated
// CHECK-COUNT-3: weft.assert
func.func @stated(%a: tensor<?xf32>, %b: tensor<?xf32>, %n: index)
    -> (tensor<4xf32>, tensor<4xf32>, tensor<2xf32>) {
  %zero = arith.constant 0.0 : f32
  %joined = tensor.concat dim(0) %a, %b : (tensor<?xf32>, tensor<?xf32>) -> tensor<4xf32>
  %padded = tensor.pad %a low[%n] high[1] {
  ^bb0(%i: index):
    tensor.yield %zero : f32
  } : tensor<?xf32> to tensor<4xf32>
  %cast = tensor.cast %b : tensor<?xf32> to tensor<2xf32>
  return %joined, %padded, %cast : tensor<4xf32>, tensor<4xf32>, tensor<2xf32>
}
