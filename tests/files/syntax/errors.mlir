// RUN: weft opt %s --split-input-file --verify-diagnostics

// Each invalid op gets one error, and the uses of a failed op's results get none.
func.func @several(%x: f32, %m: memref<4xf32>) { // expected-note {{'%x' is defined here}}
  %a = arith.addff %x, %x : f32 // expected-error {{did you mean 'arith.addf'?}}
  %b = arith.addf %a, %a : f32
  affine.for %i = 0 to 4 {
    %c = affine.load %m[%i : memref<4xf32> // expected-error {{expected ']', found ':'}}
    %d = arith.addi %x, %x : i32 // expected-error {{expects different type}}
  }
  %total = arith.addf %x, %x f32 // expected-error {{expected ':', found 'f32'}}
  %e = arith.negf %totl : f32 // expected-error {{did you mean '%total'?}}
  cf.br ^nowhere // expected-error {{undefined block '^nowhere'}}
}

// -----
func @old(%x: f32) { // expected-error {{today it is 'func.func'}}
  return
}
func.func @new(%x: f32, %t: tensor<f32>) {
  %a = std.addf %x, %x : f32 // expected-error {{today it is 'arith.addf'}}
  %b = constant 1 : i32 // expected-error {{today it is 'arith.constant'}}
  %d = vector.splat %x : vector<4xf32> // expected-error {{today it is 'vector.broadcast'}}
  %e = vector.vscale // expected-error {{outside Weft's scope}}
  gpu.barrier // expected-error {{outside Weft's scope}}
  %f = arith.sqrt %x : f32 // expected-error {{did you mean 'math.sqrt'?}}
  "mine.op"() : () -> () // expected-error {{--allow-unregistered-dialect keeps it}}
  return
}

// -----
!a = vector<[4]xf32> // expected-error {{scalable vectors are valid MLIR, but outside}}
!b = complex<f16> // expected-error {{complex numbers}}
!c = i65 // expected-error {{over 64 bits}}
!d = vector<0xf32> // expected-error {{positive constant sizes}}
!e = memref<4x4xf32, strided<[1]>> // expected-error {{the layout is for rank 1}}
!f = tensor<4xtensor<f32>> // expected-error {{invalid element type}}
!g = tensor<99999999999999999999xf32> // expected-error {{too large}}
!h = !mine.type // expected-error {{unregistered dialect}}

// -----
#a = 256 : i8 // expected-error {{out of range for 'i8'}}
#b = 1 : f32 // expected-error {{needs a point}}
#c = dense<[1, 2]> : tensor<3xi32> // expected-error {{shape of the elements}}
#d = dense<"0x0102"> : tensor<3xi8> // expected-error {{size of the hex data}}
#e = dense<1> : tensor<?xi32> // expected-error {{static shape}}
#f = affine_map<(i, j) -> (i * j)> // expected-error {{non-affine}}
#g = affine_map<(i) -> (j)> // expected-error {{undeclared identifier 'j'}}
#h = {k, k} // expected-error {{duplicate key 'k'}}
#i = "\q" // expected-error {{unknown escape}}
#tile = 1 // expected-note {{previously defined here}}
#tile = 2 // expected-error {{redefinition of alias}}
#j = #tlie // expected-error {{did you mean '#tile'?}}

// -----
func.func @names(%x: f32) { // expected-note {{previously defined here}}
  %x = arith.constant 1.0 : f32 // expected-error {{redefinition of SSA value '%x'}}
  %a, %b = arith.constant 1.0 : f32 // expected-error {{defines 1 results but was provided 2}}
  return
}
