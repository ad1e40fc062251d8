// RUN: weft opt %s --compile-tensor-graphs="always cores=2" | FileCheck %s
// RUN: weft diff %s --compile-tensor-graphs="always cores=2" --interpret --check-leaks
// RUN: weft diff %s --compile-tensor-graphs="always cores=2" --jit --inputs=1

// Attention's five kernels are one parallel loop over the heads, with private buffers.
// CHECK: weft.scheduled
// CHECK: scf.parallel
// CHECK: memref.alloc
// CHECK-NOT: scf.parallel
// CHECK: memref.dealloc
// CHECK: weft.work_stealing
// CHECK-NOT: weft.scheduled
func.func @attention(%queries: tensor<4x9x8xf32>, %keys: tensor<4x8x9xf32>, %values: tensor<4x9x8xf32>) -> tensor<4x9x8xf32> {
  %zero_scores = arith.constant dense<0.0> : tensor<4x9x9xf32>
  %zeros = arith.constant dense<0.0> : tensor<4x9x8xf32>
  %scores = linalg.batch_matmul ins(%queries, %keys : tensor<4x9x8xf32>, tensor<4x8x9xf32>) outs(%zero_scores : tensor<4x9x9xf32>) -> tensor<4x9x9xf32>
  %weights = linalg.softmax dimension(2) ins(%scores : tensor<4x9x9xf32>) outs(%zero_scores : tensor<4x9x9xf32>) -> tensor<4x9x9xf32>
  %context = linalg.batch_matmul ins(%weights, %values : tensor<4x9x9xf32>, tensor<4x9x8xf32>) outs(%zeros : tensor<4x9x8xf32>) -> tensor<4x9x8xf32>
  return %context : tensor<4x9x8xf32>
}
