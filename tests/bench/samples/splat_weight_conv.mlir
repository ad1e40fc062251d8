// A convolution whose filter is a splat constant.
func.func @main(%x: tensor<1x256x16x16xf32>) -> tensor<1x256x14x14xf32> {
  %filter = arith.constant dense<1.0> : tensor<256x256x3x3xf32>
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty() : tensor<1x256x14x14xf32>
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : tensor<1x256x14x14xf32>) -> tensor<1x256x14x14xf32>
  %y = linalg.conv_2d_nchw_fchw ins(%x, %filter : tensor<1x256x16x16xf32>, tensor<256x256x3x3xf32>) outs(%zeros : tensor<1x256x14x14xf32>) -> tensor<1x256x14x14xf32>
  return %y : tensor<1x256x14x14xf32>
}
