// Pipelines that end in the LLVM dialect, with each calling convention, or stop on the way there.
// RUN: weft diff %s --with mlir-opt --one-shot-bufferize=bufferize-function-boundaries --convert-scf-to-cf --convert-vector-to-llvm --convert-to-llvm --reconcile-unrealized-casts | FileCheck %s
// RUN: weft diff %s --with mlir-opt --convert-arith-to-llvm | FileCheck %s
// RUN: weft diff %s -e scale --with mlir-opt --one-shot-bufferize=bufferize-function-boundaries --convert-scf-to-openmp --convert-arith-to-llvm | FileCheck %s --check-prefix=ONE
// RUN: weft diff %s -e update --with mlir-opt --one-shot-bufferize='bufferize-function-boundaries function-boundary-type-conversion=identity-layout-map' --buffer-results-to-out-params=modify-public-functions --convert-func-to-llvm=use-bare-ptr-memref-call-conv | FileCheck %s --check-prefix=ONE
// REQUIRES: mlir-opt

// CHECK: same: 4 functions on 31 inputs, bit for bit
// ONE: same: 1 function on 10 inputs, bit for bit

func.func @scale(%m: memref<?x3xf32>, %factor: f32) attributes {weft.disjoint} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %rows = memref.dim %m, %c0 : memref<?x3xf32>
  scf.parallel (%i) = (%c0) to (%rows) step (%c1) {
    %x = memref.load %m[%i, %c1] : memref<?x3xf32>
    %y = arith.mulf %x, %factor : f32
    memref.store %y, %m[%i, %c1] : memref<?x3xf32>
  }
  return
}

func.func @update(%t: tensor<4xi8>, %x: i8) -> (tensor<4xi8>, i1) {
  %c2 = arith.constant 2 : index
  %old = tensor.extract %t[%c2] : tensor<4xi8>
  %u = tensor.insert %x into %t[%c2] : tensor<4xi8>
  %grew = arith.cmpi sgt, %x, %old : i8
  return %u, %grew : tensor<4xi8>, i1
}

func.func @"add.vectors"(%v: vector<2x3xi32>) -> vector<2x3xi32> {
  %sum = arith.addi %v, %v : vector<2x3xi32>
  return %sum : vector<2x3xi32>
}

func.func private @rtclock() -> f64

func.func @main() {
  vector.print punctuation <newline>
  %time = func.call @rtclock() : () -> f64
  vector.print %time : f64
  return
}
