// RUN: weft opt %s | FileCheck %s
// RUN: weft opt %s --mlir-print-op-generic | weft opt | FileCheck %s

// CHECK: #map = affine_map<(d0)[s0] -> (d0 - s0 * 2)>
// CHECK-LABEL: func.func @siblings_reuse_numbers(%arg0: index, %arg1: memref<4x4xf32>)
func.func @siblings_reuse_numbers(%n: index, %m: memref<4x4xf32>) {
  // CHECK-NEXT: %c1 = arith.constant 1
  // CHECK-NEXT: %c1_0 = arith.constant 1
  %a = arith.constant 1 : index
  %b = arith.constant 1 : index
  // CHECK-NEXT: %base_buffer, %offset, %sizes:2, %strides:2 =
  %all:6 = memref.extract_strided_metadata %m : memref<4x4xf32> -> memref<f32>, index, index, index, index, index
  // CHECK-COUNT-2: %0 = affine.apply #map(%arg2)[%sizes#1]
  affine.for %i = 0 to %n {
    %x = affine.apply affine_map<(i)[s] -> (i - 2 * s)>(%i)[%all#3]
  }
  affine.for %j = 0 to %n {
    %y = affine.apply affine_map<(i)[s] -> (i - 2 * s)>(%j)[%all#3]
  }
  return
}

// CHECK-LABEL: func.func @blocks
func.func @blocks(%c: i1) {
  cf.br ^again
// CHECK: ^bb1: // 2 preds: ^bb0, ^bb1
^again:
  cf.cond_br %c, ^again, ^end
// CHECK: ^bb2: // pred: ^bb1
^end:
  return
// CHECK: ^bb3: // no predecessors
^lost:
  return
}
