// RUN: weft opt --weft-optimize="cores=1 vector-bytes=32" %s | FileCheck %s
// RUN: weft diff %s --weft-optimize="cores=1" --inputs 1
// RUN: weft diff %s -O3 --jit --inputs 1

// CHECK-LABEL: @exclusive_sum
// CHECK: vector.shuffle
func.func @exclusive_sum(%x: memref<1100xi32>, %offset: memref<1100xi32>) -> i32 {
  %start = arith.constant 3 : i32
  %total = affine.for %i = 0 to 1100 iter_args(%sum = %start) -> i32 {
    affine.store %sum, %offset[%i] : memref<1100xi32>
    %term = affine.load %x[%i] : memref<1100xi32>
    %next = arith.addi %sum, %term : i32
    affine.yield %next : i32
  }
  return %total : i32
}

// CHECK-LABEL: @dot_product
// CHECK: vector.multi_reduction <add>, {{.*}}x2xi32>
func.func @dot_product(%x: memref<1003xi8>, %y: memref<1003xi8>) -> i32 {
  %zero = arith.constant 0 : i32
  %total = affine.for %i = 0 to 1003 iter_args(%sum = %zero) -> i32 {
    %a = affine.load %x[%i] : memref<1003xi8>
    %b = affine.load %y[%i] : memref<1003xi8>
    %signed = arith.extsi %a : i8 to i32
    %unsigned = arith.extui %b : i8 to i32
    %product = arith.muli %signed, %unsigned : i32
    %next = arith.addi %sum, %product : i32
    affine.yield %next : i32
  }
  return %total : i32
}

// CHECK-LABEL: @look_up
// CHECK: vector.gather {{.*}} {weft.table_size = 256 : i64}
func.func @look_up(%x: memref<1003xi8>, %table: memref<256xi8>, %y: memref<1003xi8>) {
  affine.for %i = 0 to 1003 {
    %byte = affine.load %x[%i] : memref<1003xi8>
    %index = arith.index_castui %byte : i8 to index
    %entry = memref.load %table[%index] : memref<256xi8>
    affine.store %entry, %y[%i] : memref<1003xi8>
  }
  return
}

// The last window must end within the row.
// CHECK-LABEL: @upsample
// CHECK: vector.gather {{.*}} {weft.table_size = 8 : i64}
func.func @upsample(%x: memref<100xf32>, %y: memref<200xf32>) {
  %scale = arith.constant 0.6 : f32
  %zero = arith.constant 0 : i32
  %last = arith.constant 99 : i32
  affine.for %i = 0 to 200 {
    %integer = arith.index_cast %i : index to i32
    %float = arith.sitofp %integer : i32 to f32
    %position = arith.mulf %float, %scale : f32
    %truncated = arith.fptosi %position : f32 to i32
    %positive = arith.maxsi %truncated, %zero : i32
    %clamped = arith.minsi %positive, %last : i32
    %index = arith.index_cast %clamped : i32 to index
    %value = memref.load %x[%index] : memref<100xf32>
    affine.store %value, %y[%i] : memref<200xf32>
  }
  return
}

// The masked store reads its short rows through a collapsed view, which the scatter writes too.
// CHECK-LABEL: @scatter_into_short_rows
func.func @scatter_into_short_rows(%keys: memref<64xi8>, %x: memref<64xf64>, %y: memref<64x2xf64>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c7 = arith.constant 7 : index
  %constant = arith.constant 21.0 : f64
  affine.for %i = 0 to 64 {
    %key = affine.load %keys[%i] : memref<64xi8>
    %wide = arith.index_castui %key : i8 to index
    %count = arith.andi %wide, %c7 : index
    %column = arith.andi %wide, %c1 : index
    scf.for %k = %c0 to %count step %c1 {
      %value = affine.load %x[%i] : memref<64xf64>
      %size = math.absf %value : f64
      %root = math.sqrt %size : f64
      memref.store %root, %y[%i, %column] : memref<64x2xf64>
      affine.store %constant, %y[%i, 1] : memref<64x2xf64>
    }
  }
  return
}
