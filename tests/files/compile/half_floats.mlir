// RUN: weft diff %s -O3 --jit -e f16
// RUN: weft diff %s -O3 --jit -e bf16
// RUN: weft build %s --target avx2 --emit-asm -e f16 | FileCheck %s

// CHECK-DAG: vcvtph2ps
// CHECK-DAG: vcvtps2ph
func.func @f16(%a: memref<20x33xf16>, %b: memref<33x41xf16>, %c: memref<20x41xf16>) {
  linalg.matmul ins(%a, %b : memref<20x33xf16>, memref<33x41xf16>) outs(%c : memref<20x41xf16>)
  return
}

func.func @bf16(%a: memref<20x33xbf16>, %b: memref<33x41xbf16>, %c: memref<20x41xbf16>) {
  linalg.matmul ins(%a, %b : memref<20x33xbf16>, memref<33x41xbf16>) outs(%c : memref<20x41xbf16>)
  return
}
