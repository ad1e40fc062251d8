// RUN: not weft run %s --interpret -e out_of_bounds 2>&1 | FileCheck %s --check-prefix=BOUNDS
// RUN: not weft run %s --interpret -e past_the_buffer 2>&1 | FileCheck %s --check-prefix=BUFFER
// RUN: not weft run %s --interpret -e use_after_free 2>&1 | FileCheck %s --check-prefix=FREED
// RUN: not weft run %s --interpret -e escaped_alloca 2>&1 | FileCheck %s --check-prefix=STACK
// RUN: not weft run %s --interpret -e double_free 2>&1 | FileCheck %s --check-prefix=TWICE
// RUN: not weft run %s --interpret -e divide 1 0 2>&1 | FileCheck %s --check-prefix=ZERO
// RUN: not weft run %s --interpret -e divide -128 -1 2>&1 | FileCheck %s --check-prefix=OVERFLOW
// RUN: not weft run %s --interpret -e uninitialized 2>&1 | FileCheck %s --check-prefix=UNSET
// RUN: not weft run %s --interpret -e poison_branch 40 2>&1 | FileCheck %s --check-prefix=POISON
// RUN: weft run %s --interpret -e poison_unused | FileCheck %s --check-prefix=UNUSED
// RUN: not weft run %s --interpret -e poison_stored 2>&1 | FileCheck %s --check-prefix=STORED
// RUN: weft run %s --interpret -e dma true | FileCheck %s --check-prefix=WAITED
// RUN: not weft run %s --interpret -e dma false 2>&1 | FileCheck %s --check-prefix=DMA
// RUN: not weft run %s --interpret -e bad_cast 3x 2>&1 | FileCheck %s --check-prefix=CAST
// RUN: not weft run %s --interpret -e endless 2>&1 | FileCheck %s --check-prefix=DEEP
// RUN: not weft run %s --interpret -e missing 2>&1 | FileCheck %s --check-prefix=MISSING
// RUN: not weft run %s --check-leaks -e leak 2>&1 | FileCheck %s --check-prefix=LEAK
// RUN: weft run %s --interpret -e race 0 | FileCheck %s --check-prefix=ORDERED
// RUN: weft run %s --shuffle=1 -e race 0 | not FileCheck %s --check-prefix=ORDERED

func.func @out_of_bounds(%m: memref<3x4xf32>) -> f32 {
  // BOUNDS: faults.mlir:[[@LINE+1]]:8: error: index [1, 4] is out of bounds for shape [3, 4]
  %v = affine.load %m[1, 4] : memref<3x4xf32>
  return %v : f32
}

// BUFFER: error: {{.*}} out of bounds: at byte 20 of 16 allocated
func.func @past_the_buffer(%m: memref<4xf32>) -> f32 {
  %r = memref.reinterpret_cast %m to offset: [0], sizes: [8], strides: [1] : memref<4xf32> to memref<8xf32>
  %v = affine.load %r[5] : memref<8xf32>
  return %v : f32
}

// FREED: error: use after free
// FREED: note: the memory is freed here
// FREED-NEXT: memref.dealloc
func.func @use_after_free(%x: f32) {
  %m = memref.alloc() : memref<4xf32>
  %view = memref.cast %m : memref<4xf32> to memref<?xf32>
  memref.dealloc %m : memref<4xf32>
  affine.store %x, %view[0] : memref<?xf32>
  return
}

func.func private @local() -> memref<f32> {
  %m = memref.alloca() : memref<f32>
  return %m : memref<f32>
}

// STACK: error: use after free
func.func @escaped_alloca(%x: f32) {
  %m = call @local() : () -> memref<f32>
  memref.store %x, %m[] : memref<f32>
  return
}

// TWICE: error: double free
func.func @double_free() {
  %m = memref.alloc() : memref<4xf32>
  memref.dealloc %m : memref<4xf32>
  memref.dealloc %m : memref<4xf32>
  return
}

// ZERO: error: division by zero
// OVERFLOW: error: the division overflows
func.func @divide(%a: i8, %b: i8) -> i8 {
  %q = arith.divsi %a, %b : i8
  return %q : i8
}

// UNSET: error: an uninitialized value reaches output
// UNSET: note: it is read here, at index [1, 2] of shape [2, 3]
// UNSET: note: from memory that is allocated here
// UNSET-NEXT: memref.alloca
func.func @uninitialized() {
  %m = memref.alloca() : memref<2x3xf32>
  %v = affine.load %m[1, 2] : memref<2x3xf32>
  %w = arith.addf %v, %v : f32
  vector.print %w : f32
  return
}

// POISON: error: a poison value reaches control flow
// POISON: note: the poison value is created here
// POISON-NEXT: arith.shli
func.func @poison_branch(%n: i32) {
  %s = arith.shli %n, %n : i32
  %c = arith.cmpi eq, %s, %n : i32
  scf.if %c {
  }
  return
}

// UNUSED: 7
func.func @poison_unused() -> i32 {
  %p = ub.poison : i32
  %seven = arith.constant 7 : i32
  %true = arith.constant true
  %sum = arith.addi %p, %seven : i32
  %r = arith.select %true, %seven, %sum : i32
  return %r : i32
}

// STORED: error: a poison value reaches argument 0
func.func @poison_stored(%m: memref<4xi32>) {
  %p = ub.poison : i32
  affine.store %p, %m[2] : memref<4xi32>
  return
}

memref.global "private" constant @digits : memref<2x4xi32> = dense<[[1, 2, 3, 4], [5, 6, 7, 8]]>

// WAITED: 6
// DMA: error: a value of a DMA that was not waited for reaches a result
func.func @dma(%waits: i1) -> i32 {
  %c2 = arith.constant 2 : index
  %c4 = arith.constant 4 : index
  %slow = memref.get_global @digits : memref<2x4xi32>
  %fast = memref.alloca() : memref<2x2xi32, 1>
  %tag = memref.alloca() : memref<1xi32>
  affine.dma_start %slow[0, 1], %fast[0, 0], %tag[0], %c4, %c4, %c2 : memref<2x4xi32>, memref<2x2xi32, 1>, memref<1xi32>
  scf.if %waits {
    affine.dma_wait %tag[0], %c4 : memref<1xi32>
  }
  %v = affine.load %fast[1, 0] : memref<2x2xi32, 1>
  return %v : i32
}

// CAST: error: cannot cast shape [3] {{.*}} to tensor<4xf32>
func.func @bad_cast(%t: tensor<?xf32>) -> tensor<4xf32> {
  %r = tensor.cast %t : tensor<?xf32> to tensor<4xf32>
  return %r : tensor<4xf32>
}

// DEEP: error: calls are nested too deeply
func.func @endless() {
  call @endless() : () -> ()
  return
}

func.func private @elsewhere()

// MISSING: error: function @elsewhere has no body
func.func @missing() {
  call @elsewhere() : () -> ()
  return
}

// LEAK: error: this memory is never freed
// LEAK-NEXT: %lost =
func.func @leak() -> memref<0xf32> {
  %lost = memref.alloc() : memref<4xf32>
  %returned = memref.alloc() : memref<0xf32>
  return %returned : memref<0xf32>
}

// ORDERED: [0, 1, 2, 3, 4, 5, 6, 7]
func.func @race(%m: memref<8xi32>) {
  %one = arith.constant 1 : i32
  affine.parallel (%i) = (1) to (8) {
    %v = affine.load %m[%i - 1] : memref<8xi32>
    %w = arith.addi %v, %one : i32
    affine.store %w, %m[%i] : memref<8xi32>
  }
  return
}
