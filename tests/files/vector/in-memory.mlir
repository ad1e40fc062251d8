// Large vectors are computed in loops over buffers, with the same results.
// RUN: weft diff %s --inputs 2 --lower-vector-ops
// RUN: weft diff %s --inputs 2 --lower-vector-ops=register-bytes=8
// RUN: weft diff %s --inputs 2 --jit --weft-optimize
// RUN: weft opt %s --lower-vector-ops | FileCheck %s --implicit-check-not='vector<48x48'

!matrix = memref<48x48xf32>
!tile = vector<48x48xf32>

// CHECK-LABEL: @transposes
// CHECK: scf.for
func.func @transposes(%a: !matrix) {
  %c0 = arith.constant 0 : index
  %v = vector.load %a[%c0, %c0] : !matrix, !tile
  %t = vector.transpose %v, [1, 0] : !tile to !tile
  %less = arith.cmpf olt, %v, %t : !tile
  %least = arith.select %less, %v, %t : vector<48x48xi1>, !tile
  vector.store %least, %a[%c0, %c0] : !matrix, !tile
  return
}

// CHECK-LABEL: @contracts_past_the_edge
func.func @contracts_past_the_edge(%a: memref<40x45xf32>, %c: !matrix, %pad: f32) {
  %c0 = arith.constant 0 : index
  %c37 = arith.constant 37 : index
  %mask = vector.create_mask %c37, %c37 : vector<48x48xi1>
  %v = vector.transfer_read %a[%c0, %c0], %pad : memref<40x45xf32>, !tile
  %start = vector.broadcast %pad : f32 to !tile
  %product = vector.contract {
      indexing_maps = [affine_map<(i, j, k) -> (i, k)>, affine_map<(i, j, k) -> (j, k)>,
                       affine_map<(i, j, k) -> (i, j)>],
      iterator_types = ["parallel", "parallel", "reduction"]} %v, %v, %start : !tile, !tile into !tile
  vector.transfer_write %product, %c[%c0, %c0], %mask : !tile, !matrix
  return
}

// The two carried values trade places, and an insert must not change the value it starts from.
// CHECK-LABEL: @swaps
func.func @swaps(%a: !matrix, %b: !matrix, %flag: i1) -> f32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c5 = arith.constant 5 : index
  %u = vector.load %a[%c0, %c0] : !matrix, !tile
  %v = vector.load %b[%c0, %c0] : !matrix, !tile
  %r:2 = scf.for %i = %c0 to %c5 step %c1 iter_args(%x = %u, %y = %v) -> (!tile, !tile) {
    %row = vector.extract %y[%i] : vector<48xf32> from !tile
    %z = vector.insert %row, %x[7] : vector<48xf32> into !tile
    %w = vector.insert %row, %u[%i] : vector<48xf32> into !tile
    %sum = arith.addf %z, %w : !tile
    scf.yield %sum, %x : !tile, !tile
  }
  %chosen = scf.if %flag -> !tile {
    scf.yield %r#0 : !tile
  } else {
    scf.yield %u : !tile
  }
  vector.store %chosen, %a[%c0, %c0] : !matrix, !tile
  %flat = vector.shape_cast %r#1 : !tile to vector<2304xf32>
  %total = vector.reduction <add>, %flat : vector<2304xf32> into f32
  return %total : f32
}
