// RUN: weft opt --weft-optimize="cores=2 vector-bytes=32" --remarks %s -o /dev/null 2>&1 | FileCheck %s
// RUN: weft diff %s --weft-optimize="cores=2" --jit --inputs 1
// RUN: weft run %s -e minimum_after_nan | FileCheck %s --check-prefix=NAN

// CHECK: remark: {{.*}} array reduction privatized, parallelized
func.func @histogram(%image: memref<200003xi8>, %bins: memref<256xi32>) {
  %one = arith.constant 1 : i32
  affine.for %i = 0 to 200003 {
    %pixel = affine.load %image[%i] : memref<200003xi8>
    %bin = arith.index_castui %pixel : i8 to index
    %count = memref.load %bins[%bin] : memref<256xi32>
    %next = arith.addi %count, %one : i32
    memref.store %next, %bins[%bin] : memref<256xi32>
  }
  return
}

// Float sums keep their order, so the two arrays get one thread each.
// CHECK: remark: {{.*}} parallel sections
func.func @group(%key: memref<200003xi8>, %x: memref<200003xf32>, %sum: memref<256xf32>,
                 %bits: memref<256xi8>) {
  affine.for %i = 0 to 200003 {
    %byte = affine.load %key[%i] : memref<200003xi8>
    %value = affine.load %x[%i] : memref<200003xf32>
    %group = arith.index_castui %byte : i8 to index
    %total = memref.load %sum[%group] : memref<256xf32>
    %next = arith.addf %total, %value : f32
    memref.store %next, %sum[%group] : memref<256xf32>
    %old = memref.load %bits[%group] : memref<256xi8>
    %new = arith.xori %old, %byte : i8
    memref.store %new, %bits[%group] : memref<256xi8>
  }
  return
}

// With bytes, many positions tie. The first must win.
// CHECK: remark: {{.*}} nest with a conditional update: inner loop {{.*}} vectorized
func.func @argmax(%x: memref<900003xi8>) -> index {
  %min = arith.constant -128 : i8
  %zero = arith.constant 0 : index
  %result:2 = affine.for %i = 0 to 900003 iter_args(%max = %min, %at = %zero) -> (i8, index) {
    %value = affine.load %x[%i] : memref<900003xi8>
    %is_greater = arith.cmpi sgt, %value, %max : i8
    %next_max = arith.select %is_greater, %value, %max : i8
    %next_at = arith.select %is_greater, %i, %at : index
    affine.yield %next_max, %next_at : i8, index
  }
  return %result#1 : index
}

// The elements past the last selected one keep their values.
// CHECK: remark: {{.*}} its elements compressed
func.func @compact(%x: memref<1001xf32>, %selected: memref<1001xf32>) -> index {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %threshold = arith.constant 0.25 : f32
  %count = affine.for %i = 0 to 1001 iter_args(%n = %zero) -> index {
    %value = affine.load %x[%i] : memref<1001xf32>
    %is_selected = arith.cmpf ogt, %value, %threshold : f32
    %next = scf.if %is_selected -> index {
      memref.store %value, %selected[%n] : memref<1001xf32>
      %more = arith.addi %n, %one : index
      scf.yield %more : index
    } else {
      scf.yield %n : index
    }
    affine.yield %next : index
  }
  return %count : index
}

// `min < x ? min : x` forgets all before a NaN.
// CHECK: remark: {{.*}} nest with a running extremum: inner loop {{.*}} vectorized
// NAN: 5.010000e+02
func.func @minimum_after_nan() -> f32 {
  %nan = arith.constant 0x7FC00000 : f32
  %start = arith.constant 1.0e30 : f32
  %x = memref.alloca() : memref<1000xf32>
  affine.for %i = 0 to 1000 {
    %integer = arith.index_cast %i : index to i32
    %value = arith.sitofp %integer : i32 to f32
    affine.store %value, %x[%i] : memref<1000xf32>
  }
  affine.store %nan, %x[500] : memref<1000xf32>
  %result = affine.for %i = 0 to 1000 iter_args(%min = %start) -> f32 {
    %value = affine.load %x[%i] : memref<1000xf32>
    %is_less = arith.cmpf olt, %min, %value : f32
    %next = arith.select %is_less, %min, %value : f32
    affine.yield %next : f32
  }
  return %result : f32
}
