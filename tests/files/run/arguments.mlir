// RUN: weft run %s --interpret -e scale '[[1, 2], [3, 4.5]]' 2 | FileCheck %s --check-prefix=LITERAL
// RUN: weft run %s -e scale '[[1, 2], [3, 4.5]]' 2 | FileCheck %s --check-prefix=LITERAL
// RUN: rm -rf %t && weft run %s --interpret -e scale '[[2, 4], [6, 9]]' 0.25 -o %t
// RUN: weft run %s --interpret -e scale %t/arg0.npy 4 | FileCheck %s --check-prefix=LITERAL
// RUN: weft run %s --interpret -e scale 7x2 | FileCheck %s --check-prefix=SHAPE
// RUN: weft run %s --interpret -e scale --size 7 | FileCheck %s --check-prefix=SHAPE
// RUN: weft run %s --interpret -e scalars -5 1.5 true | FileCheck %s --check-prefix=SCALARS
// RUN: weft run %s -e scalars -5 1.5 true | FileCheck %s --check-prefix=SCALARS
// RUN: weft run %s --interpret -e reach 10 | FileCheck %s --check-prefix=REACH
// RUN: weft run %s --interpret -e product | FileCheck %s --check-prefix=PRODUCT
// RUN: not weft run %s -e scale '[1, 2]' 2>&1 | FileCheck %s --check-prefix=RANK
// RUN: not weft run %s -e scale 2x3 2>&1 | FileCheck %s --check-prefix=SIZE
// RUN: not weft run %s -e scale '[[1, 2], [3]]' 2>&1 | FileCheck %s --check-prefix=RAGGED
// RUN: not weft run %s -e scalars 300 2>&1 | FileCheck %s --check-prefix=RANGE
// RUN: not weft run %s -e reach 1 %t/arg0.npy 2>&1 | FileCheck %s --check-prefix=ELEMENT
// RUN: not weft run %s -e scale %s 2>&1 | FileCheck %s --check-prefix=FILE
// RUN: not weft run %s -e scale 1 2 3 2>&1 | FileCheck %s --check-prefix=MANY
// RUN: not weft run %s 2>&1 | FileCheck %s --check-prefix=WHICH

// LITERAL: argument 0 (%m): 2x2xf32 [2, 4, 6, 9]
// SHAPE: argument 0 (%m): 7x2xf32 [{{.*}}, ...], min
// RANK: error: argument 0 (%m) of @scale has type memref<?x2xf32>, but was given 2xf32
// SIZE: error: argument 0 (%m) of @scale has type memref<?x2xf32>, but was given 2x3xf32
// RAGGED: error: argument 0 (%m) of @scale cannot be read: its rows differ in length
// FILE: error: argument 0 (%m) of @scale cannot be read from '{{.*}}': it is not a .npy file
// MANY: error: @scale takes 2 arguments, but was given 3
// WHICH: error: there is no @main, so name one of @scale, @scalars, @reach, @product with -e
func.func @scale(%m: memref<?x2xf32>, %by: f32) {
  %c0 = arith.constant 0 : index
  %rows = memref.dim %m, %c0 : memref<?x2xf32>
  affine.for %i = 0 to %rows {
    affine.for %j = 0 to 2 {
      %v = affine.load %m[%i, %j] : memref<?x2xf32>
      %w = arith.mulf %v, %by : f32
      affine.store %w, %m[%i, %j] : memref<?x2xf32>
    }
  }
  return
}

// SCALARS: -5
// SCALARS-NEXT: 1.500000e+00
// SCALARS-NEXT: 1
// RANGE: error: argument 0 (%a) of @scalars has type i8, but was given '300'
func.func @scalars(%a: i8, %b: f32, %c: i1) -> (i8, f32, i1) {
  return %a, %b, %c : i8, f32, i1
}

func.func private @clear(%m: memref<?x?xf64>, %i: index) {
  %zero = arith.constant 0.0 : f64
  affine.store %zero, %m[%i * 2 + 1, 2] : memref<?x?xf64>
  return
}

// The last iteration is 8.
// REACH: argument 1 (%m): 18x3xf64
// ELEMENT: error: argument 1 (%m) of @reach has type memref<?x?xf64>, but was given 2x2xf32
func.func @reach(%n: i32, %m: memref<?x?xf64>) {
  %end = arith.index_cast %n : i32 to index
  affine.for %i = 0 to %end step 4 {
    func.call @clear(%m, %i) : (memref<?x?xf64>, index) -> ()
  }
  return
}

// PRODUCT: result 0: 3x7xf32
func.func @product(%a: tensor<3x?xf32>, %b: tensor<5x7xf32>, %c: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %r = linalg.matmul ins(%a, %b : tensor<3x?xf32>, tensor<5x7xf32>) outs(%c : tensor<?x?xf32>) -> tensor<?x?xf32>
  return %r : tensor<?x?xf32>
}
