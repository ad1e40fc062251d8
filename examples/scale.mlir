// Multiplies a matrix of any size by a number.
// Try: weft run examples/scale.mlir '[[1, 2], [3, 4.5]]' 2
func.func @scale(%m: memref<?x?xf32>, %factor: f32) {
  linalg.map ins(%m : memref<?x?xf32>) outs(%m : memref<?x?xf32>) (%x: f32, %old: f32) {
    %y = arith.mulf %x, %factor : f32
    linalg.yield %y : f32
  }
  return
}
