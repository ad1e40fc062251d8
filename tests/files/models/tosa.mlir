// REQUIRES: mlir-opt
// What upstream's TOSA lowering emits gives the same results interpreted and compiled.
// RUN: mlir-opt %s --pass-pipeline='builtin.module(func.func(tosa-to-linalg-named,tosa-to-linalg,tosa-to-arith{include-apply-rescale},tosa-to-tensor,tosa-to-scf,canonicalize))' > %t.mlir
// RUN: for f in rescale unsigned_rescale depthwise matmul pooling lookups main; do weft run %t.mlir -e $f --interpret > %t.expected && weft run %t.mlir -e $f | diff - %t.expected || exit 1; done

func.func @rescale(%x: tensor<1x6x6x4xi32>) -> tensor<1x6x6x4xi8> {
  %m = "tosa.const"() {values = dense<[1073741824, 1173741824, 1273741824, 1373741824]> : tensor<4xi32>} : () -> tensor<4xi32>
  %s = "tosa.const"() {values = dense<[33, 31, 32, 30]> : tensor<4xi8>} : () -> tensor<4xi8>
  %iz = "tosa.const"() {values = dense<0> : tensor<1xi32>} : () -> tensor<1xi32>
  %oz = "tosa.const"() {values = dense<-3> : tensor<1xi8>} : () -> tensor<1xi8>
  %r = tosa.rescale %x, %m, %s, %iz, %oz {scale32 = true, rounding_mode = DOUBLE_ROUND, per_channel = true, input_unsigned = false, output_unsigned = false} : (tensor<1x6x6x4xi32>, tensor<4xi32>, tensor<4xi8>, tensor<1xi32>, tensor<1xi8>) -> tensor<1x6x6x4xi8>
  return %r : tensor<1x6x6x4xi8>
}

func.func @unsigned_rescale(%x: tensor<6x4xui8>) -> tensor<6x4xui8> {
  %m = "tosa.const"() {values = dense<1073741824> : tensor<1xi32>} : () -> tensor<1xi32>
  %s = "tosa.const"() {values = dense<30> : tensor<1xi8>} : () -> tensor<1xi8>
  %iz = "tosa.const"() {values = dense<-128> : tensor<1xi8>} : () -> tensor<1xi8>
  %oz = "tosa.const"() {values = dense<0> : tensor<1xi8>} : () -> tensor<1xi8>
  %r = tosa.rescale %x, %m, %s, %iz, %oz {scale32 = true, rounding_mode = SINGLE_ROUND, per_channel = false, input_unsigned = true, output_unsigned = false} : (tensor<6x4xui8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>, tensor<1xi8>) -> tensor<6x4xi8>
  %u = tosa.rescale %r, %m, %s, %oz, %iz {scale32 = true, rounding_mode = SINGLE_ROUND, per_channel = false, input_unsigned = false, output_unsigned = true} : (tensor<6x4xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>, tensor<1xi8>) -> tensor<6x4xui8>
  return %u : tensor<6x4xui8>
}

func.func @depthwise(%x: tensor<1x8x8x3xi8>, %w: tensor<3x3x3x2xi8>, %b: tensor<6xi32>) -> tensor<1x8x8x6xi32> {
  %iz = "tosa.const"() {values = dense<-128> : tensor<1xi8>} : () -> tensor<1xi8>
  %wz = "tosa.const"() {values = dense<1> : tensor<1xi8>} : () -> tensor<1xi8>
  %r = tosa.depthwise_conv2d %x, %w, %b, %iz, %wz {acc_type = i32, dilation = array<i64: 1, 1>, pad = array<i64: 1, 1, 1, 1>, stride = array<i64: 1, 1>} : (tensor<1x8x8x3xi8>, tensor<3x3x3x2xi8>, tensor<6xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x8x8x6xi32>
  return %r : tensor<1x8x8x6xi32>
}

func.func @matmul(%x: tensor<2x8x3xi8>, %w: tensor<2x3x9xi8>) -> tensor<2x8x9xi32> {
  %iz = "tosa.const"() {values = dense<-128> : tensor<1xi8>} : () -> tensor<1xi8>
  %r = tosa.matmul %x, %w, %iz, %iz : (tensor<2x8x3xi8>, tensor<2x3x9xi8>, tensor<1xi8>, tensor<1xi8>) -> tensor<2x8x9xi32>
  return %r : tensor<2x8x9xi32>
}

func.func @pooling(%x: tensor<1x8x8x3xi8>) -> (tensor<1x8x8x3xi8>, tensor<1x4x4x3xi8>) {
  %iz = "tosa.const"() {values = dense<-2> : tensor<1xi8>} : () -> tensor<1xi8>
  %r = tosa.avg_pool2d %x, %iz, %iz {acc_type = i32, kernel = array<i64: 3, 3>, pad = array<i64: 1, 1, 1, 1>, stride = array<i64: 1, 1>} : (tensor<1x8x8x3xi8>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x8x8x3xi8>
  %m = tosa.max_pool2d %x {kernel = array<i64: 2, 2>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 2, 2>} : (tensor<1x8x8x3xi8>) -> tensor<1x4x4x3xi8>
  return %r, %m : tensor<1x8x8x3xi8>, tensor<1x4x4x3xi8>
}

func.func @lookups(%x: tensor<1x5x8xf32>, %i: tensor<1x7xi32>, %q: tensor<9xi8>, %t: tensor<256xi8>, %y: tensor<?x8xf32>, %z: tensor<?x8xf32>) -> (tensor<1x7x8xf32>, tensor<1x5xi32>, tensor<9xi8>, tensor<?x8xf32>, tensor<1x5x8xi8>, tensor<1x1x8xf32>) {
  %g = tosa.gather %x, %i : (tensor<1x5x8xf32>, tensor<1x7xi32>) -> tensor<1x7x8xf32>
  %a = tosa.argmax %x {axis = 2 : i32} : (tensor<1x5x8xf32>) -> tensor<1x5xi32>
  %l = tosa.table %q, %t : (tensor<9xi8>, tensor<256xi8>) -> tensor<9xi8>
  %s = tosa.add %y, %z : (tensor<?x8xf32>, tensor<?x8xf32>) -> tensor<?x8xf32>
  %c = tosa.cast %x : (tensor<1x5x8xf32>) -> tensor<1x5x8xi8>
  %e = tosa.reverse %x {axis = 1 : i32} : (tensor<1x5x8xf32>) -> tensor<1x5x8xf32>
  %m = tosa.reduce_max %e {axis = 1 : i32} : (tensor<1x5x8xf32>) -> tensor<1x1x8xf32>
  return %g, %a, %l, %s, %c, %m : tensor<1x7x8xf32>, tensor<1x5xi32>, tensor<9xi8>, tensor<?x8xf32>, tensor<1x5x8xi8>, tensor<1x1x8xf32>
}

func.func @main(%image: tensor<1x8x8x3xi8>, %filter: tensor<4x3x3x3xi8>, %bias: tensor<4xi32>) -> tensor<1x6x6x4xi32> {
  %image_zero = "tosa.const"() {values = dense<-128> : tensor<1xi8>} : () -> tensor<1xi8>
  %filter_zero = "tosa.const"() {values = dense<0> : tensor<1xi8>} : () -> tensor<1xi8>
  %result = tosa.conv2d %image, %filter, %bias, %image_zero, %filter_zero {acc_type = i32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x8x8x3xi8>, tensor<4x3x3x3xi8>, tensor<4xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x6x6x4xi32>
  return %result : tensor<1x6x6x4xi32>
}
