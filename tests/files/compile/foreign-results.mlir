// A declared function returns several results as LLVM does. The callees go through MLIR's lowering.
// REQUIRES: mlir-opt mlir-translate llc
// RUN: mlir-opt %S/Inputs/callees.mlir --convert-to-llvm | mlir-translate --mlir-to-llvmir | llc -filetype=obj -relocation-model=pic -o %t.callees.o
// RUN: weft build %s -o %t.o
// RUN: echo 'int _mlir_ciface_check(void); int main(void) { return _mlir_ciface_check() != 1; }' | cc -x c - -x none %t.o %t.callees.o -lm -o %t && %t

func.func private @in_registers(i64, i64, i64, i64, i64, i64, i8, f64) -> (i8, f64, i64, f32, i32, f32, f64)
func.func private @in_memory(i64) -> (i8, i64, i16, i64)
func.func private @same(memref<i64>) -> memref<i64>

func.func @check() -> i32 {
  %one = arith.constant 1 : i64
  %two = arith.constant 2 : i64
  %byte = arith.constant -3 : i8
  %half = arith.constant 0.5 : f64
  %r:7 = call @in_registers(%one, %one, %one, %one, %one, %two, %byte, %half) : (i64, i64, i64, i64, i64, i64, i8, f64) -> (i8, f64, i64, f32, i32, f32, f64)
  %s:4 = call @in_memory(%two) : (i64) -> (i8, i64, i16, i64)
  %m = memref.alloca() : memref<i64>
  memref.store %two, %m[] : memref<i64>
  %alias = call @same(%m) : (memref<i64>) -> memref<i64>
  %loaded = memref.load %alias[] : memref<i64>
  %first = arith.extsi %r#0 : i8 to i64
  %fifth = arith.extsi %r#4 : i32 to i64
  %integers = vector.from_elements %first, %r#2, %fifth, %s#1, %s#3, %loaded : vector<6xi64>
  %fourth = arith.extf %r#3 : f32 to f64
  %sixth = arith.extf %r#5 : f32 to f64
  %floats = vector.from_elements %r#1, %fourth, %sixth, %r#6 : vector<4xf64>
  %expected_integers = arith.constant dense<[-3, 2, 7, 2, 4, 2]> : vector<6xi64>
  %expected_floats = arith.constant dense<[0.5, 1.5, 2.5, 1.0]> : vector<4xf64>
  %same_integers = arith.cmpi eq, %integers, %expected_integers : vector<6xi64>
  %same_floats = arith.cmpf oeq, %floats, %expected_floats : vector<4xf64>
  %all_integers = vector.reduction <and>, %same_integers : vector<6xi1> into i1
  %all_floats = vector.reduction <and>, %same_floats : vector<4xi1> into i1
  %all = arith.andi %all_integers, %all_floats : i1
  %result = arith.extui %all : i1 to i32
  return %result : i32
}
