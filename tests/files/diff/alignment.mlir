// No input breaks a promise of alignment, on which LLVM's code would crash.
// RUN: weft diff %s --with mlir-opt --convert-vector-to-llvm
// REQUIRES: mlir-opt

func.func @copy(%from: memref<16xf32>, %to: memref<16xf32>) {
  %c0 = arith.constant 0 : index
  %v = vector.load %from[%c0] {alignment = 64} : memref<16xf32>, vector<16xf32>
  vector.store %v, %to[%c0] {alignment = 64} : memref<16xf32>, vector<16xf32>
  return
}
