// RUN: weft opt %s --compile-tensor-graphs=always --target=avx2 | FileCheck %s
// RUN: weft diff %s --compile-tensor-graphs=always --interpret
// RUN: weft diff %s --compile-tensor-graphs=always --jit --inputs=2

// Products of i8, with or without zero points, take their terms in pairs of i16. The first has a
// last column of one lane.
// CHECK: func.func private @kernel
// CHECK: vector.multi_reduction <add>, {{.*}} : vector<8x2xi32> to vector<8xi32>
func.func @matmul(%x: tensor<3x4xi8>, %initial: tensor<3x17xi32>) -> tensor<3x17xi32> {
  %weights = arith.constant dense<"0xEA3FB4634969359BB943F44FED67ABE5F5F2474590ED5A3083F173CBEF362215E711A47489DAEDB13814F51B8B3B55EF53ABBEF61415B392E64C40667D9E4B01D6A2E64F"> : tensor<4x17xi8>
  %product = linalg.matmul ins(%x, %weights : tensor<3x4xi8>, tensor<4x17xi8>) outs(%initial : tensor<3x17xi32>) -> tensor<3x17xi32>
  return %product : tensor<3x17xi32>
}

func.func @convolution(%x: tensor<1x4x4x2xi8>) -> tensor<1x3x3x8xi32> {
  %weights = arith.constant dense<"0x2368C4BB9D025BAE1C1590F56D1C67874A59EDB9EBF66917896949703BC4924120359FE65475D4E54639DAFAAC94661F04E1A3B81E40CEC3E50FF4200F068A47"> : tensor<2x2x2x8xi8>
  %zeros = arith.constant dense<0> : tensor<1x3x3x8xi32>
  %input_zero_point = arith.constant -128 : i32
  %weight_zero_point = arith.constant 5 : i32
  %result = linalg.conv_2d_nhwc_hwcf_q ins(%x, %weights, %input_zero_point, %weight_zero_point : tensor<1x4x4x2xi8>, tensor<2x2x2x8xi8>, i32, i32) outs(%zeros : tensor<1x3x3x8xi32>) -> tensor<1x3x3x8xi32>
  return %result : tensor<1x3x3x8xi32>
}
