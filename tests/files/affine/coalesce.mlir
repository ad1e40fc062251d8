// RUN: weft opt %s --affine-loop-coalescing | FileCheck %s
// RUN: weft diff %s --affine-loop-coalescing

// Two negative trip counts must not multiply to a positive one.
// CHECK-LABEL: @three
// CHECK: affine.for
// CHECK-NOT: affine.for
func.func @three(%m: index, %n: index) -> index {
  %r = affine.for %i = 5 to min affine_map<()[s] -> (s, 9)>()[%m] iter_args(%a = %m) -> index {
    %s = affine.for %j = max affine_map<()[s] -> (s - 2, 1)>()[%n] to 8 step 2 iter_args(%b = %a) -> index {
      %t = affine.for %k = -1 to 2 iter_args(%c = %b) -> index {
        %x = affine.apply affine_map<(i, j, k) -> (i * 100 + j * 10 + k)>(%i, %j, %k)
        %y = arith.addi %c, %c : index
        %z = arith.xori %x, %y : index
        affine.yield %z : index
      }
      affine.yield %t : index
    }
    affine.yield %s : index
  }
  return %r : index
}

// CHECK-LABEL: @narrow
// CHECK: scf.for
// CHECK-NOT: scf.for
func.func @narrow(%seed: i8) -> i8 {
  %first = arith.constant -100 : i8
  %end = arith.constant 100 : i8
  %c7 = arith.constant 7 : i8
  %r = scf.for %i = %first to %end step %c7 iter_args(%a = %seed) -> i8 : i8 {
    %s = scf.for %j = %c7 to %end step %c7 iter_args(%b = %a) -> i8 : i8 {
      %x = arith.muli %b, %c7 : i8
      %y = arith.xori %x, %i : i8
      %z = arith.addi %y, %j : i8
      scf.yield %z : i8
    }
    scf.yield %s : i8
  }
  return %r : i8
}

// CHECK-LABEL: @triangle
// CHECK-COUNT-2: affine.for
func.func @triangle(%m: memref<4x4xf32>, %x: f32) {
  affine.for %i = 0 to 4 {
    affine.for %j = 0 to affine_map<(d) -> (d)>(%i) {
      affine.store %x, %m[%i, %j] : memref<4x4xf32>
    }
  }
  return
}
