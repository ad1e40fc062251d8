// RUN: weft opt %s --promote-buffers-to-stack | FileCheck %s

// CHECK-LABEL: @small
// CHECK-NEXT: memref.alloca() {alignment = 64 : i64} : memref<256xf32>
// CHECK-NEXT: %[[LARGE:.*]] = memref.alloc()
// CHECK-NEXT: memref.dealloc %[[LARGE]]
func.func @small() {
  %small = memref.alloc() {alignment = 64} : memref<256xf32>
  %large = memref.alloc() : memref<257xf32>
  memref.dealloc %small : memref<256xf32>
  memref.dealloc %large : memref<257xf32>
  return
}

// CHECK-LABEL: @stay
// CHECK-NOT: memref.alloca(
func.func @stay(%c: i1, %given: memref<f32>) -> memref<f32> {
  %returned = memref.alloc() : memref<f32>
  %maybe_freed = memref.alloc() : memref<f32>
  %either = arith.select %c, %maybe_freed, %given : memref<f32>
  memref.dealloc %either : memref<f32>
  %outlives = memref.alloca_scope -> memref<f32> {
    %t = memref.alloc() : memref<f32>
    memref.alloca_scope.return %t : memref<f32>
  }
  cf.br ^again
^again:
  %repeated = memref.alloc() : memref<f32>
  cf.cond_br %c, ^again, ^done
^done:
  return %returned : memref<f32>
}
