// RUN: weft opt %s --affine-loop-fusion --remarks --verify-diagnostics | FileCheck %s
// RUN: weft diff %s --affine-loop-fusion
// RUN: weft opt %s --affine-loop-fusion="maximal fast-mem-space=2 local-buf-threshold=1" | FileCheck %s --check-prefix=MAXIMAL
// RUN: weft diff %s --affine-loop-fusion=maximal

// Repeating the producer doubles its work, so by default each element is computed at its first use.
// CHECK-LABEL: @stencil
// CHECK: memref.alloc() : memref<9xi32>
// MAXIMAL-LABEL: @stencil
// MAXIMAL: memref.alloc() : memref<2xi32, 2>
func.func @stencil(%a: memref<9xi32>, %b: memref<8xi32>) {
  %t = memref.alloc() : memref<9xi32>
  affine.for %i = 0 to 9 {
    %x = affine.load %a[%i] : memref<9xi32>
    %y = arith.muli %x, %x : i32
    affine.store %y, %t[%i] : memref<9xi32>
  }
  // expected-remark @+1 {{fused with}}
  affine.for %i = 0 to 8 {
    %x = affine.load %t[%i] : memref<9xi32>
    %y = affine.load %t[%i + 1] : memref<9xi32>
    %s = arith.addi %x, %y : i32
    affine.store %s, %b[%i] : memref<8xi32>
  }
  memref.dealloc %t : memref<9xi32>
  return
}

// Only the rows that are read are summed, each in one cell.
// CHECK-LABEL: @reduction
// CHECK: memref.alloca() : memref<1xi32>
// CHECK-NEXT: affine.for %{{.*}} = 0 to 2
// CHECK: affine.for %{{.*}} = 0 to 3
// CHECK-NOT: affine.for
func.func @reduction(%a: memref<4x3xi32>, %b: memref<2xi32>, %zero: i32) {
  %t = memref.alloca() : memref<4xi32>
  affine.for %i = 0 to 4 {
    affine.store %zero, %t[%i] : memref<4xi32>
  }
  // expected-remark @+1 {{fused with}}
  affine.for %i = 0 to 4 {
    affine.for %j = 0 to 3 {
      %x = affine.load %a[%i, %j] : memref<4x3xi32>
      %s = affine.load %t[%i] : memref<4xi32>
      %y = arith.addi %s, %x : i32
      affine.store %y, %t[%i] : memref<4xi32>
    }
  }
  // expected-remark @+1 {{fused with}}
  affine.for %i = 0 to 2 {
    %x = affine.load %t[%i * 2] : memref<4xi32>
    affine.store %x, %b[%i] : memref<2xi32>
  }
  return
}

// CHECK-LABEL: @sinks_the_time_loop
// CHECK-NEXT: affine.for %{{.*}} = 0 to 8
// CHECK-NEXT: affine.store
// CHECK-NEXT: affine.for %{{.*}} = 0 to 3
func.func @sinks_the_time_loop(%a: memref<8xi32>, %x: i32) {
  affine.for %i = 0 to 8 {
    affine.store %x, %a[%i] : memref<8xi32>
  }
  // expected-remark @+1 {{fused with}}
  affine.for %t = 0 to 3 {
    affine.for %i = 0 to 8 {
      %y = affine.load %a[%i] : memref<8xi32>
      %z = arith.muli %y, %x : i32
      affine.store %z, %a[%i] : memref<8xi32>
    }
  }
  return
}

// CHECK-LABEL: @moves_a_follower
// CHECK-NEXT: affine.for
// CHECK-NOT: affine.for
// CHECK: }
// CHECK-NEXT: affine.store %arg3, %arg0[0]
func.func @moves_a_follower(%a: memref<8xi32>, %b: memref<8xi32>, %c: memref<8xi32>, %x: i32) {
  affine.for %i = 0 to 8 {
    %y = affine.load %a[%i] : memref<8xi32>
    affine.store %y, %b[%i] : memref<8xi32>
  }
  affine.store %x, %a[0] : memref<8xi32>
  // expected-remark @+1 {{fused with}}
  affine.for %i = 0 to 8 {
    %y = affine.load %b[%i] : memref<8xi32>
    affine.store %y, %c[%i] : memref<8xi32>
  }
  return
}

// CHECK-LABEL: @siblings
// CHECK: affine.for
// CHECK-NEXT: affine.if
// CHECK-NOT: affine.for
// CHECK: return
func.func @siblings(%a: memref<8xi32>, %b: memref<8xi32>, %c: memref<8xi32>) {
  affine.for %i = 0 to 5 {
    %y = affine.load %a[%i] : memref<8xi32>
    affine.store %y, %b[%i] : memref<8xi32>
  }
  // expected-remark @+1 {{fused with}}
  affine.for %i = 0 to 8 {
    %y = affine.load %a[%i] : memref<8xi32>
    affine.store %y, %c[%i] : memref<8xi32>
  }
  return
}

// CHECK-LABEL: @flattened
// CHECK: affine.for
// CHECK-NEXT: affine.load %arg0[%{{.*}} floordiv 4, %{{.*}} mod 4]
func.func @flattened(%a: memref<3x4xi32>, %b: memref<3x4xi32>, %c: memref<12xi32>) {
  affine.for %i = 0 to 3 {
    affine.for %j = 0 to 4 {
      %y = affine.load %a[%i, %j] : memref<3x4xi32>
      affine.store %y, %b[%i, %j] : memref<3x4xi32>
    }
  }
  // expected-remark @+1 {{fused with}}
  affine.for %i = 0 to 12 {
    %y = affine.load %b[%i floordiv 4, %i mod 4] : memref<3x4xi32>
    affine.store %y, %c[%i] : memref<12xi32>
  }
  return
}

// The load between the loops needs an iteration that the consumer does not.
// CHECK-LABEL: @read_between
// CHECK: affine.for %{{.*}} = 0 to 8
func.func @read_between(%b: memref<4xi32>, %x: i32) -> i32 {
  %t = memref.alloca() : memref<8xi32>
  affine.for %i = 0 to 8 {
    affine.store %x, %t[%i] : memref<8xi32>
  }
  %last = affine.load %t[7] : memref<8xi32>
  // expected-remark @+1 {{results are used elsewhere}}
  affine.for %i = 0 to 4 {
    %y = affine.load %t[%i] : memref<8xi32>
    affine.store %y, %b[%i] : memref<4xi32>
  }
  return %last : i32
}

// CHECK-LABEL: @refusals
// CHECK-COUNT-3: affine.for
func.func @refusals(%a: memref<8xi32>, %b: memref<8xi32>, %x: i32) {
  affine.for %i = 0 to 7 {
    %y = affine.load %a[%i] : memref<8xi32>
    %z = arith.addi %x, %y : i32
    affine.store %z, %a[%i + 1] : memref<8xi32>
  }
  // expected-remark-re @+1 {{not fused {{.*}} at line {{.*}} must come before}}
  affine.for %i = 0 to 8 {
    %y = affine.load %a[7 - %i] : memref<8xi32>
    affine.store %y, %b[%i] : memref<8xi32>
  }
  affine.store %x, %b[3] : memref<8xi32>
  // expected-remark @+1 {{must run between them}}
  affine.for %i = 0 to 8 {
    %y = affine.load %b[%i] : memref<8xi32>
    vector.print %y : i32
  }
  return
}
