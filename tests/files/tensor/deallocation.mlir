// RUN: weft opt %s --buffer-deallocation-pipeline | FileCheck %s

// CHECK-LABEL: @after_last_use
// CHECK: memref.load %subview
// CHECK-NEXT: memref.dealloc %alloc
// CHECK-NEXT: vector.print
func.func @after_last_use(%m: memref<4xf32>, %i: index) {
  %a = memref.alloc() : memref<4xf32>
  %view = memref.subview %a[1] [2] [1] : memref<4xf32> to memref<2xf32, strided<[1], offset: 1>>
  memref.copy %m, %a : memref<4xf32> to memref<4xf32>
  %x = memref.load %view[%i] : memref<2xf32, strided<[1], offset: 1>>
  vector.print %x : f32
  return
}

// CHECK-LABEL: @public_result_is_new
// CHECK: %alloc = memref.alloc
// CHECK: memref.copy %arg0, %alloc
// CHECK: return %alloc
func.func @public_result_is_new(%m: memref<4xf32>) -> memref<4xf32> {
  return %m : memref<4xf32>
}

// CHECK-LABEL: @frees
// CHECK-NEXT: memref.dealloc
func.func private @frees(%m: memref<4xf32>) {
  memref.dealloc %m : memref<4xf32>
  return
}

// CHECK-LABEL: @freed_or_stored_by_the_program
// CHECK-NOT: memref.dealloc
// CHECK: return
func.func @freed_or_stored_by_the_program(%slot: memref<memref<4xf32>>) {
  %a = memref.alloc() : memref<4xf32>
  call @frees(%a) : (memref<4xf32>) -> ()
  %b = memref.alloc() : memref<4xf32>
  memref.store %b, %slot[] : memref<memref<4xf32>>
  return
}

// CHECK-LABEL: @explicit
// CHECK: memref.extract_aligned_pointer_as_index
// CHECK: scf.if
// CHECK-NEXT: memref.dealloc %arg0
func.func @explicit(%m: memref<4xf32>, %kept: memref<4xf32>, %c: i1) -> i1 {
  %owns = bufferization.dealloc (%m : memref<4xf32>) if (%c) retain (%kept : memref<4xf32>)
  return %owns : i1
}
