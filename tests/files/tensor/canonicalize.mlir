// RUN: weft opt %s --canonicalize | FileCheck %s

// CHECK-LABEL: @elements
// CHECK: %[[SEVEN:.*]] = arith.constant 7
// CHECK: return %[[SEVEN]], %arg1
func.func @elements(%t: tensor<4xi32>, %x: i32, %i: index) -> (i32, i32) {
  %one = arith.constant 1 : index
  %table = arith.constant dense<[5, 7]> : tensor<2xi32>
  %known = tensor.extract %table[%one] : tensor<2xi32>
  %u = tensor.insert %x into %t[%i] : tensor<4xi32>
  %same = tensor.extract %u[%i] : tensor<4xi32>
  return %known, %same : i32, i32
}

// CHECK-LABEL: @sizes
// CHECK-NEXT: return %arg1, %arg1
func.func @sizes(%t: tensor<?x?xf32>, %n: index, %x: f32) -> (index, index) {
  %zero = arith.constant 0 : index
  %e = tensor.empty(%n) : tensor<?xf32>
  %f = linalg.fill ins(%x : f32) outs(%e : tensor<?xf32>) -> tensor<?xf32>
  %s = tensor.extract_slice %t[0, 0] [1, %n] [1, 1] : tensor<?x?xf32> to tensor<?xf32>
  %a = tensor.dim %f, %zero : tensor<?xf32>
  %b = tensor.dim %s, %zero : tensor<?xf32>
  return %a, %b : index, index
}

// A dropped unit dimension and a kept one look alike in the list of sizes.
// CHECK-LABEL: @size_of_kept_unit
// CHECK-NEXT: return %arg1
func.func @size_of_kept_unit(%t: tensor<?x?x?xf32>, %n: index) -> index {
  %one = arith.constant 1 : index
  %s = tensor.extract_slice %t[0, 0, 0] [1, 1, %n] [1, 1, 1] : tensor<?x?x?xf32> to tensor<1x?xf32>
  %a = tensor.dim %s, %one : tensor<1x?xf32>
  return %a : index
}

// CHECK-LABEL: @slice_put_back
// CHECK-NEXT: return %arg0
func.func @slice_put_back(%t: tensor<8xf32>, %i: index) -> tensor<8xf32> {
  %s = tensor.extract_slice %t[%i] [2] [1] : tensor<8xf32> to tensor<2xf32>
  %r = tensor.insert_slice %s into %t[%i] [2] [1] : tensor<2xf32> into tensor<8xf32>
  return %r : tensor<8xf32>
}

// CHECK-LABEL: @slice_moved
// CHECK: tensor.insert_slice
func.func @slice_moved(%t: tensor<8xf32>) -> tensor<8xf32> {
  %s = tensor.extract_slice %t[0] [2] [1] : tensor<8xf32> to tensor<2xf32>
  %r = tensor.insert_slice %s into %t[1] [2] [1] : tensor<2xf32> into tensor<8xf32>
  return %r : tensor<8xf32>
}

// CHECK-LABEL: @pads
// CHECK: tensor.pad %arg0 low[3] high[1]
// CHECK: tensor<4xf32> to tensor<8xf32>
// CHECK-NOT: tensor.pad
func.func @pads(%t: tensor<4xf32>, %x: f32) -> tensor<?xf32> {
  %two = arith.constant 2 : index
  %p = tensor.pad %t low[%two] high[0] {
  ^bb0(%i: index):
    tensor.yield %x : f32
  } : tensor<4xf32> to tensor<?xf32>
  %q = tensor.pad %p low[1] high[1] {
  ^bb0(%i: index):
    tensor.yield %x : f32
  } : tensor<?xf32> to tensor<?xf32>
  return %q : tensor<?xf32>
}

// CHECK-LABEL: @dim_of_forall
// CHECK: tensor.dim %arg1
func.func @dim_of_forall(%part: tensor<1xf32>, %t: tensor<?xf32>, %n: index) -> index {
  %c0 = arith.constant 0 : index
  %r = scf.forall (%i) in (%n) shared_outs(%o = %t) -> tensor<?xf32> {
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %part into %o[%i] [1] [1] : tensor<1xf32> into tensor<?xf32>
    }
  }
  %size = tensor.dim %r, %c0 : tensor<?xf32>
  return %size : index
}
