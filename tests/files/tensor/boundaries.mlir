// RUN: weft opt %s --lower-tensors | FileCheck %s

// CHECK-LABEL: @returns_argument(%arg0: memref<?xf32>) -> (memref<?xf32>, memref<?xf32>)
// CHECK: %[[FIRST:.*]] = memref.alloc
// CHECK: %[[SECOND:.*]] = memref.alloc
// CHECK: return %[[FIRST]], %[[SECOND]]
func.func @returns_argument(%t: tensor<?xf32>) -> (tensor<?xf32>, tensor<?xf32>) {
  return %t, %t : tensor<?xf32>, tensor<?xf32>
}

// CHECK-LABEL: @leaves_argument
// CHECK-NOT: store {{.*}}, %arg0
// CHECK: memref.store %arg1, %alloc
func.func @leaves_argument(%t: tensor<4xf32>, %x: f32, %i: index) -> tensor<4xf32> {
  %u = tensor.insert %x into %t[%i] : tensor<4xf32>
  return %u : tensor<4xf32>
}

// CHECK-LABEL: @one_buffer_for_a_layer
// CHECK: memref.alloc
// CHECK-NOT: memref.alloc
// CHECK: return
func.func @one_buffer_for_a_layer(%a: tensor<8x8xf32>, %bias: tensor<8xf32>, %zero: f32) -> tensor<8x8xf32> {
  %e = tensor.empty() : tensor<8x8xf32>
  %z = linalg.fill ins(%zero : f32) outs(%e : tensor<8x8xf32>) -> tensor<8x8xf32>
  %c = linalg.matmul ins(%a, %a : tensor<8x8xf32>, tensor<8x8xf32>) outs(%z : tensor<8x8xf32>) -> tensor<8x8xf32>
  %rows = linalg.broadcast ins(%bias : tensor<8xf32>) outs(%e : tensor<8x8xf32>) dimensions = [0]
  %sum = arith.addf %c, %rows : tensor<8x8xf32>
  %r = math.tanh %sum : tensor<8x8xf32>
  return %r : tensor<8x8xf32>
}

// CHECK-LABEL: @one_nest_for_dynamic_sizes
// CHECK: affine.for
// CHECK-NOT: affine.for
// CHECK: return
func.func @one_nest_for_dynamic_sizes(%a: tensor<?xf32>) -> tensor<?xf32> {
  %b = math.exp %a : tensor<?xf32>
  %c = math.tanh %b : tensor<?xf32>
  %d = arith.addf %c, %a : tensor<?xf32>
  return %d : tensor<?xf32>
}

// The program's own buffers are its own business.
// CHECK-LABEL: @frees_only_tensors
// CHECK: %[[OWN:.*]] = memref.alloc() : memref<4xf32>
// CHECK: %[[TENSOR:.*]] = memref.alloc() {alignment
// CHECK: memref.dealloc %[[TENSOR]]
// CHECK-NOT: memref.dealloc
func.func @frees_only_tensors(%x: f32) {
  %m = memref.alloc() : memref<4xf32>
  %t = tensor.splat %x : tensor<4xf32>
  bufferization.materialize_in_destination %t in writable %m : (tensor<4xf32>, memref<4xf32>) -> ()
  return
}

// CHECK-LABEL: @writes_unranked_argument
// CHECK: memref.store %arg1, %alloc
func.func @writes_unranked_argument(%t: tensor<*xf32>, %x: f32, %i: index) -> tensor<?xf32> {
  %ranked = tensor.cast %t : tensor<*xf32> to tensor<?xf32>
  %u = tensor.insert %x into %ranked[%i] : tensor<?xf32>
  return %u : tensor<?xf32>
}

// CHECK-LABEL: @expands_rank_zero
// CHECK: memref.expand_shape %arg0 [] output_shape [1]
func.func @expands_rank_zero(%t: tensor<f32>, %n: index) -> tensor<?xf32> {
  %u = tensor.expand_shape %t [] output_shape [%n] : tensor<f32> into tensor<?xf32>
  return %u : tensor<?xf32>
}
