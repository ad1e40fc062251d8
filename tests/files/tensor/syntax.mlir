// RUN: weft opt %s --mlir-print-op-generic | weft opt - --mlir-print-local-scope | FileCheck %s
// RUN: weft opt %s --linalg-generalize-named-ops --mlir-print-local-scope | FileCheck %s --check-prefix=BODY

// CHECK-LABEL: @named
// CHECK: linalg.matmul ins(%arg0, %arg0 : tensor<4x4xi8>, tensor<4x4xi8>) outs(%arg1 : tensor<4x4xf32>) -> tensor<4x4xf32>
// CHECK: linalg.matmul indexing_maps = [affine_map<(d0, d1, d2) -> (d2, d0)>, {{.*}}] {cast = #linalg.type_fn<cast_unsigned>} ins(
// CHECK: linalg.elementwise kind=#linalg.elementwise_kind<reciprocal> ins(
// BODY-LABEL: @named
// BODY: iterator_types = ["parallel", "parallel", "reduction"]
// BODY: arith.sitofp
// BODY: arith.mulf
// BODY: arith.addf %out,
// BODY: arith.uitofp
// BODY: %[[ONE:.*]] = arith.constant 1.0
// BODY: arith.divf %[[ONE]], %in
func.func @named(%a: tensor<4x4xi8>, %c: tensor<4x4xf32>) {
  %0 = linalg.matmul ins(%a, %a : tensor<4x4xi8>, tensor<4x4xi8>) outs(%c : tensor<4x4xf32>) -> tensor<4x4xf32>
  %1 = linalg.matmul indexing_maps = [affine_map<(i, j, k) -> (k, i)>, affine_map<(i, j, k) -> (k, j)>, affine_map<(i, j, k) -> (i, j)>]
      {cast = #linalg.type_fn<cast_unsigned>} ins(%a, %a : tensor<4x4xi8>, tensor<4x4xi8>) outs(%c : tensor<4x4xf32>) -> tensor<4x4xf32>
  %2 = linalg.elementwise kind=#linalg.elementwise_kind<reciprocal> ins(%c : tensor<4x4xf32>) outs(%c : tensor<4x4xf32>) -> tensor<4x4xf32>
  return
}

// BODY-LABEL: @windows
// BODY: affine_map<(d0, d1, d2, d3, d4) -> (d0, d1 * 2 + d3 * 3, d4)>
func.func @windows(%image: memref<1x8x2xf32>, %filter: memref<2x2x1xf32>, %out: memref<1x3x1xf32>) {
  linalg.conv_1d_nwc_wcf {strides = dense<2> : tensor<1xi64>, dilations = dense<3> : tensor<1xi64>}
      ins(%image, %filter : memref<1x8x2xf32>, memref<2x2x1xf32>) outs(%out : memref<1x3x1xf32>)
  return
}

// CHECK-LABEL: @short_bodies
// CHECK: %mapped = linalg.map { arith.addf {fastmath = #arith.fastmath<nnan>} } ins(
// CHECK: %reduced = linalg.reduce { arith.subf } ins({{.*}}) dimensions = [1]
// CHECK: %transposed = linalg.transpose ins({{.*}}) permutation = [1, 0]
// BODY-LABEL: @short_bodies
// BODY: arith.subf %out, %in
func.func @short_bodies(%a: tensor<4x4xf32>, %v: tensor<4xf32>) {
  %0 = linalg.map { arith.addf {fastmath = #arith.fastmath<nnan>} } ins(%a, %a : tensor<4x4xf32>, tensor<4x4xf32>) outs(%a : tensor<4x4xf32>)
  %1 = linalg.reduce { arith.subf } ins(%a : tensor<4x4xf32>) outs(%v : tensor<4xf32>) dimensions = [1]
  %2 = linalg.transpose ins(%a : tensor<4x4xf32>) outs(%a : tensor<4x4xf32>) permutation = [1, 0]
  return
}

// CHECK-LABEL: @buffers
// CHECK: bufferization.alloc_tensor() copy(%arg0) size_hint=%arg3 : tensor<4xf32>
// CHECK: bufferization.dealloc (%arg1 : memref<4xf32>) if (%arg2) retain (%arg1 : memref<4xf32>)
// CHECK: bufferization.materialize_in_destination %0 in restrict writable %arg1
func.func @buffers(%t: tensor<4xf32>, %m: memref<4xf32>, %c: i1, %n: index) {
  %0 = bufferization.alloc_tensor() copy(%t) size_hint=%n : tensor<4xf32>
  %1 = bufferization.dealloc (%m : memref<4xf32>) if (%c) retain (%m : memref<4xf32>)
  bufferization.materialize_in_destination %0 in restrict writable %m : (tensor<4xf32>, memref<4xf32>) -> ()
  return
}
