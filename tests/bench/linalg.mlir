// Each kernel on tensors, and as one would write it in affine loops. See linalg.py.
!square = tensor<512x512xf32>
!squares = memref<512x512xf32>

func.func @matmul_tensors(%a: !square, %b: !square) -> !square {
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty() : !square
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : !square) -> !square
  %c = linalg.matmul ins(%a, %b : !square, !square) outs(%zeros : !square) -> !square
  return %c : !square
}

func.func @matmul_affine(%a: !squares, %b: !squares) -> !squares {
  %zero = arith.constant 0.0 : f32
  %c = memref.alloc() {alignment = 64} : !squares
  affine.for %i = 0 to 512 {
    affine.for %j = 0 to 512 {
      affine.store %zero, %c[%i, %j] : !squares
      affine.for %k = 0 to 512 {
        %x = affine.load %a[%i, %k] : !squares
        %y = affine.load %b[%k, %j] : !squares
        %old = affine.load %c[%i, %j] : !squares
        %product = arith.mulf %x, %y : f32
        %sum = arith.addf %old, %product : f32
        affine.store %sum, %c[%i, %j] : !squares
      }
    }
  }
  return %c : !squares
}

func.func @layer_tensors(%a: !square, %b: !square, %bias: tensor<512xf32>) -> !square {
  %zero = arith.constant 0.0 : f32
  %floor = arith.constant dense<0.0> : !square
  %empty = tensor.empty() : !square
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : !square) -> !square
  %c = linalg.matmul ins(%a, %b : !square, !square) outs(%zeros : !square) -> !square
  %rows = linalg.broadcast ins(%bias : tensor<512xf32>) outs(%empty : !square) dimensions = [0]
  %biased = linalg.add ins(%c, %rows : !square, !square) outs(%empty : !square) -> !square
  %relu = linalg.max ins(%biased, %floor : !square, !square) outs(%empty : !square) -> !square
  return %relu : !square
}

func.func @layer_affine(%a: !squares, %b: !squares, %bias: memref<512xf32>) -> !squares {
  %zero = arith.constant 0.0 : f32
  %c = memref.alloc() {alignment = 64} : !squares
  affine.for %i = 0 to 512 {
    affine.for %j = 0 to 512 {
      affine.store %zero, %c[%i, %j] : !squares
      affine.for %k = 0 to 512 {
        %x = affine.load %a[%i, %k] : !squares
        %y = affine.load %b[%k, %j] : !squares
        %old = affine.load %c[%i, %j] : !squares
        %product = arith.mulf %x, %y : f32
        %sum = arith.addf %old, %product : f32
        affine.store %sum, %c[%i, %j] : !squares
      }
      %total = affine.load %c[%i, %j] : !squares
      %shift = affine.load %bias[%j] : memref<512xf32>
      %biased = arith.addf %total, %shift : f32
      %relu = arith.maximumf %biased, %zero : f32
      affine.store %relu, %c[%i, %j] : !squares
    }
  }
  return %c : !squares
}

func.func @convolution_tensors(%image: tensor<1x58x58x64xf32>, %filter: tensor<3x3x64x64xf32>)
    -> tensor<1x56x56x64xf32> {
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty() : tensor<1x56x56x64xf32>
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : tensor<1x56x56x64xf32>) -> tensor<1x56x56x64xf32>
  %out = linalg.conv_2d_nhwc_hwcf ins(%image, %filter : tensor<1x58x58x64xf32>, tensor<3x3x64x64xf32>)
      outs(%zeros : tensor<1x56x56x64xf32>) -> tensor<1x56x56x64xf32>
  return %out : tensor<1x56x56x64xf32>
}

func.func @convolution_affine(%image: memref<1x58x58x64xf32>, %filter: memref<3x3x64x64xf32>)
    -> memref<1x56x56x64xf32> {
  %zero = arith.constant 0.0 : f32
  %out = memref.alloc() {alignment = 64} : memref<1x56x56x64xf32>
  affine.for %h = 0 to 56 {
    affine.for %w = 0 to 56 {
      affine.for %f = 0 to 64 {
        affine.store %zero, %out[0, %h, %w, %f] : memref<1x56x56x64xf32>
        affine.for %r = 0 to 3 {
          affine.for %s = 0 to 3 {
            affine.for %c = 0 to 64 {
              %x = affine.load %image[0, %h + %r, %w + %s, %c] : memref<1x58x58x64xf32>
              %y = affine.load %filter[%r, %s, %c, %f] : memref<3x3x64x64xf32>
              %old = affine.load %out[0, %h, %w, %f] : memref<1x56x56x64xf32>
              %product = arith.mulf %x, %y : f32
              %sum = arith.addf %old, %product : f32
              affine.store %sum, %out[0, %h, %w, %f] : memref<1x56x56x64xf32>
            }
          }
        }
      }
    }
  }
  return %out : memref<1x56x56x64xf32>
}
