// C += A * B, as three plain loops. Try: weft bench examples/matmul.mlir
func.func @matmul(%C: memref<768x768xf32>, %A: memref<768x768xf32>, %B: memref<768x768xf32>) {
  affine.for %i = 0 to 768 {
    affine.for %j = 0 to 768 {
      affine.for %k = 0 to 768 {
        %a = affine.load %A[%i, %k] : memref<768x768xf32>
        %b = affine.load %B[%k, %j] : memref<768x768xf32>
        %c = affine.load %C[%i, %j] : memref<768x768xf32>
        %product = arith.mulf %a, %b : f32
        %sum = arith.addf %c, %product : f32
        affine.store %sum, %C[%i, %j] : memref<768x768xf32>
      } {weft.label = "k"}
    } {weft.label = "j"}
  } {weft.label = "i"}
  return
}
