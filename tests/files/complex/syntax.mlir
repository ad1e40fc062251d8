// RUN: weft opt %s --split-input-file --verify-diagnostics | weft opt - --split-input-file | FileCheck %s
// RUN: weft opt %s --split-input-file --verify-diagnostics --canonicalize | FileCheck %s --check-prefix=FOLD

// CHECK: %cst = complex.constant [1.000000e+00 : f32, -2.000000e+00 : f32] : complex<f32>
// CHECK: complex.mul %arg0, %cst fastmath<contract> : complex<f32>
// CHECK: complex.neq %arg0, %{{.*}} : complex<f32>
// FOLD: %[[IM:.*]] = arith.constant -2.000000e+00 : f32
// FOLD-NOT: complex.create
// FOLD: return %{{.*}}, %[[IM]]
func.func @f(%z: complex<f32>) -> (i1, f32) {
  %c = complex.constant [1.0 : f32, -2.0 : f32] : complex<f32>
  %product = complex.mul %z, %c fastmath<contract> : complex<f32>
  %re = complex.re %product : complex<f32>
  %im = complex.im %product : complex<f32>
  %joined = complex.create %re, %im : complex<f32>
  %differs = complex.neq %z, %joined : complex<f32>
  %part = complex.im %c : complex<f32>
  return %differs, %part : i1, f32
}

// -----

// expected-error @+1 {{complex numbers of 'i32' are valid MLIR, but outside Weft's scope}}
func.func private @f(complex<i32>)

// -----

// expected-error @+1 {{invalid element type 'complex<f32>'}}
func.func private @f(vector<2xcomplex<f32>>)

// -----

// expected-error @+1 {{to have the result's element type}}
%c = complex.constant [1.0, 2.0] : complex<f32>

// -----

// expected-error @+1 {{expected '(' before a complex number}}
%c = arith.constant dense<[1.0]> : tensor<1xcomplex<f32>>
