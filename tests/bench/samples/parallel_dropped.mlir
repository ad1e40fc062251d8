// An explicit parallel loop around a loop with a data-dependent bound.
func.func @f(%count: memref<?xindex>, %y: memref<?xf64>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %one = arith.constant 1.0 : f64
  %n = memref.dim %y, %c0 : memref<?xf64>
  scf.parallel (%i) = (%c0) to (%n) step (%c1) {
    %end = memref.load %count[%i] : memref<?xindex>
    %s = scf.for %k = %c0 to %end step %c1 iter_args(%a = %one) -> f64 {
      %t = math.sin %a : f64
      scf.yield %t : f64
    }
    memref.store %s, %y[%i] : memref<?xf64>
  }
  return
}
