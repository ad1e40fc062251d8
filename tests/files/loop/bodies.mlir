// RUN: weft opt %s --affine-loop-distribute | FileCheck %s --check-prefix=SPLIT
// RUN: weft opt %s --affine-loop-shift --remarks 2>&1 | FileCheck %s --check-prefix=SHIFT
// RUN: weft opt %s --affine-parallelize=parallel-reductions | FileCheck %s --check-prefix=PARALLEL
// RUN: weft opt %s --affine-loop-invariant-code-motion | FileCheck %s --check-prefix=HOIST
// RUN: weft opt %s --affine-scalrep | FileCheck %s --check-prefix=SCALREP
// RUN: weft diff %s --affine-loop-distribute --affine-parallelize=parallel-reductions --affine-loop-invariant-code-motion --affine-scalrep

// SPLIT-LABEL: @cycle
// SPLIT: affine.for
// SPLIT-NOT: affine.for
// SPLIT: return
// SHIFT: not shifted: {{.*}} must come before
func.func @cycle(%a: memref<9xi32>, %b: memref<9xi32>) {
  affine.for %i = 0 to 8 {
    %x = affine.load %a[%i] {weft.shift = 1} : memref<9xi32>
    affine.store %x, %b[%i] : memref<9xi32>
    %y = affine.load %b[%i] : memref<9xi32>
    affine.store %y, %a[%i + 1] : memref<9xi32>
  }
  return
}

// PARALLEL-LABEL: @sums
// PARALLEL: affine.parallel {{.*}} reduce ("addi")
// PARALLEL: affine.for {{.*}} -> (f32)
func.func @sums(%a: memref<8xi32>, %b: memref<8xf32>, %n: i32, %x: f32) -> (i32, f32) {
  %r = affine.for %i = 0 to 8 iter_args(%s = %n) -> i32 {
    %v = affine.load %a[%i] : memref<8xi32>
    %t = arith.addi %v, %s : i32
    affine.yield %t : i32
  }
  %f = affine.for %i = 0 to 8 iter_args(%s = %x) -> f32 {
    %v = affine.load %b[%i] : memref<8xf32>
    %t = arith.addf %s, %v : f32
    affine.yield %t : f32
  }
  return %r, %f : i32, f32
}

// HOIST-LABEL: @guarded
// HOIST: arith.cmpi
// HOIST-NEXT: affine.for
// HOIST-NEXT: cf.assert
// HOIST-NEXT: arith.divui
// HOIST: affine.for %{{.*}} = 0 to 0
// HOIST-NEXT: affine.store
func.func private @guarded(%a: memref<8xi32>, %d: i32, %zero: i32) {
  affine.for %i = 0 to 8 {
    %ok = arith.cmpi ne, %d, %zero : i32
    cf.assert %ok, "no divisor"
    %q = arith.divui %zero, %d : i32
    affine.store %q, %a[%i] : memref<8xi32>
  }
  affine.for %i = 0 to 0 {
    affine.store %d, %a[0] : memref<8xi32>
  }
  return
}

// SCALREP-LABEL: @ranges
// SCALREP: affine.vector_store
// SCALREP-NEXT: %[[COVERED:.*]] = affine.load %arg0[3]
// SCALREP-NEXT: return %[[COVERED]], %arg2
func.func @ranges(%a: memref<8xi32>, %v: vector<4xi32>, %x: i32) -> (i32, i32) {
  affine.store %x, %a[3] : memref<8xi32>
  affine.store %x, %a[4] : memref<8xi32>
  affine.vector_store %v, %a[0] : memref<8xi32>, vector<4xi32>
  %covered = affine.load %a[3] : memref<8xi32>
  %beyond = affine.load %a[4] : memref<8xi32>
  return %covered, %beyond : i32, i32
}

// SCALREP-LABEL: @next_iteration
// SCALREP: affine.for
// SCALREP-NEXT: affine.load
func.func @next_iteration(%a: memref<i32>, %x: i32) {
  affine.store %x, %a[] : memref<i32>
  affine.for %i = 0 to 3 {
    %y = affine.load %a[] : memref<i32>
    %z = arith.addi %y, %x : i32
    affine.store %z, %a[] : memref<i32>
  }
  return
}

// SCALREP-LABEL: @one_cell
// SCALREP-COUNT-2: affine.store
// SCALREP-NEXT: affine.load
func.func @one_cell(%a: memref<8xi32>, %x: i32, %y: i32) -> i32 {
  %all = memref.reinterpret_cast %a to offset: [0], sizes: [2], strides: [0] : memref<8xi32> to memref<2xi32, strided<[0]>>
  affine.store %x, %all[0] : memref<2xi32, strided<[0]>>
  affine.store %y, %all[1] : memref<2xi32, strided<[0]>>
  %z = affine.load %all[0] : memref<2xi32, strided<[0]>>
  return %z : i32
}
