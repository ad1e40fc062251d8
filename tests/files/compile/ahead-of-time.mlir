// RUN: rm -rf %t && mkdir %t
// RUN: weft build %s -g -o %t/kernels.o --header %t/kernels.h
// RUN: cc -std=c99 -pedantic -Wall -Werror -I%t %S/Inputs/caller.c %t/kernels.o -lgomp -lm -o %t/static
// RUN: %t/static | FileCheck %s
// RUN: weft build %s --target baseline -o %t/kernels.so
// RUN: cc -I%t %S/Inputs/caller.c %t/kernels.so -o %t/shared
// RUN: %t/shared | FileCheck %s
// RUN: weft build %s -g --emit-asm | FileCheck %s --check-prefix=ASM
// RUN: not weft build %s -o %t/kernels.txt 2>&1 | FileCheck %s --check-prefix=ENDING
// RUN: not weft build %s --target z80 -o %t/kernels.o 2>&1 | FileCheck %s --check-prefix=TARGET

// ASM: ahead-of-time.mlir
// ASM: _mlir_ciface_element:
// ENDING: name it .so, .o or .s
// TARGET: unknown target 'z80'
func.func private @twice(i32) -> i32

// CHECK: 10 6 15
func.func @row.sums(%m: memref<2x3xf32>, %n: i32) -> (i32, memref<2xf32>) {
  %sums = memref.alloc() : memref<2xf32>
  %zero = arith.constant 0.0 : f32
  affine.parallel (%i) = (0) to (2) {
    %sum = affine.for %j = 0 to 3 iter_args(%so_far = %zero) -> f32 {
      %x = affine.load %m[%i, %j] : memref<2x3xf32>
      %next = arith.addf %so_far, %x : f32
      affine.yield %next : f32
    }
    affine.store %sum, %sums[%i] : memref<2xf32>
  }
  %doubled = call @twice(%n) : (i32) -> i32
  return %doubled, %sums : i32, memref<2xf32>
}

// A fault goes to the handler, and the call gives zero.
// CHECK-NEXT: line [[@LINE+5]]: out-of-bounds access at index [2, 0] of shape [2, 3]
// CHECK-NEXT: 0
// CHECK-NEXT: line [[@LINE+3]]: out-of-bounds access at index [0, 4] of shape [2, 3]
// CHECK-NEXT: 0
func.func @element(%m: memref<2x3xf32>, %i: index, %j: index) -> f32 {
  %x = memref.load %m[%i, %j] : memref<2x3xf32>
  return %x : f32
}
