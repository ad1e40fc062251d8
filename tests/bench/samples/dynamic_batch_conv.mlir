// A convolution with a static and with a dynamic batch.
func.func @convolve_static(%x: tensor<1x64x56x56xf32>, %filter: tensor<64x64x3x3xf32>) -> tensor<1x64x56x56xf32> {
  %zero = arith.constant 0.0 : f32
  %padded = tensor.pad %x low[0, 0, 1, 1] high[0, 0, 1, 1] {
  ^bb0(%n: index, %c: index, %h: index, %w: index):
    tensor.yield %zero : f32
  } : tensor<1x64x56x56xf32> to tensor<1x64x58x58xf32>
  %empty = tensor.empty() : tensor<1x64x56x56xf32>
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : tensor<1x64x56x56xf32>) -> tensor<1x64x56x56xf32>
  %y = linalg.conv_2d_nchw_fchw ins(%padded, %filter : tensor<1x64x58x58xf32>, tensor<64x64x3x3xf32>) outs(%zeros : tensor<1x64x56x56xf32>) -> tensor<1x64x56x56xf32>
  return %y : tensor<1x64x56x56xf32>
}
func.func @convolve_dynamic(%x: tensor<?x64x56x56xf32>, %filter: tensor<64x64x3x3xf32>) -> tensor<?x64x56x56xf32> {
  %zero = arith.constant 0.0 : f32
  %padded = tensor.pad %x low[0, 0, 1, 1] high[0, 0, 1, 1] {
  ^bb0(%n: index, %c: index, %h: index, %w: index):
    tensor.yield %zero : f32
  } : tensor<?x64x56x56xf32> to tensor<?x64x58x58xf32>
  %c0 = arith.constant 0 : index
  %batch = tensor.dim %x, %c0 : tensor<?x64x56x56xf32>
  %empty = tensor.empty(%batch) : tensor<?x64x56x56xf32>
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : tensor<?x64x56x56xf32>) -> tensor<?x64x56x56xf32>
  %y = linalg.conv_2d_nchw_fchw ins(%padded, %filter : tensor<?x64x58x58xf32>, tensor<64x64x3x3xf32>) outs(%zeros : tensor<?x64x56x56xf32>) -> tensor<?x64x56x56xf32>
  return %y : tensor<?x64x56x56xf32>
}
