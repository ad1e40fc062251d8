// RUN: weft opt %s --weft-optimize=cores=2 | FileCheck %s
// RUN: for n in 0 1 17 100000; do weft diff %s -O3 --jit --inputs 1 -e long_vector ${n}x; done
// RUN: for shape in 1x100000 3x40000 70x2000 5x3 0x9; do weft diff %s -O3 --jit --inputs 1 -e few_rows $shape; done
// RUN: weft diff %s -O3 --jit --inputs 1 -e splat_operand

// CHECK-LABEL: func.func @long_vector
// CHECK: %[[STEP:.*]] = arith.select
// CHECK: scf.parallel {{.*}} step (%[[STEP]])
func.func @long_vector(%a: memref<?xf32>) {
  linalg.negf ins(%a : memref<?xf32>) outs(%a : memref<?xf32>)
  return
}

// The columns are split too if there are fewer rows than threads.
// CHECK-LABEL: func.func @few_rows
// CHECK: scf.parallel (%{{[^,]*}}, %{{[^,]*}}) =
func.func @few_rows(%a: memref<?x?xf32>) {
  linalg.negf ins(%a : memref<?x?xf32>) outs(%a : memref<?x?xf32>)
  return
}

// A constant operand leaves a contraction, with a block of accumulators.
// CHECK-LABEL: func.func @splat_operand
// CHECK-COUNT-6: memref.alloca() : memref<vector<
func.func @splat_operand(%b: tensor<50x70xf32>, %c: tensor<61x70xf32>) -> tensor<61x70xf32> {
  %a = arith.constant dense<0.3> : tensor<61x50xf32>
  %d = linalg.matmul ins(%a, %b : tensor<61x50xf32>, tensor<50x70xf32>) outs(%c : tensor<61x70xf32>) -> tensor<61x70xf32>
  return %d : tensor<61x70xf32>
}
