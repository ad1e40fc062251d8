// RUN: weft opt %s --affine-raise-from-memref --mlir-print-local-scope | FileCheck %s
// RUN: weft diff %s --affine-raise-from-memref

// CHECK-LABEL: @nest
// CHECK: affine.for %[[I:.*]] = 0 to min
// CHECK-NEXT: affine.if affine_set<(d0) : (d0 - 3 == 0)>(%[[I]]) {
// CHECK-NEXT: } else {
// CHECK-NEXT: affine.load %{{.*}}[%[[I]] * 2 + 1]
// CHECK-NEXT: affine.store %{{.*}}[%[[I]] mod 3]
func.func @nest(%m: memref<16xf32>, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %c8 = arith.constant 8 : index
  %end = arith.minsi %n, %c8 : index
  scf.for %i = %c0 to %end step %c1 {
    %other = arith.cmpi ne, %i, %c3 : index
    scf.if %other {
      %even = arith.shli %i, %c1 : index
      %odd = arith.addi %even, %c1 : index
      %x = memref.load %m[%odd] : memref<16xf32>
      %rest = arith.remsi %i, %c3 : index
      memref.store %x, %m[%rest] : memref<16xf32>
    }
  }
  return
}

// CHECK-LABEL: @narrow
// CHECK: affine.for %[[I:.*]] = 0 to 100
// CHECK: affine.store %{{.*}}[%[[I]] + 1]
// CHECK: memref.store
func.func @narrow(%m: memref<256xi8>) {
  %c0 = arith.constant 0 : i8
  %c1 = arith.constant 1 : i8
  %c100 = arith.constant 100 : i8
  scf.for %i = %c0 to %c100 step %c1 : i8 {
    %fits = arith.addi %i, %c1 : i8
    %a = arith.index_cast %fits : i8 to index
    memref.store %i, %m[%a] : memref<256xi8>
    %wraps = arith.muli %i, %c100 : i8
    %b = arith.index_castui %wraps : i8 to index
    memref.store %i, %m[%b] : memref<256xi8>
  }
  return
}

// Machine division rounds a negative index the other way, and a hash overflows on purpose.
// CHECK-LABEL: @not_affine
// CHECK: affine.parallel
// CHECK-COUNT-2: memref.store
func.func @not_affine(%m: memref<2x8xf32>, %x: f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %c7 = arith.constant 7 : index
  %first = arith.constant -3 : index
  %large = arith.constant 6364136223846793005 : index
  scf.parallel (%i) = (%first) to (%c4) step (%c1) {
    %q = arith.divsi %i, %c4 : index
    memref.store %x, %m[%c0, %q] : memref<2x8xf32>
    %hash = arith.muli %i, %large : index
    %r = arith.remui %hash, %c7 : index
    memref.store %x, %m[%c1, %r] : memref<2x8xf32>
  }
  return
}

// CHECK-LABEL: @counters_were_symbols
// CHECK-COUNT-2: affine.for
func.func @counters_were_symbols(%m: memref<9xf32>, %x: f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  scf.for %i = %c0 to %c3 step %c1 {
    scf.for %j = %c0 to %c3 step %c1 {
      %k = affine.apply affine_map<()[a, b] -> (a * b)>()[%i, %j]
      memref.store %x, %m[%k] : memref<9xf32>
    }
  }
  return
}
