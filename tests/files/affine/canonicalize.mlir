// RUN: weft opt %s --canonicalize --mlir-print-local-scope | FileCheck %s
// RUN: weft diff %s --canonicalize

// CHECK-LABEL: @empty_loops_that_fold
// CHECK-NEXT: return %arg0, %arg0, %arg1, %arg1, %arg1, %arg0
func.func @empty_loops_that_fold(%a: i32, %b: i32, %n: index) -> (i32, i32, i32, i32, i32, i32) {
  %never = affine.for %i = 3 to 3 iter_args(%x = %a) -> i32 { affine.yield %b : i32 }
  %in_order:2 = affine.for %i = 0 to %n iter_args(%x = %a, %y = %b) -> (i32, i32) {
    affine.yield %x, %y : i32, i32
  }
  %outside = affine.for %i = 0 to 5 iter_args(%x = %a) -> i32 { affine.yield %b : i32 }
  %once:2 = affine.for %i = 0 to 4 step 4 iter_args(%x = %a, %y = %b) -> (i32, i32) {
    affine.yield %y, %x : i32, i32
  }
  return %never, %in_order#0, %in_order#1, %outside, %once#0, %once#1 : i32, i32, i32, i32, i32, i32
}

// CHECK-LABEL: @empty_loops_that_stay
// CHECK-COUNT-3: affine.for
func.func @empty_loops_that_stay(%a: index, %b: index, %n: index) -> (index, index, index) {
  %unknown = affine.for %i = 0 to %n iter_args(%x = %a) -> index { affine.yield %b : index }
  %twice:2 = affine.for %i = 0 to 2 iter_args(%x = %a, %y = %b) -> (index, index) {
    affine.yield %y, %x : index, index
  }
  %counter = affine.for %i = 0 to 1 iter_args(%x = %a) -> index { affine.yield %i : index }
  return %unknown, %twice#0, %counter : index, index, index
}

// CHECK-LABEL: @loop_ranges
// CHECK: affine.for %[[I:.*]] = 0 to 16 step 8
// CHECK-NEXT: affine.for %[[J:.*]] = 0 to 8
// CHECK-NEXT: affine.store %{{.*}}[%[[I]] floordiv 8, %[[J]]]
func.func @loop_ranges(%m: memref<2x8xf32>, %x: f32) {
  affine.for %i = 0 to 16 step 8 {
    affine.for %j = 0 to min affine_map<(d) -> (8, 24 - d)>(%i) {
      %k = affine.apply affine_map<(a, b) -> (a + b)>(%i, %j)
      affine.if affine_set<(d) : (15 - d >= 0)>(%k) {
        affine.store %x, %m[%k floordiv 8, %k mod 8] : memref<2x8xf32>
      }
    }
  }
  return
}

// CHECK-LABEL: @nested_minimum
// CHECK-NEXT: affine.min affine_map<()[s0] -> (s0, 4)>
// CHECK-NEXT: return
func.func @nested_minimum(%n: index) -> index {
  %a = affine.min affine_map<()[s] -> (s, 4)>()[%n]
  %b = affine.min affine_map<()[s, t] -> (s, t + 1, 9)>()[%a, %n]
  return %b : index
}

// CHECK-LABEL: @digits
// CHECK-NEXT: arith.constant -2
// CHECK-NEXT: return %arg0
func.func @digits(%x: index) -> (index, index) {
  %d:3 = affine.delinearize_index %x into (3, 5) : index, index, index
  %y = affine.linearize_index [%d#0, %d#1, %d#2] by (3, 5) : index
  %c = arith.constant -7 : index
  %e:2 = affine.delinearize_index %c into (5) : index, index
  return %y, %e#0 : index, index
}

// A counter comes to stand where a symbol is due, and is multiplied by itself.
// CHECK-LABEL: @counter_becomes_operand
// CHECK-NOT: affine.if
func.func @counter_becomes_operand(%m: memref<4xindex>) {
  affine.for %i = 0 to 4 {
    %j = affine.if affine_set<(d) : (d >= 0)>(%i) -> index {
      affine.yield %i : index
    } else {
      %zero = arith.constant 0 : index
      affine.yield %zero : index
    }
    %square = affine.apply affine_map<()[s] -> (s * s)>()[%j]
    affine.store %square, %m[%i] : memref<4xindex>
  }
  return
}

// CHECK-LABEL: @digits_in_a_map
// CHECK-NEXT: return %arg0
func.func @digits_in_a_map(%x: index) -> index {
  %d:3 = affine.delinearize_index %x into (3, 5) : index, index, index
  %y = affine.apply affine_map<(a, b, c) -> (a * 15 + b * 5 + c)>(%d#0, %d#1, %d#2)
  return %y : index
}

// Nothing holds the index to the first size.
// CHECK-LABEL: @first_digit
// CHECK: %[[DIGITS:.*]]:2 = affine.delinearize_index %arg0 into (1, 4)
// CHECK-NEXT: return %[[DIGITS]]#0, %c0, %[[DIGITS]]#1
func.func @first_digit(%x: index) -> (index, index, index) {
  %d:3 = affine.delinearize_index %x into (1, 1, 4) : index, index, index
  return %d#0, %d#1, %d#2 : index, index, index
}
