// RUN: weft opt %s --compile-tensor-graphs=always --fast-math | FileCheck %s
// RUN: weft opt %s --compile-tensor-graphs=always | FileCheck %s --check-prefix=STRICT
// RUN: weft diff %s --compile-tensor-graphs=always --fast-math --interpret

// The weights become Strassen's seven sums of blocks. The number of rows is odd.
// CHECK: memref<7xf32> = dense<[9.0{{.*}}, 1.0{{.*}}, -6.0{{.*}}, 3.0{{.*}}, 8.0{{.*}}, 3.0{{.*}}, 1.2{{.*}}]>
// STRICT: memref<4xf32> = dense<[1.0{{.*}}, 2.0{{.*}}, 4.0{{.*}}, 8.0{{.*}}]>
func.func @main(%x: tensor<5x2xf32>, %initial: tensor<5x2xf32>) -> tensor<5x2xf32> {
  %weights = arith.constant dense<[[1.0, 2.0], [4.0, 8.0]]> : tensor<2x2xf32>
  %product = linalg.matmul ins(%x, %weights : tensor<5x2xf32>, tensor<2x2xf32>) outs(%initial : tensor<5x2xf32>) -> tensor<5x2xf32>
  return %product : tensor<5x2xf32>
}
