// RUN: weft opt %s --compile-tensor-graphs="always cores=3" > %t.mlir
// RUN: FileCheck %s < %t.mlir
// RUN: weft run %s --interpret > %t
// RUN: env OMP_NUM_THREADS=1 weft run %t.mlir | diff - %t
// RUN: env OMP_NUM_THREADS=5 weft run %t.mlir | diff - %t
// RUN: env OMP_NUM_THREADS=5 OMP_THREAD_LIMIT=2 weft run %t.mlir | diff - %t

// Each iteration opens and closes one parallel region around its kernels. The results are the same
// for a team that is larger or smaller than the one that was asked for.
// CHECK: call @kernel{{.*}}weft.opens_region
// CHECK: call @kernel{{.*}}weft.closes_region
func.func @main(%x: tensor<20x20xf32>) -> tensor<20x20xf32> {
  %zeros = arith.constant dense<0.0> : tensor<20x20xf32>
  %result = affine.for %step = 0 to 3 iter_args(%a = %x) -> tensor<20x20xf32> {
    %b = linalg.matmul ins(%x, %a : tensor<20x20xf32>, tensor<20x20xf32>) outs(%zeros : tensor<20x20xf32>) -> tensor<20x20xf32>
    %c = linalg.matmul ins(%b, %b : tensor<20x20xf32>, tensor<20x20xf32>) outs(%zeros : tensor<20x20xf32>) -> tensor<20x20xf32>
    %d = linalg.matmul ins(%c, %c : tensor<20x20xf32>, tensor<20x20xf32>) outs(%zeros : tensor<20x20xf32>) -> tensor<20x20xf32>
    %e = math.sin %d : tensor<20x20xf32>
    affine.yield %e : tensor<20x20xf32>
  }
  return %result : tensor<20x20xf32>
}
