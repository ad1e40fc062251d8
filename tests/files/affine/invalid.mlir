// RUN: weft opt %s --split-input-file --verify-diagnostics

func.func @counter_as_symbol(%m: memref<4xf32>) {
  // expected-note @below {{defined here}}
  affine.for %i = 0 to 4 {
    // expected-error @below {{cannot be used as a symbol}}
    %x = affine.load %m[symbol(%i)] : memref<4xf32>
  }
  return
}

// -----

func.func @loaded_index(%m: memref<4xindex>) {
  affine.for %i = 0 to 4 {
    // expected-note @below {{defined here}}
    %j = affine.load %m[%i] : memref<4xindex>
    // expected-error @below {{cannot be used as a dim}}
    %k = affine.load %m[%j] : memref<4xindex>
  }
  return
}

// -----

func.func @step() {
  // expected-error @below {{needs a positive step}}
  affine.for %i = 0 to 4 step 0 {}
  return
}

// -----

func.func @reduction(%x: f32) {
  // expected-error @below {{cannot reduce values of type 'f32'}}
  %r = affine.parallel (%i) = (0) to (4) reduce ("addi") -> f32 { affine.yield %x : f32 }
  return
}

// -----

func.func @generic_dma(%m: memref<4xf32>) {
  // expected-error @below {{requires the affine map 'src_map'}}
  "affine.dma_start"(%m) : (memref<4xf32>) -> ()
  return
}
