// RUN: weft opt %s --mlir-print-op-generic | weft opt - | FileCheck %s --check-prefix=TEXT
// RUN: weft run %s --interpret | FileCheck %s
// RUN: weft run %s -O0 | FileCheck %s
// RUN: weft run %s | FileCheck %s
// RUN: weft opt %s --cse --canonicalize -O3 | weft run - --interpret | FileCheck %s

// TEXT: ml_program.global private mutable @unused : tensor<?xi32>
// TEXT: ml_program.global public @step(dense<[1, 10]> : tensor<2xi32>) : tensor<2xi32>
// TEXT: %state = ml_program.global_load @state : tensor<2xi32>
ml_program.global private mutable @unused : tensor<?xi32>
ml_program.global public @step(dense<[1, 10]> : tensor<2xi32>) : tensor<2xi32>
ml_program.global private mutable @state(dense<5> : tensor<2xi32>) : tensor<2xi32>
ml_program.global private mutable @count(0 : i32) : i32

// Returns the state from before the step: a loaded tensor does not see later stores.
func.func private @advance() -> tensor<2xi32> {
  %old = ml_program.global_load @state : tensor<2xi32>
  %step = ml_program.global_load_const @step : tensor<2xi32>
  %new = arith.addi %old, %step : tensor<2xi32>
  ml_program.global_store @state = %new : tensor<2xi32>
  %count = ml_program.global_load @count : i32
  %one = arith.constant 1 : i32
  %next = arith.addi %count, %one : i32
  ml_program.global_store @count = %next : i32
  return %old : tensor<2xi32>
}

// CHECK: result 0: 2xi32 [5, 5]
// CHECK: result 1: 2xi32 [6, 15]
// CHECK: result 2: 2xi32 [7, 25]
// CHECK: result 3: 2xi32 [8, 35]
// CHECK: {{^}}3{{$}}
func.func @main() -> (tensor<2xi32>, tensor<2xi32>, tensor<2xi32>, tensor<2xi32>, i32) {
  %first = ml_program.global_load @state : tensor<2xi32>
  %ignored = call @advance() : () -> tensor<2xi32>
  %second = ml_program.global_load @state : tensor<2xi32>
  call @advance() : () -> tensor<2xi32>
  %third = call @advance() : () -> tensor<2xi32>
  %fourth = ml_program.global_load @state : tensor<2xi32>
  %count = ml_program.global_load @count : i32
  return %first, %second, %third, %fourth, %count
      : tensor<2xi32>, tensor<2xi32>, tensor<2xi32>, tensor<2xi32>, i32
}
