// RUN: weft opt --weft-optimize="cores=2 vector-bytes=32" --remarks %s 2>&1 | FileCheck %s
// RUN: weft diff %s -O3 --interpret --inputs 1
// RUN: weft diff %s -O3 --jit --inputs 1

// CHECK: remark: {{.*}} nest with a while loop: inner loop at line {{[0-9]+}} vectorized
// CHECK: remark: {{.*}} nest with a data-dependent branch: inner loop at line {{[0-9]+}} vectorized
// CHECK: remark: {{.*}} nest with a periodic subscript: borders split off

// The counter is the same in all active lanes, so it stays scalar.
// CHECK-LABEL: @count_halvings
// CHECK: scf.while ({{.*}}) : (vector<{{[0-9]+}}xi32>, i32,
func.func @count_halvings(%in: memref<203xi32>, %out: memref<203xi32>) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  affine.for %i = 0 to 203 {
    %start = affine.load %in[%i] : memref<203xi32>
    %last:2 = scf.while (%x = %start, %n = %zero) : (i32, i32) -> (i32, i32) {
      %is_left = arith.cmpi ne, %x, %zero : i32
      scf.condition(%is_left) %x, %n : i32, i32
    } do {
    ^body(%x: i32, %n: i32):
      %half = arith.shrui %x, %one : i32
      %next = arith.addi %n, %one : i32
      scf.yield %half, %next : i32, i32
    }
    affine.store %last#1, %out[%i] : memref<203xi32>
  }
  return
}

// Inactive lanes must not divide by zero.
// CHECK-LABEL: @guarded_division
// CHECK: arith.select {{.*}} vector<{{[0-9]+}}xi1>, vector<{{[0-9]+}}xi32>
// CHECK-NEXT: arith.divui {{.*}} vector<{{[0-9]+}}xi32>
func.func @guarded_division(%x: memref<200xf32>, %y: memref<200xi32>) {
  %zero = arith.constant 0 : i32
  %three = arith.constant 3 : i32
  affine.for %i = 0 to 200 {
    %dividend = affine.load %y[%i] : memref<200xi32>
    %divisor = arith.andi %dividend, %three : i32
    %is_valid = arith.cmpi ne, %divisor, %zero : i32
    scf.if %is_valid {
      %quotient = arith.divui %dividend, %divisor : i32
      %real = arith.uitofp %quotient : i32 to f32
      %root = math.sqrt %real : f32
      %logarithm = math.log1p %root : f32
      affine.store %logarithm, %x[%i] : memref<200xf32>
    }
  }
  return
}

// CHECK-LABEL: @periodic
// CHECK: vector.load %arg0
func.func @periodic(%in: memref<100xf32>, %out: memref<100xf32>) {
  affine.for %i = 0 to 100 {
    %left = affine.load %in[(%i + 99) mod 100] : memref<100xf32>
    %right = affine.load %in[(%i + 1) mod 100] : memref<100xf32>
    %difference = arith.subf %right, %left : f32
    affine.store %difference, %out[%i] : memref<100xf32>
  }
  return
}
