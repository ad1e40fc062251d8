// Memrefs as the elements of memrefs.
// RUN: weft run %s -e jagged 4 --check-leaks | FileCheck %s
// RUN: weft diff %s -e jagged -O3
// RUN: not weft run %s -e uninitialized --interpret 2>&1 | FileCheck %s --check-prefix=UNINITIALIZED
// RUN: not weft run %s -e escaped --interpret 2>&1 | FileCheck %s --check-prefix=ESCAPED
// RUN: not weft run %s -e leaked --check-leaks 2>&1 | FileCheck %s --check-prefix=LEAKED

!row = memref<?xindex>

// Row i has i + 1 elements, of which the last is 10 * i.
// CHECK: 70
func.func @jagged(%count: index) -> index {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c10 = arith.constant 10 : index
  %rows = memref.alloc(%count) : memref<?x!row>
  scf.for %i = %c0 to %count step %c1 {
    %size = arith.addi %i, %c1 : index
    %row = memref.alloc(%size) : !row
    %last = arith.muli %i, %c10 : index
    memref.store %last, %row[%i] : !row
    memref.store %row, %rows[%i] : memref<?x!row>
  }
  %copy = memref.alloc(%count) : memref<?x!row>
  memref.copy %rows, %copy : memref<?x!row> to memref<?x!row>
  memref.dealloc %rows : memref<?x!row>
  %total = scf.for %i = %c0 to %count step %c1 iter_args(%sum = %c0) -> index {
    %row = memref.load %copy[%i] : memref<?x!row>
    %size = memref.dim %row, %c0 : !row
    %last = memref.load %row[%i] : !row
    memref.dealloc %row : !row
    %both = arith.addi %size, %last : index
    %next = arith.addi %sum, %both : index
    scf.yield %next : index
  }
  memref.dealloc %copy : memref<?x!row>
  return %total : index
}

func.func @uninitialized() -> f32 {
  %outer = memref.alloca() : memref<memref<f32>>
  %inner = memref.load %outer[] : memref<memref<f32>>
  // UNINITIALIZED: :[[@LINE+1]]:{{.*}}error:
  %x = memref.load %inner[] : memref<f32>
  return %x : f32
}

func.func private @store_local(%outer: memref<memref<f32>>) {
  %one = arith.constant 1.0 : f32
  %local = memref.alloca() : memref<f32>
  memref.store %one, %local[] : memref<f32>
  memref.store %local, %outer[] : memref<memref<f32>>
  return
}

func.func @escaped() -> f32 {
  %outer = memref.alloca() : memref<memref<f32>>
  func.call @store_local(%outer) : (memref<memref<f32>>) -> ()
  %inner = memref.load %outer[] : memref<memref<f32>>
  // ESCAPED: :[[@LINE+1]]:{{.*}}error: use after free
  %x = memref.load %inner[] : memref<f32>
  return %x : f32
}

func.func @leaked() {
  %outer = memref.alloca() : memref<memref<f32>>
  // LEAKED: :[[@LINE+1]]:{{.*}}never freed
  %inner = memref.alloc() : memref<f32>
  memref.store %inner, %outer[] : memref<memref<f32>>
  return
}
