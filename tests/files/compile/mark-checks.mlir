// RUN: weft opt %s --mark-checks=hoist | FileCheck %s

// CHECK-LABEL: @proven
// CHECK-NOT: {{weft\.|scf.if}}
func.func @proven(%a: memref<?xf32>, %b: memref<8x8xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = memref.dim %a, %c0 : memref<?xf32>
  scf.for %i = %c1 to %n step %c1 {
    %before = arith.subi %i, %c1 : index
    %x = memref.load %a[%before] : memref<?xf32>
    memref.store %x, %a[%i] : memref<?xf32>
  }
  affine.for %i = 0 to 8 {
    affine.for %j = affine_map<(i) -> (i + 1)>(%i) to 8 {
      %x = affine.load %b[%i + 1, %j - %i - 1] : memref<8x8xf32>
      affine.store %x, %b[%i, %j] : memref<8x8xf32>
    }
  }
  return
}

// One test stands for both nests, and the indirect access is checked in both copies.
// CHECK-LABEL: @hoisted
// CHECK: scf.if
// CHECK-COUNT-3: weft.checked
// CHECK: } else {
// CHECK-NOT: weft.checked
// CHECK: memref.store {{.*}}weft.checked
// CHECK-NOT: {{weft\.|scf.if}}
func.func @hoisted(%a: memref<?xindex>, %b: memref<?xindex>, %size: i32) {
  %n = arith.index_cast %size : i32 to index
  affine.for %i = 0 to %n {
    affine.store %i, %a[%i] : memref<?xindex>
  }
  %again = arith.index_cast %size : i32 to index
  affine.for %i = 0 to %again {
    %at = affine.load %a[%i floordiv 2] : memref<?xindex>
    memref.store %i, %b[%at] : memref<?xindex>
  }
  return
}

// Value ranges prove a masked index, and isl a subview in a loop.
// CHECK-LABEL: @ranges
// CHECK-NOT: {{weft\.|scf.if}}
func.func @ranges(%table: memref<256xf32>, %codes: memref<64xi8>) {
  affine.for %i = 0 to 60 {
    %row = memref.subview %codes[%i] [4] [1] : memref<64xi8> to memref<4xi8, strided<[1], offset: ?>>
    %code = affine.load %row[3] : memref<4xi8, strided<[1], offset: ?>>
    %at = arith.index_castui %code : i8 to index
    %x = memref.load %table[%at] : memref<256xf32>
    affine.store %x, %table[%i] : memref<256xf32>
  }
  return
}

// `%n - 1` may wrap, so the access is not proven.
// CHECK-LABEL: @wraps
// CHECK: scf.if
// CHECK: weft.checked
// CHECK: weft.scheduled
// CHECK: } else {
// CHECK-NOT: weft.
// CHECK: return
func.func @wraps(%n: index, %x: f32) {
  %m = memref.alloca() : memref<8xf32>
  %c8 = arith.constant 8 : index
  %small = arith.minsi %n, %c8 : index
  affine.for %i = 0 to affine_map<()[n] -> (n - 1)>()[%small] {
    affine.store %x, %m[%i] : memref<8xf32>
  }
  return
}

// The assertion of a step that depends on data leaves the loop that it does not depend on.
// CHECK-LABEL: @inner
// CHECK: affine.load
// CHECK: scf.if
// CHECK: weft.assert
// CHECK: } else {
// CHECK-NOT: weft.assert
func.func @inner(%steps: memref<8xindex>) {
  %c0 = arith.constant 0 : index
  %c8 = arith.constant 8 : index
  affine.for %i = 0 to 8 {
    %step = affine.load %steps[%i] : memref<8xindex>
    affine.for %j = 0 to 8 {
      scf.for %k = %c0 to %c8 step %step {
        memref.store %j, %steps[%k] : memref<8xindex>
      }
    }
  }
  return
}
