// Pixels are processed as long rows, whether their sizes and strides are known or not.
// RUN: weft build %s --remarks -o %t.o 2>&1 | FileCheck %s
// RUN: weft opt %s -O3 | FileCheck %s --check-prefix=CODE
// RUN: weft diff %s -O3 --jit -e blur --size 40
// RUN: weft diff %s -O3 --jit -e scale_view --size 40
// RUN: weft run %s -e main | FileCheck %s --check-prefix=RESULT

!image = memref<?x?x3xf32>
!view = memref<?x3xf32, strided<[?, ?], offset: ?>>

// CHECK: overlapped tiling
func.func @blur(%x: !image, %y: !image) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %height = memref.dim %x, %c0 : !image
  %width = memref.dim %x, %c1 : !image
  %t = memref.alloc(%height, %width) : !image
  affine.for %i = 0 to %height {
    affine.for %j = 1 to %width {
      affine.for %c = 0 to 3 {
        %a = affine.load %x[%i, %j - 1, %c] : !image
        %b = affine.load %x[%i, %j, %c] : !image
        %s = arith.addf %a, %b : f32
        affine.store %s, %t[%i, %j, %c] : !image
      }
    }
  }
  affine.for %i = 1 to %height {
    affine.for %j = 1 to %width {
      affine.for %c = 0 to 3 {
        %a = affine.load %t[%i - 1, %j, %c] : !image
        %b = affine.load %t[%i, %j, %c] : !image
        %s = arith.addf %a, %b : f32
        affine.store %s, %y[%i, %j, %c] : !image
      }
    }
  }
  memref.dealloc %t : !image
  return
}

// CODE-LABEL: func.func private @scale_view_general_interleaved
// CODE: memref.collapse_shape
// CODE: vector.store
func.func @scale_view(%x: !view) attributes {no_inline} {
  %c0 = arith.constant 0 : index
  %count = memref.dim %x, %c0 : !view
  affine.for %i = 0 to %count {
    affine.for %c = 0 to 3 {
      %a = affine.load %x[%i, %c] : !view
      %s = arith.addf %a, %a : f32
      affine.store %s, %x[%i, %c] : !view
    }
  }
  return
}

// Three of four channels have gaps between them: the fourth stays as it is.
// RESULT: 2
// RESULT-NEXT: 1
func.func @main() -> (f32, f32) {
  %one = arith.constant 1.0 : f32
  %pixels = memref.alloca() : memref<40x4xf32>
  linalg.fill ins(%one : f32) outs(%pixels : memref<40x4xf32>)
  %colors = memref.subview %pixels[0, 0] [40, 3] [1, 1] : memref<40x4xf32> to memref<40x3xf32, strided<[4, 1]>>
  %view = memref.cast %colors : memref<40x3xf32, strided<[4, 1]>> to !view
  func.call @scale_view(%view) : (!view) -> ()
  %color = affine.load %pixels[39, 2] : memref<40x4xf32>
  %alpha = affine.load %pixels[0, 3] : memref<40x4xf32>
  return %color, %alpha : f32, f32
}
