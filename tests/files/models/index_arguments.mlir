// Random integers that serve as indices are in range, also among the edge values of `weft diff`.
// RUN: weft run %s -e embedding
// RUN: weft diff %s -e embedding -O3
// RUN: weft run %s -e shifted --interpret
// RUN: weft run %s -e position | FileCheck %s

func.func @embedding(%ids: tensor<2x32xi64>, %table: tensor<2x4xf32>) -> tensor<64x4xf32> {
  %flat = tensor.collapse_shape %ids [[0, 1]] : tensor<2x32xi64> into tensor<64xi64>
  %narrow = arith.trunci %flat : tensor<64xi64> to tensor<64xi32>
  %empty = tensor.empty() : tensor<64x4xf32>
  %rows = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i)>, affine_map<(i, j) -> (i, j)>],
                          iterator_types = ["parallel", "parallel"]}
      ins(%narrow : tensor<64xi32>) outs(%empty : tensor<64x4xf32>) {
  ^bb0(%id: i32, %out: f32):
    %row = arith.index_cast %id : i32 to index
    %column = linalg.index 1 : index
    %element = tensor.extract %table[%row, %column] : tensor<2x4xf32>
    linalg.yield %element : f32
  } -> tensor<64x4xf32>
  return %rows : tensor<64x4xf32>
}

func.func @shifted(%ids: memref<64xindex>, %counts: memref<3xf32>) {
  %one = arith.constant 1 : index
  %zero = arith.constant 0.0 : f32
  affine.for %i = 0 to 64 {
    %id = affine.load %ids[%i] : memref<64xindex>
    %next = arith.addi %id, %one : index
    memref.store %zero, %counts[%next] : memref<3xf32>
  }
  return
}

// CHECK: {{^}}30{{$}}
func.func @position(%i: index) -> i32 {
  %table = arith.constant dense<[10, 20, 30]> : tensor<3xi32>
  %element = tensor.extract %table[%i] : tensor<3xi32>
  return %element : i32
}
