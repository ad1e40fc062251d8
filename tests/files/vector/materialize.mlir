// RUN: weft opt %s --materialize-vectors=vector-bytes=32 | FileCheck %s --implicit-check-not='vector<2x' --implicit-check-not='vector<12x'

// CHECK: scf.for {{.*}} -> (vector<8xf32>, vector<4xf32>, vector<8xf32>, vector<4xf32>)
// CHECK-COUNT-4: vector.transfer_read
// CHECK-COUNT-4: arith.addf
// CHECK-COUNT-4: vector.transfer_write
func.func @sums(%m: memref<?x12xf32>, %n: index) {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %zero = arith.constant dense<0.0> : vector<2x12xf32>
  %sum = scf.for %i = %c0 to %n step %c2 iter_args(%total = %zero) -> (vector<2x12xf32>) {
    %v = vector.load %m[%i, %c0] : memref<?x12xf32>, vector<2x12xf32>
    %next = arith.addf %total, %v : vector<2x12xf32>
    scf.yield %next : vector<2x12xf32>
  }
  vector.store %sum, %m[%c0, %c0] : memref<?x12xf32>, vector<2x12xf32>
  return
}
