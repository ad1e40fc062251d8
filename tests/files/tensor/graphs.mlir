// RUN: weft run %s --interpret > %t
// RUN: weft run %s --remarks 2> %t.remarks | diff - %t
// RUN: FileCheck %s --check-prefix=REMARK < %t.remarks
// RUN: weft build %s -o %t.s
// RUN: weft bench %s --profile --time 1 | FileCheck %s --check-prefix=PROFILE
// RUN: weft opt %s --compile-tensor-graphs | FileCheck %s

// The weights are transposed and packed at compile time, and the ReLU is the product's epilogue.
// CHECK: memref.global "private" constant {{.*}} = dense<[1.0{{.*}}, 4.0{{.*}}, 2.0{{.*}}, -5.0{{.*}}, 3.0{{.*}}, 6.0{{.*}}]>
// CHECK-COUNT-1: weft.scheduled
// CHECK-NOT: weft.scheduled

// A graph in a loop, in a function whose memrefs may overlap.
func.func @main(%x: tensor<5x3xf32>, %from: memref<8xf32>, %to: memref<8xf32>) -> tensor<5x2xf32> {
  %weights = arith.constant dense<[[1.0, 2.0, 3.0], [4.0, -5.0, 6.0]]> : tensor<2x3xf32>
  %zeros = arith.constant dense<0.0> : tensor<5x2xf32>
  %empty = tensor.empty() : tensor<3x2xf32>
  %result = affine.for %step = 0 to 3 iter_args(%sum = %zeros) -> tensor<5x2xf32> {
    %transposed = linalg.transpose ins(%weights : tensor<2x3xf32>) outs(%empty : tensor<3x2xf32>) permutation = [1, 0]
    // PROFILE: GFLOP/s
    // PROFILE: 3 {{.*}}graphs.mlir:[[@LINE+1]]:
    %product = linalg.matmul ins(%x, %transposed : tensor<5x3xf32>, tensor<3x2xf32>) outs(%sum : tensor<5x2xf32>) -> tensor<5x2xf32>
    // REMARK: graphs.mlir:[[@LINE+1]]:{{.*}} 3 tensor ops are compiled as one graph
    %positive = arith.maximumf %product, %zeros : tensor<5x2xf32>
    affine.yield %positive : tensor<5x2xf32>
  }
  affine.for %i = 0 to 8 {
    %element = affine.load %from[%i] : memref<8xf32>
    affine.store %element, %to[7 - %i] : memref<8xf32>
  }
  return %result : tensor<5x2xf32>
}
