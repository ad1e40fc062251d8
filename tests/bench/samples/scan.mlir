// A prefix sum through iter_args.
func.func @kernel(%x: memref<?xi64>, %y: memref<?xi64>) {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0 : i64
  %n = memref.dim %x, %c0 : memref<?xi64>
  %r = affine.for %i = 0 to %n iter_args(%a = %zero) -> i64 {
    %v = affine.load %x[%i] : memref<?xi64>
    %s = arith.addi %a, %v : i64
    affine.store %s, %y[%i] : memref<?xi64>
    affine.yield %s : i64
  }
  return
}
