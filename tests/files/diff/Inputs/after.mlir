func.func @corner(%m: memref<3x4xi32>) {
  %zero = arith.constant 0 : i32
  affine.for %i = 0 to 3 {
    affine.for %j = 0 to affine_map<(i) -> (4 - i)>(%i) {
      affine.store %zero, %m[%i, %j] : memref<3x4xi32>
    }
  }
  return
}

func.func @signed_zero(%t: tensor<64xf32>) -> tensor<64xf32> {
  return %t : tensor<64xf32>
}

func.func @rounding(%t: tensor<64xf64>) -> tensor<64xf64> {
  %c = arith.constant dense<0.33333333333333331> : tensor<64xf64>
  %r = arith.mulf %t, %c : tensor<64xf64>
  return %r : tensor<64xf64>
}

func.func @overlap(%a: memref<4xi32>, %b: memref<4xi32>) -> i32 {
  %zero = arith.constant 0 : i32
  %v = affine.load %b[0] : memref<4xi32>
  affine.store %zero, %a[0] : memref<4xi32>
  return %v : i32
}

memref.global "private" @state : memref<i32> = dense<0>

func.func @global() {
  %c = arith.constant 2 : i32
  %m = memref.get_global @state : memref<i32>
  memref.store %c, %m[] : memref<i32>
  return
}

func.func @output() {
  affine.for %i = 0 to 2 {
    vector.print %i : index
  }
  return
}

func.func @fault(%m: memref<4xf32>) {
  %v = affine.load %m[4] : memref<4xf32>
  return
}

func.func @undefined(%m: memref<4xf32>) {
  %v = affine.load %m[4] : memref<4xf32>
  return
}

func.func @race(%m: memref<8xf32>) {
  affine.parallel (%i) = (0) to (7) {
    %v = affine.load %m[%i + 1] : memref<8xf32>
    affine.store %v, %m[%i] : memref<8xf32>
  }
  return
}

func.func @bufferized(%m: memref<?xf32, strided<[?], offset: ?>>, %out: memref<?xf32>) {
  linalg.negf ins(%m : memref<?xf32, strided<[?], offset: ?>>) outs(%out : memref<?xf32>)
  return
}
