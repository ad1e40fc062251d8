// The subscripts of a copy list their operands as the parser does, so the output reads back as it is.
// RUN: weft opt %s --affine-data-copy-generate -o %t
// RUN: weft opt %t | diff %t -
// RUN: FileCheck %s < %t

// CHECK: affine.for %[[I:.*]] = 0 to 4
// CHECK: affine.load %arg0[%{{.*}} + %[[I]], %[[I]] + %{{.*}}]
func.func @f(%m: memref<64x64xf64>) {
  affine.for %i = 0 to 4 {
    affine.for %j = 0 to 8 {
      affine.for %k = 0 to 8 {
        %x = affine.load %m[%i + %j, %i + %k] : memref<64x64xf64>
        affine.store %x, %m[%i + %j, %i + %k] : memref<64x64xf64>
      }
    }
    %y = memref.load %m[%i, %i] : memref<64x64xf64>
  }
  return
}
