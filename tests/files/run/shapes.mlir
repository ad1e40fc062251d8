// A `?` size follows from padding and reshaping, and a given one that does not fit is a fault.
// RUN: weft run %s --interpret -e pad 1 | FileCheck %s --check-prefix=PAD
// RUN: not weft run %s --interpret -e pad 4x 2>&1 | FileCheck %s --check-prefix=MISFIT
// RUN: weft run %s --interpret -e expand 1 --size 3 | FileCheck %s --check-prefix=EXPAND
// RUN: weft run %s --interpret -e masked_scalar false 1 2 | FileCheck %s --check-prefix=MASKED

// PAD: result 0: 5xi32 [0, 0, 1, 1, 0]
// MISFIT: error: shape [7] is not that of tensor<5xi32>
func.func @pad(%t: tensor<?xi32>) -> tensor<5xi32> {
  %zero = arith.constant 0 : i32
  %r = tensor.pad %t low[2] high[1] {
  ^bb0(%i: index):
    tensor.yield %zero : i32
  } : tensor<?xi32> to tensor<5xi32>
  return %r : tensor<5xi32>
}

// EXPAND: result 0: 3x2xi32 [1, 1, 1, 1, 1, 1]
func.func @expand(%t: tensor<?xi32>, %rows: index) -> tensor<?x2xi32> {
  %r = tensor.expand_shape %t [[0, 1]] output_shape [%rows, 2] : tensor<?xi32> into tensor<?x2xi32>
  return %r : tensor<?x2xi32>
}

// MASKED: 1
func.func @masked_scalar(%mask: vector<1xi1>, %otherwise: i32, %value: i32) -> i32 {
  %r = vector.mask %mask, %otherwise { vector.yield %value : i32 } : vector<1xi1> -> i32
  return %r : i32
}
