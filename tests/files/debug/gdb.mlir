// RUN: mkdir %t && export TMPDIR=%t
// RUN: gdb -batch -nx -ex 'set breakpoint pending on' -ex 'break gdb.mlir:18' -ex run -ex continue -ex 'info locals' -ex 'print *values@2' --args weft run %s '[9, 4]' -g -O0 2>&1 | FileCheck %s
// REQUIRES: gdb

// CHECK: %next = arith.addf
// CHECK-DAG: i = 1
// CHECK-DAG: partial = 3
// CHECK-DAG: root = 2
// CHECK-DAG: values_size0 = 2
// CHECK: = {9, 4}
func.func @sum(%values: memref<?xf64>) -> f64 {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f64
  %count = memref.dim %values, %c0 : memref<?xf64>
  %total = affine.for %i = 0 to %count iter_args(%partial = %zero) -> f64 {
    %x = affine.load %values[%i] : memref<?xf64>
    %root = math.sqrt %x : f64
    %next = arith.addf %partial, %root : f64
    affine.yield %next : f64
  }
  return %total : f64
}
