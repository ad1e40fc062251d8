// Inputs/version-1.schedule is a file as users store it. It must never change, and always apply.
// RUN: weft diff %s --schedule=%S/Inputs/version-1.schedule 50 41 --inputs=1 --no-overlap
// RUN: weft opt %s --schedule=%S/Inputs/version-1.schedule --print-schedule | diff - %S/Inputs/version-1.schedule

func.func @triangular_product(%m: index, %n: index, %A: memref<?x?xf64>, %B: memref<?x?xf64>, %C: memref<?x?xf64>) {
  affine.for %i = 0 to %m {
    affine.for %j = 0 to %n {
      %zero = arith.constant 0.0 : f64
      %dot = affine.for %k = affine_map<(d0) -> (d0)>(%i) to %m iter_args(%sum = %zero) -> f64 {
        %a = affine.load %A[%i, %k] : memref<?x?xf64>
        %b = affine.load %B[%k, %j] : memref<?x?xf64>
        %product = arith.mulf %a, %b : f64
        %next = arith.addf %sum, %product : f64
        affine.yield %next : f64
      }
      affine.store %dot, %C[%i, %j] : memref<?x?xf64>
    }
  }
  return
}
