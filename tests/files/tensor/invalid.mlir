// RUN: weft opt %s --split-input-file --verify-diagnostics

func.func @f(%a: memref<4x5xf32>, %c: memref<4x4xf32>) {
  // expected-error @+1 {{indexes dimension 0 of operand #1 up to 4, but its size is 4}}
  linalg.matmul ins(%a, %c : memref<4x5xf32>, memref<4x4xf32>) outs(%c : memref<4x4xf32>)
  return
}

// -----

func.func @f(%a: memref<4xi32>) {
  // expected-error @+1 {{'exp' is not defined on 'i32'}}
  linalg.exp ins(%a : memref<4xi32>) outs(%a : memref<4xi32>)
  return
}

// -----

func.func @f(%a: memref<4xf32>) {
  // expected-error @+1 {{needs 2 inputs and one output}}
  linalg.add ins(%a : memref<4xf32>) outs(%a : memref<4xf32>)
  return
}

// -----

func.func @f(%a: tensor<4xf32>, %m: memref<4xf32>) {
  // expected-error @+1 {{must work either on tensors or on memrefs}}
  linalg.copy ins(%a : tensor<4xf32>) outs(%m : memref<4xf32>)
  return
}

// -----

func.func @f(%a: memref<4x4xf32>) {
  // expected-error @+1 {{needs distinct dimensions below 2}}
  linalg.transpose ins(%a : memref<4x4xf32>) outs(%a : memref<4x4xf32>) permutation = [1, 1]
  return
}

// -----

func.func @f(%a: memref<8xf32>) {
  // expected-error @+1 {{has no operand that gives the size of loop 0}}
  linalg.generic {indexing_maps = [affine_map<(i) -> (i * 2)>], iterator_types = ["parallel"]} outs(%a : memref<8xf32>) {
  ^bb0(%x: f32):
    linalg.yield %x : f32
  }
  return
}

// -----

func.func @f(%a: tensor<4xf32>) {
  // expected-error @+1 {{needs a result of type 'tensor<8xf32>'}}
  %0 = tensor.concat dim(0) %a, %a : (tensor<4xf32>, tensor<4xf32>) -> tensor<7xf32>
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{needs 1 dynamic sizes, but has 0}}
  %0 = tensor.empty() : tensor<?xf32>
  return
}
