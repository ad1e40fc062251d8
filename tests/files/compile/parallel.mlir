// Each iteration of a parallel loop runs once, for any number of threads, and reductions keep their
// order.
// RUN: weft run %s -O0 | FileCheck %s
// RUN: env OMP_NUM_THREADS=1 weft run %s -O1 | FileCheck %s
// RUN: env OMP_NUM_THREADS=7 weft run %s -O1 | FileCheck %s
// RUN: weft opt %s --lower-to-core=threads | FileCheck %s --check-prefix=CORE

// CORE-COUNT-2: scf.parallel
// CORE-NOT: scf.parallel
memref.global "private" @counts : memref<3x8xi32> = dense<0>

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %c8 = arith.constant 8 : index
  %one = arith.constant 1 : i32
  %counts = memref.get_global @counts : memref<3x8xi32>
  scf.parallel (%i, %j) = (%c1, %c1) to (%c3, %c8) step (%c1, %c3) {
    %old = memref.load %counts[%i, %j] : memref<3x8xi32>
    %new = arith.addi %old, %one : i32
    memref.store %new, %counts[%i, %j] : memref<3x8xi32>
  } {weft.dynamic}
  scf.forall (%i) in (3) {
    %scratch = memref.alloc() : memref<i32>
    %row = arith.index_cast %i : index to i32
    memref.store %row, %scratch[] : memref<i32>
    scf.forall (%j) in (8) {
      %old = memref.load %counts[%i, %j] : memref<3x8xi32>
      %more = memref.load %scratch[] : memref<i32>
      %new = arith.addi %old, %more : i32
      memref.store %new, %counts[%i, %j] : memref<3x8xi32>
    }
    memref.dealloc %scratch : memref<i32>
  }
  // CHECK: ( ( 0, 0, 0, 0, 0, 0, 0, 0 ), ( 1, 2, 1, 1, 2, 1, 1, 2 ), ( 2, 3, 2, 2, 3, 2, 2, 3 ) )
  %all = vector.load %counts[%c0, %c0] : memref<3x8xi32>, vector<3x8xi32>
  vector.print %all : vector<3x8xi32>

  // CHECK: 1012123
  %ten = arith.constant 10 : index
  %c2 = arith.constant 2 : index
  %digits = scf.parallel (%i, %j) = (%c0, %c0) to (%c2, %c3) step (%c1, %c1) init (%c1) -> index {
    %digit = arith.addi %i, %j : index
    scf.reduce(%digit : index) {
    ^bb0(%number: index, %next: index):
      %shifted = arith.muli %number, %ten : index
      %sum = arith.addi %shifted, %next : index
      scf.reduce.return %sum : index
    }
  }
  vector.print %digits : index
  return
}
