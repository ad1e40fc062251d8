// RUN: weft opt %s --split-input-file --verify-diagnostics

// expected-error @+1 {{needs an initial value}}
ml_program.global private @g : tensor<i32>

// -----

ml_program.global private @g(1 : i32) : i32
func.func @f(%x: i32) {
  // expected-error @+1 {{which is not mutable}}
  ml_program.global_store @g = %x : i32
  return
}

// -----

ml_program.global private mutable @g : i32
func.func @f() {
  // expected-error @+1 {{needs the type 'i32' of @g}}
  %0 = ml_program.global_load @g : i64
  return
}

// -----

func.func @f(%x: i32) {
  // expected-error @+1 {{between an index and an integer}}
  %0 = index.casts %x : i32 to i64
  return
}

// -----

func.func @f(%t: tensor<7xf32>, %d: tensor<2x4xf32>) {
  // expected-error @+1 {{needs a padding value}}
  %0 = linalg.pack %t inner_dims_pos = [0] inner_tiles = [4] into %d : tensor<7xf32> -> tensor<2x4xf32>
  return
}

// -----

func.func @f(%t: tensor<8xf32>, %d: tensor<3x4xf32>) {
  // expected-error @+1 {{needs size 2 in dimension 0 of the packed tensor}}
  %0 = linalg.unpack %d inner_dims_pos = [0] inner_tiles = [4] into %t : tensor<3x4xf32> -> tensor<8xf32>
  return
}

// -----

func.func @f(%t: tensor<8x5xf32>, %i: tensor<3x1xindex>) {
  // expected-error @+1 {{needs slices of type 'tensor<3x5xf32>'}}
  %0 = tensor.gather %t[%i] gather_dims([0]) : (tensor<8x5xf32>, tensor<3x1xindex>) -> tensor<3x8xf32>
  return
}

// -----

func.func @f(%t: tensor<?xf32>) {
  // expected-error @+1 {{needs 'output_shape', since its result has a dynamic size}}
  %0 = tensor.expand_shape %t [[0, 1]] : tensor<?xf32> into tensor<?x2xf32>
  return
}

// -----

func.func @f(%t: tensor<2xf32>) {
  // expected-error @+1 {{must first be lowered to linalg, by mlir-opt's tosa-to-linalg passes}}
  %0 = tosa.abs %t : (tensor<2xf32>) -> tensor<2xf32>
  return
}

// -----

func.func @f(%t: tensor<2xf32>) {
  // expected-error @+1 {{by stablehlo-opt --stablehlo-legalize-to-linalg}}
  %0 = "stablehlo.abs"(%t) : (tensor<2xf32>) -> tensor<2xf32>
  return
}
