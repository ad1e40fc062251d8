// A triangular product with a dependence in each of its loops.
func.func @kernel(%M: index, %N: index, %alpha: f64, %A: memref<?x?xf64>, %B: memref<?x?xf64>) attributes {llvm.emit_c_interface} {
  affine.for %i = 0 to affine_map<()[s0] -> (s0)>()[%M] {
    affine.for %j = 0 to affine_map<()[s0] -> (s0)>()[%N] {
      affine.for %k = affine_map<(d0) -> ((d0 + 1))>(%i) to affine_map<()[s0] -> (s0)>()[%M] {
        %1 = affine.load %B[(%i + 2), (%k + 2)] : memref<?x?xf64>
        %2 = affine.load %A[(%k + 2), (%i + 2)] : memref<?x?xf64>
        %3 = affine.load %B[(%k + 2), (%j + 2)] : memref<?x?xf64>
        %4 = arith.mulf %2, %3 : f64
        %5 = arith.addf %1, %4 : f64
        affine.store %5, %B[(%i + 2), (%k + 2)] : memref<?x?xf64>
      }
      %6 = affine.load %B[(%i + 2), (%j + 2)] : memref<?x?xf64>
      %7 = arith.mulf %alpha, %6 : f64
      affine.store %7, %B[(%i + 2), (%j + 2)] : memref<?x?xf64>
    }
  }
  return
}
