// A schedule of the transform dialect goes to the tool with the program.
// RUN: weft diff %s --with mlir-opt --transform-interpreter --ir | FileCheck %s
// RUN: weft diff %s --with mlir-opt --transform-interpreter --convert-arith-to-llvm
// REQUIRES: mlir-opt

// CHECK: + {{.*}} scf.for
// CHECK: same: 1 function
module attributes {transform.with_named_sequence} {
  func.func @add(%a: tensor<8x6xf32>, %b: tensor<8x6xf32>) -> tensor<8x6xf32> {
    %sum = linalg.add ins(%a, %b : tensor<8x6xf32>, tensor<8x6xf32>) outs(%a : tensor<8x6xf32>) -> tensor<8x6xf32>
    return %sum : tensor<8x6xf32>
  }
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %add = transform.structured.match ops{["linalg.add"]} in %root : (!transform.any_op) -> !transform.any_op
    %tiled, %loop = transform.structured.tile_using_for %add tile_sizes [4, 0] : (!transform.any_op) -> (!transform.any_op, !transform.any_op)
    transform.yield
  }
}
