// RUN: weft opt %s | FileCheck %s

// CHECK: dense_resource<weights> : tensor<2xi16>
// CHECK: weights: "0x0200000001000200"
func.func @f() -> tensor<2xi16> {
  %w = arith.constant dense_resource<weights> : tensor<2xi16>
  return %w : tensor<2xi16>
}

{-#
  dialect_resources: {builtin: {weights: "0x0200000001000200"}},
  external_resources: {tool: {flag: true}}
#-}
