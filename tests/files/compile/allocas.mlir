// Large and repeated allocas do not overflow the stack, and each that lives on has its own storage.
// RUN: weft run %s -O0 -e large 3000 | FileCheck %s --check-prefix=LARGE
// RUN: weft run %s -O3 -e large 3000 | FileCheck %s --check-prefix=LARGE
// RUN: weft run %s -O0 -e passed_on | FileCheck %s --check-prefix=PASSED

// LARGE: 8997000
func.func @large(%n: index) -> index {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %total = scf.for %i = %c0 to %n step %c1 iter_args(%sum = %c0) -> index {
    %fixed = memref.alloca() : memref<10000000xindex>
    %sized = memref.alloca(%n) : memref<?xindex>
    memref.store %i, %fixed[%i] : memref<10000000xindex>
    memref.store %i, %sized[%i] : memref<?xindex>
    %a = memref.load %fixed[%i] : memref<10000000xindex>
    %b = memref.load %sized[%i] : memref<?xindex>
    %both = arith.addi %a, %b : index
    %next = arith.addi %sum, %both : index
    scf.yield %next : index
  }
  return %total : index
}

// PASSED: 8
func.func @passed_on() -> index {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c9 = arith.constant 9 : index
  %first = memref.alloca() : memref<index>
  cf.br ^loop(%c0, %first : index, memref<index>)
^loop(%i: index, %previous: memref<index>):
  %cell = memref.alloca() : memref<index>
  memref.store %i, %cell[] : memref<index>
  %next = arith.addi %i, %c1 : index
  %more = arith.cmpi slt, %i, %c9 : index
  cf.cond_br %more, ^loop(%next, %cell : index, memref<index>), ^done
^done:
  %kept = memref.load %previous[] : memref<index>
  return %kept : index
}

// The index is in bounds, though its variable part alone is far below them.
// RUN: weft run %s -O1 -e offset_index 1 | FileCheck %s --check-prefix=OFFSET
// OFFSET: 7
func.func @offset_index(%given: memref<index>) -> i32 {
  %c0 = arith.constant 0 : index
  %c16 = arith.constant 16 : index
  %back = arith.constant -16 : index
  %three = arith.constant 3 : i32
  %seven = arith.constant 7 : i32
  %m = memref.alloca() : memref<64xi32>
  %j = memref.load %given[] : memref<index>
  %part = arith.muli %j, %back : index
  %i = arith.addi %part, %c16 : index
  memref.store %three, %m[%c0] : memref<64xi32>
  memref.store %seven, %m[%i] : memref<64xi32>
  %x = memref.load %m[%c0] : memref<64xi32>
  return %x : i32
}
