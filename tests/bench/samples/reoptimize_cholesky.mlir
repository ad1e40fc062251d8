// A factorization whose optimized form is compiled again.
func.func @kernel(%N: index, %A: memref<?x?xf32>) attributes {llvm.emit_c_interface} {
  affine.for %i = 0 to affine_map<()[s0] -> (s0)>()[%N] {
    affine.for %j = 0 to affine_map<(d0) -> (d0)>(%i) {
      affine.for %k = 0 to affine_map<(d0) -> (d0)>(%j) {
        %1 = affine.load %A[%i, %j] : memref<?x?xf32>
        %2 = affine.load %A[%i, %k] : memref<?x?xf32>
        %3 = affine.load %A[%j, %k] : memref<?x?xf32>
        %4 = arith.mulf %2, %3 : f32
        %5 = arith.subf %1, %4 : f32
        affine.store %5, %A[%i, %j] : memref<?x?xf32>
      }
      %6 = affine.load %A[%i, %j] : memref<?x?xf32>
      %7 = affine.load %A[%j, %j] : memref<?x?xf32>
      %8 = arith.divf %6, %7 : f32
      affine.store %8, %A[%i, %j] : memref<?x?xf32>
    }
    affine.for %k = 0 to affine_map<(d0) -> (d0)>(%i) {
      %9 = affine.load %A[%i, %i] : memref<?x?xf32>
      %10 = affine.load %A[%i, %k] : memref<?x?xf32>
      %11 = affine.load %A[%i, %k] : memref<?x?xf32>
      %12 = arith.mulf %10, %11 : f32
      %13 = arith.subf %9, %12 : f32
      affine.store %13, %A[%i, %i] : memref<?x?xf32>
    }
    %14 = affine.load %A[%i, %i] : memref<?x?xf32>
    %15 = math.sqrt %14 : f32
    affine.store %15, %A[%i, %i] : memref<?x?xf32>
  }
  return
}
