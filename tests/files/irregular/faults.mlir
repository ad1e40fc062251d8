// Hoisted and vectorized checks report what the interpreter reports.
// RUN: not weft run %s -e segment 0 1001 --interpret 2>&1 | FileCheck %s --check-prefix=SEGMENT
// RUN: not weft run %s -e segment 0 1001 2>&1 | FileCheck %s --check-prefix=SEGMENT
// RUN: not weft run %s -e gather --interpret 2>&1 | FileCheck %s --check-prefix=GATHER
// RUN: not weft run %s -e gather 2>&1 | FileCheck %s --check-prefix=GATHER

func.func @segment(%first: i32, %end: i32, %x: memref<1000xf64>) -> f64 {
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f64
  %bounds = memref.alloca() : memref<2xi32>
  affine.store %first, %bounds[0] : memref<2xi32>
  affine.store %end, %bounds[1] : memref<2xi32>
  %total = affine.for %row = 0 to 2 iter_args(%outer = %zero) -> f64 {
    %loaded = affine.load %bounds[%row] : memref<2xi32>
    %upper = arith.index_cast %loaded : i32 to index
    %sum = scf.for %k = %row to %upper step %c1 iter_args(%partial = %outer) -> f64 {
      // SEGMENT: faults.mlir:[[@LINE+1]]:{{.*}} index [1000] {{.*}} shape [1000]
      %value = memref.load %x[%k] : memref<1000xf64>
      %next = arith.addf %partial, %value : f64
      scf.yield %next : f64
    }
    affine.yield %sum : f64
  }
  return %total : f64
}

// Only iterations below 70 gather, and the first that leaves the table is 43.
func.func @gather(%table: memref<1800xf32>, %out: memref<128xf32>) {
  %limit = arith.constant 4900 : index
  affine.for %i = 0 to 128 {
    %square = arith.muli %i, %i : index
    %is_active = arith.cmpi slt, %square, %limit : index
    scf.if %is_active {
      // GATHER: faults.mlir:[[@LINE+1]]:{{.*}} index [1849] {{.*}} shape [1800]
      %value = memref.load %table[%square] : memref<1800xf32>
      %result = math.tanh %value : f32
      affine.store %result, %out[%i] : memref<128xf32>
    }
  }
  return
}
