// RUN: weft opt %s --lower-affine | FileCheck %s --implicit-check-not=affine.
// RUN: weft opt %s --lower-affine --convert-scf-to-cf | FileCheck %s --check-prefix=CF --implicit-check-not=scf.
// RUN: weft diff %s --lower-affine --convert-scf-to-cf

// CF: cf.cond_br

// CHECK-LABEL: @rounding
func.func @rounding(%out: memref<24x8xindex>) {
  affine.for %i = -12 to 12 {
    affine.for %k = 1 to 2 {
      %a = affine.apply affine_map<(d) -> (d floordiv 5)>(%i)
      %b = affine.apply affine_map<(d) -> (d ceildiv 5)>(%i)
      %c = affine.apply affine_map<(d) -> (d mod 5)>(%i)
      %d = affine.max affine_map<(d) -> (d floordiv 4, d mod 4 - 2)>(%i)
      %e:2 = affine.delinearize_index %i into (3) : index, index
      %f = affine.linearize_index [%i, %k] by (7) : index
      affine.store %a, %out[%i + 12, 0] : memref<24x8xindex>
      affine.store %b, %out[%i + 12, 1] : memref<24x8xindex>
      affine.store %c, %out[%i + 12, 2] : memref<24x8xindex>
      affine.store %d, %out[%i + 12, 3] : memref<24x8xindex>
      affine.store %e#0, %out[%i + 12, 4] : memref<24x8xindex>
      affine.store %e#1, %out[%i + 12, 5] : memref<24x8xindex>
      affine.store %f, %out[%i + 12, 6] : memref<24x8xindex>
    }
  }
  return
}

// CHECK-LABEL: @keeps_attributes
// CHECK: arith.divui
// CHECK: vector.load {{.*}} {inner}
// CHECK: } {outer}
func.func @keeps_attributes(%m: memref<8xf32>) {
  affine.for %i = 0 to 9 {
    affine.if affine_set<(d) : (d - 2 >= 0, d mod 2 == 0)>(%i) {
      %v = affine.vector_load %m[%i floordiv 3] {inner} : memref<8xf32>, vector<4xf32>
      affine.vector_store %v, %m[4] : memref<8xf32>, vector<4xf32>
    }
  } {outer}
  return
}

// CHECK-LABEL: @reduces
// CHECK: scf.parallel
// CHECK: scf.reduce
func.func @reduces(%m: memref<4x6xf32>, %n: index) -> (f32, f32) {
  %r:2 = affine.parallel (%i, %j) = (0, 0) to (4, min(6, %n)) step (1, 2) reduce ("addf", "maximumf") -> (f32, f32) {
    %x = affine.load %m[%i, %j] : memref<4x6xf32>
    affine.yield %x, %x : f32, f32
  }
  return %r#0, %r#1 : f32, f32
}

// CHECK-LABEL: @control
func.func @control(%n: index) -> (i8, index) {
  %c0 = arith.constant 0 : i8
  %c100 = arith.constant 100 : i8
  %c127 = arith.constant 127 : i8
  %sum = scf.for %i = %c0 to %c127 step %c100 iter_args(%s = %c0) -> i8 : i8 {
    %t = arith.addi %s, %i : i8
    scf.yield %t : i8
  }
  %one = arith.constant 1 : index
  %w = scf.while (%k = %one) : (index) -> index {
    %more = arith.cmpi slt, %k, %n : index
    scf.condition(%more) %k : index
  } do {
  ^bb0(%k: index):
    %next = scf.index_switch %k -> index
    case 2 {
      %five = arith.constant 5 : index
      scf.yield %five : index
    }
    default {
      %twice = arith.addi %k, %k : index
      scf.yield %twice : index
    }
    scf.yield %next : index
  }
  return %sum, %w : i8, index
}
