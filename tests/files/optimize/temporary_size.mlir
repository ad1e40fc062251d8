// A loop that does not run adds nothing to the size of a temporary, however large its bound.
// RUN: weft opt -O3 %s -o %t.mlir
// RUN: weft run %t.mlir -O0 0 2000000000000 | FileCheck %s --check-prefix=SKIPPED
// RUN: weft run %t.mlir -O0 3 2 | FileCheck %s --check-prefix=REPEATED

// SKIPPED: {{^1$}}
// REPEATED: {{^8$}}
func.func @double_repeatedly(%repetitions: index, %count: index) -> i32 {
  %one = arith.constant 1 : i32
  %result = memref.alloca() : memref<i32>
  affine.for %round = 0 to 4 {
    %local = memref.alloc() : memref<3xi32>
    affine.for %i = 0 to 3 {
      affine.store %one, %local[%i] : memref<3xi32>
    }
    affine.for %repetition = 0 to %repetitions {
      affine.for %i = 0 to %count {
        %old = affine.load %local[%i] : memref<3xi32>
        %new = arith.addi %old, %old : i32
        affine.store %new, %local[%i] : memref<3xi32>
      }
    }
    %first = affine.load %local[0] : memref<3xi32>
    affine.store %first, %result[] : memref<i32>
    memref.dealloc %local : memref<3xi32>
  }
  %value = affine.load %result[] : memref<i32>
  return %value : i32
}
