// A file that has been compiled before is found by its text, and gives what parsing it would.
// RUN: rm -rf %t && mkdir %t && cp %s %t/a.mlir
// RUN: env XDG_CACHE_HOME=%t weft run %t/a.mlir -e lookup > %t/first 2>&1
// RUN: env XDG_CACHE_HOME=%t weft run %t/a.mlir -e lookup 2>&1 | diff - %t/first
// RUN: FileCheck %s < %t/first

// Errors about arguments and faults show their source lines.
// RUN: not env XDG_CACHE_HOME=%t weft run %t/a.mlir -e lookup 4x4 2>&1 | FileCheck %s --check-prefix=SHAPE
// RUN: not env XDG_CACHE_HOME=%t weft run %t/a.mlir -e lookup 3 2>&1 | FileCheck %s --check-prefix=FAULT

// Another function, and an edit, are not hits.
// RUN: env XDG_CACHE_HOME=%t weft run %t/a.mlir -e root | FileCheck %s --check-prefix=THREE
// RUN: env XDG_CACHE_HOME=%t weft run %t/a.mlir -e root | FileCheck %s --check-prefix=THREE
// RUN: sed -i 's/constant 27.0/constant 64.0/' %t/a.mlir
// RUN: env XDG_CACHE_HOME=%t weft run %t/a.mlir -e root | FileCheck %s --check-prefix=FOUR

// RUN: env XDG_CACHE_HOME=%t weft build %s -o %t/1.o --header %t/1.h
// RUN: env XDG_CACHE_HOME=%t weft build %s -o %t/2.o --header %t/2.h
// RUN: cmp %t/1.o %t/2.o && cmp %t/1.h %t/2.h

// CHECK: warning: {{.*}}maxf
// CHECK: argument 1 (%out): 8xf32
// SHAPE: error: argument 0 (%ids) of @lookup has type
// SHAPE-NEXT: func.func @lookup
// FAULT: error: out-of-bounds access at index [3]
// FAULT-NEXT: tensor.extract %table
// THREE: 3.000000e+00
// FOUR: 4.000000e+00
func.func @lookup(%ids: memref<8xi32>, %out: memref<8xf32>) {
  %table = arith.constant dense<[1.0, 2.0, 3.0]> : tensor<3xf32>
  affine.for %i = 0 to 8 {
    %id = affine.load %ids[%i] : memref<8xi32>
    %index = arith.index_cast %id : i32 to index
    %row = tensor.extract %table[%index] : tensor<3xf32>
    %old = affine.load %out[%i] : memref<8xf32>
    %new = arith.maxf %old, %row : f32
    affine.store %new, %out[%i] : memref<8xf32>
  }
  return
}

func.func private @cbrt(f64) -> f64

func.func @root() -> f64 {
  %cube = arith.constant 27.0 : f64
  %root = call @cbrt(%cube) : (f64) -> f64
  return %root : f64
}
