// RUN: weft opt %s --expand-strided-metadata --memref-expand --arith-expand --convert-linalg-to-parallel-loops | FileCheck %s
// RUN: weft diff %s --expand-strided-metadata --memref-expand --arith-expand --convert-linalg-to-parallel-loops
// RUN: weft diff %s -e temporaries --check-leaks --empty-tensor-to-alloc-tensor --one-shot-bufferize --ownership-based-buffer-deallocation --convert-bufferization-to-memref
// RUN: not weft opt %s --convert-func-to-llvm 2>&1 | FileCheck %s --check-prefix=LLVM
// RUN: not weft opt %s --pass-pipeline='builtin.module(convert-func-to-llvm)' 2>&1 | FileCheck %s --check-prefix=LLVM
// LLVM: there is no pass 'convert-func-to-llvm'{{.*}}`weft run`{{.*}}`weft diff --with

// CHECK-LABEL: @views
// CHECK-NOT: memref.{{subview|collapse_shape|expand_shape|reshape}}
// CHECK: return
func.func @views(%m: memref<4x6xi32>) -> (i32, i32) {
  %c1 = arith.constant 1 : index
  %rows = memref.subview %m[%c1, 0] [2, 6] [1, 1] : memref<4x6xi32> to memref<2x6xi32, strided<[6, 1], offset: ?>>
  %flat = memref.collapse_shape %rows [[0, 1]] : memref<2x6xi32, strided<[6, 1], offset: ?>> into memref<12xi32, strided<[1], offset: ?>>
  %split = memref.expand_shape %flat [[0, 1]] output_shape [3, 4] : memref<12xi32, strided<[1], offset: ?>> into memref<3x4xi32, strided<[4, 1], offset: ?>>
  %x = memref.load %split[%c1, %c1] : memref<3x4xi32, strided<[4, 1], offset: ?>>
  %shape = memref.alloca() : memref<2xindex>
  %c12 = arith.constant 12 : index
  %c2 = arith.constant 2 : index
  affine.store %c2, %shape[0] : memref<2xindex>
  affine.store %c12, %shape[1] : memref<2xindex>
  %wide = memref.reshape %m(%shape) : (memref<4x6xi32>, memref<2xindex>) -> memref<?x?xi32>
  %y = memref.load %wide[%c1, %c1] : memref<?x?xi32>
  return %x, %y : i32, i32
}

// CHECK-LABEL: @arithmetic
// CHECK-NOT: arith.{{floordivsi|ceildivsi|maximumf|minnumf}}
// CHECK: arith.maximumf {{.*}} : tensor<?xf32>
func.func @arithmetic(%a: i32, %b: i32, %x: tensor<4xf32>, %y: tensor<4xf32>, %t: tensor<?xf32>)
    -> (i32, i32, tensor<4xf32>, tensor<4xf32>, tensor<?xf32>) {
  %floor = arith.floordivsi %a, %b : i32
  %ceiling = arith.ceildivsi %a, %b : i32
  %max = arith.maximumf %x, %y : tensor<4xf32>
  %min = arith.minnumf %x, %y : tensor<4xf32>
  %negated = arith.negf %t : tensor<?xf32>
  %dynamic = arith.maximumf %t, %negated : tensor<?xf32>
  return %floor, %ceiling, %max, %min, %dynamic : i32, i32, tensor<4xf32>, tensor<4xf32>, tensor<?xf32>
}

// CHECK-LABEL: @product
// CHECK-SAME: weft.disjoint
// CHECK: scf.parallel (%{{.*}}, %{{.*}}) =
// CHECK: scf.for
func.func @product(%a: memref<3x4xf32>, %b: memref<4x5xf32>, %c: memref<3x5xf32>) {
  linalg.matmul ins(%a, %b : memref<3x4xf32>, memref<4x5xf32>) outs(%c : memref<3x5xf32>)
  return
}

// CHECK-LABEL: @transpose_in_place
// CHECK-NOT: scf.parallel
// CHECK: return
func.func @transpose_in_place(%m: memref<4x4xf32>) {
  linalg.transpose ins(%m : memref<4x4xf32>) outs(%m : memref<4x4xf32>) permutation = [1, 0]
  return
}

func.func @temporaries(%x: f32, %m: memref<f32>) -> f32 {
  %empty = tensor.empty() : tensor<f32>
  %filled = tensor.insert %x into %empty[] : tensor<f32>
  %y = tensor.extract %filled[] : tensor<f32>
  %clone = bufferization.clone %m : memref<f32> to memref<f32>
  %z = memref.load %clone[] : memref<f32>
  %sum = arith.addf %y, %z : f32
  return %sum : f32
}
