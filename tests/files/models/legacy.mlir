// RUN: weft opt %s 2> %t.warnings | FileCheck %s
// RUN: FileCheck %s --check-prefix=WARNINGS < %t.warnings

// Each spelling is reported once.
// WARNINGS: warning: 'arith.maxf' is an older spelling of 'arith.maximumf'
// WARNINGS-NOT: warning: 'arith.maxf'
// WARNINGS: warning: 'tensor.expand_shape' without 'output_shape' is an older spelling
func.func @f(%x: f32, %t: tensor<6xf32>, %m: memref<6xf32>) {
  // CHECK-COUNT-2: arith.maximumf
  // CHECK: arith.minimumf
  %0 = arith.maxf %x, %x : f32
  %1 = "arith.maxf"(%x, %x) : (f32, f32) -> f32
  %2 = arith.minf %x, %x : f32
  // CHECK-COUNT-2: tensor.expand_shape %arg1 {{.*}} output_shape [2, 3]
  // CHECK: memref.expand_shape %arg2 {{.*}} output_shape [3, 2]
  %3 = tensor.expand_shape %t [[0, 1]] : tensor<6xf32> into tensor<2x3xf32>
  %4 = "tensor.expand_shape"(%t) {reassociation = [[0, 1]]} : (tensor<6xf32>) -> tensor<2x3xf32>
  %5 = memref.expand_shape %m [[0, 1]] : memref<6xf32> into memref<3x2xf32>
  // CHECK: bufferization.to_tensor %arg2 restrict : memref<6xf32> to tensor<6xf32>
  // CHECK: bufferization.to_buffer %arg1 : tensor<6xf32> to memref<6xf32>
  %6 = bufferization.to_tensor %m restrict : memref<6xf32>
  %7 = bufferization.to_memref %t : memref<6xf32>
  // CHECK: linalg.pack
  %8 = tensor.pack %t inner_dims_pos = [0] inner_tiles = [3] into %3 : tensor<6xf32> -> tensor<2x3xf32>
  return
}

// CHECK-LABEL: func @transposed
// CHECK-COUNT-2: linalg.matmul indexing_maps
func.func @transposed(%a: memref<2x3xf32>, %b: memref<4x3xf32>, %c: memref<2x4xf32>) {
  linalg.matmul_transpose_b ins(%a, %b : memref<2x3xf32>, memref<4x3xf32>) outs(%c : memref<2x4xf32>)
  linalg.matmul_transpose_a ins(%c, %a : memref<2x4xf32>, memref<2x3xf32>) outs(%b : memref<4x3xf32>)
  return
}
