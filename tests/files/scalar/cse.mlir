// RUN: weft opt %s --cse | FileCheck %s

// CHECK-LABEL: @commutes
// CHECK: return %0, %0, %1, %2
func.func @commutes(%x: i32, %y: i32) -> (i32, i32, i32, i32) {
  %a = arith.addi %x, %y : i32
  %b = arith.addi %y, %x : i32
  %c = arith.subi %x, %y : i32
  %d = arith.subi %y, %x : i32
  return %a, %b, %c, %d : i32, i32, i32, i32
}

// CHECK-LABEL: @dominance
// CHECK-COUNT-2: arith.muli
func.func @dominance(%c: i1, %x: i32, %m: memref<i32>) -> i32 {
  scf.if %c {
    %a = arith.muli %x, %x : i32
    memref.store %a, %m[] : memref<i32>
  }
  %b = arith.muli %x, %x : i32
  return %b : i32
}

// The load in the loop sees the store of the iteration before.
// CHECK-LABEL: @loads
// CHECK: %[[FIRST:.*]] = memref.load
// CHECK-NEXT: affine.for
// CHECK-NEXT: memref.load
// CHECK: %[[LAST:.*]] = memref.load
// CHECK-NEXT: return %[[FIRST]], %[[FIRST]], %[[LAST]]
func.func @loads(%m: memref<i32>, %n: memref<i32>) -> (i32, i32, i32) {
  %a = memref.load %m[] : memref<i32>
  %b = memref.load %m[] : memref<i32>
  affine.for %i = 0 to 4 {
    %c = memref.load %m[] : memref<i32>
    %d = arith.addi %c, %c : i32
    memref.store %d, %n[] : memref<i32>
  }
  %e = memref.load %m[] : memref<i32>
  return %a, %b, %e : i32, i32, i32
}

// CHECK-LABEL: @regions
// CHECK: return %0, %0, %1
func.func @regions(%x: index) -> (index, index, index) {
  %a = affine.for %i = 0 to 4 iter_args(%s = %x) -> index {
    %t = arith.subi %s, %i : index
    affine.yield %t : index
  }
  %b = affine.for %i = 0 to 4 iter_args(%s = %x) -> index {
    %t = arith.subi %s, %i : index
    affine.yield %t : index
  }
  %c = affine.for %i = 0 to 4 iter_args(%s = %x) -> index {
    %t = arith.subi %i, %s : index
    affine.yield %t : index
  }
  return %a, %b, %c : index, index, index
}
