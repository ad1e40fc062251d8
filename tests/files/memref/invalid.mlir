// RUN: weft opt %s --split-input-file --verify-diagnostics

func.func @offset(%m: memref<8xf32>) {
  // expected-error @below {{needs the result type 'memref<4xf32, strided<[1], offset: 2>>'}}
  %v = memref.subview %m[2] [4] [1] : memref<8xf32> to memref<4xf32>
  return
}

// -----

func.func @bounds(%m: memref<8xf32>) {
  // expected-error @below {{runs out of the bounds}}
  %v = memref.subview %m[0] [5] [2] : memref<8xf32> to memref<5xf32, strided<[2]>>
  return
}

// -----

func.func @gap(%m: memref<2x3xf32, strided<[4, 1]>>) {
  // expected-error @below {{not contiguous}}
  %v = memref.collapse_shape %m [[0, 1]] : memref<2x3xf32, strided<[4, 1]>> into memref<6xf32, strided<[1]>>
  return
}

// -----

func.func @cast(%m: memref<4xf32>) {
  // expected-error @below {{cannot cast}}
  %v = memref.cast %m : memref<4xf32> to memref<5xf32>
  return
}

// -----

func.func @dma(%m: memref<4xf32>, %i: index) {
  // expected-error @below {{too few operands}}
  "memref.dma_start"(%m, %i, %m) : (memref<4xf32>, index, memref<4xf32>) -> ()
  return
}
