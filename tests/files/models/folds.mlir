// RUN: weft opt %s --canonicalize | FileCheck %s

ml_program.global private @table(dense<[1, 2]> : tensor<2xi32>) : tensor<2xi32>

// CHECK-LABEL: func @constants
// CHECK-DAG: arith.constant dense<[1, 2]> : tensor<2xi32>
// CHECK-DAG: arith.constant dense<3> : tensor<2x4xi32>
// CHECK-DAG: arith.constant dense<3> : tensor<5xi32>
// CHECK-NEXT: return
func.func @constants(%indices: tensor<5x1xindex>, %tiles: tensor<2x4xi32>)
    -> (tensor<2xi32>, tensor<2x4xi32>, tensor<5xi32>) {
  %table = ml_program.global_load_const @table : tensor<2xi32>
  %splat = arith.constant dense<3> : tensor<8xi32>
  %packed = linalg.pack %splat inner_dims_pos = [0] inner_tiles = [4] into %tiles
      : tensor<8xi32> -> tensor<2x4xi32>
  %gathered = tensor.gather %splat[%indices] gather_dims([0])
      : (tensor<8xi32>, tensor<5x1xindex>) -> tensor<5xi32>
  return %table, %packed, %gathered : tensor<2xi32>, tensor<2x4xi32>, tensor<5xi32>
}

// CHECK-LABEL: func @round_trips
// CHECK-NEXT: return %arg0, %arg0
func.func @round_trips(%t: tensor<7xi32>, %tiles: tensor<2x4xi32>, %padding: i32)
    -> (tensor<7xi32>, tensor<7xi32>) {
  %packed = linalg.pack %t padding_value(%padding : i32) inner_dims_pos = [0] inner_tiles = [4]
      into %tiles : tensor<7xi32> -> tensor<2x4xi32>
  %unpacked = linalg.unpack %packed inner_dims_pos = [0] inner_tiles = [4] into %t
      : tensor<2x4xi32> -> tensor<7xi32>
  %floats = tensor.bitcast %t : tensor<7xi32> to tensor<7xf32>
  %integers = tensor.bitcast %floats : tensor<7xf32> to tensor<7xi32>
  return %unpacked, %integers : tensor<7xi32>, tensor<7xi32>
}

// Unpacking drops the last element, so packing again does not restore it.
// CHECK-LABEL: func @lost_padding
// CHECK-NEXT: linalg.unpack
// CHECK-NEXT: linalg.pack
func.func @lost_padding(%t: tensor<7xi32>, %tiles: tensor<2x4xi32>, %padding: i32) -> tensor<2x4xi32> {
  %unpacked = linalg.unpack %tiles inner_dims_pos = [0] inner_tiles = [4] into %t
      : tensor<2x4xi32> -> tensor<7xi32>
  %packed = linalg.pack %unpacked padding_value(%padding : i32) inner_dims_pos = [0]
      inner_tiles = [4] into %tiles : tensor<7xi32> -> tensor<2x4xi32>
  return %packed : tensor<2x4xi32>
}
