// RUN: weft opt %s --affine-parallelize | FileCheck %s
// RUN: weft opt %s --affine-data-copy-generate | FileCheck %s --check-prefix=COPY
// RUN: weft diff %s --affine-parallelize --affine-data-copy-generate

// The dependence analysis models a vector transfer as a range of elements.

// CHECK-LABEL: @disjoint_ranges
// CHECK: affine.parallel
// CHECK-NEXT: affine.parallel
func.func @disjoint_ranges(%a: memref<4x16xf32>, %zero: f32) {
  affine.for %i = 0 to 4 {
    affine.for %j = 0 to 16 step 4 {
      %v = vector.transfer_read %a[%i, %j], %zero : memref<4x16xf32>, vector<4xf32>
      %w = arith.addf %v, %v : vector<4xf32>
      vector.transfer_write %w, %a[%i, %j] : vector<4xf32>, memref<4x16xf32>
    }
  }
  return
}

// CHECK-LABEL: @overlapping_columns
// CHECK: affine.parallel (%{{.*}}) = (0) to (4)
// CHECK-NEXT: affine.for %{{.*}} = 0 to 16 step 3
func.func @overlapping_columns(%a: memref<16x4xf32>, %v: vector<4xf32>) {
  affine.for %j = 0 to 4 {
    affine.for %i = 0 to 16 step 3 {
      vector.transfer_write %v, %a[%i, %j] {permutation_map = affine_map<(i, j) -> (i)>}
          : vector<4xf32>, memref<16x4xf32>
    }
  }
  return
}

// A transfer cannot be redirected to a copy.
// COPY-LABEL: @mixed_accesses
// COPY-NOT: memref.alloc
func.func @mixed_accesses(%a: memref<16xf32>, %v: vector<4xf32>, %x: f32) {
  affine.for %i = 0 to 16 step 4 {
    vector.transfer_write %v, %a[%i] : vector<4xf32>, memref<16xf32>
    affine.store %x, %a[%i] : memref<16xf32>
  }
  return
}
