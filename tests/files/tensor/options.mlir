// RUN: weft opt %s --allow-unregistered-dialect --one-shot-bufferize=allow-unknown-ops | FileCheck %s
// RUN: not weft opt %s --allow-unregistered-dialect --one-shot-bufferize 2>&1 | FileCheck %s --check-prefix=UNKNOWN
// RUN: weft opt %s --allow-unregistered-dialect --one-shot-bufferize="allow-unknown-ops bufferize-function-boundaries" | FileCheck %s --check-prefix=INFER
// RUN: weft opt %s --allow-unregistered-dialect --one-shot-bufferize="allow-unknown-ops bufferize-function-boundaries copy-before-write function-boundary-type-conversion=identity-layout-map" | FileCheck %s --check-prefix=COPY
// RUN: not weft opt %s --allow-unregistered-dialect --one-shot-bufferize=unknown-type-conversion=tiled 2>&1 | FileCheck %s --check-prefix=LAYOUT

// LAYOUT: error: option 'unknown-type-conversion' must be infer-layout-map,

// CHECK-LABEL: @update(%arg0: tensor<4xf32>
// CHECK: bufferization.to_buffer %arg0 read_only
// CHECK: memref.copy
// CHECK: bufferization.to_tensor
// INFER-LABEL: @update(%arg0: memref<4xf32, strided<[?], offset: ?>>
// INFER-NEXT: memref.store %arg1, %arg0
// INFER-NEXT: return %arg0
// COPY-LABEL: @update(%arg0: memref<4xf32>
// COPY: memref.copy %arg0
func.func @update(%t: tensor<4xf32>, %x: f32, %i: index) -> tensor<4xf32> {
  %u = tensor.insert %x into %t[%i] : tensor<4xf32>
  return %u : tensor<4xf32>
}

// CHECK-LABEL: @unknown
// CHECK-NOT: memref.copy
// CHECK: %[[IN:.*]] = bufferization.to_tensor %alloc
// CHECK: %[[OUT:.*]] = "other.op"(%[[IN]])
// CHECK: bufferization.to_buffer %[[OUT]]
// UNKNOWN: error: 'other.op' op cannot be rewritten to work on buffers
func.func @unknown(%x: f32, %i: index) -> f32 {
  %t = tensor.splat %x : tensor<4xf32>
  %u = "other.op"(%t) : (tensor<4xf32>) -> tensor<4xf32>
  %y = tensor.extract %u[%i] : tensor<4xf32>
  return %y : f32
}
