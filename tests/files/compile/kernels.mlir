// RUN: rm -rf %t && mkdir %t
// RUN: weft run %s -e layers --interpret > %t/expected
// RUN: env XDG_CACHE_HOME=%t weft run %s -e layers | diff - %t/expected
// RUN: weft run %s -e layers -g | diff - %t/expected

// Four layers make two distinct kernels, which are cached beside the module and its text's entry.
// RUN: ls %t/weft | wc -l | FileCheck %s --check-prefix=FIRST
// FIRST: {{^}}4{{$}}

// An edit that shifts all lines and changes one layer compiles one kernel.
// RUN: sed -e '1i\\' -e 's/linalg.tanh/linalg.abs/' %s > %t/edited.mlir
// RUN: env XDG_CACHE_HOME=%t weft run %t/edited.mlir -e layers > /dev/null
// RUN: ls %t/weft | wc -l | FileCheck %s --check-prefix=EDITED
// EDITED: {{^}}7{{$}}

// Objects that hold the same kernels link together, and export only their entries.
// RUN: weft build %s -e layers -o %t/a.o
// RUN: sed s/@layers/@others/ %s | weft build - -e others -o %t/b.o
// RUN: cc -shared %t/a.o %t/b.o -o %t/both.so -Wl,--no-undefined -lgomp -lm
// RUN: nm -D --defined-only %t/both.so | FileCheck %s --check-prefix=SYMBOLS --implicit-check-not=weft_kernel
// RUN: weft build %s -e layers --emit-asm | cc -x assembler -c - -o %t/c.o
// SYMBOLS: _mlir_ciface_layers
// SYMBOLS: _mlir_ciface_others

// A fault in a shared kernel names the line of the layer that ran.
// RUN: not weft run %s -e divisions '[1,2,3,4]' '[1,1,1,1]' '[1,0,1,1]' 2>&1 | FileCheck %s --check-prefix=FAULT
// RUN: not weft run %s -e divisions '[1,2,3,4]' '[1,1,1,1]' '[1,0,1,1]' -g 2>&1 | FileCheck %s --check-prefix=FAULT

// Kernels whose buffers overlap keep the order of their accesses.
// RUN: weft run %s -e overlapping --interpret > %t/expected
// RUN: weft run %s -e overlapping | diff - %t/expected

!matrix = tensor<12x12xf32>

func.func @layers(%x: !matrix, %w: !matrix) -> !matrix {
  %zero = arith.constant 0.0 : f32
  %e = tensor.empty() : !matrix
  %z0 = linalg.fill ins(%zero : f32) outs(%e : !matrix) -> !matrix
  %p0 = linalg.matmul ins(%x, %w : !matrix, !matrix) outs(%z0 : !matrix) -> !matrix
  %e1 = tensor.empty() : !matrix
  %z1 = linalg.fill ins(%zero : f32) outs(%e1 : !matrix) -> !matrix
  %p1 = linalg.matmul ins(%p0, %w : !matrix, !matrix) outs(%z1 : !matrix) -> !matrix
  %e2 = tensor.empty() : !matrix
  %z2 = linalg.fill ins(%zero : f32) outs(%e2 : !matrix) -> !matrix
  %p2 = linalg.matmul ins(%p1, %w : !matrix, !matrix) outs(%z2 : !matrix) -> !matrix
  %e3 = tensor.empty() : !matrix
  %z3 = linalg.fill ins(%zero : f32) outs(%e3 : !matrix) -> !matrix
  %p3 = linalg.matmul ins(%p2, %w : !matrix, !matrix) outs(%z3 : !matrix) -> !matrix
  %r = linalg.tanh ins(%p3 : !matrix) outs(%p3 : !matrix) -> !matrix
  return %r : !matrix
}

func.func @divisions(%a: memref<4xi32>, %b: memref<4xi32>, %c: memref<4xi32>) {
  affine.for %i = 0 to 4 {
    %x = affine.load %a[%i] : memref<4xi32>
    %y = affine.load %b[%i] : memref<4xi32>
    %q = arith.divsi %x, %y : i32
    affine.store %q, %a[%i] : memref<4xi32>
  } {weft.kernel = 0}
  affine.for %i = 0 to 4 {
    %x = affine.load %a[%i] : memref<4xi32>
    %y = affine.load %c[%i] : memref<4xi32>
    // FAULT: kernels.mlir:[[@LINE+1]]:10: error: {{.*}}division by zero
    %q = arith.divsi %x, %y : i32
    affine.store %q, %a[%i] : memref<4xi32>
  } {weft.kernel = 1}
  return
}

func.func @overlapping(%a: memref<65xi32>, %flag: i1) {
  %low = memref.subview %a[0] [64] [1] : memref<65xi32> to memref<64xi32, strided<[1]>>
  %high = memref.subview %a[1] [64] [1] : memref<65xi32> to memref<64xi32, strided<[1], offset: 1>>
  affine.for %i = 0 to 64 {
    %x = affine.load %low[%i] : memref<64xi32, strided<[1]>>
    %y = affine.load %high[%i] : memref<64xi32, strided<[1], offset: 1>>
    %sum = arith.addi %x, %y : i32
    affine.store %sum, %high[%i] : memref<64xi32, strided<[1], offset: 1>>
  } {weft.kernel = 0}
  %same = arith.select %flag, %a, %a : memref<65xi32>
  affine.for %i = 0 to 64 {
    %x = affine.load %same[%i] : memref<65xi32>
    %y = affine.load %a[%i + 1] : memref<65xi32>
    %sum = arith.addi %x, %y : i32
    affine.store %sum, %a[%i + 1] : memref<65xi32>
  } {weft.kernel = 1}
  return
}
