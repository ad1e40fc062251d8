// Each fault is a located error, unoptimized and optimized.

// RUN: not weft run %s -O0 -e past_row 2>&1 | FileCheck %s --check-prefix=PASTROW
// RUN: not weft run %s -O3 -e past_row 2>&1 | FileCheck %s --check-prefix=PASTROW
func.func @past_row() {
  %m = memref.alloc() : memref<4x4xf32>
  %c1 = arith.constant 1 : index
  %c7 = arith.constant 7 : index
  // PASTROW: faults.mlir:[[@LINE+1]]:{{[0-9]+}}: error: out-of-bounds access at index [1, 7] of shape [4, 4]
  %x = memref.load %m[%c1, %c7] : memref<4x4xf32>
  vector.print %x : f32
  return
}

// RUN: not weft run %s -O0 -e long_loop [1,2,3,4,5] 6 2>&1 | FileCheck %s --check-prefix=LONGLOOP
// RUN: not weft run %s -O3 -e long_loop [1,2,3,4,5] 6 2>&1 | FileCheck %s --check-prefix=LONGLOOP
func.func @long_loop(%m: memref<?xf32>, %n: index) {
  affine.for %i = 0 to %n {
    // LONGLOOP: faults.mlir:[[@LINE+1]]:{{[0-9]+}}: error: out-of-bounds access at index [5] of shape [5]
    %x = affine.load %m[%i] : memref<?xf32>
    %y = arith.addf %x, %x : f32
    affine.store %y, %m[%i] : memref<?xf32>
  }
  return
}

// RUN: not weft run %s -O0 -e in_threads 2>&1 | FileCheck %s --check-prefix=INTHREADS
// RUN: not weft run %s -O3 -e in_threads 2>&1 | FileCheck %s --check-prefix=INTHREADS
func.func @in_threads() {
  %m = memref.alloc() : memref<1000xindex>
  affine.parallel (%i) = (0) to (1001) {
    // INTHREADS: faults.mlir:[[@LINE+1]]:{{[0-9]+}}: error: out-of-bounds access at index [-1] of shape [1000]
    affine.store %i, %m[999 - %i] : memref<1000xindex>
  }
  %first = affine.load %m[0] : memref<1000xindex>
  vector.print %first : index
  memref.dealloc %m : memref<1000xindex>
  return
}

// RUN: not weft run %s -O0 -e past_end _ 6 2>&1 | FileCheck %s --check-prefix=PASTEND
// RUN: not weft run %s -O3 -e past_end _ 6 2>&1 | FileCheck %s --check-prefix=PASTEND
func.func @past_end(%m: memref<8xf32>, %i: index) {
  // PASTEND: faults.mlir:[[@LINE+1]]:{{[0-9]+}}: error: out-of-bounds access of 4 elements at index [6] of shape [8]
  %v = vector.load %m[%i] : memref<8xf32>, vector<4xf32>
  vector.print %v : vector<4xf32>
  return
}

// RUN: not weft run %s -O0 -e wide_view _ 6 2>&1 | FileCheck %s --check-prefix=WIDEVIEW
// RUN: not weft run %s -O3 -e wide_view _ 6 2>&1 | FileCheck %s --check-prefix=WIDEVIEW
func.func @wide_view(%m: memref<8xf32>, %n: memref<index>) {
  %c0 = arith.constant 0 : index
  %size = memref.load %n[] : memref<index>
  // WIDEVIEW: faults.mlir:[[@LINE+1]]:{{[0-9]+}}: error: out-of-bounds view at offsets [6] with sizes [4] of shape [8]
  %v = memref.subview %m[%size] [4] [1] : memref<8xf32> to memref<4xf32, strided<[1], offset: ?>>
  %x = memref.load %v[%c0] : memref<4xf32, strided<[1], offset: ?>>
  vector.print %x : f32
  return
}

// RUN: not weft run %s -O0 -e uneven_copy [1,2,3] [1,2] 2>&1 | FileCheck %s --check-prefix=UNEVENCOPY
// RUN: not weft run %s -O3 -e uneven_copy [1,2,3] [1,2] 2>&1 | FileCheck %s --check-prefix=UNEVENCOPY
func.func @uneven_copy(%a: memref<?xf32>, %b: memref<?xf32>) {
  // UNEVENCOPY: faults.mlir:[[@LINE+1]]:{{[0-9]+}}: error: a copy of shape [3] does not fit shape [2]
  memref.copy %a, %b : memref<?xf32> to memref<?xf32>
  return
}

// RUN: not weft run %s -O0 -e by_zero 1 0 2>&1 | FileCheck %s --check-prefix=BYZERO
// RUN: not weft run %s -O3 -e by_zero 1 0 2>&1 | FileCheck %s --check-prefix=BYZERO
func.func @by_zero(%a: i32, %b: i32) {
  // BYZERO: faults.mlir:[[@LINE+1]]:{{[0-9]+}}: error: division by zero
  %q = arith.floordivsi %a, %b : i32
  vector.print %q : i32
  return
}

// RUN: not weft run %s -O0 -e overflow -128 -1 2>&1 | FileCheck %s --check-prefix=OVERFLOW
// RUN: not weft run %s -O3 -e overflow -128 -1 2>&1 | FileCheck %s --check-prefix=OVERFLOW
func.func @overflow(%a: i8, %b: i8) {
  // OVERFLOW: faults.mlir:[[@LINE+1]]:{{[0-9]+}}: error: overflow in a signed division
  %q = arith.divsi %a, %b : i8
  vector.print %q : i8
  return
}

// RUN: not weft run %s -O0 -e asserts false 2>&1 | FileCheck %s --check-prefix=ASSERTS
// RUN: not weft run %s -O3 -e asserts false 2>&1 | FileCheck %s --check-prefix=ASSERTS
func.func @asserts(%holds: i1) {
  // ASSERTS: faults.mlir:[[@LINE+1]]:{{[0-9]+}}: error: assertion failed: 100%s {} sure
  cf.assert %holds, "100%s {} sure"
  return
}

// RUN: env ASAN_OPTIONS=allocator_may_return_null=1 not weft run %s -O0 -e too_large 4294967296 2>&1 | FileCheck %s --check-prefix=TOOLARGE
// RUN: env ASAN_OPTIONS=allocator_may_return_null=1 not weft run %s -O3 -e too_large 4294967296 2>&1 | FileCheck %s --check-prefix=TOOLARGE
// RUN: env ASAN_OPTIONS=allocator_may_return_null=1 not weft run %s -O0 -e too_large 16777216 2>&1 | FileCheck %s --check-prefix=NOMEMORY
// RUN: env ASAN_OPTIONS=allocator_may_return_null=1 not weft run %s -O3 -e too_large 16777216 2>&1 | FileCheck %s --check-prefix=NOMEMORY
func.func @too_large(%n: index) {
  // NOMEMORY: faults.mlir:[[@LINE+2]]:{{[0-9]+}}: error: cannot allocate a buffer of shape [16777216, 16777216]
  // TOOLARGE: faults.mlir:[[@LINE+1]]:{{[0-9]+}}: error: cannot allocate a buffer of shape [4294967296, 4294967296]
  %m = memref.alloc(%n, %n) : memref<?x?xf64>
  call @use(%m) : (memref<?x?xf64>) -> ()
  return
}

// RUN: not weft run %s -O0 -e divides_in_threads _ 2>&1 | FileCheck %s --check-prefix=DIVIDES
// RUN: not weft run %s -O3 -e divides_in_threads _ 2>&1 | FileCheck %s --check-prefix=DIVIDES
func.func @divides_in_threads(%m: memref<100000xindex>) {
  affine.parallel (%i) = (0) to (100000) {
    %left = affine.apply affine_map<(i) -> (99999 - i)>(%i)
    // DIVIDES: faults.mlir:[[@LINE+1]]:{{[0-9]+}}: error: {{.*}}division by zero
    %q = arith.divui %i, %left : index
    affine.store %q, %m[%i] : memref<100000xindex>
  }
  return
}

// RUN: not weft run %s -e calls_missing 2>&1 | FileCheck %s --check-prefix=MISSING
// MISSING: faults.mlir:[[@LINE+1]]:1: error: call to @use, which is not defined
func.func private @use(memref<?x?xf64>)
func.func @calls_missing(%m: memref<?x?xf64>) {
  call @use(%m) : (memref<?x?xf64>) -> ()
  return
}

// RUN: not weft run %s -O0 -e dma_past_row _ _ 2>&1 | FileCheck %s --check-prefix=DMA
// RUN: not weft run %s -O3 -e dma_past_row _ _ 2>&1 | FileCheck %s --check-prefix=DMA
func.func @dma_past_row(%source: memref<4x2xf32>, %target: memref<1xf32>) {
  %c1 = arith.constant 1 : index
  %tag = memref.alloca() : memref<1xi32>
  // DMA: faults.mlir:[[@LINE+1]]:{{[0-9]+}}: error: out-of-bounds access at index [0, 3] of shape [4, 2]
  affine.dma_start %source[0, 3], %target[0], %tag[0], %c1 : memref<4x2xf32>, memref<1xf32>, memref<1xi32>
  affine.dma_wait %tag[0], %c1 : memref<1xi32>
  return
}
