// RUN: weft opt %s --weft-version | FileCheck %s
// RUN: weft diff %s --weft-version -e stencil 6 --size 40
// RUN: weft diff %s --weft-version -e constant_rows
// RUN: weft diff %s -O3 --jit -e temporary 6 --size 40

// Constant offsets, a diagonal and a reversed row share one view.
// CHECK-LABEL: func.func private @stencil_optimistic
// CHECK: %[[VIEW:.*]] = memref.reinterpret_cast {{.*}} strides: [%{{.*}}, 1] {weft.distinct}
// CHECK: affine.for %[[I:.*]] = 1
// CHECK: affine.for %[[J:.*]] = 0
// CHECK: affine.load %[[VIEW]][%[[I]] - 1, %[[J]]]
// CHECK: affine.load %[[VIEW]][%[[I]], %[[I]]]
// CHECK: affine.store %{{.*}}, %[[VIEW]][%[[I]], -%[[J]] + symbol(%{{.*}}) - 1]
// CHECK: func.func @stencil
// CHECK: scf.if
// CHECK-NEXT: call @stencil_optimistic
// CHECK: call @stencil_general
func.func @stencil(%n: index, %a: memref<?xf32>) {
  affine.for %i = 1 to %n {
    affine.for %j = 0 to %n {
      %x = affine.load %a[%i * symbol(%n) + %j - symbol(%n)] : memref<?xf32>
      %y = affine.load %a[%i * (symbol(%n) + 1)] : memref<?xf32>
      %s = arith.addf %x, %y : f32
      affine.store %s, %a[(%i + 1) * symbol(%n) - 1 - %j] : memref<?xf32>
    }
  }
  return
}

// Static sizes need no test. A window that is longer than its step is no row.
// CHECK-NOT: @constant_rows_
// CHECK-LABEL: func.func @constant_rows
// CHECK: affine.load %{{.*}}[%{{.*}} * 8 + %{{.*}}] : memref<100xf32>
// CHECK: affine.store {{.*}} : memref<4x16xf32, strided<[16, 1]>>
func.func @constant_rows(%a: memref<100xf32>, %b: memref<64xf32>) {
  affine.for %i = 0 to 4 {
    affine.for %j = 0 to 16 {
      %x = affine.load %a[%i * 8 + %j] : memref<100xf32>
      affine.store %x, %b[%i * 16 + %j] : memref<64xf32>
    }
  }
  return
}

// A temporary is allocated with its dimensions. A loop over all of an array stays as it is.
// CHECK-LABEL: func.func private @temporary_optimistic
// CHECK: memref.alloc({{.*}}) : memref<?x?xf32>
// CHECK: affine.store {{.*}} : memref<?xf32>
// CHECK-LABEL: func.func private @temporary_general
func.func @temporary(%n: index, %a: memref<?xf32>) {
  %size = arith.muli %n, %n : index
  %t = memref.alloc(%size) : memref<?xf32>
  affine.for %i = 0 to %size {
    %x = affine.load %a[%i] : memref<?xf32>
    %y = arith.negf %x : f32
    affine.store %y, %a[%i] : memref<?xf32>
  }
  affine.for %i = 0 to %n {
    affine.for %j = 0 to %n {
      %x = affine.load %a[%i * symbol(%n) + %j] : memref<?xf32>
      affine.store %x, %t[%j * symbol(%n) + %i] : memref<?xf32>
    }
  }
  affine.for %i = 0 to %n {
    affine.for %j = 0 to %n {
      %x = affine.load %t[%i * symbol(%n) + %j] : memref<?xf32>
      affine.store %x, %a[%i * symbol(%n) + %j] : memref<?xf32>
    }
  }
  memref.dealloc %t : memref<?xf32>
  return
}
