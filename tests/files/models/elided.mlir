// RUN: weft run %s --interpret > %t.expected 2> %t.warnings
// RUN: FileCheck %s --check-prefix=FILLED < %t.warnings
// RUN: weft run %s | diff - %t.expected
// RUN: weft run %s --seed 1 | not diff - %t.expected
// RUN: weft diff %s --cse -O3
// RUN: weft diff %s %s
// RUN: weft bench %s --time 1
// RUN: not weft build %s -o %t.o 2>&1 | FileCheck %s --check-prefix=REFUSED
// RUN: weft opt %s | FileCheck %s --check-prefix=KEPT

// KEPT: dense_resource<__elided__>
func.func @main() -> tensor<4x8xf32> {
  // FILLED: elided.mlir:[[@LINE+3]]:8: warning: the file has no data for the resource 'weights'
  // FILLED-NOT: warning
  // REFUSED: elided.mlir:[[@LINE+1]]:8: error: the file has no data of 128 bytes for the resource 'weights'
  %w = arith.constant dense_resource<weights> : tensor<4x8xf32>
  %a = arith.constant dense_resource<__elided__> : tensor<4x8xf32>
  %b = arith.constant dense_resource<__elided__> : tensor<4x8xf32>
  %sum = arith.addf %w, %a : tensor<4x8xf32>
  %product = arith.mulf %sum, %b : tensor<4x8xf32>
  return %product : tensor<4x8xf32>
}
