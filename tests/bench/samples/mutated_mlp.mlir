// A perceptron whose nests have very different ranges.
func.func @kernel(%X: memref<196x196xf32>, %W1: memref<196x196xf32>, %c1: memref<196xf32>, %W2: memref<196x196xf32>, %Y: memref<196x196xf32>) attributes {llvm.emit_c_interface} {
  %H = memref.alloc() : memref<196x196xf32>
  %R = memref.alloc() : memref<196x196xf32>
  affine.for %z0z = 0 to 196 {
    affine.for %z1z = 0 to 196 {
      %1 = arith.constant 1.0 : f32
      affine.store %1, %R[%z0z, %z1z] : memref<196x196xf32>
    }
  }
  affine.for %z0z = 0 to 196 {
    affine.for %z1z = 0 to 196 {
      %2 = arith.constant 1.0 : f32
      affine.store %2, %H[%z0z, %z1z] : memref<196x196xf32>
    }
  }
  affine.for %i = 0 to 3 {
    affine.for %j = 0 to 68 {
      %3 = arith.constant 0.0 : f32
      affine.store %3, %H[(%i + 2), (%j + 2)] : memref<196x196xf32>
      affine.for %k = 0 to 190 {
        %4 = affine.load %H[(%i + 2), (%j + 2)] : memref<196x196xf32>
        %5 = affine.load %X[(%i + 2), (%k + 2)] : memref<196x196xf32>
        %6 = affine.load %W1[(%k + 2), (%j + 2)] : memref<196x196xf32>
        %7 = arith.mulf %5, %6 : f32
        %8 = arith.addf %4, %7 : f32
        affine.store %8, %H[(%i + 2), (%j + 2)] : memref<196x196xf32>
      }
    }
  }
  affine.for %i = 0 to 3 {
    affine.for %j = 0 to 68 {
      %9 = affine.load %H[(%i + 2), (%j + 2)] : memref<196x196xf32>
      %10 = affine.load %c1[(0 + 2)] : memref<196xf32>
      %11 = arith.addf %9, %10 : f32
      %12 = arith.constant 0.0 : f32
      %13 = arith.cmpf olt, %12, %11 : f32
      %14 = arith.select %13, %11, %12 : f32
      affine.store %14, %R[(%i + 2), (%j + 2)] : memref<196x196xf32>
    }
  }
  affine.for %i = 0 to 3 {
    affine.for %j = 0 to 178 {
      %15 = arith.constant 0.0 : f32
      affine.store %15, %Y[(%j + 2), (%i + 2)] : memref<196x196xf32>
      affine.for %k = affine_map<(d0) -> ((d0 + 0))>(%i) to 68 {
        %16 = affine.load %Y[(%i + 2), (%j + 2)] : memref<196x196xf32>
        %17 = affine.load %R[(%i + 2), (%k + 2)] : memref<196x196xf32>
        %18 = affine.load %W2[(%k + 2), (%j + 2)] : memref<196x196xf32>
        %19 = arith.mulf %17, %18 : f32
        %20 = arith.addf %16, %19 : f32
        affine.store %20, %Y[(%i + 2), (%j + 2)] : memref<196x196xf32>
      }
    }
  }
  memref.dealloc %H : memref<196x196xf32>
  memref.dealloc %R : memref<196x196xf32>
  return
}
